"""Charts of the scores over all repeats."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np

from gaelm_ray.catalog import METHODS
from gaelm_ray.language import tr
from gaelm_ray.report.charts import Bars, Boxes, Exhibit, Plot, Scale, Trace, evenly
from gaelm_ray.report.traces import (
    LOG_SPAN,
    MOST_POINTS,
    MOST_TOGETHER,
    averaged,
    band_note,
    left_out_note,
    scale_for,
    vertical,
)
from gaelm_ray.report.view import View
from gaelm_ray.report.wording import capitalised, column_name, prose, setting_name, shown_factor, value_name
from gaelm_ray.stored.comparisons import Ranking
from gaelm_ray.stored.entry import Entry
from gaelm_ray.stored.labels import base_of
from gaelm_ray.stored.pairs import SWITCHES

MOST_ROWS = 24
MOST_NAMED_VALUES = 12
MOST_BANDS = 3
BOXES_SPAN = 30  # beyond it, one method that fails would flatten the others' boxes


def spread(view: View, target: int) -> Iterator[Exhibit]:
    metric, title = view.table.main_metric, column_name(view.table.main_metric)
    if len(view.targets) > 1:
        title = tr("{score} of {target}", score=title, target=view.targets[target])
    scores = {entry: entry.main_scores(entry.splits)[:, target] for entry in view.some(MOST_ROWS)}
    yield Exhibit(("spread",), tr("Spread of the scores"), *_boxes(view, scores, metric, title))


def overall(view: View) -> Iterator[Exhibit]:
    """Where there are several targets: one score for all of them, and each one's own."""
    if len(view.targets) == 1:
        return
    metric = view.table.overall_metric
    title = tr("{score}, over the {count:,} targets", score=column_name(metric), count=len(view.targets))
    scores = {entry: entry.overall(entry.splits) for entry in view.some(MOST_ROWS)}
    yield Exhibit(("overall",), tr("The overall score"), *_boxes(view, scores, metric, title))
    metric = view.table.main_metric if view.classes else "r2"
    named = len(view.targets) <= MOST_NAMED_VALUES
    places, traces = np.arange(len(view.targets)) + (0 if named else 1), []
    for entry in view.featured:
        samples = list(entry.selected_scores[:, entry.metrics.index(metric)].T * shown_factor(metric))
        traces.append(
            averaged(view.name(entry), places, samples, view.style(entry))._replace(band=None, line=not named)
        )
    across = Scale("", tuple(view.targets)) if named else Scale(tr("Target, in the table's order"), whole=True)
    plot = Plot(traces, across, Scale(column_name(metric)))
    yield Exhibit(("targets",), tr("The score of each target"), tr("The mean over the splits."), plot)


def _boxes(view: View, scores: dict[Entry, np.ndarray], metric: str, title: str) -> tuple[str, Boxes]:
    """The caption and the chart."""
    values = [own * shown_factor(metric) for own in scores.values()]
    styles = [view.style(entry) if entry in view.featured else -1 for entry in scores]
    scale = Scale(title) if view.classes else scale_for(title, values, BOXES_SPAN)
    reading = tr(
        "The box is the middle half of the splits, the bar their median, and the dots single splits, 50 at most."
    )
    caption = prose([reading, left_out_note(len(scores), len(view.finished))])
    return caption, Boxes([view.name(entry) for entry in scores], values, styles, scale)


def hidden_size(view: View) -> Iterator[Exhibit]:
    swept = [entry for entry in view.varied_first if len(entry.sizes) > 1]
    traces = []
    for entry in swept[:MOST_TOGETHER]:
        size, errors = entry.runs["size"].to_numpy(), entry.as_error(entry.scores[:, entry.main_index]).mean(axis=1)
        sizes = np.unique(size)
        sizes = sizes[evenly(len(sizes), MOST_POINTS)]
        traces.append(averaged(view.name(entry), sizes, [errors[size == s] for s in sizes], view.style(entry)))
    if traces:
        notes = [tr("Each split chose its size from its training rows, never from this plot.")]
        notes.append(left_out_note(len(traces), len(swept)))
        across = Scale(tr("Hidden nodes"), whole=True)
        yield Exhibit(("hidden",), tr("Error against hidden size"), *_error_plot(view, traces, across, notes))


def setting(view: View, name: str) -> Iterator[Exhibit]:
    errors: dict[str, dict[Any, list[np.ndarray]]] = defaultdict(lambda: defaultdict(list))
    first: dict[str, Entry] = {}
    for entry in view.finished:
        first.setdefault(base := base_of(entry.label), entry)
        errors[base][_value_of(entry, name)].append(entry.errors(entry.splits).mean(axis=1))
    bases = [base for base in errors if len(errors[base]) > 1][:MOST_TOGETHER]
    values = sorted({value for base in bases for value in errors[base]}, key=lambda v: (isinstance(v, str), v))
    if not values:
        return
    values = [values[place] for place in evenly(len(values), MOST_POINTS)]
    if len(values) > MOST_NAMED_VALUES and not isinstance(values[-1], str):
        places, across = values, Scale(name, log=values[-1] > LOG_SPAN * values[0] > 0)
    else:
        values = values[: 2 * MOST_NAMED_VALUES]
        places = list(range(len(values)))
        axis = capitalised(setting_name(name)) if name in SWITCHES else name
        across = Scale(axis, tuple(value_name(name, value) for value in values))
    traces = []
    for base in bases:
        found = {x: np.concatenate(errors[base][v]) for x, v in zip(places, values, strict=True) if v in errors[base]}
        if found:
            label, style = tr(METHODS[base].title) if base in METHODS else base, view.style(first[base])
            traces.append(averaged(label, np.array(list(found)), list(found.values()), style))
    pooled = any(len(labels) > 1 for base in bases for labels in errors[base].values())
    notes = [tr("The other varied settings are pooled.")] if pooled else []
    notes.append(tr("A value picked from this plot has seen the test rows."))
    title = tr("Error against {setting}", setting=setting_name(name))
    yield Exhibit(("setting", name), title, *_error_plot(view, traces, across, notes))


def _value_of(entry: Entry, name: str) -> Any:
    """A setting that is off, or has no value, is not stored."""
    unset = {"offspring": entry.settings.get("population", "none"), "search": "ga", "select_inputs": False}
    return entry.settings.get(name, unset.get(name, "none"))


def _error_plot(view: View, traces: list[Trace], across: Scale, notes: list[str]) -> tuple[str, Plot]:
    """The caption and the chart."""
    if len(traces) > MOST_BANDS:
        traces = [trace._replace(band=None) for trace in traces]
    title = column_name("rmse")
    if view.classes:
        title = tr("Balanced test error (%)") if view.table.uneven else tr("Test error (%)")
    if len(view.targets) > 1:
        title = tr("{score}, mean of the targets", score=title)
    caption = prose([tr("The mean over the splits."), band_note(traces), *notes])
    return caption, Plot(traces, across, vertical(title, traces))


def mean_ranks(ranking: Ranking, names: dict[str, str]) -> Exhibit:
    shown = sorted(list(ranking.mean_ranks)[:MOST_ROWS], key=ranking.mean_ranks.__getitem__)
    values = np.array([ranking.mean_ranks[label] for label in shown])
    bars = Bars([names[label] for label in shown], values, tr("Mean rank (1 is best)"))
    basis = tr("By test error, over {count:,} tables.", count=len(ranking.tables))
    return Exhibit(
        ("ranks",), tr("Mean ranks"), prose([basis, left_out_note(len(shown), len(ranking.mean_ranks))]), bars
    )
