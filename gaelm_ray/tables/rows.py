"""A table out of rows that are all at hand: a sheet's, or those of a file with its samples in columns."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np

from gaelm_ray.errors import InputError
from gaelm_ray.phrases import phrase_count
from gaelm_ray.settings.data import DataSettings
from gaelm_ray.tables.cells import Table, cells_of
from gaelm_ray.tables.layout import Grid, Rows, find_top, table_below
from gaelm_ray.tables.names import counted


def table_of_rows(
    source: str, rows: Iterable[tuple[int, Sequence[Any]]], settings: DataSettings, expected: Sequence[str]
) -> Table:
    """The table in rows of any values. `expected` are names that it is known to have."""
    kept: Rows = [(line, row) for line, row in rows if line > (settings.skip_rows or 0)]
    notes: list[str] = []
    if turned := settings.samples == "columns" and bool(kept):
        (kept, notes), settings = _turn(source, kept), replace(settings, skip_rows=None)
    top = find_top(source, kept, settings, expected)
    lines, data = zip(*((line, row) for line, row in kept if line >= top.line), strict=True)
    table = table_below(top, Grid([cells_of(column) for column in zip(*data, strict=True)], np.array(lines)))
    return replace(table, notes=notes + table.notes, turned=turned)


def _turn(source: str, rows: Rows) -> tuple[Rows, list[str]]:
    """The columns as rows, without the titles above them and the notes below."""
    filled = [cells_of(row).filled() for _, row in rows]
    width = max(len(np.trim_zeros(cells, "b")) for cells in filled)
    full = [index for index, cells in enumerate(filled) if cells.sum() > min(2, width // 3)] or [0, len(rows) - 1]
    inner = slice(full[0], full[-1] + 1)
    for line, row in rows[inner]:
        if len(row) < width:
            raise InputError(
                f"{source}, row {line} has {counted(len(row), 'cell')} where others have {width}: complete it"
            )
    columns = zip(*(row for _, row in rows[inner]), strict=False)
    used = np.any([cells[:width] for cells in filled[inner]], axis=0)
    skipped = len(rows) - len(rows[inner])
    note = phrase_count("Skipped {count:,} row around the table", "Skipped {count:,} rows around the table", skipped)
    return list(compress(enumerate(columns, 1), used)), [note] if skipped else []
