"""ROC and precision-recall curves: what each threshold on a class's probability would give."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gaelm_ray.language import tr, tr_count
from gaelm_ray.report.charts import Exhibit, Plot, Scale, Trace
from gaelm_ray.report.traces import MOST_TOGETHER, left_out_note
from gaelm_ray.report.view import View
from gaelm_ray.report.wording import number, prose
from gaelm_ray.stored.classes import Curves, curves_of

MOST_CLASSES = 8
SHARES = (-0.02, 1.02)  # an axis from 0 to 1, with room for a line along its edge


class Drawn(NamedTuple):
    name: str
    curves: Curves
    style: int


def threshold_exhibits(view: View, target: int) -> Iterator[Exhibit]:
    found = {entry: curves for entry in view.some(MOST_TOGETHER) if (curves := curves_of(entry, target))}
    if not found:
        return
    column, left_out = view.table.target_columns[target], left_out_note(len(found), len(view.finished))
    if len(column.categories) == 2:
        first, second = view.table.class_counts[target]
        rarer = column.categories[0 if first < second else 1]
        chosen = {entry: own for entry, every in found.items() for own in every if own.name == rarer}
        note = tr("The positive class is {name}.", name=rarer)
    else:
        chosen = {entry: _mean_of(every) for entry, every in found.items()}
        note = tr("Each class is set against the rest, and the classes' curves are averaged.")
    if chosen:
        drawn = [Drawn(view.name(entry), curves, view.style(entry)) for entry, curves in chosen.items()]
        caption = prose([note, _sets_note(drawn), left_out])
        yield Exhibit(("roc",), tr("ROC curves"), caption, _roc(drawn))
        caption = prose([caption, tr("AP is the average precision, and the level line is what guessing gives.")])
        chance = float(drawn[0].curves.share)
        yield Exhibit(("precision-recall",), tr("Precision-recall curves"), caption, _precision_recall(drawn, chance))
    if len(column.categories) > 2 and view.lead in found:
        yield _by_class(view.name(view.lead), found[view.lead])


def _sets_note(drawn: list[Drawn]) -> str:
    count = max(own.curves.splits for own in drawn)
    return tr_count("Each curve is of one test set.", "Each curve is the mean of {count} test sets.", count)


def _mean_of(every: list[Curves]) -> Curves:
    measures = ("true_positive_rate", "precision", "auc", "average_precision", "share")
    return every[0]._replace(**{name: np.mean([getattr(own, name) for own in every], axis=0) for name in measures})


def _by_class(method: str, every: list[Curves]) -> Exhibit:
    hardest = np.sort(np.argsort([own.auc for own in every], kind="stable")[:MOST_CLASSES])
    drawn = [Drawn(every[place].name, every[place], style) for style, place in enumerate(hardest)]
    caption = [tr("Each class is set against the rest."), _sets_note(drawn)]
    if len(drawn) < len(every):
        note = tr(
            "The {shown} of the {count:,} classes with the least AUC are drawn.", shown=len(drawn), count=len(every)
        )
        caption.append(note)
    return Exhibit(("roc-classes",), tr("ROC curves of {method}, by class", method=method), prose(caption), _roc(drawn))


def _roc(drawn: list[Drawn]) -> Plot:
    traces = []
    for name, curves, style in drawn:
        name = tr("{name} (AUC = {auc})", name=name, auc=number(curves.auc, ".3f"))
        traces.append(Trace(name, np.append(0, curves.grid), np.append(0, curves.true_positive_rate), style))
    across, up = Scale(tr("False positive rate"), limits=SHARES), Scale(tr("True positive rate"), limits=SHARES)
    return Plot(traces, across, up, "diagonal")


def _precision_recall(drawn: list[Drawn], chance: float) -> Plot:
    traces = []
    for name, curves, style in drawn:
        name = tr("{name} (AP = {precision})", name=name, precision=number(curves.average_precision, ".3f"))
        traces.append(Trace(name, curves.grid, curves.precision, style))
    return Plot(traces, Scale(tr("Recall"), limits=SHARES), Scale(tr("Precision"), limits=SHARES), chance)
