"""A forecaster as a graph: from one station's rows onto their grid of times, and on to the next values."""

import numpy as np

from gaelm_ray.data.dataset import Calendar
from gaelm_ray.exporting.onnx.blend import blended
from gaelm_ray.exporting.onnx.filters import filled_forward
from gaelm_ray.exporting.onnx.tables import encoded, outputs_of
from gaelm_ray.exporting.onnx.tensor import Value
from gaelm_ray.exporting.settled import LEAST_EVEN, MOST_STEPS, ticks_ahead
from gaelm_ray.exporting.signature import Signature
from gaelm_ray.forecast.blend import Blend
from gaelm_ray.forecast.calendars import MINUTES, OFF_GRID, spell_step
from gaelm_ray.forecast.forecaster import Forecaster
from gaelm_ray.forecast.history import HARMONICS, YEAR, History
from gaelm_ray.forecast.windows import MOST_OTHER_LAGS, Windowed


def forecasts(signature: Signature, model: Forecaster, table: Value) -> list[Value]:
    """The signature's outputs, each steps × targets."""
    history, origin = _history(model, table)
    horizon, targets = model.outlook.horizon, len(model.target_columns)
    if isinstance(model.rule, Blend):
        values, units = blended(model.rule, history, origin, horizon, targets)
    else:
        assert isinstance(model.rule, Windowed)
        values, units = _windowed(model.rule, history, origin, targets), 1.0
    floors = np.where((history.values < model.floors).sum(axis=0) > 0, -np.inf, model.floors)
    values = np.maximum(values, floors)
    if signature.interval is None:
        return [values]
    assert model.widths is not None
    margins = units * model.widths.at(signature.interval)
    return [values, np.maximum(values - margins, floors), values + margins]


def _history(model: Forecaster, table: Value) -> tuple[History, Value]:
    """It ends a horizon after the origin, which follows the last value. A part with no column is None."""
    graph, outlook, targets = table.graph, model.outlook, len(model.target_columns)
    whole = np.isnan(table[:, -targets:]).sum(axis=1) == 0
    table = graph.checked(table, whole.sum(axis=0) > 0, "no row of the history has a value for every target")
    table = table[whole.cumsum() > 0]
    if outlook.time_columns:
        times, table = _on_grid(outlook.calendar, table[:, 0], table[:, 1:])
    has_value = np.isnan(table[:, -targets:]).sum(axis=1) < targets
    origin, least = graph.arange(table.rows)[has_value][-1] + 1, model.rule.least_history
    origin = graph.checked(origin, origin >= least, f"the history needs at least {least} values")
    blank = np.full((outlook.horizon, len(model.columns) + targets), np.nan)
    table = np.concatenate([table, blank])[: origin + outlook.horizon]
    if outlook.known:
        lacking = np.isnan(table[origin:, list(outlook.known)]).reshape(-1).sum(axis=0)
        mend = f"the history must end in {outlook.horizon} rows with the known inputs, and NaN for the targets"
        origin = graph.checked(origin, lacking == 0, mend)
    past = known = calendar = None
    if encoder := model.inputs.encoder:
        features = encoded(encoder, filled_forward(table[:, :-targets], len(model.columns)))
        is_known = np.isin(encoder.source, outlook.known)
        past, known = (features[:, own] if own.any() else None for own in (~is_known, is_known))
    if isinstance(model.rule, Blend) and model.rule.reads_calendar:
        ticks = times[-1] + outlook.calendar.step * np.arange(1, ticks_ahead(outlook.calendar, outlook.horizon) + 1)
        times = np.concatenate([times, ticks[_is_open(outlook.calendar, ticks)]])
        calendar = _calendar(times[graph.arange(table.rows)], model.inputs.cycles)
    parts: list[Value] = [table[:, -targets:], past, known, calendar]
    return History(*parts), origin


def _on_grid(calendar: Calendar, times: Value, table: Value) -> tuple[Value, Value]:
    """The times and the rows, with a blank row in each gap, as `forecast/grid.py` makes them."""
    graph, gaps = times.graph, times[1:] - times[:-1]
    steps = gaps / calendar.step
    rising = (np.isnan(times).sum(axis=0) == 0) & ((gaps <= 0).sum(axis=0) == 0)
    steps = graph.checked(steps, rising, "the history needs one row for each time, oldest first")
    even = ((np.abs(steps - 1) < OFF_GRID).sum(axis=0) >= LEAST_EVEN * steps.rows) | (times.rows <= 3)
    dense = np.concatenate([[0.0], steps]).sum(axis=0) < MOST_STEPS * times.rows
    steps = graph.checked(steps, even & dense, f"the history's rows must be {spell_step(calendar)} apart")
    strides = np.concatenate([np.rint(steps).clip(min=1).astype(np.int64), [1]])
    places = strides.cumsum() - strides
    every = graph.arange(places[-1] + 1)
    given = graph.apply("ScatterElements", every * 0, places, places * 0 + 1) > 0
    before = given.cumsum() - 1  # for each tick, the row at or before it
    ticks = times[before] + (np.concatenate([gaps, [0]]) / strides)[before] * (every - places[before])
    kept = _is_open(calendar, ticks)
    if calendar.weekdays:  # a day with no row is a holiday
        after = (before + 1).clip(max=times.rows - 1)
        kept = kept & ((_day(ticks) == _day(times)[before]) | (_day(ticks) == _day(times)[after]))
    return ticks[kept | given], np.where(given[:, None], table[before], np.nan)[kept | given]


def _day(times: Value) -> Value:
    return np.floor(times + 1e-7).astype(np.int64)


def _is_open(calendar: Calendar, times: Value) -> Value:
    on_day = times.graph.constant(np.isin(range(7), calendar.weekdays or range(7)))[_day(times) % 7]
    if not calendar.minutes:
        return on_day
    minutes = np.floor(times * MINUTES + 1e-3).astype(np.int64) % MINUTES
    return on_day & times.graph.constant(np.isin(range(MINUTES), calendar.minutes))[minutes]


def _calendar(days: Value, cycles: tuple[str, ...]) -> Value:
    parts = [(np.floor(days).astype(np.int64) % 7)[:, None] == np.arange(7)] if "week" in cycles else []
    for name, length in (("day", 1), ("year", YEAR)):
        if name in cycles:
            angles = 2 * np.pi * (days / length % 1)[:, None] * np.arange(1, HARMONICS + 1)
            parts += [np.sin(angles), np.cos(angles)]
    return np.hstack(parts).astype(np.float64)


def _windowed(rule: Windowed, history: History, origin: Value, targets: int) -> Value:
    rows = origin - np.arange(1, rule.lags + 1)
    parts = [filled_forward(history.values, targets)[rows]]
    if others := [part for part in (history.past, history.known) if part is not None]:
        parts.append(np.hstack(others)[rows[:MOST_OTHER_LAGS]])
    if history.known is not None:
        parts.append(history.known[origin:])
    window = np.hstack([part.reshape(1, -1) for part in parts])
    outputs = outputs_of(rule.model, encoded(rule.model.encoder, window))
    return rule.model.coding.decode(outputs).reshape(rule.horizon, targets)
