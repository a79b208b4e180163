"""A finding, and how a comparison came out."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple, TypeVar

import pandas as pd

Row = Any  # a row of `StoredResults.comparisons` or `StoredResults.trivial`
T = TypeVar("T")


class Finding(NamedTuple):
    tone: str  # better, worse, or neutral
    lead: str
    detail: str = ""


def kind_of(row: Row) -> str:
    """Its outcome or, with no test, whether the error was `lower`, `higher`, `equal` or `undefined`."""
    if math.isnan(row.difference):
        return "undefined"
    if row.wins == row.losses == 0 or (row.outcome == "untested" and row.difference == 0):
        return "equal"
    if row.outcome != "untested":
        return row.outcome
    return "lower" if is_gain(row) else "higher"


def is_gain(row: Row) -> bool:
    return row.difference > 0 if row.metric.endswith("accuracy") else row.difference < 0


def interval_of(row: Row) -> tuple[float, float]:
    """The one that goes with the corrected p. Two shares cannot differ by more than 1."""
    most = 1 if row.metric.endswith("accuracy") else math.inf
    return max(row.ci_low_holm, -most), min(row.ci_high_holm, most)


def turned(row: Row) -> Row:
    """As the baseline sees it, in all that `kind_of` reads."""
    outcome = {"better": "worse", "worse": "better"}.get(row.outcome, row.outcome)
    return row._replace(method=row.baseline, baseline=row.method, difference=-row.difference, outcome=outcome)


def tone_of(rows: Iterable[Row]) -> str:
    clear = {row.outcome for row in rows} & {"better", "worse"}
    return clear.pop() if len(clear) == 1 else "neutral"


def by_table(frame: pd.DataFrame) -> dict[str, list[Row]]:
    return grouped(frame.itertuples(index=False), lambda row: row.data)


def distinct(items: Iterable[T]) -> list[T]:
    return list(dict.fromkeys(items))


def grouped(rows: Iterable[T], key: Callable[[T], Any]) -> dict[Any, list[T]]:
    groups = defaultdict(list)
    for row in rows:
        groups[key(row)].append(row)
    return dict(groups)
