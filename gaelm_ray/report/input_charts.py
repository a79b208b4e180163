"""Charts of the inputs: which matter to a model, and which `select_inputs` chose."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from gaelm_ray.language import tr, tr_count
from gaelm_ray.report.charts import Bars, Exhibit, Plot, Scale, Trace
from gaelm_ray.report.traces import scale_for
from gaelm_ray.report.view import View
from gaelm_ray.report.wording import prose
from gaelm_ray.stored.entry import Entry
from gaelm_ray.stored.importances import importances_of
from gaelm_ray.stored.results import StoredResults

MOST_INPUTS = 20


def importances(view: View) -> Iterator[Exhibit]:
    """Of the lead label, or of the first featured one that has any."""
    for entry in dict.fromkeys([view.lead, *view.featured]):
        if len(found := importances_of(entry)):
            yield _importances(view, entry, found)
            return


def _importances(view: View, entry: Entry, found: pd.DataFrame) -> Exhibit:
    """The steady inputs by rank. Then the largest of the rest, in the table's order, which is no ranking."""
    steady = found[found.steady].head(MOST_INPUTS)
    rest = found[~found.steady].head(MOST_INPUTS - len(steady))
    places = {column.name: place for place, column in enumerate(view.table.columns)}
    shown = pd.concat([steady, rest.sort_values("input", key=lambda names: names.map(places))])
    names = [f"{row.rank:.0f}. {row.input}" if row.steady else row.input for row in shown.itertuples()]
    values, spread = shown.importance.to_numpy(), shown["std"].to_numpy()
    title = tr("Rise in the scaled Brier score") if view.classes else tr("Fall in test R²")
    bars = Bars(names, values, title, np.array([values - spread, values + spread]), ~shown.steady.to_numpy())
    caption = [
        tr_count(
            "What {method} loses on the test rows when an input is shuffled, in one split.",
            "What {method} loses on the test rows when an input is shuffled: the mean ± standard deviation of "
            "{count} splits.",
            int(found.n.max()),
            method=view.name(entry),
        )
    ]
    if not len(steady):
        caption.append(tr("No input matters steadily, so none is ranked."))
    elif len(rest):
        caption.append(tr("A hollow bar is not steadily above zero, and has no rank."))
    caption += [tr("It shows what the model uses, not what causes the target."), _inputs_note(len(shown), view)]
    return Exhibit(("importances",), tr("Input importances"), prose(caption), bars)


def selection(view: View, results: StoredResults) -> Iterator[Exhibit]:
    """Of one label, since all the methods of a repeat are given the same columns."""
    entry = next((entry for entry in view.varied_first if entry.settings.get("select_inputs")), None)
    if entry is None:
        return
    chosen, errors = (
        table[(table["data"] == view.data) & (table["method"] == entry.label)]
        for table in (results.chosen_inputs, results.input_errors)
    )
    if len(shown := chosen.head(MOST_INPUTS)):
        bars = Bars(shown.input.tolist(), 100 * shown.share.to_numpy(), tr("Splits that chose it (%)"))
        splits = tr_count("In one split.", "Over {count:,} splits.", int(shown.n.max()))
        caption = [splits, tr("Each chose from its own training rows."), _inputs_note(len(shown), view)]
        yield Exhibit(("chosen-inputs",), tr("How often each input was chosen"), prose(caption), bars)
    if len(errors):
        yield _input_errors(entry, errors)


def _input_errors(entry: Entry, errors: pd.DataFrame) -> Exhibit:
    """A mean over a few splits would make the curve jump, so a count needs half of them."""
    errors = errors[2 * errors.n >= errors.n.max()]
    counts, means, spread = (errors[name].to_numpy(float) for name in ("inputs", "error", "std"))
    trace = Trace(tr("The best subset found"), counts, means, 1, band=np.array([means - spread, means + spread]))
    across = scale_for(tr("Number of inputs"), [counts], span=40)._replace(whole=True)
    sizes = [len(record["inputs"]) for record in entry.records if "inputs" in record]
    caption = [
        tr("The mean ± standard deviation over the splits."),
        tr("It is measured on training rows and flattered by the search, so it is no test error."),
        tr("The median number of inputs chosen was {count:g}.", count=np.median(sizes)),
    ]
    plot = Plot([trace], across, Scale(tr("Left-out error, relative to a constant")))
    return Exhibit(("input-errors",), tr("Error against the number of inputs"), prose(caption), plot)


def _inputs_note(shown: int, view: View) -> str:
    count = len(view.table.columns)
    return tr("{shown} of the {count:,} inputs are drawn.", shown=shown, count=count) if shown < count else ""
