"""Charts of one repeat's predicted classes."""

from collections.abc import Iterator

import numpy as np

from gaelm_ray.language import message, tr
from gaelm_ray.report.charts import MEASURED, Exhibit, Matrix, Plot, Scale, Trace
from gaelm_ray.report.shown_rows import ShownRows, tested_rows, training_rows
from gaelm_ray.report.threshold_charts import threshold_exhibits
from gaelm_ray.report.view import View
from gaelm_ray.report.wording import metric_noun, prose

MOST_IN_LINE = 120
MOST_CLASSES = 40
MOST_WITH_LANES = 10
LANES = (1, -1, -2, 2)  # beside the measured class, so that no label hides another


def class_exhibits(view: View, target: int) -> Iterator[Exhibit]:
    rows, names = tested_rows(view, target), view.table.target_columns[target].categories
    plotted = len(names) <= MOST_CLASSES
    if plotted:
        yield _classes(view, "samples", tr("Predictions by sample number"), target, rows)
    yield from _confusions(view, list(names), rows)
    yield from threshold_exhibits(view, target)
    if plotted:
        rising = rows.rising(tr("Test rows, in order of measured class"))
        yield _classes(view, "values", tr("Measured and predicted classes"), target, rising)
    if plotted and (fitted := training_rows(view, target)):
        yield _classes(view, "training", tr("The fit on the training rows"), target, fitted)


def _classes(view: View, kind: str, title: str, target: int, rows: ShownRows) -> Exhibit:
    rows, names = rows.thinned_by_class(MOST_IN_LINE), view.table.target_columns[target].categories
    shown, metric = list(rows.predicted), view.table.main_metric
    if len(names) > MOST_WITH_LANES:  # there is room for one label
        lanes = {view.lead if view.lead in shown else shown[0]: max(LANES)}
    else:
        lanes = dict(zip(shown, LANES, strict=False))
    legend = message("{method} (balanced accuracy {share} %)") if view.table.uneven else message("{method} ({share} %)")
    gap = min(0.14, 0.04 * len(names))
    traces = [Trace(tr("Measured"), rows.numbers, rows.actual, MEASURED, line=False)]
    for entry, lane in lanes.items():
        name = tr(legend, method=view.name(entry), share=rows.score_text(entry, metric))
        traces.append(Trace(name, rows.numbers, rows.predicted[entry] + lane * gap, view.style(entry), line=False))
    caption = [view.repeat_note, tr("A mark away from the measured class is a mistake.")]
    caption.append(tr("The legend has the {metric} over all the rows.", metric=metric_noun(metric)))
    if len(rows.actual) < rows.total:
        note = message("{shown} of the {rows:,} rows are drawn, evenly spaced, with more of any rare class.")
        caption.append(tr(note, shown=len(rows.actual), rows=rows.total))
    plot = Plot(traces, rows.across, Scale(view.targets[target], tuple(names)))
    return Exhibit((kind,), title, prose(caption), plot)


def _confusions(view: View, names: list[str], rows: ShownRows) -> Iterator[Exhibit]:
    actual, place, note = rows.actual.astype(np.intp), np.arange(len(names)), ""
    if len(names) > MOST_CLASSES:
        common = np.sort(np.argsort(-np.bincount(actual, minlength=len(names)), kind="stable")[: MOST_CLASSES - 1])
        place[:] = len(common)
        place[common] = np.arange(len(common))
        joined = len(names) - len(common)
        note = tr("The {count:,} rarest classes are joined, and mistakes among them do not show.", count=joined)
        names = [*(names[index] for index in common), tr("(others)")]
    for entry, values in rows.predicted.items():
        counts = np.bincount(place[actual] * len(names) + place[values.astype(np.intp)], minlength=len(names) ** 2)
        across, down = tr("Class predicted by {method}", method=view.name(entry)), tr("Measured class")
        matrix = Matrix(names, counts.reshape(len(names), -1), across, down, tr("Share of the measured class (%)"))
        right = tr("{right:,} of {rows:,} test rows are right.", right=(actual == values).sum(), rows=len(actual))
        caption = prose([view.repeat_note, right, tr("Shade is the share of the measured class."), note])
        title = tr("Confusion matrix of {method}", method=view.name(entry))
        yield Exhibit(("confusion", entry.label), title, caption, matrix)
