"""The rows of one repeat that the charts of predictions show, with one target's values."""

from typing import NamedTuple

import numpy as np

from gaelm_ray.language import tr
from gaelm_ray.methods.metrics import METRICS, score
from gaelm_ray.methods.training_fit import most_rows
from gaelm_ray.report.charts import Scale, evenly
from gaelm_ray.report.view import View
from gaelm_ray.report.wording import number, number_format, shown_factor
from gaelm_ray.stored.entry import Entry
from gaelm_ray.stored.tested import Tested

FEWEST_OF_A_CLASS = 12


class ShownRows(NamedTuple):
    """In the table's order, or in that of time."""

    numbers: np.ndarray  # what each is called along `across`
    actual: np.ndarray
    predicted: dict[Entry, np.ndarray]
    scores: dict[Entry, dict[str, float]]  # over all the rows of their side, by metric
    total: int  # of the rows of their side
    across: Scale
    training: bool

    def take(self, places: np.ndarray) -> "ShownRows":
        predicted = {entry: values[places] for entry, values in self.predicted.items()}
        return self._replace(numbers=self.numbers[places], actual=self.actual[places], predicted=predicted)

    def thinned(self, most: int) -> "ShownRows":
        return self.take(evenly(len(self.actual), most))

    def thinned_by_class(self, most: int) -> "ShownRows":
        """Evenly, but a rare class keeps more than its share, or it would vanish."""
        codes, kept = np.unique(self.actual), evenly(len(self.actual), most)
        fewest = min(FEWEST_OF_A_CLASS, max(1, most // (3 * len(codes))))
        for code in codes:
            if np.count_nonzero(self.actual[kept] == code) < fewest:
                own = np.flatnonzero(self.actual == code)
                kept = np.union1d(kept, own[evenly(len(own), fewest)])
        return self.take(kept)

    def rising(self, title: str) -> "ShownRows":
        """In order of their measured values, and numbered so."""
        ordered = self.take(np.argsort(self.actual, kind="stable"))
        return ordered._replace(numbers=np.arange(len(self.actual)) + 1, across=Scale(title, whole=True))

    def score_text(self, entry: Entry, metric: str) -> str:
        return number(self.scores[entry][metric] * shown_factor(metric), number_format(metric, []))

    @property
    def thinning_note(self) -> str:
        if (shown := len(self.actual)) >= self.total:
            return ""
        if self.training:
            return tr("{shown} of the {rows:,} training rows are drawn, evenly spaced.", shown=shown, rows=self.total)
        return tr("{shown} of the {rows:,} test rows are drawn, evenly spaced.", shown=shown, rows=self.total)


def tested_rows(view: View, target: int) -> ShownRows:
    """Those of every fold of the repeat."""
    rows = _in_order(view, view.tested, target)
    task, actual = view.table.task, rows.actual[:, None]
    scores = {
        entry: dict(zip(METRICS[task], score(task, actual, values[:, None])[:, 0], strict=False))
        for entry, values in rows.predicted.items()
    }
    if view.in_time:
        return rows._replace(scores=scores)
    across = Scale(tr("Test sample number"), whole=True)
    return rows._replace(scores=scores, numbers=np.arange(rows.total) + 1, across=across)


def training_rows(view: View, target: int) -> ShownRows | None:
    """Those of the repeat's first fold. A store keeps some of a large table's, and an older store none."""
    if not view.fitted:
        return None
    rows, split, scores = _in_order(view, view.fitted, target), view.repeats[view.repeat][0], {}
    for entry in rows.predicted:
        stored = dict(zip(entry.metrics, entry.selected_scores[entry.splits == split][0, :, target], strict=True))
        scores[entry] = {metric: stored[f"train_{metric}"] for metric in METRICS[view.table.task]}
    count = max(rows.total, view.table.train_rows) if rows.total == most_rows(len(view.targets)) else rows.total
    rows = rows._replace(scores=scores, total=count, training=True)
    if view.in_time:
        return rows
    numbers = np.linspace(1, count, len(rows.actual)).round()
    return rows._replace(numbers=numbers, across=Scale(tr("Training sample number"), whole=True))


def _in_order(view: View, found: dict[Entry, Tested], target: int) -> ShownRows:
    """Every label has the same rows."""
    dataset, places = view.lead.dataset, next(iter(found.values())).places
    numbers = (dataset.rows if dataset.times is None else dataset.times.argsort(kind="stable").argsort() + 1)[places]
    across = Scale(tr("Row") if dataset.times is None else tr("Row, in order of time"), whole=True)
    predicted = {entry: tested.predicted[:, target] for entry, tested in found.items()}
    rows = ShownRows(numbers, dataset.targets[places, target], predicted, {}, len(places), across, training=False)
    return rows.take(np.argsort(numbers if view.in_time else places, kind="stable"))
