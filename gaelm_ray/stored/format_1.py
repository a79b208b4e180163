"""Runs of store format 1, which lack balanced accuracy and the trivial answers, completed from their test rows."""

from functools import cache

import numpy as np

from gaelm_ray.methods.metrics import METRICS, score
from gaelm_ray.methods.trivial import trivial_scores
from gaelm_ray.stored.store import Store
from gaelm_ray.stored.tables import TableInfo, stored_dataset

CHUNK_RUNS = 500


def completed_scores(store: Store, table_id: int, table: TableInfo, run_ids: list[int]) -> dict[int, bytes]:
    """Each run's `scores` as format 2 has them. Balanced accuracy on the training rows stays unknown."""
    dataset = stored_dataset(store, table_id, table)
    targets = dataset.targets

    @cache
    def trivial(test_index: bytes) -> np.ndarray:
        index = np.frombuffer(test_index, "<i4")
        return trivial_scores(dataset, np.delete(targets, index, axis=0), index, table.splitter.kind == "ordered")

    completed = {}
    for start in range(0, len(run_ids), CHUNK_RUNS):
        chunk = ",".join(map(str, run_ids[start : start + CHUNK_RUNS]))
        query = f"SELECT rowid, scores, test_index, predicted FROM runs WHERE rowid IN ({chunk})"
        for run_id, stored, test_index, predicted in store.read(query):
            known = np.frombuffer(stored, "<f8").reshape(2, -1, targets.shape[1])
            scores = np.full((2, len(METRICS[table.task]), targets.shape[1]), np.nan)
            if table.task == "classification":
                actual = targets[np.frombuffer(test_index, "<i4")]
                scores[0] = score(table.task, actual, np.frombuffer(predicted, "<f8").reshape(actual.shape))
            scores[:, : known.shape[1]] = known
            completed[run_id] = np.concatenate([scores, trivial(test_index)]).astype("<f8").tobytes()
    return completed
