"""A run's fit on its training rows, kept small: it is only ever drawn.

It is compressed by zlib, and holds each target's step (float64), the gaps between the rows' places in the dataset
(int32), and the rows × targets of errors in steps (int16).
"""

import zlib

import numpy as np

MOST_ROWS, FEWEST_ROWS, MOST_CELLS = 1000, 50, 20_000
STEPS = 32_767  # to a target's largest error, which is fine enough to tell any two classes apart


def most_rows(targets: int) -> int:
    return min(MOST_ROWS, max(FEWEST_ROWS, MOST_CELLS // targets))


def pack_fit(places: np.ndarray, actual: np.ndarray, fitted: np.ndarray) -> bytes:
    """Many rows are thinned evenly. A fit that is not finite is not kept."""
    if len(places) > (most := most_rows(actual.shape[1])):
        kept = np.linspace(0, len(places) - 1, most).astype(np.intp)
        places, actual, fitted = places[kept], actual[kept], fitted[kept]
    errors = fitted - actual
    steps = np.abs(errors).max(axis=0) / STEPS + 1e-300
    if not np.isfinite(steps).all():
        return b""
    gaps = places.astype("<i4")
    gaps[1:] -= places[:-1]
    parts = steps.astype("<f8"), gaps, np.rint(errors / steps).astype("<i2")
    return zlib.compress(b"".join(part.tobytes() for part in parts), 1)


def unpack_fit(packed: bytes, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows' places and their fitted values, given the whole table's `targets`."""
    raw, count = zlib.decompress(packed), targets.shape[1]
    steps, rest = np.frombuffer(raw, "<f8", count), raw[8 * count :]
    rows = len(rest) // (4 + 2 * count)
    places = np.frombuffer(rest, "<i4", rows).cumsum()
    return places, targets[places] + steps * np.frombuffer(rest[4 * rows :], "<i2").reshape(rows, count)
