"""A table out of the rows of a file: without titles, empty rows and columns, footnotes and totals."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from gaelm_ray.errors import InputError
from gaelm_ray.language import message
from gaelm_ray.phrases import phrase, phrase_count
from gaelm_ray.settings.data import DataSettings
from gaelm_ray.tables.cells import UNCALCULATED, Cells, Table, as_word
from gaelm_ray.tables.header import Head
from gaelm_ray.tables.names import counted, distinct_names
from gaelm_ray.tables.numerals import is_number, read_words

Rows = Sequence[tuple[int, Sequence[Any]]]  # those that are not empty, each with its number in the file

_TOTAL = re.compile(
    r"(?:(?:grand |sub)?totals?|sum|summe|gesamt|totale|mean|average|avg|mittelwert|median|min|max|sd|std|stdev"
    r"|合 ?[计計]|[总總][计計和]|小[计計]|平均[值数數]?|均值|[标標][准準]差|最[大小]值)[:：.]?",
    re.IGNORECASE,
)
_HEAD_ROWS, _WIDE_HEAD_ROWS, _FOOT_ROWS = 100, 30, 12


@dataclass(frozen=True)
class Top:
    """What lies above the data, which starts at `line`."""

    source: str
    line: int
    names: list[str] | None
    named: int | None  # how many cells the header has
    filled: int  # how many cells of a usual row are not empty
    notes: list[str]


@dataclass(frozen=True, eq=False)
class Grid:
    """The rows under the header that are not empty."""

    cells: list[Cells]
    lines: np.ndarray
    widths: np.ndarray | None = None  # how many cells each row of a text file has
    separator: str | None = None
    unended: bool = False  # a text file's last line has no line end


def find_top(source: str, rows: Rows, settings: DataSettings, expected: Sequence[str]) -> Top:
    """The header, from the first rows of a file. `expected` are names that the table is known to have."""
    if not rows:
        below = f" below skip_rows = {settings.skip_rows}" if settings.skip_rows else ""
        raise InputError(f"{source} is empty{below}: give a table with a row for each sample")
    narrow = sum(len(row) - row.count("") < 200 for _, row in rows[:_HEAD_ROWS])
    rows = rows[: min(_HEAD_ROWS, narrow + _WIDE_HEAD_ROWS)]
    lines, width = [line for line, _ in rows], max(len(row) for _, row in rows)
    head = Head(source, [[*map(as_word, row), *[""] * (width - len(row))] for _, row in rows], lines)
    header = head.find_header(settings, expected)
    if header.data >= len(rows):
        raise InputError(f"{source} has a header but no data rows: give a table with a row for each sample")
    notes = []
    if header.first:
        notes += [
            phrase_count(
                "Skipped {count:,} row above the table, which starts at row {row}",
                "Skipped {count:,} rows above the table, which starts at row {row}",
                header.first,
                row=lines[header.first],
            )
        ]
    if header.data - header.first > 1:
        notes += [
            phrase("Read rows {first} to {last} as the header", first=lines[header.first], last=lines[header.data - 1])
        ]
    named = max(len(row) for _, row in rows[header.first : header.data]) if header.names else None
    return Top(source, lines[header.data], header.names, named, head.width, notes)


def table_below(top: Top, grid: Grid) -> Table:
    rows = np.arange(_end_of_data(top, grid))
    names = top.names or []
    empty = [Cells(np.full(len(rows), np.nan)) for _ in names[len(grid.cells) :]]
    cells = [column.take(rows) for column in grid.cells] + empty
    names = [*names, *[""] * (len(cells) - len(names))]
    _refuse_second_header(top, grid, cells)
    if grid.widths is not None:
        names = _check_widths(top, grid, grid.widths[: len(rows)], cells, names)
    if grid.unended and len(rows) == len(grid.lines):
        _check_last_word(top.source, cells[-1], grid.lines[-1])
    used = [index for index, column in enumerate(cells) if names[index] or column.filled().any()] or [0]
    if not top.names:
        used = _without_remarks(top, cells, used)
    span, lines = slice(used[0], used[-1] + 1), grid.lines[: len(rows)]
    return Table(top.source, distinct_names(names[span]), cells[span], bool(top.names), top.notes, lines)


def _without_remarks(top: Top, cells: list[Cells], used: list[int]) -> list[int]:
    """The used columns, but for any that an empty one parts from the table and that are mostly empty."""
    last = next((index for index in reversed(used) if 2 * cells[index].filled().sum() > len(cells[index])), used[-1])
    if last == used[-1] or last + 1 in used:
        return used
    top.notes.append(
        phrase("Left out the few cells that lie apart, to the right of column {place}", place=last - used[0] + 1)
    )
    return used[: used.index(last) + 1]


def _end_of_data(top: Top, grid: Grid) -> int:
    """How many rows come before the footnotes and the rows of totals."""
    end = len(grid.lines)
    while end > max(1, len(grid.lines) - _FOOT_ROWS):
        words = [column.word_at(end - 1) for column in grid.cells]
        first = next((word for word in words if word), "")
        if _is_total(grid, end, words, first):
            note = message("Left out row {row}, which holds totals ({text})")
        elif sum(map(bool, words)) == 1 < top.filled and not is_number(first):
            remark = len(first.split()) > 2 or re.search("[:：]|^[#*`]", first)
            apart = np.any(np.diff(grid.lines[max(0, end - 4) : end]) > 1)
            if not (remark or apart):
                break
            note = message("Left out row {row}, which holds a note ({text})")
        else:
            break
        top.notes.append(phrase(note, row=grid.lines[end - 1], text=repr(first[:30])))
        end -= 1
    return end


def _is_total(grid: Grid, end: int, words: Sequence[str], first: str) -> bool:
    """Whether the row before `end` is labelled as a summary, or is the sum of the others in every column."""
    for column, word in zip(grid.cells, words, strict=True):
        labelled = word == first and _TOTAL.fullmatch(word) and (UNCALCULATED in words or any(map(is_number, words)))
        if labelled and column.counts[column.words.index(word)] == 1:
            return True
    numeric = [index for index, word in enumerate(words) if is_number(word)]
    if end < 5 or len(numeric) < 2:
        return False
    sums = 0
    for index in numeric:
        column = grid.cells[index].take(np.arange(end))
        readings = read_words(column.words)
        values = column.spread(np.where(np.isnan(readings[:, 0]), readings[:, 1], readings[:, 0]))
        total = values[:-1].sum(where=~np.isnan(values[:-1]))
        if not np.isfinite(values[-1]) or not np.isclose(total, values[-1], rtol=1e-6, atol=0):
            return False
        sums += bool(np.count_nonzero(values[:-1]) > 2 and values[-1] > np.nanmax(values[:-1]))
    return sums > 1


def _refuse_second_header(top: Top, grid: Grid, cells: list[Cells]) -> None:
    names = [(name, column) for name, column in zip(top.names or [], cells, strict=False) if name]
    rows = [column.first_row(column.words.index(name)) for name, column in names if name in column.words]
    for row, count in Counter(rows).items():
        if count > max(1, len(names) / 2) and not all(is_number(name) for name, _ in names):
            raise InputError(
                f"{top.source}, row {grid.lines[row]} is a second header: delete it and any title above it if the "
                "rows are one table, or else move the second table to a file or a sheet of its own"
            )


def _check_widths(top: Top, grid: Grid, widths: np.ndarray, cells: list[Cells], names: list[str]) -> list[str]:
    """Refuse rows of a text file with too few or too many cells. Returns the names, each over its column."""
    named, usual = top.named, int(np.bincount(widths[:10_000]).argmax())
    used = next((count for count in range(len(cells), 0, -1) if cells[count - 1].filled().any()), 0)
    one_short = named == usual - 1 == used - 1 and grid.separator != "comma"
    if one_short and len(set(cells[0].texts())) == len(widths):
        names, named = ["", *names[:-1]], usual  # R names no column for its row names
    if named == usual + 1 and grid.separator == "space" and names[0] in ("#", "%"):
        names, named = [*names[1:], ""], usual
    width = usual if named is None else named
    needed = max((index + 1 for index in range(width) if names[index] or cells[index].filled().any()), default=0)
    long = np.zeros(len(widths), bool)
    for column in cells[width:]:
        long |= column.filled()
    if (wrong := long | (widths < needed)).any():
        row = int(wrong.argmax())
        mend = "put quotes around cells that hold the separator, such as numbers with a decimal comma"
        if not long[row]:
            mend = (
                "the file may be cut short, so save it again"
                if row == len(widths) - 1
                else "complete the row, or set separator or skip_rows"
            )
        raise InputError(
            f"{top.source}, row {grid.lines[row]} has {counted(widths[row], 'cell')} where "
            f"{'the other rows have' if named is None else 'the header has'} {width}: {mend}"
        )
    return names


def _check_last_word(source: str, column: Cells, line: int) -> None:
    """Refuse a file that stops inside a word, which would otherwise become a class of one row."""
    if not len(column.places) or column.places[-1] != len(column) - 1 or column.counts[column.codes[-1]] > 1:
        return
    last = column.words[column.codes[-1]]
    if is_number(last) or column.words.count(last) > 1:
        return
    for word, count in zip(column.words, column.counts, strict=True):
        if count > 2 and word.startswith(last):
            raise InputError(
                f"{source}, row {line} ends in {last!r}, the start of {word!r}, so the file "
                "seems cut short: save it again, or end its last line if it is whole"
            )
