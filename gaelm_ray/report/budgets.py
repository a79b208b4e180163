"""What each label was given to work with, and whether the sides of a comparison had the same."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from gaelm_ray.catalog import METHODS
from gaelm_ray.language import tr
from gaelm_ray.report.findings import Row
from gaelm_ray.report.wording import amounts, span
from gaelm_ray.stored.entry import Entry
from gaelm_ray.stored.pairs import is_evolved
from gaelm_ray.stored.results import StoredResults

UNEVEN_NODES = 1.5  # times as many on one side
UNEVEN_EVALUATIONS = 1.1
MOST_NAMED = 10


class Budget(NamedTuple):
    """A split's median size, and its mean cost, its whole sweep of sizes included. NaN is what a method lacks."""

    hidden: float
    evaluations: float
    seconds: float


def budget_of(entry: Entry) -> Budget:
    runs, finished = entry.runs, np.isin(entry.run_splits, entry.splits)
    hidden = np.sort(runs["hidden"].to_numpy()[runs["selected"].to_numpy()])[(len(entry.splits) - 1) // 2]
    evaluations, seconds = (runs[name].to_numpy()[finished].sum() / len(entry.splits) for name in Budget._fields[1:])
    return Budget(hidden or math.nan, evaluations if is_evolved(entry) else math.nan, seconds)


class Budgets:
    def __init__(self, results: StoredResults, names: Mapping[str, str]) -> None:
        self.methods, self.names = results.methods, names
        self.of = {(entry.data, entry.label): budget_of(entry) for entry in results.entries if len(entry.splits)}

    def unevenness(self, rows: Sequence[Row]) -> Iterator[str]:
        if nodes := self._amounts([row for row in rows if not self._same_sizes(row)], "hidden", UNEVEN_NODES):
            yield tr("The sizes were unequal: the number of hidden nodes was {amounts}.", amounts=nodes)
        if evaluations := self.uneven_evaluations(rows):
            yield tr("The budgets were unequal: the number of fitness evaluations was {amounts}.", amounts=evaluations)

    def uneven_evaluations(self, rows: Sequence[Row]) -> str:
        return self._amounts(rows, "evaluations", UNEVEN_EVALUATIONS)

    def _same_sizes(self, row: Row) -> bool:
        """Two networks of one kind that chose from the same sizes met on equal terms, whatever they chose."""
        own, other = self.methods[row.method], self.methods[row.baseline]
        kind, other_kind = METHODS[own["method"]], METHODS[other["method"]]
        same_kind = kind.code == other_kind.code and kind.role != "rival"
        return same_kind and own.get("hidden") == other.get("hidden")

    def _amounts(self, rows: Sequence[Row], field: str, ratio: float) -> str:
        """Each side's, in the comparisons where one had `ratio` times the other's."""
        found = defaultdict(list)
        for row in rows:
            own, other = (getattr(self.of[row.data, label], field) for label in (row.method, row.baseline))
            if own > ratio * other or other > ratio * own:
                found[self.names[row.method]].append(own)
                found[self.names[row.baseline]].append(other)
        if len(found) > MOST_NAMED:
            rest = [amount for name in list(found)[MOST_NAMED - 1 :] for amount in found.pop(name)]
            found[tr("the others")] = rest
        return amounts({name: span(own) for name, own in found.items()})
