"""Replicates whose inputs differ a little, as three readings of one sample do."""

import numpy as np

from gaelm_ray.data.dataset import Dataset
from gaelm_ray.data.units import linked_codes

FEWEST_ROWS = 24
MOST_CELLS = 2_000_000  # rows × inputs; a model of a larger table has too few nodes to learn single rows
PROBES = 128
BATCH_CELLS = 100_000  # probes × rows whose distances are held at a time
NEIGHBOURS = 25  # more than one sample has readings
REACHES = (0.04, 0.08, 0.16, 0.32)  # tried in turn, as shares of the distance to those neighbours
JUMP = 1.8  # from a row's last reading to the next sample, where no one reach parts all the clumps
FEWEST_SAMPLES = 10


def find_near_twins(dataset: Dataset, compared: list[int], cells: np.ndarray) -> np.ndarray | None:
    """Codes where most rows lie in small, tight clumps with empty space around. `cells` joins equal rows."""
    if not compared or len(dataset) * len(compared) > MOST_CELLS or cells.max() + 1 < FEWEST_ROWS:
        return None
    points = _points(dataset, compared, np.unique(cells, return_index=True)[1])
    if not len(pairs := _close_pairs(points)):
        return None
    differing = (points[pairs[:, 0]] != points[pairs[:, 1]]).sum(axis=1)
    if len(compared) > 2 and np.median(differing) < 2:  # a sweep of one input, with the others held
        return None
    clumps = linked_codes(pairs[:, 0], pairs[:, 1], len(points))
    classes = len(dataset.target_columns[0].categories)
    return clumps[cells] if clumps.max() + 1 >= max(FEWEST_SAMPLES, 3 * classes) else None


def _points(dataset: Dataset, compared: list[int], rows: np.ndarray) -> np.ndarray:
    """The rows in standard units, where two categories are a whole unit apart or more."""
    points = dataset.inputs[rows[:, None], compared]
    known = ~np.isnan(points)
    points[~known] = 0
    largest = np.abs(points).max(axis=0)
    is_number = np.array([dataset.columns[index].kind != "category" for index in compared])
    points /= np.where(is_number & (largest > 0), largest, 1)  # so that no square overflows
    points -= known * (points.sum(axis=0) / np.maximum(known.sum(axis=0), 1))
    deviations = points.std(axis=0)
    return points / np.where(is_number & (deviations > 1e-12), deviations, 1)


def _close_pairs(points: np.ndarray) -> np.ndarray:
    distances = _probe_distances(points)
    crowded = (JUMP * distances[:, 0] < distances[:, -1]).mean() >= 0.5  # else neither of the next two can hold
    reach, others = (_reach(distances), _others_in_a_clump(distances)) if crowded else (None, 0)
    if not reach and not others:
        return np.empty((0, 2), np.intp)
    from scipy.spatial import KDTree

    if reach:
        return KDTree(points).query_pairs(reach, output_type="ndarray")
    farthest = 2 * np.median(distances[:, others - 1])
    nearest = KDTree(points).query(points, others + 1, distance_upper_bound=farthest)[1]
    own, other = np.repeat(np.arange(len(points)), others + 1), nearest.ravel()
    mutual = (own < other) & np.isin(own * (len(points) + 1) + other, other * (len(points) + 1) + own)
    return np.column_stack([own[mutual], other[mutual]])


def _probe_distances(points: np.ndarray) -> np.ndarray:
    """From some rows to their nearest neighbours, rising."""
    probes = points[np.random.default_rng(0).choice(len(points), min(PROBES, len(points)), replace=False)]
    lengths, count = np.square(points).sum(axis=1), min(NEIGHBOURS, len(points) // 3)
    batches = np.array_split(probes, -(-len(probes) * len(points) // BATCH_CELLS))
    nearest = [np.partition(lengths - 2 * batch @ points.T, count)[:, : count + 1].copy() for batch in batches]
    squares = np.vstack(nearest) + np.square(probes).sum(axis=1)[:, None]
    return np.sqrt(np.sort(squares, axis=1)[:, 1:].clip(min=0))


def _others_in_a_clump(distances: np.ndarray) -> int:
    """For looser clumps: the count of neighbours after which most rows' distances jump, or 0.

    Among independent rows, k times the log of the step from the k-th distance to the next is alike for every k.
    """
    steps = np.median(np.diff(np.log(distances + 1e-9), axis=1), axis=0)
    scaled, others = steps * np.arange(1, len(steps) + 1), int(steps[: len(steps) // 3].argmax()) + 1
    return others if steps[others - 1] > np.log(JUMP) and scaled[others - 1] > 3 * np.median(scaled) else 0


def _reach(distances: np.ndarray) -> float | None:
    """A distance within which most rows have a neighbour, and just beyond which they have few more."""
    for reach in (np.median(distances[:, -1]) * np.array(REACHES)).tolist():
        near, further = distances <= reach, distances <= 2 * reach
        if near[:, 0].mean() >= 0.5 and further.sum() <= 1.25 * near.sum():
            return 1.5 * reach
    return None
