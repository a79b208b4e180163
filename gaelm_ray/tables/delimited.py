"""Delimited and space-aligned text into a table.

The head of the file shows the dialect, the header and the columns of plain numbers. `read_csv` then reads the data.
"""

import re
import warnings
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from io import SEEK_CUR, SEEK_END, BytesIO
from itertools import islice, zip_longest
from operator import attrgetter
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pandas as pd

from gaelm_ray import limits
from gaelm_ray.phrases import phrase
from gaelm_ray.settings.data import DataSettings
from gaelm_ray.tables.cells import EXACT, Cells, Table, check_size, distinct_cells, is_blank, tidy
from gaelm_ray.tables.layout import Grid, find_top, table_below
from gaelm_ray.tables.numerals import marks_shown
from gaelm_ray.tables.rows import table_of_rows
from gaelm_ray.tables.text import Text, open_text

_GAPS = ["", "?", "NA", "NaN", "nan"]
_WHOLE = r"-?(?:0|[1-9][0-9]{0,14})"
_WORD = re.compile(r"(?![-+ ]*(?:true|false|inf))(?![-+.,0-9e ]*$)", re.IGNORECASE)  # that `read_csv` leaves as text
_NO_MARK = "\x01"  # as the decimal mark, it leaves 1.234 as text, to be asked about


def read_text(path: Path, settings: DataSettings, expected: Sequence[str]) -> Table:
    with open_text(path, settings.encoding) as (file, encoding):
        text = Text(path, file, settings)
        if settings.samples == "columns":
            table = table_of_rows(path.name, text.filled_rows(), settings, expected)
        else:
            head = list(islice(text.filled_rows(), text.head_rows))
            top = find_top(path.name, head, settings, expected)
            sample = list(zip_longest(*(row for line, row in head if line >= top.line), fillvalue=""))
            marks = marks_shown(map(tidy, column[:50]) for column in sample[:50])
            body = _Body(text, top.line, sample, {settings.decimal} if settings.decimal else marks)
            table = table_below(top, body.read())
            table.marks = marks
    table.separator = text.dialect.name
    if not settings.encoding and not encoding.startswith("utf"):
        table.notes.insert(0, phrase("Read the text as {encoding}", encoding=encoding))
    return table


class _Body:
    """The rows from `line` on. A column is parsed as numbers where that loses nothing that its text could settle."""

    def __init__(self, text: Text, line: int, sample: Sequence[Sequence[str]], marks: set[str]) -> None:
        self.text, self.line, self.width, self.delimiter = text, line, len(sample), text.dialect.delimiter
        self.mark = _NO_MARK
        if marks == {"point"} or (not marks and self.delimiter in ", "):
            self.mark = "."
        elif marks == {"comma"} and self.delimiter != ",":
            self.mark = ","
        fraction = rf"[+-]?[0-9]*{re.escape(self.mark)}[0-9]+(?:[eE][+-]?[0-9]+)?"
        self.plain = _columns_of(rf"{fraction}|{_WHOLE}(?:[eE][+-][0-9]+)?", sample)
        self.whole = _columns_of(_WHOLE, sample)
        self.wordy = {index for index in set(range(self.width)) - self.plain if any(map(_WORD.match, sample[index]))}
        self.source, self.skip = text.utf8_from(line)

    def _open(self) -> BinaryIO:
        return self.source.open("rb") if isinstance(self.source, Path) else BytesIO(self.source)

    def read(self) -> Grid:
        with self._open() as file:
            size = file.seek(-1, SEEK_END) + 1
            unended = file.read() != b"\n"
        if size > limits.MAX_CELLS:  # a smaller file has too few bytes for too many cells
            check_size(self.text.path.name, sum(1 for _ in self.text.lines()), self.width)
        if cells := self._even_cells():
            widths = np.full(len(cells[0]), self.width, np.int32)
            if (unsure := ~cells[-1].filled()).any():  # `read_csv` fills short rows out without a word
                widths[unsure] = _widths(self.text.rows_at(self.line, unsure))
        else:
            widths = _widths(islice(self.text.rows(), self.line - self.text.first_line, None))
            cells = self._parse(max(self.width, widths.max()), self.plain - self.whole, even=False)
        rows = np.flatnonzero(widths)
        cells = [column.take(rows) for column in cells]
        return Grid(cells, rows + self.line, widths[rows], self.text.dialect.name, unended)

    def _even_cells(self) -> list[Cells] | None:
        """The columns, unless a row is longer than the head's, or holds what the head did not lead one to expect."""
        try:
            with ThreadPoolExecutor(2) as threads:
                has_codes = threads.submit(self._has_codes)
                cells = self._parse(self.width, self.plain, even=True)
                largest = list(threads.map(attrgetter("largest"), cells))
            if has_codes.result() or any(largest[index] >= EXACT for index in self.whole):
                cells = self._parse(self.width, self.plain - self.whole, even=True)
        except (ValueError, pd.errors.ParserWarning):
            return None
        return None if any("\n" in "".join(column.written) for column in cells) else cells

    def _has_codes(self) -> bool:
        """Whether any cell starts as 007 does, in a table with whole numbers. Such a code must stay text."""
        with self._open() as file:
            while self.whole and len(part := np.frombuffer(file.read(1 << 18), np.uint8)) > 2:  # it fits the cache
                opening = part[:-2] <= ord(",")  # as are spaces, quotes and line ends
                if self.delimiter > ",":
                    opening |= part[:-2] == ord(self.delimiter)
                zeros = np.flatnonzero(opening & (part[1:-1] == ord("0")))
                if ((part[zeros + 2] - ord("0") < 10) & (part[zeros] != ord("+"))).any():  # 1e+05 is none
                    return True
                file.seek(-2, SEEK_CUR)
        return False

    def _parse(self, width: int, numeric: set[int], even: bool) -> list[Cells]:
        texts = [index for index in range(width) if index not in numeric]
        types: str | dict[int, str] | None = dict.fromkeys(texts, "str") or None
        if even and self.wordy.issuperset(texts):  # without a type for each column, pandas is a fifth faster
            types = None if texts else "float64"
        with warnings.catch_warnings():
            warnings.simplefilter("error", pd.errors.ParserWarning)  # of cells that were cut off a long row
            warnings.simplefilter("ignore", pd.errors.DtypeWarning)
            frame = pd.read_csv(
                self.source if isinstance(self.source, Path) else self._open(),
                sep=self.delimiter,
                decimal=self.mark,
                skiprows=self.skip,
                names=range(width),
                index_col=False,
                dtype=types,
                na_values={index: _GAPS if index in numeric else [""] for index in range(width)},
                keep_default_na=False,
                skip_blank_lines=False,
                skipinitialspace=self.text.spaced or not even,
                compression=None,
            )
        parsed = [dtype.kind in "if" for dtype in frame.dtypes]
        if even and (sum(parsed) != len(numeric) or any(frame[index].dtype != "str" for index in texts)):
            raise ValueError("a column is not of the kind that its head shows")
        return [Cells(part.to_numpy(float)) if parsed[index] else distinct_cells(part) for index, part in frame.items()]


def _columns_of(number: str, sample: Sequence[Sequence[str]]) -> set[int]:
    """The columns whose cells all match a pattern, but for their gaps."""
    pattern = re.compile(rf"(?:(?>{number}) *\n)+")
    columns = ("".join(f"{cell}\n" for cell in column if cell not in _GAPS) for column in sample)
    return {index for index, cells in enumerate(columns) if pattern.fullmatch(cells)}


def _widths(rows: Iterable[list[str]]) -> np.ndarray:
    """How many cells each row has, or 0 where all are empty."""
    return np.fromiter((0 if is_blank("".join(row)) else len(row) for row in rows), np.intp)
