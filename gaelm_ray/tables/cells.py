"""A table as its file holds it, before any cell has been given a meaning."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date, time, timedelta
from decimal import Decimal
from functools import cached_property
from numbers import Real
from typing import Any, Literal

import numpy as np
import pandas as pd

from gaelm_ray import limits
from gaelm_ray.errors import InputError
from gaelm_ray.phrases import phrase

EXACT = 10**15  # whole numbers below this survive both float64 and a spreadsheet
UNCALCULATED = "#UNCALCULATED!"  # stands for a formula that a workbook holds without its value

_INVISIBLE = re.compile("\x1b\\[[0-9;]*m|[\x00-\x08\x0e-\x1f\x7f\u200b\u200e\u200f\u2060\ufeff]")
MISSING_WORDS = frozenset(
    {"", "?", "？", "NA", "N/A", "n/a", "<NA>", "NaN", "nan", "NAN", "NaT", "NULL", "null", "\\N"}
    | {"#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#CALC!"}
    | {"#NV", "#WERT!", "#BEZUG!", "#ZAHL!", "#VALEUR!", "#N/D", "#¡DIV/0!", "#¡VALOR!"}
)
_NO_VALUE = frozenset(
    {"-", "--", "---", "–", "—", "——", ".", "..", "/", "na", "n/a", "n.a.", "nan", "null", "none", "missing"}
)


def tidy(text: str) -> str:
    """Text without outer spaces, line breaks or invisible characters, and with composed accents."""
    if text.isascii() and text.isprintable():
        return " ".join(text.split()) if " " in text else text
    return unicodedata.normalize("NFC", " ".join(_INVISIBLE.sub("", text).split()))


def is_blank(text: str) -> bool:
    return not text.strip().strip("\x1a")  # old programs end a file with that character


def is_missing(word: str) -> bool:
    return word in MISSING_WORDS


def is_placeholder(word: str) -> bool:
    """Whether a word stands for no value among numbers or dates. Among text, `-` and `None` are values."""
    return word in MISSING_WORDS or word.lower() in _NO_VALUE


def spell(number: float) -> str:
    """The one spelling of a number as a name or a label."""
    return str(int(number)) if number.is_integer() and abs(number) < EXACT else repr(float(number))


def check_size(source: str, rows: int, columns: int) -> None:
    if rows * columns > limits.MAX_CELLS:
        raise InputError(
            f"{source} spans about {rows:,} rows by {columns:,} columns, past the limit of "
            f"{limits.MAX_CELLS:,} cells: save a part of it"
        )


@dataclass(frozen=True, eq=False)
class Cells:
    """One column. A cell is a number that the file stored as such, or text, or empty.

    The text of row `places[i]` is `written[codes[i]]`, so that each distinct text is interpreted once.
    """

    numbers: np.ndarray  # NaN where the cell is text or empty
    places: np.ndarray = field(default_factory=lambda: np.empty(0, np.intp))  # rising
    codes: np.ndarray = field(default_factory=lambda: np.empty(0, np.intp))
    written: Sequence[str] = ()
    declared: Literal["number", "date", "category", "text"] | None = None  # by the format; a date is held as days

    def __len__(self) -> int:
        return len(self.numbers)

    @cached_property
    def words(self) -> list[str]:
        return [tidy(text) for text in self.written]

    @cached_property
    def counts(self) -> np.ndarray:
        """How many cells hold each word."""
        return np.bincount(self.codes, minlength=len(self.written))

    @cached_property
    def largest(self) -> float:
        """The greatest size of a stored number, or NaN if there is none."""
        if len(self.places) == len(self):
            return np.nan
        return float(np.fmax(np.fmax.reduce(self.numbers), -np.fmin.reduce(self.numbers)))

    def filled(self) -> np.ndarray:
        if len(self.places) == len(self):
            return np.ones(len(self), bool)
        filled = ~np.isnan(self.numbers)
        filled[self.places] = True
        return filled

    def word_at(self, row: int) -> str:
        place = np.searchsorted(self.places, row)
        is_text = place < len(self.places) and self.places[place] == row
        return as_word(self.written[self.codes[place]] if is_text else float(self.numbers[row]))

    def first_row(self, word: int) -> int:
        return int(self.places[np.argmax(self.codes == word)])

    def spread(self, meanings: Sequence[float] | np.ndarray, numbers: np.ndarray | None = None) -> np.ndarray:
        """A value for each row: its word's meaning where it is text, and its number elsewhere."""
        values = self.numbers if numbers is None else numbers
        if not len(self.places):
            return values
        if len(self.places) == len(self):
            return np.asarray(meanings, dtype=np.float64)[self.codes]
        values = values.copy()
        values[self.places] = np.asarray(meanings, dtype=np.float64)[self.codes]
        return values

    def texts(self, words: Sequence[str] | None = None) -> list[str]:
        """Every cell as text, which is empty for an empty cell."""
        words = self.words if words is None else words
        texts = ["" if number != number else spell(number) for number in self.numbers.tolist()]
        for place, code in zip(self.places.tolist(), self.codes.tolist(), strict=True):
            texts[place] = words[code]
        return texts

    def take(self, rows: np.ndarray) -> "Cells":
        """The cells of `rows`, which rise. An unbroken run of rows shares this column's numbers."""
        if len(rows) == len(self):
            return self
        unbroken = len(rows) and rows[-1] - rows[0] == len(rows) - 1
        numbers = self.numbers[rows[0] : rows[-1] + 1] if unbroken else self.numbers[rows]
        places = np.searchsorted(rows, self.places)
        kept = places < len(rows)
        kept[kept] = rows[places[kept]] == self.places[kept]
        codes, used = pd.factorize(self.codes[kept])
        return Cells(numbers, places[kept], codes, [self.written[code] for code in used], self.declared)


def cells_of(values: Iterable[Any]) -> Cells:
    """The cells for Python values of any types. Dates and times become ISO text."""
    numbers, places, codes = [], [], []
    written: dict[str, int] = {}
    for place, value in enumerate(values):
        value = value if type(value) in (float, str) else _number_or_text(value)
        numbers.append(np.nan if isinstance(value, str) else value)
        if isinstance(value, str) and not is_blank(value):
            places.append(place)
            codes.append(written.setdefault(value, len(written)))
    return Cells(np.array(numbers, float), np.array(places, np.intp), np.array(codes, np.intp), list(written))


def distinct_cells(series: pd.Series) -> Cells:
    """The cells of a column of any type, with each distinct value looked at once."""
    try:
        codes, values = pd.factorize(series)
    except TypeError:
        raise InputError(f"column {series.name!r} holds lists or records: give one value in each cell") from None
    distinct = cells_of([*values.tolist(), None])
    if len(distinct.written) == len(values) and codes.min(initial=0) >= 0:  # every cell is text
        return Cells(np.broadcast_to(np.nan, len(codes)), np.arange(len(codes)), codes, distinct.written)
    words = np.full(len(distinct), -1)
    words[distinct.places] = distinct.codes
    places = np.flatnonzero(words[codes] >= 0)
    return Cells(distinct.numbers[codes], places, words[codes[places]], distinct.written)


def as_word(value: Any) -> str:
    """A value of any type as text, which is empty for none."""
    value = value if type(value) in (float, str) else _number_or_text(value)
    return tidy(value) if isinstance(value, str) else "" if value != value else spell(value)


def _number_or_text(value: Any) -> float | str:
    if value is None or value is pd.NA or value is pd.NaT:
        return ""
    if isinstance(value, bool | np.bool_) or (isinstance(value, int | np.integer) and abs(int(value)) >= EXACT):
        return str(value)
    if isinstance(value, Real | Decimal):
        return float(value)
    if isinstance(value, timedelta):
        return value / timedelta(days=1)
    if isinstance(value, date | time):
        return value.isoformat()
    return value.decode(errors="backslashreplace") if isinstance(value, bytes) else str(value)


@dataclass(eq=False)
class Table:
    """Named columns of data rows. `notes` collects what was decided in reading them."""

    source: str
    names: list[str]
    cells: list[Cells]
    headed: bool  # the names are the user's own
    notes: list[str] = field(default_factory=list)
    lines: np.ndarray | None = None  # each row's number as a spreadsheet shows it
    separator: str | None = None  # of a text file
    marks: set[str] = field(default_factory=set)  # the decimal marks that its head showed
    turned: bool = False  # the file's columns are these rows
    target: tuple[int, ...] = ()  # the columns that the source itself marks as targets
    target_table: "Table | None" = None  # where those came from, if from a source of their own
    frame: pd.DataFrame | None = None  # the same table, where the format has types of its own

    def named_notes(self) -> list[str]:
        """For the notes of another table, which this one is read beside."""
        return [phrase("{source}: {note}", source=self.source, note=note) for note in self.notes]

    def __len__(self) -> int:
        return len(self.cells[0])

    def fault(self, column: int, row: int, problem: str) -> InputError:
        if self.target_table is not None and column in self.target:
            return self.target_table.fault(self.target.index(column), row, problem)
        line = row + 1 if self.lines is None else self.lines[row]
        if self.turned:
            return InputError(f"{self.source}, column {line}, row {self.names[column]!r}: {problem}")
        place = f"row {line}" if line == row + 1 else f"row {line} (data row {row + 1})"
        return InputError(f"{self.source}, {place}, column {self.names[column]!r}: {problem}")

    def word_fault(self, column: int, word: int, problem: str) -> InputError:
        """The error for the first cell that holds a word. `problem` follows the word."""
        cells = self.cells[column]
        return self.fault(column, cells.first_row(word), f"{cells.words[word][:60]!r} {problem}")
