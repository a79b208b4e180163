"""The columns that may tell each row's time: dates, parts of a date, and counters."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np

from gaelm_ray.data.dataset import Column
from gaelm_ray.errors import InputError
from gaelm_ray.tables.cells import Table
from gaelm_ray.tables.date_parts import (
    LEAST_PARTS,
    PARTS,
    TIME_OF_DAY,
    days_of_parts,
    fits_part,
    part_named,
)
from gaelm_ray.tables.dates import dates_in_numbers, is_date, names_a_date
from gaelm_ray.tables.moments import read_date
from gaelm_ray.tables.names import plain_name, position_in

Read = tuple[Column, np.ndarray]


class Clock(NamedTuple):
    """A `stamp` is named as the row's own date, and a `date` may be that of anything. A `cycle` starts over."""

    kind: Literal["stamp", "date", "birth", "year", "cycle", "counter"]
    columns: tuple[int, ...]
    values: np.ndarray
    dated: bool = False  # the values are days since 1970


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


def may_tell_time(table: Table, index: int) -> bool:
    """Whether a column that is no input is worth reading for the rows' times."""
    name, cells = table.names[index], table.cells[index]
    if cells.declared == "date" or names_a_date(name) or part_named(name) or _is_counter(name):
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
        elif (part := part_named(column.name)) or _is_counter(column.name):
            numbers = _numbers(column, values)
            if numbers is not None and part and fits_part(numbers, PARTS[part]):
                parts.setdefault(part, (index, numbers))
            if numbers is not None and _is_counter(column.name):
                counters.append(Clock("counter", (index,), numbers))
    for date in sorted(dates, key=lambda clock: clock.kind != "stamp"):
        yield _with_time_of_day(date, parts)
    if "year" not in parts and (unnamed := _unnamed_date(columns)):
        yield unnamed
    if parts:
        days = np.sum([numbers * PARTS[part].days for part, (_, numbers) in parts.items()], axis=0)
        indices = tuple(index for index, _ in parts.values())
        if "year" not in parts:
            yield Clock("cycle", indices, days)
        elif parts.keys() & {"quarter", "month", "week", "day of year", "day"}:
            yield Clock("stamp", indices, days_of_parts({part: numbers for part, (_, numbers) in parts.items()}), True)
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


def _unnamed_date(columns: dict[int, Read]) -> Clock | None:
    """A column of years with one of months beside it, and perhaps days and hours, under any names."""
    for first, (column, years) in columns.items():
        if column.kind != "number" or not 1900 <= years[0] <= 2100 or _kind_of_date(column.name) == "birth":
            continue
        parts = {}
        for index, part in enumerate(("year", "month", "day", "hour"), first):
            numbers = _numbers(*columns[index]) if index in columns else None
            if numbers is None or not fits_part(numbers, PARTS[part]) or np.nanmin(numbers) < LEAST_PARTS[part]:
                break
            parts[part] = numbers
        if len(parts) > 1 and len(np.unique(np.column_stack(list(parts.values())), axis=0)) >= 12:
            return Clock("year", tuple(range(first, first + len(parts))), days_of_parts(parts), dated=True)
    return None


def _is_counter(name: str) -> bool:
    return bool(_COUNTER.fullmatch(plain_name(name)) or re.fullmatch(r"t(?: ?[(\[/_].*)?", name))  # T is a temperature


def _kind_of_date(name: str) -> Literal["stamp", "date", "birth"]:
    if _BIRTH.search(plain_name(name)):
        return "birth"
    return "stamp" if _STAMP.fullmatch(plain_name(name)) or position_in(name) == 0 else "date"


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
