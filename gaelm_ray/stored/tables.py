"""What the store keeps about a table."""

import json
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from gaelm_ray.data.dataset import Column, Dataset, task_of
from gaelm_ray.data.rounding import only_rounding
from gaelm_ray.data.splits import Splitter
from gaelm_ray.methods.metrics import METRICS
from gaelm_ray.phrases import said
from gaelm_ray.stored.store import Store

TIES = {"times": "<f8", "stations": "<i8", "twins": "<i8"}
OVERALL = "(all)"  # as the target of a score over several
UNEVEN = 3  # times as many rows in one class as in another
SEEN_TEST_SETS = 50


@dataclass(frozen=True)
class TableInfo:
    source: str | None  # None for a table that was passed in memory
    settings: dict[str, Any]  # the Data settings that were given
    notes: tuple[Any, ...]  # what was understood, as the parts of phrases; before format 3, as English text
    fingerprint: str
    rows: int
    test_rows: int  # in each split; with groups, the number aimed at
    splitter: Splitter
    columns: tuple[Column, ...]
    target_columns: tuple[Column, ...]
    train_rows: int  # the rest, less any that would leak
    class_counts: tuple[tuple[int, ...], ...]  # for each target of classes
    arrangement: str = ""  # a digest of the times and twins that shape the splits, if any do
    kept_whole: tuple[str, ...] = ()  # "groups" and "twins"
    seasons: tuple[int, ...] = ()  # of a forecast's targets, as the training rows show them; 1 is none
    dated: bool = False  # the times are days since 1970
    group_columns: tuple[str, ...] = ()  # that make the groups; unknown before format 3
    groups: int = 0
    one_class_tests: bool = False  # no test set holds two classes; `stored_tables` sees that from the runs

    @property
    def horizon(self) -> int:
        return self.splitter.horizon

    @property
    def purpose(self) -> str:
        """The task, or `forecast`."""
        return "forecast" if self.horizon else self.task

    @property
    def task(self) -> str:
        return task_of(self.target_columns)

    @property
    def uneven(self) -> bool:
        """Whether some class is so much commoner than another that plain accuracy would hide the rare one.

        That is of no use where every test set is of one class, as when one row or one patient is left out at a time.
        """
        return not self.one_class_tests and any(
            max(counts) >= UNEVEN * min(filter(None, counts)) for counts in self.class_counts
        )

    @property
    def main_metric(self) -> str:
        """The one that methods are compared on."""
        return "balanced_accuracy" if self.uneven else METRICS[self.purpose][0]

    @property
    def overall_metric(self) -> str:
        """The one that methods are compared on over several targets."""
        return self.main_metric if self.task == "classification" else "nrmse"

    @property
    def fixed_test_set(self) -> bool:
        """Whether every repeat tests on the same rows or, with groups in a series, on the same period."""
        return self.splitter.kind in ("ordered", "given")

    @property
    def tested_in_time(self) -> bool:
        """Whether differences are judged over the periods of one later stretch of the same rows."""
        return self.splitter.kind == "ordered" and "groups" not in self.kept_whole

    @property
    def test_over_train(self) -> float:
        return self.test_rows / self.train_rows

    def said_notes(self) -> list[str]:
        """In the current language."""
        return list(map(said, self.notes))

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, text: str) -> "TableInfo":
        """A table of format 1 has no class counts here. `stored_tables` completes it."""
        values = json.loads(text)
        values["class_counts"] = tuple(map(tuple, values.get("class_counts", ())))
        for key in ("columns", "target_columns"):
            values[key] = tuple(map(Column.from_json, values[key]))
        for key in ("notes", "kept_whole", "seasons", "group_columns"):
            values[key] = tuple(values.get(key, ()))
        values.setdefault("train_rows", values["rows"] - values["test_rows"])  # format 1 trained on all the rest
        return cls(**values | {"splitter": Splitter(*values["splitter"])})

    def change_from(self, stored: "TableInfo") -> str | None:
        """What would make runs on this table incomparable with the stored ones."""
        if self.horizon != stored.horizon:
            return f"horizon changed from {stored.horizon} to {self.horizon}"
        if self.fingerprint != stored.fingerprint:
            for noun, key in (("target", "target_columns"), ("inputs", "columns")):
                was, now = ([column.name for column in getattr(info, key)] for info in (stored, self))
                if changed := [name for name in was + now if (name in was) != (name in now)]:
                    return f"its {noun} changed ({', '.join(changed[:5])})"
            for noun in ("task", "rows"):
                if getattr(self, noun) != getattr(stored, noun):
                    return f"its {noun} changed from {getattr(stored, noun)} to {getattr(self, noun)}"
            if self.settings == stored.settings and ("groups" in self.kept_whole) > ("groups" in stored.kept_whole):
                return "its content changed, or its rows are now split by an ID that repeats"
            changed = [
                key for key in stored.settings | self.settings if stored.settings.get(key) != self.settings.get(key)
            ]
            return "its content changed" + (f", with the setting {changed[0]}" if changed else "")
        if change := protocol_change(stored.splitter._asdict(), self.splitter._asdict()):
            return change
        if self.arrangement != stored.arrangement:
            return "its rows are now split another way, by their times or their repeats"
        return None


def stored_tables(store: Store) -> dict[str, TableInfo]:
    tables = {}
    for table_id, name, description in store.read("SELECT id, name, description FROM tables"):
        table = tables[name] = TableInfo.from_json(description)
        if table.task == "classification" and not table.class_counts:
            counts = count_classes(table.target_columns, stored_dataset(store, table_id, table).targets)
            table = tables[name] = replace(table, class_counts=counts)
        if table.uneven and _are_tests_of_one_class(store, table_id, table):
            tables[name] = replace(table, one_class_tests=True)
    return tables


def _are_tests_of_one_class(store: Store, table_id: int, table: TableInfo) -> bool:
    found = store.read("SELECT DISTINCT test_index FROM runs WHERE table_id = ? LIMIT ?", table_id, SEEN_TEST_SETS)
    targets = stored_dataset(store, table_id, table).targets
    return bool(found) and not any(np.ptp(targets[np.frombuffer(index, "<i4")], axis=0).any() for (index,) in found)


def ties_of(dataset: Dataset) -> list[tuple[str, bytes]]:
    """What the store keeps of a series' arrangement."""
    arrays = {name: getattr(dataset, name) for name in TIES if dataset.ordered}
    return [(name, array.astype(TIES[name]).tobytes()) for name, array in arrays.items() if array is not None]


def stored_dataset(store: Store, table_id: int, table: TableInfo) -> Dataset:
    """The table without its inputs."""
    [(numbers, values)] = store.read("SELECT rows, targets FROM tables WHERE id = ?", table_id)
    rows = np.frombuffer(numbers, "<i8")
    found = store.read("SELECT name, codes FROM ties WHERE table_id = ?", table_id) if table.arrangement else []
    ties: dict[str, Any] = {name: np.frombuffer(codes, TIES[name]) for name, codes in found}
    targets = np.frombuffer(values, "<f8").reshape(len(rows), -1)
    return Dataset(np.empty((len(rows), 0)), (), targets, table.target_columns, rows, **ties)


def target_weights(dataset: Dataset) -> np.ndarray:
    """What each target's squared error, or share missed, counts for in the overall score.

    Numbers count in units of their variance over the whole table, which is the same for every split and method.
    One that never changes does not count.
    """
    targets = dataset.targets
    if dataset.task == "classification":
        return np.full(targets.shape[1], 1 / targets.shape[1])
    varies = ~only_rounding(np.nan_to_num(targets), np.nanmin(targets, axis=0), np.nanmax(targets, axis=0))
    return np.divide(1, np.nanvar(targets, axis=0) * varies.sum(), out=np.zeros(len(varies)), where=varies)


def count_classes(columns: tuple[Column, ...], targets: np.ndarray) -> tuple[tuple[int, ...], ...]:
    return tuple(
        tuple(np.bincount(codes.astype(np.intp), minlength=len(column.categories)).tolist())
        for column, codes in zip(columns, targets.T, strict=True)
        if column.kind == "category"
    )


def protocol_change(stored: dict[str, Any], asked: dict[str, Any]) -> str | None:
    for name, value in asked.items():
        if stored[name] != value:
            return f"{'split' if name == 'kind' else name} changed from {stored[name]} to {value}"
    return None
