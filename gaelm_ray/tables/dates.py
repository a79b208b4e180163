"""Columns of dates and times, as days since 1970."""

import re
from math import nan

import numpy as np
import pandas as pd

from gaelm_ray.tables.cells import Table, is_placeholder
from gaelm_ray.tables.moments import DAY, ORDERS, read_date

_SERIAL_EPOCH = 25_569  # 1970-01-01 as a spreadsheet counts days
_DATENUM_EPOCH = 719_529  # and as MATLAB does
_MANY_WORDS = 1000
_YEAR_FIRST = r"[12][0-9]{3}(?:-[0-9]{1,2}-|/[0-9]{1,2}/)[0-9]{1,2}(?:[ T][0-9]{1,2}:[0-9]{2}(?::[0-9]{2})?)?"
_DIGITS = re.compile(r"[0-9]+(\.[0-9]+)?")
_DECIMAL = re.compile(r"[+-]?[0-9]*[.,]?[0-9]*")
_DATE_NAME = re.compile(r"(?<![a-z])(?:date|datetime|datenum|timestamp|datum|fecha)(?![a-z])|日期", re.IGNORECASE)
_TIME_NAME = re.compile(
    r"(?<![a-z])(?:time|ts|dt|day|month|period|epoch|unix|utc|ym|ymd|yyyymm\w*)(?![a-z])|[时時][间間刻次]|年月|月份",
    re.IGNORECASE,
)


def is_date(word: str) -> bool:
    """Whether a word is a date. Digits alone are left to `dates_in_numbers`, which sees the whole column."""
    return not word.isalpha() and not _DECIMAL.fullmatch(word) and any(days == days for days in read_date(word))


def names_a_date(name: str) -> bool:
    return bool(_DATE_NAME.search(_spaced(name)))


def _spaced(name: str) -> str:
    return re.sub("(?<=[a-z])(?=[A-Z])", " ", name)


def days_of(moments: pd.Series) -> np.ndarray:
    """The days of a pandas datetime column, to the bit those of the same dates as text."""
    moments = pd.to_datetime(moments, utc=True).dt.tz_localize(None)
    days = moments.to_numpy("datetime64[us]").astype(np.int64) / DAY
    return np.where(moments.isna(), nan, days)


def dates_in_numbers(name: str, numbers: np.ndarray) -> np.ndarray | None:
    """The days of a column of numbers, if its name or its digits show that they are all dates."""
    read = days_of_numbers if names_a_date(name) else _stamps if _TIME_NAME.search(_spaced(name)) else _compact
    if abs(numbers[0]) < 20_000:  # which settles most columns at once
        return None
    for part in (numbers[:100], numbers):
        days = read(part)
        if (np.isnan(days) != np.isnan(part)).any():
            return None
    enough = 12 if np.fmax.reduce(numbers) < 10**6 else 5  # distinct values: fewer may be dates by chance
    return None if read is _compact and len(pd.unique(days)) < enough else days


def days_of_numbers(numbers: np.ndarray) -> np.ndarray:
    """The days of time stamps, or of a spreadsheet's or MATLAB's day counts from 1954 to 2064; else NaN."""
    days = _stamps(numbers)
    for epoch in (_SERIAL_EPOCH, _DATENUM_EPOCH):
        counted = (numbers >= epoch - 5569) & (numbers <= epoch + 34_431)
        days[counted] = np.round((numbers[counted] - epoch) * 86_400_000) * 1000 / DAY
    return days


def _stamps(numbers: np.ndarray) -> np.ndarray:
    """The days of numbers such as 20210304, or else of Unix time from 1990 to 2096, in seconds or finer units."""
    days = _compact(numbers)
    if 2 * np.count_nonzero(~np.isnan(days)) > np.count_nonzero(~np.isnan(numbers)):
        return days
    for per_second in (1, 1e3, 1e6, 1e9):
        unix = (numbers >= 6.3e8 * per_second) & (numbers < 4e9 * per_second)
        days[unix] = np.round(numbers[unix] * (1e6 / per_second)) / DAY
    return days


def _compact(numbers: np.ndarray) -> np.ndarray:
    """The days of digits that run from the year to the month, or on as far as the second: 202103 or 202103040830."""
    digits = np.zeros(len(numbers), np.int64)  # filled out to the second
    for rest in (8, 6, 4, 2, 0):
        fits = (numbers >= 1900 * 10 ** (10 - rest)) & (numbers < 2101 * 10 ** (10 - rest))
        fits &= numbers == np.floor(numbers)
        digits[fits] = numbers[fits] * 10**rest + (10**6 if rest == 8 else 0)
    if not digits.any():
        return np.full(len(numbers), nan)
    year, (month, day, hour, minute, second) = digits // 10**10, (digits // 10**n % 100 for n in (8, 6, 4, 2, 0))
    months = ((year - 1970) * 12 + month - 1).astype("datetime64[M]")
    dates = months.astype("datetime64[D]") + (day - 1)
    seconds = (hour * 60 + minute) * 60 + second
    valid = (month >= 1) & (month <= 12) & (dates.astype("datetime64[M]") == months)
    valid &= (seconds <= 86_400) & (minute < 60) & (second < 60)
    return np.where(valid, (dates.astype(np.int64) * DAY + seconds * 1_000_000) / DAY, nan)


def read_dates(table: Table, column: int, order: str | None, mend: str = "") -> np.ndarray:
    """A column's days. The order of day and month is the one in which all of its cells are dates."""
    cells = table.cells[column]
    if cells.declared == "date":
        return cells.numbers
    readings = _read_words(cells.words)
    meanings = readings[:, ORDERS.index(order or _order(table, column, readings))]
    unread = np.flatnonzero(np.isnan(meanings)).tolist()
    counted = [word for word in unread if _DIGITS.fullmatch(cells.words[word])]
    meanings[counted] = days_of_numbers(np.array([float(cells.words[word]) for word in counted]))
    for word in unread:
        if np.isnan(meanings[word]) and not is_placeholder(cells.words[word]):
            like = "" if np.isnan(readings[word]).all() else " in the date_order that this column is read in"
            raise table.word_fault(column, word, f"is not a date{like}: correct or empty the cell{mend}")
    days = cells.numbers if np.isnan(cells.largest) else days_of_numbers(cells.numbers)
    if (stray := np.isnan(days) & ~np.isnan(cells.numbers)).any():
        row = int(stray.argmax())
        raise table.fault(column, row, f"{cells.numbers[row]:g} is not a date: correct or empty the cell{mend}")
    return cells.spread(meanings, days)


def _read_words(words: list[str]) -> np.ndarray:
    """Words × ORDERS. A long series has a new word in each row, so pandas reads those that it reads as we do."""
    readings = np.full((len(words), len(ORDERS)), nan)
    if len(words) > _MANY_WORDS:
        texts = pd.Series(words, dtype="str")
        moments = pd.to_datetime(texts.where(texts.str.fullmatch(_YEAR_FIRST)), format="ISO8601", errors="coerce")
        readings[:] = days_of(moments)[:, None]
    for word in np.flatnonzero(np.isnan(readings[:, 0])).tolist():
        readings[word] = read_date(words[word])
    return readings


def _order(table: Table, column: int, readings: np.ndarray) -> str:
    fitting = (~np.isnan(readings)).sum(axis=0)
    best, *rivals = np.flatnonzero(fitting == fitting.max()).tolist()
    for rival in rivals:
        differing = np.abs(readings[:, best] - readings[:, rival]) > 0
        if differing.any():
            word = int(differing.argmax())
            if best == 0 and re.match(r"\d+\.", table.cells[column].words[word]):
                break  # with dots, the day comes first wherever they are used
            one, other = (np.datetime64(int(readings[word, order] // 1), "D") for order in (best, rival))
            problem = f"set date_order to {ORDERS[best]!r} if it means {one}, or to {ORDERS[rival]!r} for {other}"
            raise table.word_fault(column, word, f"is ambiguous: {problem}")
    return ORDERS[best]
