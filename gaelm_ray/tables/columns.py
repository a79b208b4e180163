"""What a column holds: numbers, dates or categories."""

import re
from collections.abc import Sequence

import numpy as np

from gaelm_ray.data.dataset import Column
from gaelm_ray.phrases import phrase
from gaelm_ray.settings.data import DataSettings
from gaelm_ray.tables import categories, dates
from gaelm_ray.tables.cells import UNCALCULATED, Cells, Table, is_placeholder
from gaelm_ray.tables.numerals import NumberReader, read_words

_FEW = 10  # distinct numbers that may be labels beside words, as in 2, 3, 4, more
_MEASURE = re.compile(r"[<>≤≥~]? ?[+-]?[0-9]+(?:[.,][0-9]+)* ?([^0-9]{0,8})")
_TRUTHS = {"true": "1", "false": "0"}  # as an estimator takes a DataFrame's truth values
_MEND = ", or name the column in categorical or drop"


class ColumnReader:
    """Reads the columns of one table, by their own content or as the columns of a model."""

    def __init__(self, table: Table, settings: DataSettings) -> None:
        self.table = table
        self.settings = settings
        self.numbers = NumberReader(table, settings.decimal)

    def infer(self, index: int, mend: str = _MEND) -> tuple[Column, np.ndarray]:
        """A column's kind and values. Categories are as written: `settle` makes them fit to use."""
        name, cells = self.table.names[index], self._calculated(index)
        if cells.declared == "category":
            return self.as_categories(index)
        if cells.declared == "date" or _holds_dates(cells):
            return Column(name, "date"), dates.read_dates(self.table, index, self.settings.date_order, mend)
        if cells.declared == "text":
            return self.as_categories(index)
        readings = read_words(cells.words)
        if not _holds_numbers(cells, ~np.isnan(readings).all(axis=1)):
            self._refuse_measures(index, mend)
            return self.as_categories(index)
        values = self.numbers.read(index, readings, mend)
        days = dates.dates_in_numbers(name, values)
        return (Column(name), values) if days is None else (Column(name, "date"), days)

    def as_numbers(self, index: int, mend: str = "") -> tuple[Column, np.ndarray]:
        return Column(self.table.names[index]), self.numbers.read(
            index, read_words(self._calculated(index).words), mend
        )

    def as_categories(self, index: int) -> tuple[Column, np.ndarray]:
        name, cells = self.table.names[index], self._calculated(index)
        labels = categories.read_labels(cells)
        if "NA" in labels.names and cells.declared != "category":
            note = phrase("Read NA in {name} as a category, since the others are codes like it", name=repr(name))
            self.table.notes += [] if note in self.table.notes else [note]
        return Column(name, "category", labels.names), labels.codes

    def settle(self, index: int, column: Column, values: np.ndarray) -> tuple[Column, np.ndarray]:
        """The column with each category in one spelling, and within the limit."""
        if column.kind != "category":
            return column, values
        categories.check_count(f"{self.table.source}, column {column.name!r}", len(column.categories))
        labels = categories.Labels(column.categories, values)
        labels = categories.settle_spellings(self.table, index, labels, self.settings.letter_case)
        return Column(column.name, "category", labels.names), labels.codes

    def convert_all(self, indices: Sequence[int], columns: Sequence[Column]) -> np.ndarray:
        values = np.empty((len(self.table), len(columns)))
        for place, (index, column) in enumerate(zip(indices, columns, strict=True)):
            values[:, place] = self.convert(index, column)
        return values

    def convert(self, index: int, column: Column) -> np.ndarray:
        """The values of a column whose kind and categories are already known."""
        cells = self._calculated(index)
        if column.kind == "date":
            return dates.read_dates(self.table, index, self.settings.date_order)
        if column.kind == "category":
            return categories.codes_among(self.labels_like(index, column), column.categories)
        if cells.declared == "date":
            raise self.table.fault(index, 0, "holds dates, but the training table had numbers: give numbers")
        words = (_TRUTHS.get(word.lower(), word) for word in cells.words)
        return self.numbers.read(index, read_words(words))

    def labels_like(self, index: int, column: Column) -> categories.Labels:
        self._calculated(index)
        return categories.match_labels(self.table, index, column.categories, self.settings.letter_case)

    def _calculated(self, index: int) -> Cells:
        """A column's cells, unless one is a formula that was saved without its value."""
        cells = self.table.cells[index]
        if UNCALCULATED in cells.written:
            problem = "the formula here has no saved value: open the workbook in Excel, calculate it and save it"
            raise self.table.fault(index, cells.first_row(cells.written.index(UNCALCULATED)), problem)
        return cells

    def _refuse_measures(self, index: int, mend: str) -> None:
        """Many values such as `12.5 kg` are measurements, which neither categories nor IDs would do justice."""
        words = self.table.cells[index].words[:1000]
        measures = {n: found[1] for n, word in enumerate(words) if (found := _MEASURE.fullmatch(word))}
        units = set(measures.values()) - {""}
        if len(measures) > max(_FEW, 0.9 * len(words)) and len(units) == 1:
            word = next(word for word, unit in measures.items() if unit)
            raise self.table.word_fault(index, word, f"is a number with a unit: remove the unit{mend}")


def _holds_dates(cells: Cells) -> bool:
    """Whether most of a column's first distinct values are dates."""
    words = [word for word in cells.words[:100] if not is_placeholder(word)]
    count = sum(map(dates.is_date, words))
    if 2 * count < len(words) or not count:
        return False
    stored = cells.numbers[~np.isnan(cells.numbers)]
    return len(stored) <= len(cells.places) or not np.isnan(dates.days_of_numbers(stored)).any()


def _holds_numbers(cells: Cells, numeric: np.ndarray) -> bool:
    """Whether a column is one of numbers, in which any other word is a mistake."""
    if not cells.written:
        return not np.isnan(cells.largest)
    if not numeric.any() and np.isnan(cells.largest):
        return False
    other = ~numeric
    other[other] = [not is_placeholder(cells.words[word]) for word in np.flatnonzero(other)]
    stored = ~np.isnan(cells.numbers)
    numbers, words = stored.sum() + cells.counts[numeric].sum(), cells.counts[other].sum()
    if not numbers or not words:
        return bool(numbers)
    written = {cells.words[word] for word in np.flatnonzero(numeric)}
    distinct = len(np.union1d(cells.numbers[stored], np.fmax(*read_words(written).T)))
    if distinct <= _FEW and cells.counts[other].min() >= 3 and 20 * words >= numbers:
        return False
    return bool(numbers >= words or distinct > max(2 * _FEW, other.sum()))
