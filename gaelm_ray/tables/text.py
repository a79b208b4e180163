"""A text file as lines, and as rows of cells."""

import codecs
import csv
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, compress, islice
from pathlib import Path
from typing import TextIO

import chardet
import numpy as np

from gaelm_ray.errors import InputError
from gaelm_ray.settings.data import DataSettings
from gaelm_ray.tables.cells import is_blank
from gaelm_ray.tables.dialect import declared_dialect, detect_dialect
from gaelm_ray.tables.numerals import is_number

HEAD_ROWS, WIDE_HEAD_ROWS = 200, 30  # the head has few rows of a wide table, whatever titles lie above them
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "gb18030", "big5hkscs", "cp1252")


def _encoding(path: Path) -> str | None:
    with path.open("rb") as file:
        head = file.read(1 << 21) + file.readline(1 << 21)
    lines = (line for line in head.splitlines(keepends=True) if not line.isascii())  # rows of digits would drown these
    words = head if b"\0" in head else b"".join(lines)
    return chardet.detect(words, include_encodings=_ENCODINGS, compat_names=False)["encoding"]


@contextmanager
def open_text(path: Path, encoding: str | None) -> Iterator[tuple[TextIO, str]]:
    """The file as text without its BOM, and the name of its encoding."""
    if not (encoding := encoding or _encoding(path)):
        raise InputError(f"{path.name} is not a table that can be read: save it as CSV or .xlsx")
    try:
        encoding = codecs.lookup(encoding).name
        file = path.open(encoding="utf-8-sig" if encoding == "utf-8" else encoding)
    except LookupError:
        raise InputError(f"encoding = {encoding!r} is not known: give one such as utf-8, gbk or cp1252") from None
    try:
        with file:
            yield file, encoding
    except UnicodeError:
        raise InputError(
            f"{path.name} is not {encoding} text throughout: set encoding, or save it again as UTF-8"
        ) from None


class Text:
    """An open file from `first_line` on, with the dialect that its head shows. Each method reads it afresh."""

    def __init__(self, path: Path, file: TextIO, settings: DataSettings) -> None:
        self.path, self.file, self.first_line = path, file, 1 + (settings.skip_rows or 0)
        if declared := declared_dialect(file.readline()):
            self.first_line = max(2, self.first_line)
        narrow = sum(len(line.strip(",;\t\n")) < 1000 for line in islice(self.lines(), HEAD_ROWS))
        self.head_rows = min(HEAD_ROWS, narrow + WIDE_HEAD_ROWS)
        head = list(islice(filter(str.strip, self.lines()), self.head_rows))
        self.dialect = declared if declared and not settings.separator else detect_dialect(head, settings.separator)
        self.spaced = any(f"{self.dialect.delimiter} " in line or line.startswith(" ") for line in head)

    def lines(self) -> Iterator[str]:
        self.file.seek(0)
        return islice(self.file, self.first_line - 1, None)

    def rows(self) -> Iterator[list[str]]:
        ended = False

        def lines() -> Iterator[str]:
            nonlocal ended
            yield from self.lines()
            ended = True  # before its last row is cut, only if a quote is still open

        number = self.first_line
        try:
            for row in self.dialect.split(lines()):
                if ended or ("\n" in "".join(row) and self._swallows_rows(row)):
                    raise csv.Error
                yield row
                number += 1
        except csv.Error:
            raise InputError(
                f"{self.path.name}, row {number} opens a quote that it does not close: "
                "close it, or save the file again if it was cut short"
            ) from None

    def _swallows_rows(self, row: list[str]) -> bool:
        """Whether a cell of several lines holds whole rows, as it does between two stray quotes."""
        inner = (line.split(self.dialect.delimiter) for cell in row for line in cell.split("\n")[1:])
        return any(len(parts) >= max(2, len(row)) and any(map(is_number, parts)) for parts in inner)

    def filled_rows(self) -> Iterator[tuple[int, list[str]]]:
        """The rows that are not empty, each with its number."""
        return ((line, row) for line, row in enumerate(self.rows(), self.first_line) if not is_blank("".join(row)))

    def rows_at(self, row: int, chosen: np.ndarray) -> Iterator[list[str]]:
        """The chosen ones among the rows from `row` on, each of which is one line."""
        self._pass_lines_above(row)
        return self.dialect.split(compress(self.file, chosen.tolist()))

    def utf8_from(self, row: int) -> tuple[Path | bytes, int]:
        """UTF-8 for `read_csv`, and the lines of it that lie above `row`. Only a path is read by several threads."""
        above = self._pass_lines_above(row)
        first = self.file.readline()
        usual = self.file.encoding == "utf-8-sig" and self.file.newlines in ("\n", "\r\n") and not self.dialect.gaps
        if usual and not any(line.count('"') % 2 for line in above):
            return self.path.absolute(), len(above)
        return "".join(self.dialect.without_gaps(chain([first], self.file))).encode(), 0

    def _pass_lines_above(self, row: int) -> list[str]:
        breaks = sum("".join(cells).count("\n") for cells in islice(self.rows(), row - self.first_line))
        self.file.seek(0)
        return list(islice(self.file, row - 1 + breaks))
