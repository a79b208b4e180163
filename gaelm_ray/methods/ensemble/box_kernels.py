"""The compiled growth of box nodes. boxes.py says what they are for."""

import numpy as np

from gaelm_ray.compiling import IN_LANES, helper, kernel

COARSE_BINS = 64  # on which a feature is chosen; its threshold is then placed among all of its bins
RIDGE = 5.0  # in rows, on a box's output
WORTH_A_CONDITION = 3.0  # times the residuals' variance
SLOWEST, FASTEST = 0.1, 0.5  # the share of its best output that a box is given
CLEAR_GAIN = 300.0  # times the residuals' variance, at which a box gets half way from the one to the other


@helper
def _best_condition(
    cells: np.ndarray, bins: int, shift: int, rows: np.ndarray, own: np.ndarray, sums: np.ndarray, whole: float
) -> tuple[float, int, int]:
    """On one feature: the gain, the last bin below the threshold, and 1 if the box lies above it, or else 0.

    Bins are joined 2 ** `shift` at a time. `own` holds the rows' pulls and masses, and `whole` is the mass of all rows.
    """
    bins = ((bins - 1) >> shift) + 1
    for cell in range(bins):
        sums[cell, 0] = sums[cell, 1] = 0
    pull = mass = 0.0
    for i in range(len(rows)):
        place = np.uint32(cells[rows[i]] >> shift)  # unsigned, which spares the check for a negative index
        sums[place, 0] += own[0, i]
        sums[place, 1] += own[1, i]
    for cell in range(bins):
        pull += sums[cell, 0]
        mass += sums[cell, 1]
    best, first, last, side, pull_below, mass_below = 0.0, 0, 0, 0, 0.0, 0.0
    for cell in range(bins - 1):
        if sums[cell, 1] == 0:
            last += last == cell - 1
            continue
        pull_below += sums[cell, 0]
        mass_below += sums[cell, 1]
        for above in range(2):
            own_pull, own_mass = (pull - pull_below, mass - mass_below) if above else (pull_below, mass_below)
            square, size = own_pull * own_pull * whole, (own_mass + RIDGE) * (whole - own_mass + RIDGE)
            if square > best * size:
                best, first, last, side = square / size, cell, cell, above
    return best, (first + last) // 2, side


@kernel(
    "{0}[:, ::1], {0}[:, ::1], {0}[::1], boolean, uint16[:, ::1], intp[::1], uint32[::1], intp, intp[:, ::1], "
    "{0}[:, ::1], intp[:, :, ::1], {0}[:, :, ::1]",
    IN_LANES,
)
def grow(
    outputs: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray,
    hinged: bool,
    cells: np.ndarray,
    bins: np.ndarray,
    shuffled: np.ndarray,
    searched: int,
    candidates: np.ndarray,
    draws: np.ndarray,
    conditions: np.ndarray,
    steps: np.ndarray,
) -> None:
    """Adds a box to `outputs` for each line of `candidates`, the features that it may use.

    Each is sought on `searched` of the `shuffled` rows, against one output's residuals, as its two `draws` choose.
    `conditions` gets each one's (feature, bin, side), and `steps` its outputs outside and inside.
    """
    count, total = outputs.shape
    zero, one, half = np.float32(0), np.float32(1), np.float32(0.5)
    pulls, masses, errors = np.empty_like(outputs), np.empty_like(outputs), np.zeros(count)
    rows, own = np.empty(searched, np.uint32), np.empty((2, searched), np.float32)
    sums, inside = np.empty((bins.max(), 2), np.float32), np.empty(total, np.float32)
    for box in range(len(candidates)):
        for k in range(count):
            error = zero
            for r in range(total):
                miss = targets[k, r] - outputs[k, r]
                mass = zero if hinged and miss * (targets[k, r] - half) < 0 else weights[r]
                pulls[k, r], masses[k, r] = miss * mass, mass
                error += miss * miss * mass
            errors[k] = error
        output, passed = 0, errors[0]
        while passed < draws[box, 0] * errors.sum() and output < count - 1:
            output += 1
            passed += errors[output]
        start, kept, pull, whole, square = int(draws[box, 1] * (len(shuffled) - searched)), 0, 0.0, 1e-9, 0.0
        for i in range(searched):
            r = shuffled[start + i]
            if masses[output, r] > 0:
                rows[kept], own[0, kept], own[1, kept] = r, pulls[output, r], masses[output, r]
                pull += own[0, kept]
                whole += own[1, kept]
                square += own[0, kept] ** 2 / own[1, kept]
                kept += 1
        for i in range(kept):
            own[0, i] -= pull / whole * own[1, i]
        variance, gain = square / whole + 1e-30, 0.0
        for r in range(total):
            inside[r] = one
        for depth in range(conditions.shape[1]):
            best, feature = 0.0, candidates[box, 0]
            for f in candidates[box]:
                shift = 0
                while bins[f] >> shift > COARSE_BINS:
                    shift += 1
                found = _best_condition(cells[f], bins[f], shift, rows[:kept], own, sums, whole)[0]
                if found > best:
                    best, feature = found, f
            best, threshold, side = _best_condition(cells[feature], bins[feature], 0, rows[:kept], own, sums, whole)
            if depth == 0 and box % 2:  # both sides of a first threshold gain alike
                side = 1 - side
            if depth and best < gain + WORTH_A_CONDITION * variance:
                break
            gain, line, limit, above = best, cells[feature], np.uint16(threshold), side == 1
            for later in range(depth, conditions.shape[1]):
                conditions[box, later, 0], conditions[box, later, 1], conditions[box, later, 2] = feature, limit, side
            for r in range(total):
                inside[r] = inside[r] if (line[r] > limit) == above else zero
            before, kept = kept, 0
            for i in range(before):
                rows[kept], own[0, kept], own[1, kept] = rows[i], own[0, i], own[1, i]
                kept += (line[rows[i]] > limit) == above
        rate = SLOWEST + (FASTEST - SLOWEST) * gain / (gain + CLEAR_GAIN * variance)
        for k in range(count):
            pull_in = pull_all = mass_in = mass_all = zero
            for r in range(total):
                pull_in += pulls[k, r] * inside[r]
                mass_in += masses[k, r] * inside[r]
                pull_all += pulls[k, r]
                mass_all += masses[k, r]
            step_out = np.float32(rate * (pull_all - pull_in) / (mass_all - mass_in + RIDGE))
            step_in = np.float32(rate * pull_in / (mass_in + RIDGE)) - step_out
            steps[box, 0, k], steps[box, 1, k] = step_out, step_in
            for r in range(total):
                outputs[k, r] += step_out + step_in * inside[r]
