"""Charts of the searches' progress."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gaelm_ray.language import message, tr, tr_count
from gaelm_ray.report.charts import Exhibit, Plot, Scale, Trace, evenly
from gaelm_ray.report.traces import MOST_POINTS, MOST_TOGETHER, averaged, band_note, vertical
from gaelm_ray.report.view import View, method_of
from gaelm_ray.report.wording import own_name, prose
from gaelm_ray.stored.entry import Entry
from gaelm_ray.stored.pairs import is_evolved

MOST_ALONE = 6
MOST_LOOKED_AT = 24
MOST_CURVES = 500
UNPENALISED = "classic"  # the code whose search lowers the bare loss
LOSSES = {"error": message("Share misclassified"), "mse": "MSE", "mae": "MAE"}
SCALED_LOSSES = {"mse": message("Scaled MSE"), "mae": message("Scaled MAE")}
LEFT_OUT = message("left-out rows")
VALIDATIONS = {
    "train": message("training rows"),
    "holdout": message("with held-out rows"),
    "holdout_latest": message("with the latest rows held out"),
    "leave_one_out": message("leave-one-out"),
    "folds": message("cross-validation"),
    "unit_folds": message("grouped cross-validation"),
    "forward": message("later periods"),
}


class Progress(NamedTuple):
    """The first runs of one label."""

    curves: list[np.ndarray]  # for each run, its generations × (best loss, mean loss)
    spent: list[np.ndarray]  # for each run, its evaluations by the end of each generation
    estimated: bool  # whether some run recorded only its total

    def by_generation(self, name: str, column: int, style: int) -> Trace:
        generations = evenly(max(map(len, self.curves)), MOST_POINTS)
        losses = [curve[generations.clip(max=len(curve) - 1), column] for curve in self.curves]
        return averaged(name, generations, np.transpose(losses), style)

    def by_evaluations(self, name: str, style: int) -> Trace:
        """A run has its best loss so far, until its next generation is done."""
        first, last = max(spent[0] for spent in self.spent), max(spent[-1] for spent in self.spent)
        places = np.linspace(first, last, min(MOST_POINTS, max(map(len, self.curves)))).round()
        losses = [
            curve[spent.searchsorted(places, side="right") - 1, 0]
            for curve, spent in zip(self.curves, self.spent, strict=True)
        ]
        return averaged(name, places, np.transpose(losses), style)


def convergence(view: View) -> Iterator[Exhibit]:
    evolved = [entry for entry in view.varied_first if is_evolved(entry)]
    progress = {entry: _progress(entry) for entry in evolved[:MOST_LOOKED_AT]}
    alike: dict[tuple[object, ...], dict[Entry, Progress]] = {}
    for entry, own in progress.items():
        if len(group := alike.setdefault(_loss_kind(entry), {})) < MOST_TOGETHER:
            group[entry] = own
    for entry in evolved[:MOST_ALONE]:
        yield _alone(view, entry, progress[entry])
    for group in alike.values():
        if len(group) > 1:
            yield from _side_by_side(view, group, len(evolved))


def _alone(view: View, entry: Entry, progress: Progress) -> Exhibit:
    traces = [progress.by_generation(tr("Best"), 0, 1), progress.by_generation(tr("Population mean"), 1, 0)]
    traces, curves = [trace._replace(markers=False) for trace in traces], progress.curves
    caption = [tr_count("One run.", "The mean of {count:,} runs.", len(curves)), band_note(traces)]
    if len(curves) < len(entry.splits):
        caption.append(tr("They are the first of {count:,}.", count=len(entry.splits)))
    if not any(curve[0, 0] for curve in curves):
        caption.append(tr("The first population already had a loss of zero, so the search had nothing to improve."))
    if len(set(map(len, curves))) > 1:
        caption.append(tr("A run that stopped early keeps its last loss."))
    if not _is_one_search(entry):
        caption.append(tr("Best and mean are over all its islands."))
    plot = Plot(traces, Scale(tr("Generation"), whole=True), vertical(_loss_title(entry), traces))
    title = tr("Loss by generation: {method}", method=view.name(entry))
    return Exhibit(("convergence", entry.label), title, prose([*caption, _weight_note(entry)]), plot)


def _side_by_side(view: View, group: dict[Entry, Progress], count: int) -> Iterator[Exhibit]:
    first = next(iter(group))
    notes = [tr("Each search's best loss, as a mean over its runs."), _weight_note(first)]
    if len(group) < count:
        some = tr(
            "{shown} of the {count:,} searches are drawn, which have one kind of loss.", shown=len(group), count=count
        )
        notes.append(some)

    def plot(traces: list[Trace], across: str) -> Plot:
        traces = [trace._replace(band=None) for trace in traces]
        return Plot(traces, Scale(across, whole=True), vertical(_loss_title(first), traces))

    traces = [own.by_generation(view.name(entry), 0, view.style(entry)) for entry, own in group.items()]
    caption = prose([*notes, tr("A generation costs some searches more evaluations than others.")])
    yield Exhibit(("searches",), tr("The searches by generation"), caption, plot(traces, tr("Generation")))
    if _is_one_search(first):
        traces = [own.by_evaluations(view.name(entry), view.style(entry)) for entry, own in group.items()]
        if any(own.estimated for own in group.values()):
            notes.append(tr("A run's evaluations are shared evenly among its generations."))
        caption = prose(notes)
        yield Exhibit(("evaluations",), tr("The searches by evaluations"), caption, plot(traces, tr("Evaluations")))


def _progress(entry: Entry) -> Progress:
    curves: list[np.ndarray] = []
    for _, chunk in entry.curves():
        if len(curves := (curves + chunk)[:MOST_CURVES]) == MOST_CURVES:
            break
    spent, records = [], entry.records[: len(curves)]
    for curve, record, total in zip(curves, records, entry.selected["evaluations"], strict=False):
        known = record.get("spent", [min(entry.settings["population"], total), total][-len(curve) :])
        spent.append(np.interp(np.arange(len(curve)), evenly(len(curve), len(known)), known).round())
    return Progress(curves, spent, not all("spent" in record for record in records))


def _is_one_search(entry: Entry) -> bool:
    """Otherwise it has islands, and evaluations that its history does not show."""
    method = method_of(entry)
    return "search" in method.uses or "search" in method.defaults


def _weight_note(entry: Entry) -> str:
    return tr("The loss weights the classes.") if entry.settings.get("class_weight") else ""


def _loss_kind(entry: Entry) -> tuple[object, ...]:
    """Losses of one kind can share an axis."""
    settings, title = entry.settings, _loss_title(entry)
    units = settings.get("scale") if _loss_name(entry) in map(tr, SCALED_LOSSES.values()) else None
    own_loss = None if _is_unpenalised(entry) else settings["loss"]
    return method_of(entry).code, title, units, own_loss, settings.get("class_weight")


def _is_unpenalised(entry: Entry) -> bool:
    return method_of(entry).code == UNPENALISED


def _loss_title(entry: Entry) -> str:
    if entry.table.horizon and method_of(entry).forecasts_by:
        return tr("Relative error (left-out periods)")
    return tr("{name} ({details})", name=_loss_name(entry), details=_validation_name(entry))


def _loss_name(entry: Entry) -> str:
    if not _is_unpenalised(entry):
        return tr("Penalised loss")
    classes, loss = entry.table.task == "classification", entry.settings["loss"]
    loss = loss if loss != "auto" else "error" if classes else "mse"
    names = LOSSES if classes or entry.settings["scale"] == "none" else SCALED_LOSSES
    return tr(names[loss]) if loss in names else own_name(loss)


def _validation_name(entry: Entry) -> str:
    """As the runs recorded it. Where they differ or say nothing, in words that hold for every kind of `loo`."""
    recorded = {record.get("validation") for record in entry.records}
    kind = recorded.pop() if len(recorded) == 1 else None
    return tr(VALIDATIONS.get(kind or entry.settings.get("fitness", "loo"), LEFT_OUT))
