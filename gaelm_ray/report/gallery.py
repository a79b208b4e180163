"""Every figure of a report, under a name that is safe for a file."""

from collections.abc import Callable, Iterator
from itertools import chain, count, islice

from gaelm_ray.errors import InputError
from gaelm_ray.report import input_charts, score_charts
from gaelm_ray.report.charts import Exhibit, file_word
from gaelm_ray.report.class_charts import class_exhibits
from gaelm_ray.report.forecast_charts import forecast_exhibits
from gaelm_ray.report.number_charts import number_exhibits
from gaelm_ray.report.search_charts import convergence
from gaelm_ray.report.view import View
from gaelm_ray.report.wording import paper_names
from gaelm_ray.stored.results import StoredResults

MOST_FIGURES = 96  # shared among the tables
MOST_TABLES = 48
MOST_FULL_TARGETS, BRIEF_FIGURES = 6, 4  # of more targets, each after the first has only so many figures
MOST_TARGETS, FIRST_TARGETS = 12, 3  # and of still more, only the first few have any


class Gallery:
    """With `only`, the figures of that table, however many they are. They take no name but one that `is_free`."""

    def __init__(
        self,
        results: StoredResults,
        repeat: int | None = None,
        only: str | None = None,
        is_free: Callable[[str], bool] = lambda name: True,
    ) -> None:
        self._is_free = is_free
        self.names = paper_names(results.methods)
        groups = list(results.groups.values())[:MOST_TABLES] if only is None else [results.group_of(only)]
        self.views = [View(group, self.names, repeat) for group in groups]
        if repeat is not None and not any(repeat in view.repeats for view in self.views):
            found = sorted({number for view in self.views for number in view.repeats})
            mend = f"give a finished one, from {found[0]} to {found[-1]}" if found else "none has finished yet"
            raise InputError(f"repeat = {repeat} is not among the results: {mend}")
        self.exhibits: dict[str, Exhibit] = {}
        self.of_table: dict[str | None, list[str]] = {view.data: [] for view in self.views} | {None: []}
        self.cut_short: set[str] = set()
        self._taken: set[str] = set()
        begun = [view for view in self.views if view.finished]
        for view in begun:
            brief = only is None and len(view.targets) > MOST_FULL_TARGETS
            exhibits = _exhibits(view, results, brief)
            for exhibit in islice(exhibits, MOST_FIGURES // len(begun) if only is None else None):
                self._add(view.data, exhibit)
            if brief or next(exhibits, None):
                self.cut_short.add(view.data)
        if only is None and results.ranking and len(results.ranking.mean_ranks) > 2:
            self._add(None, score_charts.mean_ranks(results.ranking, self.names))

    def _add(self, data: str | None, exhibit: Exhibit) -> None:
        """Names stay distinct where case does not count, as on Windows."""
        stem = "_".join(map(file_word, exhibit.key if data is None else (data, *exhibit.key)))
        names = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
        name = next(name for name in names if name.casefold() not in self._taken and self._is_free(name))
        self._taken.add(name.casefold())
        self.exhibits[name] = exhibit
        self.of_table[data].append(name)


def _exhibits(view: View, results: StoredResults, brief: bool) -> Iterator[Exhibit]:
    """Those that are missed least come last. With `brief`, the targets after the first have few or none."""
    yield from score_charts.overall(view)
    yield from _of_target(view, results, 0)
    yield from convergence(view)
    yield from score_charts.hidden_size(view)
    for name in results.varied:
        yield from score_charts.setting(view, name)
    yield from input_charts.importances(view)
    yield from input_charts.selection(view, results)
    for target in range(1, FIRST_TARGETS if brief and len(view.targets) > MOST_TARGETS else len(view.targets)):
        yield from islice(_of_target(view, results, target), BRIEF_FIGURES if brief else None)


def _of_target(view: View, results: StoredResults, target: int) -> Iterator[Exhibit]:
    """Where there are several targets, each figure's name and place on the page say which it shows."""
    if view.table.horizon:
        predictions = forecast_exhibits(view, results, target)
    else:
        predictions = (class_exhibits if view.classes else number_exhibits)(view, target)
    name = view.targets[target]
    for exhibit in chain(score_charts.spread(view, target), predictions):
        kind, *rest = exhibit.key
        yield exhibit._replace(key=(kind, name, *rest), target=name) if len(view.targets) > 1 else exhibit
