"""A table as arrays, before anything has been learned from it."""

import hashlib
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

_BY_ROW = ("inputs", "targets", "rows", "weights", "groups", "times", "stations", "twins")


@dataclass(frozen=True)
class Column:
    """Numbers are held as they are, dates as days since 1970, and categories as indices into `categories`."""

    name: str
    kind: Literal["number", "date", "category"] = "number"
    categories: tuple[str, ...] = ()

    @classmethod
    def from_json(cls, values: dict[str, Any]) -> "Column":
        return cls(values["name"], values["kind"], tuple(values["categories"]))


@dataclass(frozen=True)
class Calendar:
    """How a series' times follow each other. Dated ones are days since 1970."""

    dated: bool = False
    step: float = 1.0
    months: int = 0  # in a step, where it is whole months
    weekdays: tuple[int, ...] = ()  # that are open, from Thursday as 0, where some are not
    minutes: tuple[int, ...] = ()  # of the day that have rows, where some never do


@dataclass(frozen=True)
class Outlook:
    """What is asked of a series that is forecast, and which of its table's columns place a row."""

    horizon: int
    season: int | None = None  # as the user gave it
    known: tuple[int, ...] = ()  # the inputs whose future values may be used
    calendar: Calendar = Calendar()
    time_columns: tuple[str, ...] = ()
    station_column: str | None = None


@dataclass(frozen=True, eq=False)
class Dataset:
    """A missing input is NaN; no target is missing, and nothing is infinite.

    With an `outlook`, the rows are a grid of times, station after station, and a target may be missing too.

    The target columns are all categories, for classification, or all numbers, for regression.
    """

    inputs: np.ndarray  # rows × columns, float64
    columns: tuple[Column, ...]
    targets: np.ndarray  # rows × target columns, float64
    target_columns: tuple[Column, ...]
    rows: np.ndarray  # each row's place among its table's data rows, from 1
    weights: np.ndarray | None = None
    groups: np.ndarray | None = None  # whole-number codes
    ordered: bool = False  # the rows are a series
    test_rows: int = 0  # this many of the last rows came from a separate test table
    times: np.ndarray | None = None  # of a series whose rows are not simply oldest first; NaN where unknown
    stations: np.ndarray | None = None  # whole-number codes, where several series run side by side
    twins: np.ndarray | None = None  # whole-number codes, which copies and replicates of a row share
    outlook: Outlook | None = None

    def __len__(self) -> int:
        return len(self.inputs)

    @property
    def task(self) -> str:
        return task_of(self.target_columns)

    @property
    def horizon(self) -> int:
        return self.outlook.horizon if self.outlook else 0

    @property
    def moments(self) -> np.ndarray:
        """Each row's place in time. Only their order counts."""
        return np.arange(len(self), dtype=float) if self.times is None else self.times

    def take(self, index: np.ndarray | slice) -> "Dataset":
        taken = {name: values[index] for name in _BY_ROW if (values := getattr(self, name)) is not None}
        return replace(self, test_rows=0, **taken)

    def fingerprint(self) -> str:
        """A digest of the content: the same for every file that reads to the same table."""
        described = [(c.name, c.kind, c.categories) for c in self.columns + self.target_columns]
        digest = hashlib.sha256(repr((described, self.inputs.shape, self.test_rows)).encode())
        if self.outlook:
            digest.update(repr((self.outlook.horizon, self.outlook.season, self.outlook.known)).encode())
        for array in (self.inputs, self.targets, self.rows, self.weights, self.groups):
            if array is not None:
                for start in range(0, len(array), 65536):
                    block = np.array(array[start : start + 65536], dtype="<f8", order="C") + 0.0  # no -0.0
                    block[np.isnan(block)] = np.nan  # one bit pattern
                    digest.update(block.data)
        return digest.hexdigest()


def task_of(target_columns: tuple[Column, ...]) -> str:
    return "classification" if target_columns[0].kind == "category" else "regression"
