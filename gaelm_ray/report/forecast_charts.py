"""Charts of a series that was forecast."""

from collections.abc import Iterator

import numpy as np

from gaelm_ray.forecast.blend import Blend
from gaelm_ray.forecast.forecaster import Forecaster
from gaelm_ray.forecast.history import station_rows
from gaelm_ray.forecast.windows import Windowed
from gaelm_ray.language import message, tr, tr_count
from gaelm_ray.report.charts import MEASURED, Bars, Exhibit, Plot, Scale, Trace, evenly
from gaelm_ray.report.traces import left_out_note
from gaelm_ray.report.view import View, method_of
from gaelm_ray.report.wording import column_name, listed, prose
from gaelm_ray.stored.results import StoredResults
from gaelm_ray.stored.tested import Tested, step_errors, trivial_tested

MOST_POINTS = 700
MOST_METHODS = 9
MOST_LAGS = 12
CLOSE_HORIZONS, FEWEST_CLOSE = 7, 48  # rows that are drawn close up, and before the end
TRIVIAL = ((message("Last value"), 10), (message("Last season"), 11))  # each answer's name and style


def forecast_exhibits(view: View, results: StoredResults, target: int) -> Iterator[Exhibit]:
    yield from _test_period(view, target)
    yield from _by_step(view, target)
    if isinstance(model := results.model(view.data, view.lead.label), Forecaster):
        yield from _past_the_end(view, model, target)
        yield from _lags(view, model, target)


def _time_scale(view: View) -> Scale:
    return Scale("", dates=True) if view.table.dated else Scale(tr("Time"), whole=True)


def _forecast_trace(view: View, x: np.ndarray, values: np.ndarray, band: list[np.ndarray]) -> Trace:
    return Trace(view.name(view.lead), x, values, view.style(view.lead), markers=False, band=np.array(band), solid=True)


def _test_period(view: View, target: int) -> Iterator[Exhibit]:
    """The forecasts that follow each other without overlap, at the first station that was tested."""
    dataset, horizon = view.lead.dataset, view.table.horizon
    tested = view.tested[view.lead]
    station = next(rows for rows in station_rows(dataset) if tested.places[0] < rows.stop)
    origins, shown = tested.origins, list[int]()
    for origin in np.unique(origins[origins < station.stop]).tolist():
        if not shown or origin >= shown[-1] + horizon:
            shown.append(origin)
    tested = Tested(*(array[np.isin(origins, shown)] for array in tested))
    rows = np.arange(shown[0], station.stop)
    lines = np.full((4, len(rows)), np.nan)
    lines[0] = dataset.targets[rows, target]
    lines[1:, tested.places - rows[0]] = [array[:, target] for array in tested[2:]]
    caption = [view.repeat_note]
    caption.append(tr_count("A new forecast starts every row.", "A new forecast starts every {count:,} rows.", horizon))
    if not np.isnan(lines[2]).all():
        caption.append(tr("The band is its 90 % interval."))
    if len(station_rows(dataset)) > 1:
        caption.append(tr("The first station is drawn."))

    def plot(places: np.ndarray) -> Plot:
        x, (actual, values, *band) = dataset.moments[rows[places]], lines[:, places]
        forecast = _forecast_trace(view, x, values, band)
        traces = [Trace(tr("Measured"), x, actual, MEASURED, markers=False), forecast]
        return Plot(traces, _time_scale(view), Scale(view.targets[target]))

    thinned = tr("{shown} of the {rows:,} test rows are drawn, evenly spaced.", shown=MOST_POINTS, rows=len(rows))
    whole = prose([*caption, thinned if len(rows) > MOST_POINTS else ""])
    yield Exhibit(("values",), tr("The test period"), whole, plot(evenly(len(rows), MOST_POINTS)))
    if len(rows) > 2 * (close := min(MOST_POINTS, max(FEWEST_CLOSE, CLOSE_HORIZONS * horizon))):
        yield Exhibit(("closeup",), tr("The start of the test period"), prose(caption), plot(np.arange(close)))


def _by_step(view: View, target: int) -> Iterator[Exhibit]:
    table, lead = view.table, view.lead
    if table.horizon == 1:
        return
    steps = np.arange(1, table.horizon + 1)
    methods = [entry for entry in view.varied_first if method_of(entry).role != "trivial"]
    shown = methods[:MOST_METHODS]
    traces = [Trace(view.name(entry), steps, entry.step_errors[0][target], view.style(entry)) for entry in shown]
    for answer, *_ in lead.trivial(target):
        tested = trivial_tested(lead.dataset, table, lead.tested(lead.splits[:1]), answer)
        errors, (name, style) = step_errors(lead.dataset, table.horizon, tested)[0][target], TRIVIAL[answer]
        traces.append(Trace(tr(name), steps, errors, style, markers=False))
    plot = Plot(traces, Scale(tr("Steps ahead"), whole=True), Scale(column_name("rmse")))
    caption = [tr("Over all origins and repeats. steps.csv has the figures."), left_out_note(len(shown), len(methods))]
    yield Exhibit(("steps",), tr("Error by step ahead"), prose(caption), plot)


def _past_the_end(view: View, model: Forecaster, target: int) -> Iterator[Exhibit]:
    if future := model.about.get("future"):
        dataset, times = view.lead.dataset, np.array(future["times"])
        values, *band = np.array(future["forecasts"])[:, :, target]
        rows = np.flatnonzero(dataset.moments[station_rows(dataset)[0]] < times[0])
        rows = rows[-max(FEWEST_CLOSE, 3 * len(times)) :]
        traces = [
            Trace(tr("Measured"), dataset.moments[rows], dataset.targets[rows, target], MEASURED, markers=False),
            _forecast_trace(view, times, values, band),
        ]
        caption = tr("From the model that was refitted on all rows, with its 90 % interval.")
        plot = Plot(traces, _time_scale(view), Scale(view.targets[target]))
        yield Exhibit(("forecast",), tr("The forecast past the end"), caption, plot)


def _lags(view: View, model: Forecaster, target: int) -> Iterator[Exhibit]:
    assert isinstance(model.rule, Blend | Windowed)
    shares, seasons = model.rule.lag_shares(target), model.rule.seasons(target)
    top = sorted(sorted(shares, key=lambda block: -shares[block])[:MOST_LAGS])
    if not top:
        return
    names = [tr("Lag {lag}", lag=a) if a == b else tr("Lags {first} to {last}", first=a, last=b) for a, b in top]
    caption = [tr("The lags that {method} takes, by their weight in it.", method=view.name(view.lead))]
    if seasons:
        lengths = listed([f"{season:,}" for season in seasons])
        caption.append(tr("It also follows a season of {lengths} rows.", lengths=lengths))
    if len(top) < len(shares):
        caption.append(tr("The largest {shown} of {count:,} are drawn.", shown=len(top), count=len(shares)))
    bars = Bars(names, 100 * np.array([shares[block] for block in top]), tr("Share of the weight (%)"))
    yield Exhibit(("lags",), tr("The lags that were chosen"), prose(caption), bars)
