"""Charts of a series that was forecast."""

from collections.abc import Iterator

import numpy as np

from gaelm_ray.forecast.blend import Blend
from gaelm_ray.forecast.forecaster import Forecaster
from gaelm_ray.forecast.history import station_rows
from gaelm_ray.forecast.windows import Windowed
from gaelm_ray.report.charts import MEASURED, Bars, Exhibit, Plot, Scale, Trace, evenly
from gaelm_ray.report.view import View
from gaelm_ray.report.wording import counted, listed
from gaelm_ray.stored.results import StoredResults
from gaelm_ray.stored.tested import Tested, step_errors, trivial_tested

MOST_POINTS = 700
MOST_METHODS = 4
MOST_LAGS = 12
CLOSE_HORIZONS, FEWEST_CLOSE = 7, 48  # rows that are drawn close up, and before the end
TRIVIAL_STYLES = (5, 4)


def forecast_exhibits(view: View, results: StoredResults, target: int) -> Iterator[Exhibit]:
    words, which = view.which(target)
    charts = [*_test_period(view, target), *_by_step(view, target)]
    if isinstance(model := results.model(view.data, view.lead.label), Forecaster):
        charts += [*_past_the_end(view, model, target), *_lags(view, model, target)]
    for (kind,), title, caption, chart, _ in charts:
        yield Exhibit((kind, *words), title, caption, chart, which)


def _time_scale(view: View) -> Scale:
    return Scale("", dates=True) if view.table.dated else Scale("Time", whole=True)


def _forecast_trace(view: View, x: np.ndarray, values: np.ndarray, band: list[np.ndarray]) -> Trace:
    return Trace(view.name(view.lead), x, values, view.style(view.lead), markers=False, band=np.array(band), solid=True)


def _test_period(view: View, target: int) -> Iterator[Exhibit]:
    """The forecasts that follow each other without overlap, at the first station that was tested."""
    dataset, horizon = view.lead.dataset, view.table.horizon
    tested = view.lead.tested(view.repeats[view.repeat])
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
    caption = f"{view.repeat_note} A new forecast starts every {counted(horizon, 'row').removeprefix('1 ')}."
    caption += " The band is its 90 % interval." if not np.isnan(lines[2]).all() else ""
    caption += " The first station is drawn." if len(station_rows(dataset)) > 1 else ""

    def plot(places: np.ndarray) -> Plot:
        x, (actual, values, *band) = dataset.moments[rows[places]], lines[:, places]
        forecast = _forecast_trace(view, x, values, band)
        traces = [Trace("Measured", x, actual, MEASURED, markers=False), forecast]
        return Plot(traces, _time_scale(view), Scale(view.targets[target]))

    thinned = f" {MOST_POINTS} of the {len(rows):,} rows are drawn, evenly spaced." * (len(rows) > MOST_POINTS)
    yield Exhibit(("values",), "The test period", caption + thinned, plot(evenly(len(rows), MOST_POINTS)))
    if len(rows) > 2 * (close := min(MOST_POINTS, max(FEWEST_CLOSE, CLOSE_HORIZONS * horizon))):
        yield Exhibit(("closeup",), "The start of the test period", caption, plot(np.arange(close)))


def _by_step(view: View, target: int) -> Iterator[Exhibit]:
    table, lead = view.table, view.lead
    steps, traces = np.arange(1, table.horizon + 1), []
    shown = [entry for entry in view.varied_first if entry.settings["method"] not in ("naive", "seasonal")]
    for entry in shown[:MOST_METHODS]:
        traces.append(Trace(view.name(entry), steps, entry.step_errors[0][target], min(view.style(entry), 3)))
    for answer, name, _ in lead.trivial(target):
        tested = trivial_tested(lead.dataset, table, lead.tested(lead.splits[:1]), answer)
        errors = step_errors(lead.dataset, table.horizon, tested)[0][target]
        traces.append(Trace(name.capitalize(), steps, errors, TRIVIAL_STYLES[answer], markers=False))
    if table.horizon > 1:
        plot = Plot(traces, Scale("Steps ahead", whole=True), Scale("Test RMSE"))
        yield Exhibit(
            ("steps",), "Error by step ahead", "Over all origins and repeats. steps.csv has the figures.", plot
        )


def _past_the_end(view: View, model: Forecaster, target: int) -> Iterator[Exhibit]:
    if future := model.about.get("future"):
        dataset, times = view.lead.dataset, np.array(future["times"])
        values, *band = np.array(future["forecasts"])[:, :, target]
        rows = np.flatnonzero(dataset.moments[station_rows(dataset)[0]] < times[0])
        rows = rows[-max(FEWEST_CLOSE, 3 * len(times)) :]
        traces = [
            Trace("Measured", dataset.moments[rows], dataset.targets[rows, target], MEASURED, markers=False),
            _forecast_trace(view, times, values, band),
        ]
        caption = "From the model that was refitted on all rows, with its 90 % interval."
        plot = Plot(traces, _time_scale(view), Scale(view.targets[target]))
        yield Exhibit(("forecast",), "The forecast past the end", caption, plot)


def _lags(view: View, model: Forecaster, target: int) -> Iterator[Exhibit]:
    assert isinstance(model.rule, Blend | Windowed)
    shares, seasons = model.rule.lag_shares(target), model.rule.seasons(target)
    top = sorted(sorted(shares, key=lambda block: -shares[block])[:MOST_LAGS])
    if top:
        names = [f"Lag {first}" if first == last else f"Lags {first} to {last}" for first, last in top]
        caption = f"The lags that {view.name(view.lead)} takes, by their weight in it."
        caption += f" It also follows a season of {listed([f'{s:,}' for s in seasons])} rows." if seasons else ""
        caption += f" The largest {len(top)} of {len(shares):,} are drawn." if len(top) < len(shares) else ""
        bars = Bars(names, 100 * np.array([shares[block] for block in top]), "Share of the weight (%)")
        yield Exhibit(("lags",), "The lags that were chosen", caption, bars)
