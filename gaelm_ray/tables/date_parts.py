"""A date in columns of its own: year, month, day and so on."""

from datetime import tzinfo
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from gaelm_ray.tables.names import plain_name


class Part(NamedTuple):
    names: str
    days: float  # that one step of it stands for, where there is no year to give the months their lengths
    most: float


PARTS = {
    "year": Part("year|yr|yyyy|yy|jahr|année|annee|año|ano|年|年份|年度", 372, 2200),
    "quarter": Part("quarter|qtr|季|季度", 93, 4),
    "month": Part("month|mon|mo|mnth|mth|monat|mois|mes|月|月份", 31, 12),
    "week": Part("week|wk|week of year|周|週|周次", 7, 53),
    "day of year": Part("doy|day of year|dayofyear|yday|julian day", 1, 366),
    "day": Part("day|dy|dd|da|dom|day of month|date|tag|jour|día|dia|日|天|号|號|日期", 1, 366),
    "hour": Part("hour|hr|hh|hour of day|stunde|heure|hora|时|時|小时|小時|时刻|時刻|时段|整点", 1 / 24, 24),
    "minute": Part("minute|min|mi|分|分钟|分鐘", 1 / 1440, 60),
    "second": Part("second|sec|ss|秒", 1 / 86400, 60),
}
LEAST_PARTS = {"year": 1900, "month": 1, "day": 1, "hour": 0}
TIME_OF_DAY = ("hour", "minute", "second")


def spell_times(names: tuple[str, ...], times: np.ndarray, dated: bool, zone: tzinfo | None) -> dict[str, Any]:
    """Times in the columns that a table gave them in, and on the clock of its `zone`."""
    if not dated:
        return {", ".join(names): pd.Series(times.round(9)).convert_dtypes()}
    moments = pd.to_datetime((times * 86_400_000).round(), unit="ms")
    if len(names) == 1:
        return {names[0]: moments.tz_localize("UTC").tz_convert(zone).astype(str) if zone else moments}
    parts = [part_named(name) for name in names]
    if "year" not in parts:  # a date and its time of day, or parts under other names
        parts = [part if part in TIME_OF_DAY else None for part in parts]
    columns: dict[str, Any] = {}
    for name, part in zip(names, parts, strict=True):
        if part:
            numbers = moments.isocalendar().week if part == "week" else getattr(moments, part.replace(" ", "_"))
            columns[name] = np.asarray(numbers, dtype=np.int64)
        elif parts.count(None) > 2 or (times % 1 == 0).all():
            return {", ".join(names): moments}
        elif None in parts[: len(columns)] or "year" in parts:
            columns[name] = moments.strftime("%H:%M:%S")
        else:
            columns[name] = moments.normalize()
    return columns


def days_of_parts(parts: dict[str, np.ndarray]) -> np.ndarray:
    """A year of two digits is from 1950 to 2049, and a week is one of ISO 8601."""
    year = parts["year"] + np.select([parts["year"] < 50, parts["year"] < 100], [2000, 1900])
    month = parts["month"] - 1 if "month" in parts else 3 * (parts.get("quarter", 1) - 1) * ("week" not in parts)
    months = (year - 1970) * 12 + (0 if "day of year" in parts else month)
    days = np.nan_to_num(months).astype("datetime64[M]").astype("datetime64[D]").astype(float) + 0 * months
    if day := next((name for name in ("day of year", "day") if name in parts), None):
        days += parts[day] - 1
    elif "week" in parts:
        days += 7 * (parts["week"] - 1) + (0 if "month" in parts else 3 - (days + 6) % 7)
    return days + sum(parts[part] * PARTS[part].days for part in TIME_OF_DAY if part in parts)


def part_named(name: str) -> str | None:
    plain = plain_name(name)
    return next((key for key, part in PARTS.items() if plain in part.names.split("|")), None)


def fits_part(numbers: np.ndarray, part: Part) -> bool:
    known = numbers[~np.isnan(numbers)]
    return bool(known.min() >= 0 and known.max() <= part.most and not (known % 1).any())
