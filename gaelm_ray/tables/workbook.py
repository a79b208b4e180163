"""A sheet of an .xlsx, .xls or .ods workbook into a table."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, MergedCellsNotSupported, PasswordError

from gaelm_ray.errors import InputError
from gaelm_ray.phrases import phrase, phrase_count
from gaelm_ray.settings.data import DataSettings
from gaelm_ray.tables.cells import Table, check_size, is_blank, tidy
from gaelm_ray.tables.names import find_names, listed, loosely
from gaelm_ray.tables.numerals import is_number
from gaelm_ray.tables.rows import table_of_rows
from gaelm_ray.tables.xlsx import mended


def read_workbook(path: Path, settings: DataSettings, expected: Sequence[str]) -> Table:
    choice = settings.sheet
    file, strays = mended(path)
    try:
        with file, CalamineWorkbook.from_filelike(file) as book:
            sheet = _chosen(path, book, choice) if choice else _only_table(path, book, expected)
            others = len(book.sheet_names) > 1
    except PasswordError:
        raise InputError(f"{path.name} is protected by a password: save a copy without one") from None
    except CalamineError as error:
        mend = "delete any stray cells far from the table" if "limit" in str(error) else "save it again"
        raise InputError(f"{path.name} cannot be read as a workbook ({error}): {mend}") from None
    source = f"{path.name}, sheet {sheet.name!r}" if others else path.name
    check_size(source, sheet.height, sheet.width)
    top, left = sheet.start or (0, 0)
    rows: list[list[Any]] = sheet.to_python()
    for (first, column), (last, _) in _merged(sheet):
        if top <= first < top + len(rows) and 0 <= column - left < sheet.width:
            for row in rows[first - top + 1 : last - top + 1]:  # a cell merged downwards belongs to each row
                row[column - left] = rows[first - top][column - left]
    filled = (
        (line, row)
        for line, row in enumerate(rows, top + 1)
        if row.count("") < len(row) and not all(isinstance(cell, str) and is_blank(cell) for cell in row)
    )
    table = table_of_rows(source, filled, settings, expected)
    if others and not choice:
        table.notes.insert(0, phrase("Read the sheet {name}", name=repr(sheet.name)))
    if far := strays.get(sheet.name):
        table.notes.append(
            phrase_count(
                "Left out {count:,} stray cell far from the table: {cells}",
                "Left out {count:,} stray cells far from the table: {cells}",
                len(far),
                cells=listed(far),
            )
        )
    return table


def _load(book: CalamineWorkbook, name: str) -> CalamineSheet:
    try:
        return book.get_sheet_by_name(name, load_merged_cells=True)
    except MergedCellsNotSupported:  # .ods
        return book.get_sheet_by_name(name, load_merged_cells=False)


def _merged(sheet: CalamineSheet) -> list[tuple[tuple[int, int], tuple[int, int]]]:
    try:
        return sheet.merged_cell_ranges
    except MergedCellsNotSupported:
        return []


def _chosen(path: Path, book: CalamineWorkbook, choice: str) -> CalamineSheet:
    names = book.sheet_names
    index = find_names([choice], names)[0]
    if index is None and choice.isdecimal() and 1 <= int(choice) <= len(names):
        index = int(choice) - 1
    if index is None:
        raise InputError(f"sheet = {choice!r} is not in {path.name}: choose from {listed(names, 30)}")
    return _load(book, names[index])


def _only_table(path: Path, book: CalamineWorkbook, expected: Sequence[str]) -> CalamineSheet:
    """The one sheet that holds a table, beside any that are empty, hidden or notes."""
    sheets = [(_load(book, about.name), about) for about in book.sheets_metadata if about.typ == about.typ.WorkSheet]
    filled = [sheet for sheet, about in sheets if sheet.height and about.visible == about.visible.Visible]
    filled = filled or [sheet for sheet, _ in sheets if sheet.height]
    if not filled:
        raise InputError(f"{path.name} is empty: give a table with a row for each sample")
    tables = filled if len(filled) == 1 else [sheet for sheet in filled if _is_table(sheet)]
    if len(tables) > 1 and expected:
        tables = [sheet for sheet in tables if set(map(loosely, expected)) <= set(map(loosely, _head(sheet)))] or tables
    if len(tables) != 1:
        sizes = ", ".join(f"{sheet.name!r} ({sheet.height:,} by {sheet.width:,})" for sheet in filled[:30])
        raise InputError(f"{path.name} has several sheets, {sizes}: set sheet to the one to read")
    return tables[0]


def _head(sheet: CalamineSheet) -> list[str]:
    return [tidy(str(cell)) for row in sheet.to_python(nrows=30) for cell in row if cell != ""]


def _is_table(sheet: CalamineSheet) -> bool:
    """Whether a sheet is more than a few lines of notes."""
    if sheet.width < 2 or sheet.height < 2:
        return False
    words = _head(sheet)
    return sheet.height > 30 or 4 * sum(map(is_number, words)) >= len(words) or len(set(words)) < 0.7 * len(words)
