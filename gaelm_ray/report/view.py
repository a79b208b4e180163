"""One table's results as the report shows them: which labels are drawn, and which repeat."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np

from gaelm_ray.stored.comparisons import common_splits, is_genetic
from gaelm_ray.stored.entry import Entry
from gaelm_ray.stored.labels import base_of
from gaelm_ray.stored.statistics import ranks

MOST_FEATURED = 3


class View:
    def __init__(self, group: list[Entry], names: Mapping[str, str], repeat: int | None = None) -> None:
        self.data, self.table, self.names, self.wished = group[0].data, group[0].table, names, repeat
        self.finished = [entry for entry in group if len(entry.splits)]
        self.classes = self.table.task == "classification"
        self.targets = [column.name for column in self.table.target_columns]

    def name(self, entry: Entry) -> str:
        return self.names[entry.label]

    @cached_property
    def varied_first(self) -> list[Entry]:
        """The first label of each method, then of each base, then the rest. No score has a say."""

        def firsts(keys: list[str]) -> list[Entry]:
            found: dict[str, Entry] = {}
            for key, entry in zip(keys, self.finished, strict=True):
                found.setdefault(key, entry)
            return list(found.values())

        methods = firsts([entry.settings["method"] for entry in self.finished])
        return list(dict.fromkeys([*methods, *firsts([base_of(s.label) for s in self.finished]), *self.finished]))

    def some(self, most: int) -> list[Entry]:
        """At most so many labels, in their usual order."""
        chosen = set(self.varied_first[:most])
        return [entry for entry in self.finished if entry in chosen]

    @cached_property
    def featured(self) -> list[Entry]:
        """The labels whose predictions are drawn. They share at least one split."""
        featured = self.some(MOST_FEATURED)
        while len(featured) > 1 and not len(common_splits(featured)):
            featured.pop()
        return featured

    @property
    def lead(self) -> Entry:
        """The ensemble, or else the classic GA, or else the first label."""
        genetic = [entry for entry in self.featured if is_genetic(entry)]
        return max(genetic, key=lambda entry: entry.settings["method"] == "ensemble", default=self.featured[0])

    def style(self, entry: Entry) -> int:
        """A label keeps its look through a table's figures, and the plain ELM has the first one to itself."""
        return self.varied_first.index(entry) + (self.varied_first[0].settings["method"] != "elm")

    @cached_property
    def repeats(self) -> dict[int, np.ndarray]:
        """The splits of each repeat that can be shown: of those that the featured labels have taken furthest."""
        if not self.finished:
            return {}
        splits = common_splits(self.featured)
        repeats, starts, counts = np.unique(splits // self.table.splitter.folds, return_index=True, return_counts=True)
        most = counts.max()
        whole = counts == most
        return {
            r + 1: splits[s : s + most] for r, s in zip(repeats[whole].tolist(), starts[whole].tolist(), strict=True)
        }

    @cached_property
    def repeat(self) -> int:
        """The one wished for, or the one in which the lead label had its median error; of two, the worse."""
        if self.wished in self.repeats:
            return self.wished
        errors = self.lead.errors(np.array(list(self.repeats.values()))).mean(axis=1)
        places = np.mean([ranks(target) for target in errors.T], axis=0)
        return list(self.repeats)[np.argsort(places, kind="stable")[len(places) // 2]]

    @property
    def repeat_note(self) -> str:
        why = "as asked" if self.repeat == self.wished else f"the median one for {self.name(self.lead)}"
        return f"Repeat {self.repeat}" + (f", {why}." if len(self.repeats) > 1 else ".")

    def which(self, target: int) -> tuple[tuple[str, ...], str | None]:
        """For a figure of one target: the words that its file name gains, and the target if it is one of several."""
        return ((self.targets[target],), self.targets[target]) if len(self.targets) > 1 else ((), None)
