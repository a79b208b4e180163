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
from gaelm_ray.methods.trivial import ANSWERS
from gaelm_ray.settings.method import SIZES
from gaelm_ray.stored.format_1 import completed_scores
from gaelm_ray.stored.labels import Description
from gaelm_ray.stored.statistics import corrected_margin
from gaelm_ray.stored.store import Store
from gaelm_ray.stored.tables import TableInfo, stored_dataset
from gaelm_ray.stored.tested import Tested, period_losses, step_errors, unpack_tested

CHUNK_ROWS = 200_000
MOST_AVERAGED = 100
SCALARS = ("id", "repeat", "fold", "size", "hidden", "loss", "validation", "evaluations", "seconds")
BOUNDS = {"accuracy": (0, 1), "macro_f1": (0, 1), "balanced_accuracy": (0, 1), "r2": (-np.inf, 1)}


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
    with_steps: bool = False  # whether its folder holds a forecast, so that predictions have a step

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

    def trivial(self, target: int) -> list[tuple[int, str, np.ndarray]]:
        """The trivial answers to beat: each one's place among the two, its name, and its scores as splits × metrics.

        A forecast has the last value and any last season. Any other table has the one that scores better.
        """
        both = self._stored[1][self._selected_places, len(self.metrics) :, target].reshape(len(self.splits), 2, -1)
        first, second = self.as_error(both[:, :, self.main_index]).mean(axis=0)
        answers = range(min(2, self.table.seasons[target])) if self.table.horizon else [int(second < first)]
        return [(answer, ANSWERS[self.table.purpose][answer], both[:, answer]) for answer in answers]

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
        if not self.store.is_current():
            return [None] * len(splits)
        chunks = self._blobs(self.runs.iloc[self._places(splits)], column, 1)
        return [value for _, rows in chunks for (value,) in rows]

    def main_scores(self, splits: np.ndarray) -> np.ndarray:
        """The table's main metric on the test rows, as some of `splits` × targets."""
        return self.scores[self._places(splits), self.main_index]

    def errors(self, splits: np.ndarray) -> np.ndarray:
        """The same, turned so that lower is better."""
        return self.as_error(self.main_scores(splits))

    def as_error(self, scores: np.ndarray) -> np.ndarray:
        """The percent misclassified from accuracy. RMSE is an error already."""
        return 100 * (1 - scores) if self.table.task == "classification" else scores

    def tested(self, splits: np.ndarray) -> Tested:
        """The predictions of some of `splits`."""
        chunks = [tested for _, _, tested in self._tested(self.runs.iloc[self._places(splits)])]
        return Tested(*map(np.concatenate, zip(*chunks, strict=True)))

    @cached_property
    def period_losses(self) -> np.ndarray:
        """Periods × targets, as the mean over the repeats of an ordered split."""
        return self._mean_over_repeats(lambda tested: period_losses(self.dataset, self.table, tested))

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

    def summary_rows(self) -> Iterator[tuple[Any, ...]]:
        """With one fixed test set, repeats say nothing of how other rows would score, so there is no interval."""
        scores = self.selected_scores
        if not len(scores):
            return
        with np.errstate(all="ignore"):
            mean, unknown = scores.mean(axis=0), np.full(scores.shape[1:], np.nan)
            std = scores.std(axis=0, ddof=1) if len(scores) > 1 else unknown
            estimable = len(scores) > 1 and not self.table.fixed_test_set
            margin = corrected_margin(scores, self.table.test_over_train) if estimable else unknown
            ends = np.stack([mean - margin, mean + margin], axis=-1)
        for t, target in enumerate(self.table.target_columns):
            for m, metric in enumerate(self.metrics):
                low, high = ends[m, t].clip(*BOUNDS.get(metric.removeprefix("train_"), (0, np.inf)))
                yield (
                    self.data,
                    self.label,
                    target.name,
                    metric,
                    mean[m, t],
                    std[m, t],
                    low,
                    high,
                    len(scores),
                )

    def curves(self) -> Iterator[tuple[pd.DataFrame, list[np.ndarray]]]:
        """Chunks of the selected runs, each run with its generations × (best loss, mean loss)."""
        for runs, blobs in self._blobs(self.selected, "history", self.settings.get("generations", 0) + 1):
            yield runs, [np.frombuffer(history, "<f8").reshape(-1, 2) for (history,) in blobs]

    def history(self) -> Iterator[pd.DataFrame]:
        for runs, curves in self.curves():
            counts = np.array([len(curve) for curve in curves])
            if counts.any():
                best, mean = np.concatenate(curves).T
                generation = np.arange(counts.sum()) - np.repeat(counts.cumsum() - counts, counts)
                yield self._frame(runs, counts, generation=generation, best_loss=best, mean_loss=mean)

    def predictions(self, repeat: int | None = None) -> Iterator[pd.DataFrame]:
        """Chunks of the selected runs' test rows."""
        names = [column.name for column in self.table.target_columns]
        chosen = self.selected if repeat is None else self.selected[self.selected["repeat"] == repeat]
        for runs, counts, tested in self._tested(chosen):
            places: dict[str, Any] = {"row": np.repeat(self.dataset.rows[tested.places], len(names))}
            if self.with_steps:
                steps = np.repeat(tested.steps, len(names))
                places["step"] = pd.arrays.IntegerArray(steps, steps == 0)
            yield self._frame(
                runs,
                counts * len(names),
                **places,
                target=pd.Categorical.from_codes(np.tile(np.arange(len(names)), len(tested.places)), names),
                actual=self._spell(self.dataset.targets[tested.places]),
                prediction=self._spell(tested.predicted),
            )

    def _tested(self, chosen: pd.DataFrame) -> Iterator[tuple[pd.DataFrame, np.ndarray, Tested]]:
        """Chunks of runs, with the count of each one's predictions, and those."""
        each = self.table.test_rows * len(self.table.target_columns) * max(1, self.table.horizon)
        for runs, blobs in self._blobs(chosen, "test_index, predicted", each):
            yield runs, *unpack_tested(self.dataset, self.table.horizon, blobs)

    @cached_property
    def _selected_places(self) -> np.ndarray:
        return self.runs["selected"].to_numpy().nonzero()[0]

    def _places(self, splits: np.ndarray) -> np.ndarray:
        return self._selected_places[self.splits.searchsorted(splits)]

    def _spell(self, values: np.ndarray) -> Any:
        if self.table.task == "regression":
            return values.ravel()
        columns = self.table.target_columns
        labels = pd.Index(dict.fromkeys(label for column in columns for label in column.categories))
        codes = [labels.get_indexer(c.categories)[v.astype(np.intp)] for c, v in zip(columns, values.T, strict=True)]
        return pd.Categorical.from_codes(np.column_stack(codes).ravel(), labels)

    def _frame(self, runs: pd.DataFrame, counts: np.ndarray, **columns: Any) -> pd.DataFrame:
        same = np.zeros(counts.sum(), np.int8)
        names = {"data": self.data, "method": self.label}
        names = {key: pd.Categorical.from_codes(same, [name]) for key, name in names.items()}
        places = {key: np.repeat(runs[key].to_numpy(), counts) for key in ("repeat", "fold")}
        return pd.DataFrame(names | places | columns)

    def _blobs(self, runs: pd.DataFrame, columns: str, rows_each: int) -> Iterator[tuple[pd.DataFrame, list[Any]]]:
        step = max(1, min(10_000, CHUNK_ROWS // rows_each))
        for start in range(0, len(runs), step):
            chunk = runs.iloc[start : start + step]
            ids = chunk["id"].tolist()
            query = f"SELECT rowid, {columns} FROM runs WHERE rowid IN ({','.join(map(str, ids))})"
            found = {row[0]: row[1:] for row in self.store.read(query)}
            yield chunk, [found[key] for key in ids]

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
