"""Runs of earlier store formats, completed from their test rows.

Format 1 lacks balanced accuracy and the trivial answers. Formats 1 and 2 lack probabilities, and so the AUC.
"""

from functools import cache

import numpy as np

from gaelm_ray.methods.metrics import BETWEEN_CLASSES, METRICS, score
from gaelm_ray.methods.trivial import trivial_scores
from gaelm_ray.stored.store import Store
from gaelm_ray.stored.tables import TableInfo, stored_dataset

CHUNK_RUNS = 500
CLASS_METRICS_OF_FORMAT_2 = 3


def completed_scores(store: Store, table_id: int, table: TableInfo, run_ids: list[int]) -> dict[int, bytes]:
    """Each run's `scores` as this format has them. What cannot be worked out is NaN."""
    dataset, metrics = stored_dataset(store, table_id, table), METRICS[table.task]
    targets, classes = dataset.targets, table.task == "classification"
    between_classes = [metric in BETWEEN_CLASSES for metric in metrics]

    @cache
    def trivial(test_index: bytes) -> np.ndarray:
        index = np.frombuffer(test_index, "<i4")
        return trivial_scores(dataset, np.delete(targets, index, axis=0), index, table.splitter.kind == "ordered")

    def completed(stored: bytes, test_index: bytes, predicted: bytes) -> bytes:
        known = np.frombuffer(stored, "<f8").reshape(-1, targets.shape[1])
        actual = targets[np.frombuffer(test_index, "<i4")]
        scores = np.full((4, len(metrics), targets.shape[1]), np.nan)
        sides = 4 if classes and len(known) == 4 * CLASS_METRICS_OF_FORMAT_2 else 2
        if sides == 2:
            scores[0] = score(table.task, actual, np.frombuffer(predicted, "<f8").reshape(actual.shape))
            scores[2:] = trivial(test_index)
        scores[:sides, : len(known) // sides] = known.reshape(sides, -1, targets.shape[1])
        for tested in (scores[0], *scores[2:]):
            tested[np.outer(between_classes, np.ptp(actual, axis=0) == 0)] = np.nan
        return scores.astype("<f8").tobytes()

    found: dict[int, bytes] = {}
    for start in range(0, len(run_ids), CHUNK_RUNS):
        chunk = ",".join(map(str, run_ids[start : start + CHUNK_RUNS]))
        query = f"SELECT rowid, scores, test_index, predicted FROM runs WHERE rowid IN ({chunk})"
        found |= {run_id: completed(*blobs) for run_id, *blobs in store.read(query)}
    return found
