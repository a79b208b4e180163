"""One table's results as the report shows them: which labels are drawn, and which repeat."""

from collections.abc import Callable, Hashable, Mapping
from functools import cached_property

import numpy as np

from gaelm_ray.catalog import DEFAULT_METHODS, METHODS, Method
from gaelm_ray.language import tr
from gaelm_ray.report.wording import method_title
from gaelm_ray.stored.comparisons import common_splits
from gaelm_ray.stored.entry import Entry
from gaelm_ray.stored.labels import base_of
from gaelm_ray.stored.pairs import is_evolved
from gaelm_ray.stored.statistics import ranks
from gaelm_ray.stored.tested import Tested

FEATURED, MOST_FEATURED = 3, 4


def method_of(entry: Entry) -> Method:
    return METHODS[entry.settings["method"]]


def _firsts(entries: list[Entry], key: Callable[[Entry], Hashable]) -> list[Entry]:
    found: dict[Hashable, Entry] = {}
    for entry in entries:
        found.setdefault(key(entry), entry)
    return list(found.values())


def _is_default(entry: Entry) -> bool:
    """Whether it is the plain ELM or a GA-ELM, with no other search in the GA's place."""
    return entry.settings["method"] in DEFAULT_METHODS and entry.settings.get("search", "ga") == "ga"


class View:
    def __init__(self, group: list[Entry], names: Mapping[str, str], repeat: int | None = None) -> None:
        self.data, self.table, self.names, self.wished = group[0].data, group[0].table, names, repeat
        self.finished = [entry for entry in group if len(entry.splits)]
        self.classes = self.table.task == "classification"
        self.in_time = self.table.splitter.kind == "ordered"
        self.targets = [column.name for column in self.table.target_columns]

    def name(self, entry: Entry) -> str:
        return self.names[entry.label]

    @cached_property
    def varied_first(self) -> list[Entry]:
        """The first label of each kind of ELM, then of each method and search, then of each base, then the rest.

        So no number of other searches or rivals pushes GA-ELM out. No score has a say.
        """
        methods = _firsts(self._ordered, lambda entry: method_title(entry.settings))
        bases = _firsts(self._ordered, lambda entry: base_of(entry.label))
        return list(dict.fromkeys([*self._kinds, *methods, *bases, *self._ordered]))

    @cached_property
    def _ordered(self) -> list[Entry]:
        """The default methods first, and the trivial answers last."""
        return sorted(self.finished, key=lambda entry: (not _is_default(entry), method_of(entry).role == "trivial"))

    @cached_property
    def _kinds(self) -> list[Entry]:
        """The plain ELM, and one label for each kind of model that is evolved."""
        own = [entry for entry in self._ordered if method_of(entry).saves_model]
        return _firsts(own, lambda entry: (method_of(entry).role, method_of(entry).code))

    def some(self, most: int) -> list[Entry]:
        """At most so many labels, in their usual order."""
        chosen = set(self.varied_first[:most])
        return [entry for entry in self.finished if entry in chosen]

    @cached_property
    def featured(self) -> list[Entry]:
        """The labels whose predictions are drawn. They share at least one split."""
        count = len(self.finished)
        if count > MOST_FEATURED:
            count = min(max(FEATURED, len(self._kinds)), MOST_FEATURED)
        while count > 1 and not len(common_splits(self.varied_first[:count])):
            count -= 1
        return self.some(count)

    @cached_property
    def lead(self) -> Entry:
        """The ensemble, or else the classic GA, or else the first evolved label, or else the first."""

        def standing(entry: Entry) -> tuple[bool, int]:
            place = DEFAULT_METHODS.index(entry.settings["method"]) if _is_default(entry) else -1
            return is_evolved(entry), place

        return max(self.varied_first[: len(self.featured)], key=standing)

    def style(self, entry: Entry) -> int:
        """A label keeps its look through a table's figures, and the plain ELM has the first one to itself."""
        return self.varied_first.index(entry) + (method_of(self.varied_first[0]).role != "plain")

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
        splits = np.array(list(self.repeats.values()))
        errors = np.nan_to_num(self.lead.errors(splits), nan=np.inf).mean(axis=1)
        places = np.mean([ranks(target) for target in errors.T], axis=0)
        return list(self.repeats)[np.argsort(places, kind="stable")[len(places) // 2]]

    @property
    def repeat_note(self) -> str:
        if len(self.repeats) == 1:
            return tr("Repeat {repeat}.", repeat=self.repeat)
        if self.repeat == self.wished:
            return tr("Repeat {repeat}, as asked.", repeat=self.repeat)
        return tr("Repeat {repeat}, the median one for {method}.", repeat=self.repeat, method=self.name(self.lead))

    @cached_property
    def tested(self) -> dict[Entry, Tested]:
        """The featured labels' predictions in the repeat that is shown."""
        return {entry: entry.tested(self.repeats[self.repeat]) for entry in self.featured}

    @cached_property
    def fitted(self) -> dict[Entry, Tested]:
        """The same on the training rows of its first fold, for those that have them."""
        found = {entry: entry.fitted(self.repeats[self.repeat][0]) for entry in self.featured}
        return {entry: fitted for entry, fitted in found.items() if fitted is not None}
