"""Charts of one repeat's predictions of a number."""

from collections.abc import Container, Iterator

import numpy as np

from gaelm_ray.language import tr, tr_count
from gaelm_ray.report.charts import MEASURED, Exhibit, Plot, Scale, Trace
from gaelm_ray.report.shown_rows import ShownRows, tested_rows, training_rows
from gaelm_ray.report.view import View
from gaelm_ray.report.wording import prose
from gaelm_ray.stored.entry import Entry

MOST_JOINED = 60
MOST_IN_LINE = 120
MOST_SCATTERED = 250


def number_exhibits(view: View, target: int) -> Iterator[Exhibit]:
    name, rows = view.targets[target], tested_rows(view, target)
    if view.in_time:
        shown = dotted = rows.take(np.arange(min(rows.total, MOST_IN_LINE)))
        note = tr("The first {shown} of the {rows:,} test rows.", shown=MOST_IN_LINE, rows=rows.total)
        note = note if rows.total > MOST_IN_LINE else ""
        yield _values(view, "values", tr("Measured and predicted values"), name, shown, note)
    else:
        shown, dotted = rows.thinned(MOST_IN_LINE), rows.thinned(MOST_SCATTERED)
        note = dotted.thinning_note
        yield _values(view, "samples", tr("Predictions by sample number"), name, shown, shown.thinning_note)
    yield _parity(view, name, rows)
    yield from _errors(view, name, dotted, note)
    if not view.in_time:
        rising = rows.rising(tr("Test rows, in order of measured value")).thinned(MOST_IN_LINE)
        title = tr("Measured and predicted values")
        yield _values(view, "values", title, name, rising, rising.thinning_note, line=False)
    if fitted := training_rows(view, target):
        shown = fitted.thinned(MOST_IN_LINE)
        yield _values(view, "training", tr("The fit on the training rows"), name, shown, shown.thinning_note)
        yield _parity(view, name, fitted)


def _traces(view: View, x: np.ndarray, values: dict[Entry, np.ndarray], joined: Container[Entry] = ()) -> list[Trace]:
    """Markers tell the labels apart, since a zigzag cannot carry dashes."""
    return [
        Trace(view.name(entry), x, y, view.style(entry), line=entry in joined, solid=True, single=True)
        for entry, y in values.items()
    ]


def _has_room_for_lines(view: View, rows: ShownRows) -> bool:
    """Rows in order of time make a curve. Others make a zigzag, and several long ones hide each other."""
    return view.in_time or len(rows.actual) <= MOST_JOINED


def _values(view: View, kind: str, title: str, name: str, rows: ShownRows, note: str, line: bool = True) -> Exhibit:
    measured = Trace(tr("Measured"), rows.numbers, rows.actual, MEASURED, markers=False)
    joined = [] if not line else view.featured if _has_room_for_lines(view, rows) else [view.lead]
    plot = Plot([measured, *_traces(view, rows.numbers, rows.predicted, joined)], rows.across, Scale(name))
    return Exhibit((kind,), title, prose([view.repeat_note, note]), plot)


def _errors(view: View, name: str, rows: ShownRows, note: str) -> Iterator[Exhibit]:
    errors = {entry: values - rows.actual for entry, values in rows.predicted.items()}
    joined = view.featured if _has_room_for_lines(view, rows) else []
    plot = Plot(
        _traces(view, rows.numbers, errors, joined), rows.across, Scale(tr("Error in {target}", target=name)), 0
    )
    yield Exhibit(("errors",), tr("Errors"), prose([view.repeat_note, tr("Predicted minus measured."), note]), plot)
    if not rows.actual.any():
        return
    sizes = np.where(rows.actual == 0, np.nan, np.abs(rows.actual))
    traces = _traces(view, rows.numbers, {entry: 100 * own / sizes for entry, own in errors.items()}, joined)
    caption = [view.repeat_note, tr("Predicted minus measured, over the size of the measured value."), note]
    if zeros := int((rows.actual == 0).sum()):
        caption.append(
            tr_count(
                "{count} row has no relative error, as its measured value is 0.",
                "{count} rows have no relative error, as their measured value is 0.",
                zeros,
            )
        )
    plot = Plot(traces, rows.across, Scale(tr("Relative error (%)")), 0)
    yield Exhibit(("relative-errors",), tr("Relative errors"), prose(caption), plot)


def _parity(view: View, name: str, rows: ShownRows) -> Exhibit:
    rows = rows.rising("").thinned(MOST_SCATTERED)
    traces = [
        trace._replace(name=tr("{method} (R² = {r2})", method=trace.name, r2=rows.score_text(entry, "r2")))
        for entry, trace in zip(rows.predicted, _traces(view, rows.actual, rows.predicted), strict=True)
    ]
    kind, title, up = "parity", tr("Predicted against measured"), tr("Predicted {target}", target=name)
    if rows.training:
        kind, title = "training-parity", tr("Fitted against measured, on the training rows")
        up = tr("Fitted {target}", target=name)
    across = tr("Measured {target}", target=name)
    caption = [view.repeat_note, tr("A point on the line is exact. R² is over all the rows."), rows.thinning_note]
    return Exhibit((kind,), title, prose(caption), Plot(traces, Scale(across), Scale(up), "diagonal"))
