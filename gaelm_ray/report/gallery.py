"""Every figure of a report, under a name that is safe for a file."""

import re
import unicodedata
from collections.abc import Callable, Iterator
from functools import partial
from itertools import count, islice

from gaelm_ray.errors import InputError
from gaelm_ray.report import score_charts
from gaelm_ray.report.charts import Exhibit
from gaelm_ray.report.forecast_charts import forecast_exhibits
from gaelm_ray.report.prediction_charts import Predictions
from gaelm_ray.report.search_charts import convergence
from gaelm_ray.report.view import View
from gaelm_ray.report.wording import paper_names
from gaelm_ray.stored.results import StoredResults

MOST_FIGURES = 96  # shared among the tables
MOST_TABLES = 48
WORD_BYTES = 48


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
            exhibits = _exhibits(view, results)
            for exhibit in islice(exhibits, MOST_FIGURES // len(begun) if only is None else None):
                self._add(view.data, exhibit)
            if next(exhibits, None):
                self.cut_short.add(view.data)
        if only is None and results.ranking and len(results.ranking.mean_ranks) > 2:
            self._add(None, score_charts.mean_ranks(results.ranking, self.names))

    def _add(self, data: str | None, exhibit: Exhibit) -> None:
        """Names stay distinct where case does not count, as on Windows."""
        stem = "_".join(map(_file_word, exhibit.key if data is None else (data, *exhibit.key)))
        names = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
        name = next(name for name in names if name.casefold() not in self._taken and self._is_free(name))
        self._taken.add(name.casefold())
        self.exhibits[name] = exhibit
        self.of_table[data].append(name)


def _exhibits(view: View, results: StoredResults) -> Iterator[Exhibit]:
    """Those that are missed least come last."""
    predictions = partial(forecast_exhibits, view, results) if view.table.horizon else Predictions(view).exhibits
    yield from score_charts.spread(view, 0)
    yield from convergence(view)
    yield from predictions(0)
    yield from score_charts.hidden_size(view)
    for name in results.varied:
        yield from score_charts.setting(view, name)
    yield from score_charts.importances(view, results)
    for target in range(1, len(view.targets)):
        yield from score_charts.spread(view, target)
        yield from predictions(target)


def _file_word(text: str) -> str:
    """Letters, digits, `_` and `-`, which a shell, a link and `\\includegraphics` all take as they are."""
    word = re.sub(r"\W+", "-", unicodedata.normalize("NFKC", text)).strip("-")
    return word.encode()[:WORD_BYTES].decode(errors="ignore") or "unnamed"
