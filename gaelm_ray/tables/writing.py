"""Tables into files that Excel opens intact, with text that never becomes a formula."""

import codecs
import sys
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from datetime import date, time
from io import BytesIO
from itertools import chain
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.api import types
from pyarrow import csv

from gaelm_ray.errors import InputError

SUFFIXES = (".csv", ".xlsx", ".parquet")
_BLOCK_CELLS = 1_000_000
_SHEET_ROWS, _SHEET_COLUMNS, _CELL_LENGTH = 1_048_576, 16_384, 32_767
_NO_AUTHOR = b"<dc:creator></dc:creator><cp:lastModifiedBy></cp:lastModifiedBy>"
_FORMULA = r"^\s*[=+\-@][\s\S]|^[\t\r]"
_NUMBER = r"^\s*[+-](?:[0-9][0-9.,]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?%?\s*$"


def check_suffix(path: Path) -> None:
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(f"cannot tell which format {path} should have: end its name in .csv, .xlsx or .parquet")


def table_file(frame: pd.DataFrame, name: str) -> Iterable[bytes]:
    """The content of a CSV, .xlsx or Parquet file, as the suffix of its name says."""
    if name.lower().endswith(".csv"):
        return csv_file(frame)
    return [workbook_file({"Sheet1": frame}) if name.lower().endswith(".xlsx") else frame.to_parquet(index=False)]


def csv_file(frame: pd.DataFrame) -> Iterator[bytes]:
    """The BOM tells Excel that it is UTF-8."""
    return chain([codecs.BOM_UTF8, _csv_header(frame.columns)], csv_rows(frame))


def print_csv(frame: pd.DataFrame) -> None:
    """Write UTF-8 to stdout. It has a BOM only if it goes to a file and Excel would need one."""
    sys.stdout.flush()
    blocks: Iterable[bytes] = chain([_csv_header(frame.columns)], csv_rows(frame))
    if not hasattr(sys.stdout, "buffer"):
        sys.stdout.writelines(block.decode() for block in blocks)
        return
    if sys.stdout.buffer.seekable() and not sys.stdout.isatty() and sys.stdout.buffer.tell() == 0:
        blocks = list(blocks)
        if not all(block.isascii() for block in blocks):
            sys.stdout.buffer.write(codecs.BOM_UTF8)
    sys.stdout.buffer.writelines(blocks)
    sys.stdout.buffer.flush()


def csv_rows(frame: pd.DataFrame) -> Iterator[bytes]:
    if frame.size:
        yield from _csv_blocks([_csv_column(series) for _, series in frame.items()])


def _csv_header(names: Iterable[Any]) -> bytes:
    texts = _guarded(pa.array(map(str, names), pa.string()))
    return b"".join(_csv_blocks([pa.DictionaryArray.from_arrays([0], texts[n : n + 1]) for n in range(len(texts))]))


def _csv_blocks(columns: list[pa.Array]) -> Iterator[bytes]:
    """Arrow quotes all text or none, so it is all where some needs it."""
    texts = [column.dictionary for column in columns if isinstance(column, pa.DictionaryArray)]
    quoted = texts and pc.any(pc.match_substring_regex(pa.chunked_array(texts), '[",;\t\r\n]')).as_py()
    options = csv.WriteOptions(include_header=False, batch_size=16_384, quoting_style="needed" if quoted else "none")
    table = pa.table(columns, names=[""] * len(columns))
    for batch in table.to_batches(max(1000, _BLOCK_CELLS // len(columns))):
        csv.write_csv(batch, block := BytesIO(), options)
        yield block.getvalue()


def _csv_column(series: pd.Series) -> pa.Array:
    """Numbers as they are, and anything else as text."""
    if types.is_float_dtype(series) or types.is_integer_dtype(series):
        return pa.array(series, from_pandas=True)
    if isinstance(series.dtype, pd.CategoricalDtype):
        codes, values = series.cat.codes.to_numpy(), series.cat.categories
    else:
        codes, values = pd.factorize(series.map(str, na_action="ignore") if series.dtype == object else series)
    texts = _guarded(pa.array(values.astype(str).tolist(), pa.string()))
    return pa.DictionaryArray.from_arrays(codes, texts, mask=codes < 0)


def _guarded(texts: pa.Array) -> pa.Array:
    """A spreadsheet would run text that starts like a formula, unless an apostrophe leads."""
    formula = pc.and_not(pc.match_substring_regex(texts, _FORMULA), pc.match_substring_regex(texts, _NUMBER))
    return pc.if_else(formula, pc.binary_join_element_wise("'", texts, ""), texts)


def workbook_file(sheets: Mapping[str, pd.DataFrame]) -> bytes:
    """Each frame as a sheet, with its header in view."""
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError

    for frame in sheets.values():
        if len(frame) >= _SHEET_ROWS or frame.shape[1] > _SHEET_COLUMNS:
            raise InputError(
                f"{len(frame):,} rows by {frame.shape[1]:,} columns do not fit an Excel sheet: write .csv or .parquet"
            )
    packed = BytesIO()
    try:
        with Workbook(packed, {"constant_memory": True, "remove_timezone": True, "use_zip64": True}) as book:
            for name, frame in sheets.items():
                _write_sheet(book, name, frame)
    except FileCreateError as error:
        raise error.args[0] from None
    return packed.getvalue()


def is_plain_workbook(path: Path) -> bool:
    """Whether it is as `workbook_file` leaves it: with no author, and its text in place. Saving it again ends that."""
    with suppress(KeyError, zipfile.BadZipFile), zipfile.ZipFile(path) as parts:
        return _NO_AUTHOR in parts.read("docProps/core.xml") and "xl/sharedStrings.xml" not in parts.namelist()
    return False


def _write_sheet(book: Any, name: str, frame: pd.DataFrame) -> None:
    sheet = book.add_worksheet(name)
    bold = book.add_format({"bold": True})
    day, moment, clock = (book.add_format({"num_format": f}) for f in ("yyyy-mm-dd", "yyyy-mm-dd hh:mm:ss", "hh:mm:ss"))
    sheet.freeze_panes(1, 0)
    for column, (label, series) in enumerate(frame.items()):
        widest = max(len(str(value).encode()) for value in [label, *series.head(50)])
        sheet.set_column(column, column, min(max(widest + 2, 9), 22))
        sheet.write_string(0, column, str(label), bold)
    for row, values in enumerate(frame.itertuples(index=False, name=None), 1):
        for column, value in enumerate(values):
            if pd.isna(value) is True:
                continue
            if isinstance(value, bool | np.bool_):
                sheet.write_boolean(row, column, bool(value))
            elif isinstance(value, Real) and _fits_a_cell(value):
                sheet.write_number(row, column, value)
            elif isinstance(value, time):
                sheet.write_datetime(row, column, value, clock)
            elif isinstance(value, date) and value.year >= 1900:
                timed = pd.Timestamp(value).time() != time()
                sheet.write_datetime(row, column, value, moment if timed else day)
            elif len(text := str(value)) <= _CELL_LENGTH:
                sheet.write_string(row, column, text)
            else:
                raise InputError(f"row {row}, column {frame.columns[column]!r} is too long for Excel: write .csv")


def _fits_a_cell(number: Any) -> bool:
    """Excel has no infinity, and shows 15 digits of a whole number."""
    return abs(number) < (10**15 if isinstance(number, int | np.integer) else np.inf)
