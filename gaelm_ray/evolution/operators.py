"""Selection, crossover and mutation, each on a whole population array. A failed genome's loss is infinite."""

import numpy as np
from numpy.random import Generator

from gaelm_ray.compiling import kernel

TOURNAMENT_SIZE = 3
CUT_POINTS = 4
BLEND_REACH = 0.25  # how far beyond its parents a blended gene may fall, as a share of their distance


def wheel_shares(losses: np.ndarray) -> np.ndarray:
    """In proportion to 1 / loss. Losses of zero share the wheel; negative ones are shifted above zero."""
    best = float(losses[losses.argmin()])
    if best == np.inf:
        return np.ones(len(losses))
    if best == 0:
        return (losses == 0).astype(float)
    return best / losses if best > 0 else -best / (losses - 2 * best)


def _spin(shares: np.ndarray, count: int, rng: Generator) -> np.ndarray:
    edges = shares.cumsum()
    return edges.searchsorted(rng.random(count) * edges[-1], side="right")


def roulette(losses: np.ndarray, count: int, rng: Generator) -> np.ndarray:
    return _spin(wheel_shares(losses), count, rng)


def tournament(losses: np.ndarray, count: int, rng: Generator) -> np.ndarray:
    entrants = rng.integers(len(losses), size=(count, TOURNAMENT_SIZE))
    return entrants[np.arange(count), losses[entrants].argmin(axis=1)]


def rank(losses: np.ndarray, count: int, rng: Generator) -> np.ndarray:
    """In proportion to the number of genomes that are no better."""
    return _spin(len(losses) - np.sort(losses).searchsorted(losses), count, rng)


def elitist_survivors(losses: np.ndarray, count: int, rng: Generator) -> np.ndarray:
    return losses.argsort(kind="stable")[:count]


def roulette_survivors(losses: np.ndarray, count: int, rng: Generator) -> np.ndarray:
    """The best, and the others by spins of a wheel from which each winner is removed."""
    with np.errstate(divide="ignore"):
        arrival = rng.exponential(size=len(losses)) / wheel_shares(losses)
    arrival[losses.argmin()] = -1
    return np.lexsort((losses, arrival))[:count]


def one_point(pairs: int, genes: int, rng: Generator) -> np.ndarray:
    """Like every crossover, the mix for `breed`: how much of each gene a child takes from the other parent."""
    return np.arange(genes, dtype=np.int32) >= rng.integers(1, max(2, genes), size=(pairs, 1, 1), dtype=np.int32)


def multi_point(pairs: int, genes: int, rng: Generator) -> np.ndarray:
    return np.logical_xor.reduce([one_point(pairs, genes, rng) for _ in range(CUT_POINTS)])


def uniform(pairs: int, genes: int, rng: Generator) -> np.ndarray:
    return rng.integers(2, size=(pairs, 1, genes), dtype=bool)


def blend(pairs: int, genes: int, rng: Generator) -> np.ndarray:
    return rng.uniform(-BLEND_REACH, 1 + BLEND_REACH, (pairs, 2, genes))


@kernel("{0}[:, :, ::1], boolean[::1], boolean[::1], intp[::1], float64[:, ::1], float64[::1], float64[::1]")
def breed(
    mixes: np.ndarray,
    crossed: np.ndarray,
    mutated: np.ndarray,
    sources: np.ndarray,
    pool: np.ndarray,
    lower: np.ndarray,
    upper: np.ndarray,
) -> int:
    """Makes child c from `pool[sources[c]]`, and from its mate if its pair is `crossed`, by the next of `mixes`.

    The pool holds the parents, then a spare row for each child. A child that is new, or is to be `mutated`, takes the
    next spare row. `sources` then gives each child's row, or that of the parent it equals. Returns the rows in use.
    """
    used, mix_index = len(pool) - len(mutated), 0
    for pair in range(len(crossed)):
        parents = sources[2 * pair], sources[2 * pair + 1]
        for c in range(2 * pair, min(2 * pair + 2, len(mutated))):
            own, other, child = pool[parents[c % 2]], pool[parents[1 - c % 2]], pool[used]
            unlike_own = unlike_other = 0
            if crossed[pair]:
                mix = mixes[mix_index, c % mixes.shape[1]]
                for i in range(len(child)):
                    blended = min(max(own[i] + mix[i] * (other[i] - own[i]), lower[i]), upper[i])
                    gene = own[i] if mix[i] == 0 else other[i] if mix[i] == 1 else blended
                    child[i] = gene
                    unlike_own += gene != own[i]
                    unlike_other += gene != other[i]
            elif mutated[c]:
                for i in range(len(child)):
                    child[i] = own[i]
            if mutated[c] or (unlike_own and unlike_other):
                sources[c], used = used, used + 1
            elif unlike_own:
                sources[c] = parents[1 - c % 2]
        mix_index += crossed[pair]
    return used


@kernel("{0}[:, ::1], intp[::1], intp[:, ::1], float64[:, ::1]")
def put_genes(pool: np.ndarray, rows: np.ndarray, genes: np.ndarray, values: np.ndarray) -> None:
    for k in range(len(rows)):
        for i in range(genes.shape[1]):
            pool[rows[k], genes[k, i]] = values[k, i]


def redraws(count: int, lower: np.ndarray, upper: np.ndarray, rng: Generator) -> tuple[np.ndarray, np.ndarray]:
    """For each of `count` mutants, a tenth of the genes, at least one, and their new values."""
    genes = len(lower)
    # A window on one shuffle gives each mutant distinct, uniformly chosen genes, with no sort for each.
    windows = rng.integers(genes, size=(count, 1)) + np.arange(max(1, genes // 10))
    chosen = np.tile(rng.permutation(genes), 2)[windows]
    return chosen, lower[chosen] + (upper - lower)[chosen] * rng.random(chosen.shape)


SELECTIONS = {"roulette": roulette, "tournament": tournament, "rank": rank}
CROSSOVERS = {"one_point": one_point, "multi_point": multi_point, "uniform": uniform, "blend": blend}
SURVIVALS = {"elitist": elitist_survivors, "roulette": roulette_survivors}
