"""A finding, and how a comparison came out."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

Row = Any  # a row of `StoredResults.comparisons` or `StoredResults.trivial`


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


def grouped(rows: Iterable[Row], key: Callable[[Row], Any]) -> dict[Any, list[Row]]:
    groups = defaultdict(list)
    for row in rows:
        groups[key(row)].append(row)
    return dict(groups)
