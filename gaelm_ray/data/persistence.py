"""How nearly each value of a column equals the next: about 0 for independent rows, and 1 for a smooth curve."""

import numpy as np

MOST_ROWS = 20_000
TREND_PIECES = 8
SHORTEST_PIECE = 30


def persistence(values: np.ndarray, parts: np.ndarray | None = None, detrend: bool = False) -> float:
    """The correlation of neighbouring ranks, within each run of equal `parts`.

    With `detrend`, that of what is left by straight lines through a few pieces of each run. A column that follows
    the one that a table is sorted by has none left, and a random walk most of it.
    """
    known = np.flatnonzero(~np.isnan(values[:MOST_ROWS]))
    if len(known) < 3:
        return 0.0
    _, codes, counts = np.unique(values[known], return_inverse=True, return_counts=True)
    ranks = (np.cumsum(counts) - counts / 2)[codes]
    starts = np.zeros(len(known), dtype=bool) if parts is None else np.diff(parts[known], prepend=np.nan) != 0
    starts[0] = True
    if detrend:
        starts = _cut_in_pieces(starts)
    piece = np.cumsum(starts) - 1
    left = _centred(ranks, piece)
    if detrend:
        places = _centred(np.arange(len(ranks), dtype=float), piece)
        slopes = np.bincount(piece, places * left) / np.maximum(np.bincount(piece, places**2), 1e-9)
        left -= slopes[piece] * places
    steps, freedom = np.diff(left)[~starts[1:]], len(left) - piece[-1] - 1
    if not freedom or left @ left < 1e-6:
        return 0.0
    return float(1 - np.mean(steps**2) / (2 * (left @ left) / freedom))


def class_persistence(classes: np.ndarray) -> float:
    """How much more often than by chance a row has the class of the one before."""
    classes = classes[~np.isnan(classes)]
    by_chance = 1 - np.square(np.bincount(classes.astype(np.intp)) / len(classes)).sum()
    return float(1 - np.mean(np.diff(classes) != 0) / by_chance) if by_chance > 0 else 0.0


def share_one_way(values: np.ndarray) -> float:
    """Of the steps between neighbours that differ, the share that go the commoner way. 0 with no step."""
    steps = np.diff(values[~np.isnan(values)])
    rises, falls = int((steps > 0).sum()), int((steps < 0).sum())
    return max(rises, falls) / max(rises + falls, 1)


def clear_of_chance(level: float, rows: int) -> float:
    """`level`, or on a short table the persistence that independent rows seldom reach."""
    return max(level, 3 / rows**0.5)


def _centred(values: np.ndarray, piece: np.ndarray) -> np.ndarray:
    return values - (np.bincount(piece, values) / np.bincount(piece))[piece]


def _cut_in_pieces(starts: np.ndarray) -> np.ndarray:
    run = np.cumsum(starts) - 1
    lengths, place = np.bincount(run)[run], np.arange(len(run)) - np.flatnonzero(starts)[run]
    pieces = np.clip(lengths // SHORTEST_PIECE, 1, TREND_PIECES)
    return starts | (np.diff(place * pieces // lengths, prepend=0) != 0)
