"""Numbers as people write them: either decimal mark, grouped thousands, percent and currency signs."""

import re
import unicodedata
from collections.abc import Iterable
from math import nan

import numpy as np

from gaelm_ray.language import message
from gaelm_ray.phrases import phrase
from gaelm_ray.tables.cells import Table, is_placeholder

_PLAIN = re.compile(r"[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?")
_GROUPED_ONCE = re.compile(r"[+-]?[1-9][0-9]{0,2}\.[0-9]{3}")
_DRESSED = re.compile(
    r"(?P<open>\()?(?P<sign>[+-])? ?(?:[$€£¥] ?(?P<inner>-)?)?(?P<digits>[0-9.,][0-9.,' ]*?)"
    r"(?:[eEdD](?P<power>[+-]?[0-9]{1,4}))? ?(?P<unit>[%‰$€£¥])?(?P<minus>-)?(?(open)\))"
)
_DIGITS = [
    re.compile(rf"(?:[0-9]*|[1-9][0-9]{{0,2}}([{group}' ])(?:[0-9]{{3}}\1)*[0-9]{{3}}{lakhs})(?:[{mark}][0-9]*)?")
    for mark, group, lakhs in ((".", ",", "|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}"), (",", ".", ""))
]
_INFINITE = re.compile(r"[+-]?(?:inf|infinity|∞)", re.IGNORECASE)
_SIGNS = str.maketrans("−–—’", "---'")
_POWERS = {"%": -2, "‰": -3}
_READ_BY_MARK = {
    "point": message("Read {word} in {name} as {value:g}, since other columns have a decimal point"),
    "comma": message("Read {word} in {name} as {value:g}, since other columns have a decimal comma"),
}
MARKS = ("point", "comma")


def read_number(word: str) -> tuple[float, float]:
    """A word's value with a decimal point and with a decimal comma, each NaN where it has none."""
    if _PLAIN.fullmatch(word):
        value = float(word)
        if "." not in word:
            return value, value
        return value, float(word.replace(".", "")) if _GROUPED_ONCE.fullmatch(word) else nan
    word = word if word.isascii() else _narrow(word).translate(_SIGNS)
    if (bare := unquoted(word)) != word:
        return read_number(bare)
    if _INFINITE.fullmatch(word):
        return np.inf, np.inf
    if not (parts := _DRESSED.fullmatch(word)) or not parts["digits"].strip(".,' "):
        return nan, nan
    signs = [sign for sign in parts.group("open", "sign", "inner", "minus") if sign]
    if len(signs) > 1:
        return nan, nan
    sign = "-" if signs and signs != ["+"] else ""
    power = int(parts["power"] or 0) + _POWERS.get(parts["unit"], 0)  # in the text, so that 7.3% is 0.073
    point, comma = (
        float(f"{sign}{re.sub(f'[^0-9{mark}]', '', parts['digits']).replace(',', '.')}e{power}")
        if pattern.fullmatch(parts["digits"])
        else nan
        for mark, pattern in zip(".,", _DIGITS, strict=True)
    )
    return point, comma


def unquoted(word: str) -> str:
    """A word without the single quotes that Weka puts around it, or the one with which Excel marks text."""
    return word[1:].removesuffix("'") if word.startswith("'") and word.strip("'") and word[1] != "'" else word


def _narrow(word: str) -> str:
    """Full-width characters as ordinary ones. Superscripts stay, since 10² is not 102."""
    return "".join(unicodedata.normalize("NFKC", c) if c >= "\uff00" else c for c in word)


def is_number(word: str) -> bool:
    if _PLAIN.fullmatch(word):
        return True
    point, comma = read_number(word)
    return point == point or comma == comma


def is_code(word: str) -> bool:
    """Whether digits would not survive being read as a number, as with 007 or a long account number."""
    return word.isascii() and word.isdigit() and (len(word) > 15 or (word[0] == "0" and len(word) > 1))


def read_words(words: Iterable[str]) -> np.ndarray:
    """Words × marks: each word's value under each of MARKS."""
    return np.array([read_number(word) for word in words], dtype=np.float64).reshape(-1, 2)


def marks_shown(columns: Iterable[Iterable[str]]) -> set[str]:
    """The decimal marks that those columns which mostly hold numbers can only be read with."""
    shown: set[str] = set()
    for words in columns:
        fits = ~np.isnan(read_words(word for word in words if not is_placeholder(word)))
        if 2 * fits.any(axis=1).sum() > len(fits):
            shown.update(MARKS[mark] for mark in (0, 1) if (fits[:, mark] & ~fits[:, 1 - mark]).any())
    return shown


class NumberReader:
    """Reads a table's columns as numbers. A column's own cells settle its decimal mark, or else the others do."""

    def __init__(self, table: Table, decimal: str | None) -> None:
        self.table = table
        self.decimal = decimal
        self._shown: set[str] | None = None

    def read(self, column: int, readings: np.ndarray | None = None, mend: str = "") -> np.ndarray:
        """The column's value in each row. `readings` are those of its words, if they are at hand."""
        table, cells = self.table, self.table.cells[column]
        readings = read_words(cells.words) if readings is None else readings
        if len(table.names) > 2 * len(table) > 4 and not table.turned:
            mend += "; if each column is a sample, set samples to 'columns'"
        mark = self._mark(column, readings)
        meanings = readings[:, MARKS.index(mark)]
        for word in np.flatnonzero(np.isnan(meanings)).tolist():
            if not np.isnan(readings[word]).all():
                problem = f"is not a number with a decimal {mark}, which this column is read with: correct it{mend}"
                raise table.word_fault(column, word, problem)
            if not is_placeholder(cells.words[word]):
                raise table.word_fault(column, word, f"is not a number: correct or empty the cell{mend}")
        values = cells.spread(meanings)
        if np.isinf(cells.largest) or np.isinf(meanings).any():
            row = int(np.isinf(values).argmax())
            raise table.fault(column, row, f"{values[row]} is infinite: correct or empty the cell")
        self._check_percent(column, values)
        return values

    def _mark(self, column: int, readings: np.ndarray) -> str:
        if self.decimal:
            return self.decimal
        table, cells = self.table, self.table.cells[column]
        fits = ~np.isnan(readings)
        point, comma = cells.counts @ (fits & ~fits[:, ::-1])
        if point or comma:
            return "point" if point >= comma else "comma"
        twofold = np.flatnonzero(fits[:, 0] & (readings[:, 0] != readings[:, 1])).tolist()
        if not twofold:
            return "point"
        if self._shown is None:
            self._shown = table.marks | marks_shown(other.words[:500] for other in table.cells)
        word = cells.words[twofold[0]]
        if len(self._shown) == 1:
            (mark,) = self._shown
            if ("," if mark == "point" else ".") in word:
                value = readings[twofold[0], MARKS.index(mark)]
                table.notes.append(phrase(_READ_BY_MARK[mark], word=word, name=repr(table.names[column]), value=value))
            return mark
        if self._surely_points([cells.words[word] for word in twofold], cells.words):
            return "point"
        point, comma = readings[twofold[0]]
        problem = f"is ambiguous: set decimal to 'point' if it means {point:g}, or to 'comma' for {comma:g}"
        raise table.word_fault(column, twofold[0], problem)

    def _surely_points(self, twofold: list[str], words: list[str]) -> bool:
        """Whether words like 1.234 have a decimal point, when no cell says so."""
        if self._shown or any("," in word for word in twofold) or self.table.separator in (None, "semicolon"):
            return False
        # No number format writes both 987 and 1.200, unless the point groups thousands.
        grouped = any(word.endswith("0") for word in twofold) and any(word.isdigit() for word in words)
        return self.table.separator == "comma" or not grouped

    def _check_percent(self, column: int, values: np.ndarray) -> None:
        cells = self.table.cells[column]
        percent = np.array(["%" in word or "％" in word for word in cells.words], dtype=bool)
        if percent.any():
            bare = np.abs(values) > 1
            bare[cells.places[percent[cells.codes]]] = False
            if bare.any():
                row = int(bare.argmax())
                problem = f"has a percent sign, but {values[row]:g} in this column has none: write them alike"
                raise self.table.word_fault(column, int(percent.argmax()), problem)
