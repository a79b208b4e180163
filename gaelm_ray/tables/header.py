"""Where a table starts among the first rows of a file, and what its columns are called."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import median_low

import numpy as np

from gaelm_ray.errors import InputError
from gaelm_ray.settings.data import DataSettings
from gaelm_ray.tables.cells import is_placeholder
from gaelm_ray.tables.dates import is_date
from gaelm_ray.tables.names import loosely
from gaelm_ray.tables.numerals import is_number, read_words

_UNIT = re.compile(r"[(\[（].*[)\]）]")


@dataclass(frozen=True)
class Header:
    """Rows before `first` are titles, and the data begins at `data`. Both count rows that are not empty."""

    first: int
    data: int
    names: list[str] | None = None


def _kind(word: str) -> str:
    if is_placeholder(word):
        return "none"
    return "value" if is_number(word) else "date" if is_date(word) else "text"


def _spanning(groups: Sequence[str]) -> list[str]:
    """A row of group names, each repeated over the blanks to its right."""
    spans = list(groups)
    for column in range(1, len(spans)):
        spans[column] = spans[column] or spans[column - 1]
    return spans


class Head:
    """The first rows that are not empty, as text, with the row number that each has in its file."""

    def __init__(self, source: str, rows: list[Sequence[str]], lines: list[int]) -> None:
        self.source, self.rows, self.lines = source, rows, lines
        self.kinds = np.array([[_kind(word) for word in row] for row in rows], "U5")
        self.filled = [sum(map(bool, row)) for row in rows]
        self.width = median_low(self.filled[len(rows) // 2 :])
        lower = self.kinds[len(rows) // 2 :]
        over_numbers = (lower == "value").any(axis=0) & ~(lower == "date").any(axis=0)
        self.kinds[(self.kinds == "date") & over_numbers] = "text"  # as 08:00 or 2021-03 is, when it names a column
        self.kinds[self.kinds == "date"] = "value"
        values, texts = (lower == "value").sum(axis=0), (lower == "text").sum(axis=0)
        self.numeric = (values > 0) & (values >= texts)  # columns of numbers or dates

    def find_header(self, settings: DataSettings, expected: Sequence[str]) -> Header:
        """`expected` are names that the table is known to have."""
        named = self._row_naming(expected)
        start = 0 if settings.skip_rows is not None else self._start() if named is None else named
        if settings.header != 0 and named is None and self._has_short_header(start):
            return Header(start - 1, start, list(self.rows[start - 1]))
        if settings.header == 0 or (settings.header is None and named is None and not self._is_header(start)):
            while start and self._is_sparse_data(start - 1):
                start -= 1
            return Header(start, start)
        if settings.header is None:
            first, data = start, start + 1
            while data < min(start + 3, len(self.rows) - 1) and self._continues_header(data):
                data += 1
            first -= self._has_groups_above(start)
        else:
            grouped = settings.header > 1 and self._has_groups_above(start)
            first = start - (grouped and not self._continues_header(start + settings.header - 1))
            data = first + settings.header
        return Header(first, data, self._names(range(first, min(data, len(self.rows))), start, named))

    def _over_numbers(self, row: int) -> tuple[int, int]:
        """How many texts and how many values a row has in the numeric columns."""
        kinds = self.kinds[row][self.numeric]
        return int((kinds == "text").sum()), int((kinds == "value").sum())

    def _row_naming(self, expected: Sequence[str]) -> int | None:
        wanted = set(map(loosely, expected))
        if not wanted:
            return None
        for row, words in enumerate(self.rows[:30]):
            found = wanted.intersection(map(loosely, words))
            if 2 * len(found) > len(wanted) and (found == wanted or not all(map(is_number, found))):
                return row
        return None

    def _start(self) -> int:
        """The first row that is about as full as the table's, past titles and lines such as `Author, Li`."""
        for row in range(1, min(len(self.rows) - 1, 20)):
            opening = self._first_filled(row - 1)
            texts, values = self._over_numbers(row - 1)
            if self.kinds[row - 1][opening] != "text" or (self.filled[row - 1] > 2 and values > texts):
                break
            texts, values = self._over_numbers(row)
            commented = self.rows[row - 1][opening].startswith("# ") and not self.rows[row][opening].startswith("#")
            if (
                (commented or self.lines[row] > self.lines[row - 1] + 1)
                and texts
                and not values
                and self.filled[row] >= self.width
            ):
                return row
        for row, filled in enumerate(self.filled):
            indexed = filled == self.width - 1 and not self.rows[row][0] and self._is_last_header(row)
            if indexed or filled >= max(0.6 * self.width, min(3, self.width)):
                return row
        return 0

    def _first_filled(self, row: int) -> int:
        return next((column for column, word in enumerate(self.rows[row]) if word), 0)

    def _is_last_header(self, row: int) -> bool:
        return row + 1 < len(self.rows) and self._over_numbers(row + 1)[0] == 0

    def _has_short_header(self, row: int) -> bool:
        """Whether a row of data lies right under names that are too few for it."""
        if not row or self.lines[row - 1] + 1 != self.lines[row] or self.filled[row - 1] < 2:
            return False
        texts, values = self._over_numbers(row)
        return values > 0 and not texts and "value" not in self.kinds[row - 1]

    def _is_sparse_data(self, row: int) -> bool:
        texts, values = self._over_numbers(row)
        return values > 0 and not texts and self.lines[row] + 1 == self.lines[row + 1]

    def _recurring(self, row: int) -> tuple[int, int]:
        """Of a row's cells in text columns whose values repeat, how many come again below and how many do not."""
        again = never = 0
        for column in np.flatnonzero(~self.numeric & (self.kinds[row] != "none")).tolist():
            below = [words[column] for words in self.rows[row + 1 :] if words[column]]
            again += self.rows[row][column] in below
            never += self.rows[row][column] not in below and 2 * len(set(below)) <= len(below)
        return again, never

    def _series(self, row: int) -> np.ndarray:
        """A row's numbers if they rise or fall all the way, as wavelengths and years do, unlike the next rows'."""

        def numbers(row: int) -> np.ndarray:
            values = np.fmin(*read_words(self.rows[row]).T)
            return values[~np.isnan(values)]

        def steady(values: np.ndarray) -> bool:
            return len(values) > 1 and (all(np.diff(values) > 0) or all(np.diff(values) < 0))

        own = numbers(row)
        below = [numbers(other) for other in range(row + 1, min(row + 21, len(self.rows)))]
        if not steady(own) or not below:
            return own[:0]
        over_text = bool((self.kinds[row][~self.numeric] == "value").any())
        return own if over_text or self._is_alone_whole(row) or 2 * sum(map(steady, below)) < len(below) else own[:0]

    def _is_alone_whole(self, row: int) -> bool:
        """Whether a row's numbers are whole, while most below them in every numeric column are not."""
        for column in np.flatnonzero(self.kinds[row] == "value").tolist():
            own, *below = np.fmin(*read_words(words[column] for words in self.rows[row : row + 21]).T).tolist()
            if not own.is_integer() or 2 * sum(value % 1 > 0 for value in below) <= len(below):
                return False
        return True

    def _numbers_are_names(self, row: int) -> bool | None:
        """Whether a row that is mostly numbers names the columns, as wavelengths do. None if it may."""
        has_text = self._over_numbers(row)[0] > 0
        again, never = self._recurring(row)
        series, alone_whole = self._series(row), self._is_alone_whole(row)
        steps = set(np.diff(series).round(9).tolist())
        counts_columns = steps == {1} and series[0] in (0, 1) and not again  # as a program numbers them
        if counts_columns and len(series) > (2 if alone_whole or never else 5):
            return True
        if has_text:
            return True if len(series) > 2 else None
        if len(series) > 7 and never:
            return True
        if again:
            return False
        evenly_spaced = len(steps) == 1 and len(series) > (2 if never else 3)
        return None if len(series) > 7 or evenly_spaced or (counts_columns and alone_whole) else False

    def _words_are_names(self, row: int) -> bool | None:
        """Whether a row with no cell over numbers names the columns: names do not come again. None if it may."""
        again, never = self._recurring(row)
        if not again:
            return True
        return False if again > never else None

    def _is_header(self, row: int) -> bool:
        texts, values = self._over_numbers(row)
        if texts > values or texts == values > 1:
            return True
        verdict = self._numbers_are_names(row) if values else self._words_are_names(row)
        if verdict is not None:
            return verdict
        odd = [c for c in np.flatnonzero(self.numeric).tolist() if self.kinds[row][c] == "text"]
        detail = f"{self.rows[row][odd[0]]!r} in column {odd[0] + 1} is not a number, so " if odd else ""
        raise InputError(
            f"{self.source}, row {self.lines[row]}: {detail}this row may be names or data: "
            "set header to 1 if it names the columns, or to 0 if it is data"
        )

    def _continues_header(self, row: int) -> bool:
        """Whether a row under the header is more names or units, and not data with a mistyped cell."""
        if row >= len(self.rows):
            return False
        if not "".join(self.rows[row]).strip("-–—=:/ "):  # a rule under the names, or units of nothing
            return True
        texts, values = self._over_numbers(row)
        words = [word for word, kind in zip(self.rows[row], self.kinds[row], strict=True) if kind == "text"]
        if values or not texts or self._recurring(row)[0]:
            return False
        return texts > 1 or not any(re.search("[0-9]", word) and not _UNIT.fullmatch(word) for word in words)

    def _has_groups_above(self, row: int) -> bool:
        """Whether the row above a header holds names over groups of columns, or the names that it lacks."""
        if not row or self.lines[row - 1] + 1 != self.lines[row]:
            return False
        above = self.kinds[row - 1] == "text"
        names = [name for name in self.rows[row] if name]
        return bool(above.sum() > 1 or (above[1:].any() and len(set(names)) < len(self.rows[row])))

    def _names(self, rows: range, start: int, named: int | None) -> list[str]:
        """The names of the row that has most. The other rows fill its blanks and tell its repeats apart."""

        def count_names(row: int) -> int:
            texts = (name for name, kind in zip(self.rows[row], self.kinds[row], strict=True) if kind == "text")
            return len({name for name in texts if not _UNIT.fullmatch(name)})

        main = max((row for row in rows if row >= start), key=count_names)
        repeats = Counter(self.rows[main])
        if named is not None and all(count == 1 for name, count in repeats.items() if name):
            main, repeats = named, Counter(self.rows[named])
        tiers = [_spanning(self.rows[row]) if row < main else self.rows[row] for row in rows]
        names = list(self.rows[main])
        for column, name in enumerate(names):
            if not name:
                names[column] = next((self.rows[row][column] for row in rows if self.rows[row][column]), "")
            elif repeats[name] > 1:
                parts = ["", *(tier[column] for tier in tiers)]
                names[column] = " ".join(part for before, part in pairwise(parts) if part and part != before)
        names[0] = names[0].removeprefix("# ")  # as NumPy writes a header
        return names
