"""Charts of the scores over all repeats, and of the inputs' importances."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np

from gaelm_ray.catalog import METHODS
from gaelm_ray.model.model import Model
from gaelm_ray.report.charts import Bars, Boxes, Exhibit, Plot, Scale, Trace, evenly
from gaelm_ray.report.search_charts import BAND, MOST_POINTS, MOST_TOGETHER, averaged, vertical
from gaelm_ray.report.view import View
from gaelm_ray.report.wording import metric_name, shown_factor
from gaelm_ray.stored.comparisons import Ranking
from gaelm_ray.stored.entry import Entry
from gaelm_ray.stored.labels import base_of
from gaelm_ray.stored.results import StoredResults

MOST_ROWS = 16
MOST_NAMED_VALUES = 12
MOST_BANDS = 3


def spread(view: View, target: int) -> Iterator[Exhibit]:
    shown, (words, which) = view.some(MOST_ROWS), view.which(target)
    metric = view.table.main_metric
    values = [entry.main_scores(entry.splits)[:, target] * shown_factor(metric) for entry in shown]
    styles = [view.style(entry) if entry in view.featured else -1 for entry in shown]
    title = f"Test {metric_name(metric)}" + (f" of {which}" if which else "")
    caption = "The box is the middle half of the splits, the bar their median, and the dots single splits, 50 at most."
    boxes = Boxes([view.name(entry) for entry in shown], values, styles, title)
    yield Exhibit(("spread", *words), "Spread of the scores", caption + _left_out(shown, view.finished), boxes, which)


def hidden_size(view: View) -> Iterator[Exhibit]:
    swept = [entry for entry in view.varied_first if len(entry.sizes) > 1]
    traces = []
    for entry in swept[:MOST_TOGETHER]:
        size, errors = entry.runs["size"].to_numpy(), entry.as_error(entry.scores[:, entry.main_index]).mean(axis=1)
        sizes = np.unique(size)
        sizes = sizes[evenly(len(sizes), MOST_POINTS)]
        traces.append(averaged(view.name(entry), sizes, [errors[size == s] for s in sizes], view.style(entry)))
    if traces:
        caption = "Each split chose its size from its training rows, never from this plot." + _left_out(traces, swept)
        yield _error_plot(view, ("hidden",), "hidden size", traces, Scale("Hidden nodes", whole=True), caption)


def setting(view: View, name: str) -> Iterator[Exhibit]:
    errors: dict[str, dict[Any, list[np.ndarray]]] = defaultdict(lambda: defaultdict(list))
    first: dict[str, Entry] = {}
    for entry in view.finished:
        first.setdefault(base := base_of(entry.label), entry)
        value = entry.settings.get(name, entry.settings.get("population") if name == "offspring" else None)
        errors[base]["none" if value is None else value].append(entry.errors(entry.splits).mean(axis=1))
    bases = [base for base in errors if len(errors[base]) > 1][:MOST_TOGETHER]
    values = sorted({value for base in bases for value in errors[base]}, key=lambda v: (isinstance(v, str), v))
    if not values:
        return
    values = [values[place] for place in evenly(len(values), MOST_POINTS)]
    if len(values) > MOST_NAMED_VALUES and not isinstance(values[-1], str):
        places, across = values, Scale(name, log=values[-1] > 200 * values[0] > 0)
    else:
        values = values[: 2 * MOST_NAMED_VALUES]
        places, across = list(range(len(values))), Scale(name, tuple(map(str, values)))
    traces = []
    for base in bases:
        found = {x: np.concatenate(errors[base][v]) for x, v in zip(places, values, strict=True) if v in errors[base]}
        if found:
            label, style = (METHODS[base].title if base in METHODS else base), view.style(first[base])
            traces.append(averaged(label, np.array(list(found)), list(found.values()), style))
    pooled = any(len(labels) > 1 for base in bases for labels in errors[base].values())
    caption = (
        "The other varied settings are pooled. " * pooled + "A value picked from this plot has seen the test rows."
    )
    yield _error_plot(view, ("setting", name), name, traces, across, caption)


def _error_plot(view: View, key: tuple[str, ...], noun: str, traces: list[Trace], across: Scale, note: str) -> Exhibit:
    if len(traces) > MOST_BANDS:
        traces = [trace._replace(band=None) for trace in traces]
    title = "Balanced test error (%)" if view.table.uneven else "Test error (%)" if view.classes else "Test RMSE"
    title += ", mean of the targets" if len(view.targets) > 1 else ""
    band = f" {BAND}" if any(trace.band is not None for trace in traces) else ""
    plot = Plot(traces, across, vertical(title, traces))
    return Exhibit(key, f"Error against {noun}", f"The mean over the splits.{band} {note}", plot)


def importances(view: View, results: StoredResults) -> Iterator[Exhibit]:
    """Of the lead label's model, or of the first featured one that has a model."""
    for entry in dict.fromkeys([view.lead, *view.featured]):
        model = results.model(view.data, entry.label)
        if isinstance(model, Model) and len(model.importances):
            top = np.argsort(-model.importances, kind="stable")[:MOST_ROWS]
            bars = Bars([model.columns[place].name for place in top], 100 * model.importances[top], "Importance (%)")
            caption = (
                f"How far the outputs of {view.name(entry)}, refitted on all rows, move when an input takes another "
                "row's value. It shows what the model uses, not what causes the target."
            )
            if len(top) < len(model.columns):
                caption += f" The largest {len(top)} of {len(model.columns):,} are drawn."
            yield Exhibit(("importances",), "Input importances", caption, bars)
            return


def mean_ranks(ranking: Ranking, names: dict[str, str]) -> Exhibit:
    labels = list(ranking.mean_ranks)[:MOST_ROWS]
    shown = sorted(labels, key=ranking.mean_ranks.__getitem__)
    values = np.array([ranking.mean_ranks[label] for label in shown])
    bars = Bars([names[label] for label in shown], values, "Mean rank (1 is best)")
    caption = f"By test error, over {len(ranking.tables):,} tables." + _left_out(shown, list(ranking.mean_ranks))
    return Exhibit(("ranks",), "Mean ranks", caption, bars)


def _left_out(shown: list[Any], labels: list[Any]) -> str:
    return f" {len(shown)} of the {len(labels):,} variations are drawn." if len(shown) < len(labels) else ""
