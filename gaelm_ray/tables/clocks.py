"""The columns that may tell each row's time: dates, parts of a date, and counters."""

import re
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from gaelm_ray.data.dataset import Column
from gaelm_ray.errors import InputError
from gaelm_ray.tables.cells import Table
from gaelm_ray.tables.dates import dates_in_numbers, is_date, names_a_date
from gaelm_ray.tables.moments import read_date
from gaelm_ray.tables.names import position_in

Read = tuple[Column, np.ndarray]


class Clock(NamedTuple):
    """A `stamp` is named as the row's own date, and a `date` may be that of anything. A `cycle` starts over."""

    kind: Literal["stamp", "date", "birth", "year", "cycle", "counter"]
    columns: tuple[int, ...]
    values: np.ndarray
    dated: bool = False  # the values are days since 1970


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
TIME_OF_DAY = ("hour", "minute", "second")
_COUNTER = re.compile(
    r"(?:\w+ )?(?:step|tick|epoch|frame|cycle|period|timestep|timestamp)s?(?: (?:no|nr|number|index|idx|id|count))?"
    r"|(?:elapsed |sample |run |test )?time(?: (?:index|idx|id|point|s|sec|ms|min|h|hr|d))?|elapsed|seq|sequence"
    r"|(?:second|minute|hour|day|week|month)s?(?: (?:no|nr|number|index|idx))?|zeit|iteration"
    r"|(?:采样|採樣|运行|相对)?[时時](?:[间間][步点點]?|刻|步|段|序)|步|步[数數]|周期|週期|期[数數]|循[环環](?:次[数數])?|天[数數]"
)
_STAMP = re.compile(
    r"(?:(?:trade|trading|record|sample|sampling|obs|observation|measurement|local|utc) )?"
    r"(?:date|time|date ?time|time ?stamp|day|month|ds|dt|ts|datum|zeit|fecha)(?: (?:utc|gmt|local))?"
    r"|(?:交易|记录|采样|采集|观测|监测|数据)?(?:日期|[时時][间間刻]|日期时间|年月日?|月份)"
)
_BIRTH = re.compile(r"birth|born|\bdob\b|\bbday\b|geburt|naissance|nacimiento|出生|生日")
_CHINESE_NUMBERS = ("一", "二", "三", "四", "五", "六", "七", "八", "九", "十", "十一", "十二")


def plain_name(name: str) -> str:
    """A name in lower case and single spaces, without its unit: `Time_Step (s)` is `time step`."""
    name = re.sub(r"(?<=.)\s*(?:[(\[（].*|/(?:s|ms|min|h|d))$", "", name)
    return " ".join(re.sub(r"(?<=[a-z])(?=[A-Z])|[_./#-]", " ", name).lower().split())


def may_tell_time(table: Table, index: int) -> bool:
    """Whether a column that is no input is worth reading for the rows' times."""
    name, cells = table.names[index], table.cells[index]
    if cells.declared == "date" or names_a_date(name) or _part_named(name) or _is_counter(name):
        return True
    return any(map(is_date, cells.words[:3])) if cells.words else dates_in_numbers(name, cells.numbers) is not None


def find_clocks(columns: dict[int, Read]) -> Iterator[Clock]:
    """The likeliest first."""
    parts: dict[str, tuple[int, np.ndarray]] = {}
    dates, counters = [], []
    for index, (column, values) in columns.items():
        if column.kind == "date" and np.nanmax(np.abs(values)) <= 1:
            parts.setdefault("hour", (index, values * 24))
        elif column.kind == "date":
            dates.append(Clock(_kind_of_date(column.name), (index,), values, dated=True))
        elif (part := _part_named(column.name)) or _is_counter(column.name):
            numbers = _numbers(column, values)
            if numbers is not None and part and _fits(numbers, PARTS[part]):
                parts.setdefault(part, (index, numbers))
            if numbers is not None and _is_counter(column.name):
                counters.append(Clock("counter", (index,), numbers))
    for date in sorted(dates, key=lambda clock: clock.kind != "stamp"):
        yield _with_time_of_day(date, parts)
    if parts:
        days = np.sum([numbers * PARTS[part].days for part, (_, numbers) in parts.items()], axis=0)
        indices = tuple(index for index, _ in parts.values())
        if "year" not in parts:
            yield Clock("cycle", indices, days)
        elif parts.keys() & {"quarter", "month", "week", "day of year", "day"}:
            yield Clock("stamp", indices, _days_of_parts({part: numbers for part, (_, numbers) in parts.items()}), True)
        elif np.nanmin(parts["year"][1]) >= 1000:
            yield Clock("year", (parts["year"][0],), parts["year"][1])
    yield from counters


def named_clock(source: str, columns: dict[int, Read]) -> Clock:
    """The order of the columns that `time` names, the first deciding."""
    for clock in find_clocks(columns):
        if clock.dated and set(clock.columns) == set(columns):
            return clock._replace(kind="stamp", columns=tuple(columns))
    keys = []
    for column, values in columns.values():
        if (numbers := _numbers(column, values)) is None:
            raise InputError(
                f"{source}: time = {column.name!r} holds text such as {column.categories[0]!r}, which has no order: "
                "name columns of dates, numbers or months"
            )
        keys.append(numbers)
    if len(keys) == 1:
        return Clock("stamp", tuple(columns), keys[0])
    ranks = np.unique(np.column_stack(keys), axis=0, return_inverse=True)[1].ravel()
    return Clock("stamp", tuple(columns), np.where(np.isnan(keys).any(axis=0), np.nan, ranks))


def spell_times(names: tuple[str, ...], times: np.ndarray, dated: bool) -> dict[str, Any]:
    """Times in the columns that a table gave them in."""
    if not dated:
        return {", ".join(names): pd.Series(times.round(9)).convert_dtypes()}
    moments = pd.to_datetime((times * 86_400_000).round(), unit="ms")
    parts = [_part_named(name) if len(names) > 1 else None for name in names]
    if "year" not in parts:  # a date, and perhaps its time of day
        parts = [part if part in TIME_OF_DAY else None for part in parts]
    columns: dict[str, Any] = {}
    for name, part in zip(names, parts, strict=True):
        if part:
            numbers = moments.isocalendar().week if part == "week" else getattr(moments, part.replace(" ", "_"))
            columns[name] = np.asarray(numbers, dtype=np.int64)
        elif columns or "year" in parts:
            columns[name] = moments.strftime("%H:%M:%S")
        else:
            columns[name] = moments.normalize() if len(names) > 1 else moments
    return columns


def _days_of_parts(parts: dict[str, np.ndarray]) -> np.ndarray:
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


def _part_named(name: str) -> str | None:
    plain = plain_name(name)
    return next((key for key, part in PARTS.items() if plain in part.names.split("|")), None)


def _is_counter(name: str) -> bool:
    return bool(_COUNTER.fullmatch(plain_name(name)) or re.fullmatch(r"t(?: ?[(\[/_].*)?", name))  # T is a temperature


def _kind_of_date(name: str) -> Literal["stamp", "date", "birth"]:
    if _BIRTH.search(plain_name(name)):
        return "birth"
    return "stamp" if _STAMP.fullmatch(plain_name(name)) or position_in(name) == 0 else "date"


def _fits(numbers: np.ndarray, part: Part) -> bool:
    known = numbers[~np.isnan(numbers)]
    return bool(known.min() >= 0 and known.max() <= part.most and not (known % 1).any())


def _with_time_of_day(date: Clock, parts: dict[str, tuple[int, np.ndarray]]) -> Clock:
    if "hour" not in parts or (date.values % 1 > 0).any():
        return date
    for part in filter(parts.__contains__, TIME_OF_DAY):
        index, numbers = parts[part]
        days = date.values + np.nan_to_num(numbers) * PARTS[part].days
        date = date._replace(columns=(*date.columns, index), values=days)
    return date._replace(columns=tuple(sorted(date.columns)))


def _numbers(column: Column, values: np.ndarray) -> np.ndarray | None:
    """A column's values, or the numbers that its labels stand for."""
    if column.kind != "category":
        return values
    meanings = np.array([*map(_number_of_label, column.categories), np.nan])
    if np.isnan(meanings[:-1]).any():
        return None
    return meanings[np.nan_to_num(values, nan=-1).astype(np.intp)]


def _number_of_label(label: str) -> float:
    """3 for `Mar`, `三月`, `3月`, `Q3` and `day 3`. A date is its days."""
    if is_date(label):
        return float(np.nanmax(read_date(label)))
    if found := re.fullmatch(r"\D*?(-?\d+(?:\.\d+)?)\D*", label):
        return float(found[1])
    if (numeral := label.strip("第月份季度")) in _CHINESE_NUMBERS:
        return _CHINESE_NUMBERS.index(numeral) + 1
    days = read_date(f"{label} 1970")[0]
    return round(days / 30.5) + 1 if days == days else np.nan
