"""An entry: the stored runs of one table under one label."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from gaelm_ray.data.dataset import Dataset
from gaelm_ray.methods.metrics import METRICS
from gaelm_ray.methods.training_fit import unpack_fit
from gaelm_ray.methods.trivial import ANSWERS
from gaelm_ray.settings.method import SIZES
from gaelm_ray.stored.labels import Description
from gaelm_ray.stored.older_runs import completed_scores
from gaelm_ray.stored.statistics import defined_mean
from gaelm_ray.stored.store import Store
from gaelm_ray.stored.tables import TableInfo, stored_dataset, target_weights
from gaelm_ray.stored.tested import Tested, period_losses, plainly_tested, shared_periods, step_errors, unpack_tested

CHUNK_RUNS, CHUNK_ROWS = 10_000, 200_000
MOST_AVERAGED = 100
SCALARS = ("id", "repeat", "fold", "size", "hidden", "loss", "validation", "evaluations", "seconds")


@dataclass(frozen=True, eq=False)
class Entry:
    store: Store
    data: str
    label: str
    table: TableInfo
    settings: Description
    table_id: int
    recipe_id: int
    repeats: int  # as asked for; a partial job holds fewer
    first_repeat: int = 0  # with `repeats`, a part of the entry
    prediction_columns: tuple[str, ...] = ()  # of its whole folder
    has_details: bool = True  # whether its store had format 3 when it was opened

    @cached_property
    def dataset(self) -> Dataset:
        return stored_dataset(self.store, self.table_id, self.table)

    @property
    def sizes(self) -> tuple[int, ...]:
        return SIZES.convert(self.settings["hidden"]) if "hidden" in self.settings else (0,)

    @property
    def planned(self) -> int:
        return self.repeats * self.table.splitter.folds * len(self.sizes)

    @property
    def metrics(self) -> list[str]:
        """The test metrics, then the same on the training rows."""
        return [side + metric for side in ("", "train_") for metric in METRICS[self.table.purpose]]

    @property
    def runs(self) -> pd.DataFrame:
        """A row a run, with `SCALARS` and `selected`. `size` is the size asked for, and `hidden` the one built."""
        return self._stored[0]

    @property
    def scores(self) -> np.ndarray:
        """Runs × metrics × targets."""
        return self._stored[1][:, : len(self.metrics)]

    @property
    def main_index(self) -> int:
        """The place among `metrics` of the one that methods are compared on."""
        return self.metrics.index(self.table.main_metric)

    @cached_property
    def trivial_scores(self) -> np.ndarray:
        """The two trivial answers × splits × test metrics × targets."""
        scores = self._stored[1][self._selected_places, len(self.metrics) :]
        return np.array(np.split(scores, 2, axis=1))

    def trivial(self, target: int | None) -> list[tuple[int, str, np.ndarray]]:
        """The trivial answers to beat: each one's place among the two, its name, and its scores as splits × metrics.

        A forecast has the last value and any last season. Any other table has the one that scores better.
        With no target, the answers are those over all targets, and their scores keep that axis.
        """
        table, main = self.table, self.trivial_scores[:, :, self.main_index]
        if table.horizon:
            answers = list(range(min(2, max(table.seasons) if target is None else table.seasons[target])))
        else:
            first, second = self.as_error(self.combined(main) if target is None else main[..., target]).mean(axis=1)
            answers = [int(second < first)]
        scores = self.trivial_scores if target is None else self.trivial_scores[..., target]
        return [(answer, ANSWERS[table.purpose][answer], scores[answer]) for answer in answers]

    @property
    def selected(self) -> pd.DataFrame:
        return self.runs[self.runs.selected]

    @property
    def selected_scores(self) -> np.ndarray:
        return self.scores[self._selected_places]

    @cached_property
    def run_splits(self) -> np.ndarray:
        """For each run, the number of its split: from 0, through the folds of each repeat in turn."""
        return (self.runs["repeat"].to_numpy() - 1) * self.table.splitter.folds + self.runs["fold"].to_numpy() - 1

    @cached_property
    def splits(self) -> np.ndarray:
        """The numbers of the splits that have a selected run, rising."""
        return self.run_splits[self._selected_places]

    @cached_property
    def records(self) -> list[dict[str, Any]]:
        """What each selected run says that it did. Runs from before store format 3 say nothing."""
        return [json.loads(text or "{}") for text in self.details("record", self.splits)]

    def details(self, column: str, splits: np.ndarray) -> list[Any]:
        """One of the store's `DETAILS` for each of some of `splits`. It is empty or None where a run has none."""
        return self._column(column, splits) if self.has_details else [None] * len(splits)

    def main_scores(self, splits: np.ndarray) -> np.ndarray:
        """The table's main metric on the test rows, as some of `splits` × targets."""
        return self.scores[self._places(splits), self.main_index]

    def overall(self, splits: np.ndarray) -> np.ndarray:
        """The table's overall metric, for each of some of `splits`."""
        return self.combined(self.main_scores(splits))

    def combined(self, scores: np.ndarray) -> np.ndarray:
        """The overall metric from the main one, whose targets are the last axis."""
        if self.table.task == "classification":
            return defined_mean(scores, axis=-1)
        return np.sqrt(np.square(scores) @ self.target_weights)

    @cached_property
    def target_weights(self) -> np.ndarray:
        return target_weights(self.dataset)

    def errors(self, splits: np.ndarray) -> np.ndarray:
        """The main scores, turned so that lower is better."""
        return self.as_error(self.main_scores(splits))

    def as_error(self, scores: np.ndarray) -> np.ndarray:
        """The percent misclassified from accuracy. RMSE is an error already."""
        return 100 * (1 - scores) if self.table.task == "classification" else scores

    def tested(self, splits: np.ndarray) -> Tested:
        """The predictions of some of `splits`."""
        chunks = [tested for _, _, tested in self.tested_chunks(self.runs.iloc[self._places(splits)])]
        return Tested(*map(np.concatenate, zip(*chunks, strict=True)))

    def fitted(self, split: int) -> Tested | None:
        """The fit on one split's training rows, thinned and rounded. Forecasts and older runs have none."""
        [packed] = self.details("fitted", np.array([split]))
        if not packed:
            return None
        places, values = unpack_fit(packed, self.dataset.targets)
        return plainly_tested(places, values.round() if self.table.task == "classification" else values)

    def test_places(self, splits: np.ndarray) -> list[np.ndarray]:
        """For each of some of `splits` of a table, its test rows' places in the dataset."""
        return [np.frombuffer(index, "<i4") for index in self._column("test_index", splits)]

    def probabilities(self, splits: np.ndarray) -> list[np.ndarray | None]:
        """For each of some of `splits`: its test rows × each target's classes in turn, if it has them."""
        classes = sum(len(column.categories) for column in self.table.target_columns)
        stored = self.details("probabilities", splits)
        return [np.frombuffer(packed, "<f4").reshape(-1, classes) if packed else None for packed in stored]

    @cached_property
    def period_losses(self) -> np.ndarray:
        """Periods × targets, as the mean over the repeats of an ordered split."""
        return self._mean_over_repeats(lambda tested: period_losses(self.dataset, self.table, tested))

    @cached_property
    def shared_periods(self) -> int:
        return shared_periods(self.table, self.tested(self.splits[:1]))

    @cached_property
    def step_errors(self) -> np.ndarray:
        """A forecast's RMSE and MAE × targets × steps, as the mean over the repeats."""
        return self._mean_over_repeats(lambda tested: step_errors(self.dataset, self.table.horizon, tested))

    def _mean_over_repeats(self, measure: Callable[[Tested], Any]) -> np.ndarray:
        """Over the first few, as every repeat of an ordered split has the same rows."""
        return np.mean([measure(self.tested(split)) for split in self.splits[:MOST_AVERAGED, None]], axis=0)

    @cached_property
    def failures(self) -> list[tuple[int, int, int, str]]:
        """Repeat, fold, size and cause. Repeat 0 is the refit on all rows."""
        return self._read("SELECT repeat, fold, hidden, cause FROM failures", size_at=2)

    @property
    def chosen_size(self) -> int | None:
        """The median of the sizes that the repeats chose."""
        sizes = self.sizes if len(self.sizes) == 1 else sorted(self.selected["size"])
        return int(sizes[(len(sizes) - 1) // 2]) if sizes else None

    def model_file(self) -> bytes | None:
        query = "SELECT file FROM models WHERE table_id = ? AND recipe_id = ? AND hidden = ?"
        found = self.store.read(query, self.table_id, self.recipe_id, self.chosen_size)
        return found[0][0] if found else None

    def curves(self) -> Iterator[tuple[pd.DataFrame, list[np.ndarray]]]:
        """Chunks of the selected runs, each run with its generations × (best loss, mean loss)."""
        for runs, blobs in self._blobs(self.selected, "history", self.settings.get("generations", 0) + 1):
            yield runs, [np.frombuffer(history, "<f8").reshape(-1, 2) for (history,) in blobs]

    def tested_chunks(self, chosen: pd.DataFrame) -> Iterator[tuple[pd.DataFrame, np.ndarray, Tested]]:
        """Chunks of runs, with the count of each one's predictions, and those."""
        each = self.table.test_rows * len(self.table.target_columns) * max(1, self.table.horizon)
        for runs, blobs in self._blobs(chosen, "test_index, predicted", each):
            yield runs, *unpack_tested(self.dataset, self.table.horizon, blobs)

    @cached_property
    def _selected_places(self) -> np.ndarray:
        return self.runs["selected"].to_numpy().nonzero()[0]

    def _places(self, splits: np.ndarray) -> np.ndarray:
        return self._selected_places[self.splits.searchsorted(splits)]

    def _blobs(self, runs: pd.DataFrame, columns: str, rows_each: int) -> Iterator[tuple[pd.DataFrame, list[Any]]]:
        step = max(1, min(CHUNK_RUNS, CHUNK_ROWS // rows_each))
        for start in range(0, len(runs), step):
            chunk = runs.iloc[start : start + step]
            yield chunk, self._columns(chunk["id"].to_numpy(), columns)

    def _column(self, column: str, splits: np.ndarray) -> list[Any]:
        return [value for (value,) in self._columns(self.runs["id"].to_numpy()[self._places(splits)], column)]

    def _columns(self, ids: np.ndarray, columns: str) -> list[Any]:
        query = f"SELECT rowid, {columns} FROM runs WHERE rowid IN (SELECT value FROM json_each(?))"
        found = {row[0]: row[1:] for row in self.store.read(query, json.dumps(ids.tolist()))}
        return [found[key] for key in ids.tolist()]

    def _read(self, select: str, size_at: int) -> list[Any]:
        where = " WHERE table_id = ? AND recipe_id = ? AND repeat BETWEEN ? AND ? ORDER BY repeat, fold, hidden"
        rows, sizes = (
            self.store.read(select + where, self.table_id, self.recipe_id, self.first_repeat, self.repeats),
            set(self.sizes),
        )
        return [row for row in rows if row[size_at] in sizes]

    @cached_property
    def _stored(self) -> tuple[pd.DataFrame, np.ndarray]:
        select = "SELECT rowid, repeat, fold, hidden, nodes, loss, validation, evaluations, seconds, scores FROM runs"
        rows = self._read(select, size_at=3)
        values = np.array([row[:-1] for row in rows], dtype=float).reshape(-1, len(SCALARS))
        real = ("loss", "validation", "seconds")
        columns = {name: v if name in real else v.astype(np.int64) for name, v in zip(SCALARS, values.T, strict=True)}
        shape = len(rows), 2 * len(self.metrics), len(self.table.target_columns)
        blobs, size = {row[0]: row[-1] for row in rows}, 8 * shape[1] * shape[2]
        if older := [run_id for run_id, blob in blobs.items() if len(blob) < size]:
            blobs |= completed_scores(self.store, self.table_id, self.table, older)
        scores = np.frombuffer(b"".join(blobs.values()), "<f8")
        return pd.DataFrame(columns | {"selected": self._select(columns)}), scores.reshape(shape)

    def _select(self, runs: dict[str, np.ndarray]) -> np.ndarray:
        """In each split whose whole sweep has ended, the size with the least left-out error; of equals, the least."""
        stride = self.table.splitter.folds + 1
        split = runs["repeat"] * stride + runs["fold"]
        failed = np.array([repeat * stride + fold for repeat, fold, _, _ in self.failures], dtype=np.int64)
        ended = np.bincount(np.concatenate([split, failed])) >= len(self.sizes)
        order = np.lexsort((runs["validation"], split))
        selected = np.zeros(len(split), dtype=bool)
        selected[order[np.unique(split[order], return_index=True)[1]]] = True
        return selected & ended[split]
