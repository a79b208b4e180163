"""How a series' times follow each other, and the times that come next."""

from dataclasses import replace

import numpy as np
import pandas as pd

from gaelm_ray.data.dataset import Calendar, Dataset
from gaelm_ray.errors import InputError
from gaelm_ray.language import message
from gaelm_ray.phrases import phrase

MONTH = 365.2425 / 12
MINUTES = 1440
OFF_GRID = 0.3  # of a step
UNITS = (  # their length in days, and how one and several are said
    (MONTH, message("1 month"), message("{count:.4g} months")),
    (1, message("1 day"), message("{count:.4g} days")),
    (1 / 24, message("1 hour"), message("{count:.4g} hours")),
    (1 / MINUTES, message("1 minute"), message("{count:.4g} minutes")),
    (1 / 86400, message("1 second"), message("{count:.4g} seconds")),
)


def times_after(calendar: Calendar, last: float, count: int) -> np.ndarray:
    if calendar.months:
        start = pd.Timestamp(0) + pd.Timedelta(seconds=round(last * 86400))
        offsets = (pd.DateOffset(months=calendar.months * (k + 1)) for k in range(count))
        moments = [
            start + offset + pd.offsets.MonthEnd(0) if start.is_month_end else start + offset for offset in offsets
        ]
        return np.array([(moment - pd.Timestamp(0)) / pd.Timedelta(days=1) for moment in moments])
    closed = calendar.weekdays or calendar.minutes
    week = int(7 / calendar.step) + 1 if closed else 0
    times = np.empty(0)
    while len(times) < count:
        ticks = last + calendar.step * np.arange(1, count + week + 1)
        times, last = np.r_[times, ticks[is_open(calendar, ticks)]], ticks[-1]
        if not len(times):
            raise InputError("the history's times of day are not those that the model was fitted on")
    return times[:count]


def spell_time(time: float, dated: bool) -> str:
    if not dated:
        return f"{time:g}"
    return str(np.datetime64(round(time * 86400), "s")).replace("T", " ").removesuffix(" 00:00:00")


def spell_step(calendar: Calendar) -> str:
    if not calendar.dated:
        return f"{calendar.step:g}"
    units = UNITS if calendar.months else UNITS[1:]
    days, one, many = next((unit for unit in units if calendar.step > 0.999 * unit[0]), units[-1])
    count = calendar.step / days
    return phrase(one) if round(count, 3) == 1 else phrase(many, count=count)


def calendar_of(dataset: Dataset, given: Calendar) -> Calendar:
    gaps = np.diff(dataset.moments)[np.diff(dataset.stations) == 0] if dataset.stations is not None else np.empty(0)
    if not len(gaps):
        return given
    usual = float(np.quantile(gaps, 0.4, method="lower"))
    step = float(gaps[np.abs(gaps / usual - 1) < OFF_GRID].mean())
    if not given.dated:
        return replace(given, step=float(f"{step:.9g}"))
    months = round(step / MONTH)
    if months and abs(step / MONTH - months) < 0.1 and (gaps % 7).any():
        return replace(given, step=months * MONTH, months=months)
    seconds = step * 86400
    whole = next((size for size in (86400, 60, 1) if abs(round(seconds / size) * size / seconds - 1) < 0.02), 1e-3)
    calendar = replace(given, step=round(seconds / whole) * whole / 86400)
    days, minutes = np.unique(np.floor(dataset.moments + 1e-7)), np.unique(_minute(dataset.moments))
    if step < 1.5 and np.ptp(days) >= 20 and len(weekdays := np.unique(days % 7)) < 7:
        calendar = replace(calendar, weekdays=tuple(weekdays.astype(int).tolist()))
    if step < 0.4 and len(days) >= 4 and len(minutes) < min(MINUTES, round(1 / calendar.step)):
        calendar = replace(calendar, minutes=tuple(minutes.tolist()))
    return calendar


def _minute(times: np.ndarray) -> np.ndarray:
    return np.floor(times * MINUTES + 1e-3).astype(np.int64) % MINUTES


def is_open(calendar: Calendar, times: np.ndarray) -> np.ndarray:
    on_day = np.isin(np.floor(times + 1e-7) % 7, calendar.weekdays or range(7))
    return on_day & np.isin(_minute(times), calendar.minutes) if calendar.minutes else on_day
