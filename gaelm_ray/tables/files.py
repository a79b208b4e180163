"""A file of any supported format into a table. Each format's library is imported on use."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd
import pyarrow as pa

from gaelm_ray.errors import InputError, suggest
from gaelm_ray.phrases import phrase
from gaelm_ray.settings.data import DataSettings
from gaelm_ray.tables.cells import Table, check_size
from gaelm_ray.tables.delimited import read_text
from gaelm_ray.tables.frames import table_of
from gaelm_ray.tables.libsvm import is_libsvm, read_libsvm

_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".ods")  # not .xls, which instruments give to plain text
_DOCUMENT_STARTS = (b"<!doc", b"<html", b"<?xml", b"<table", b'{"', b"[{", b"{\n", b"[\n", b"%pdf")
_TEXT, _WORKBOOK, _MATLAB = phrase("a text file"), phrase("a workbook"), phrase("a MATLAB file")
_ARFF, _LIBSVM, _PARQUET = phrase("an ARFF file"), phrase("a LIBSVM file"), phrase("a Parquet file")
_ONLY_FOR = {
    "sheet": (_WORKBOOK,),
    "variables": (_MATLAB,),
    "separator": (_TEXT,),
    "encoding": (_TEXT, _ARFF, _LIBSVM),
    "header": (_TEXT, _WORKBOOK),
    "skip_rows": (_TEXT, _WORKBOOK),
}


def read_table(path: Path, settings: DataSettings, expected: Sequence[str] = (), among: Sequence[str] = ()) -> Table:
    """`expected` names the columns that the caller needs, if it knows them, and `among` those it chose from."""
    if path.is_dir():
        raise InputError(f"{path} is a folder, not a table: give a file in it")
    try:
        kind = _format(path)
        if settings.samples == "columns" and kind in (_ARFF, _LIBSVM):
            raise no_samples_in_columns(path.name)
        return with_idle_settings_noted(_read(path, kind, settings, expected, among), kind, settings)
    except FileNotFoundError:
        near = sorted(entry.name for entry in path.parent.iterdir()) if path.parent.is_dir() else []
        mend = suggest(path.name, near)
        raise InputError(f"{path} does not exist: {mend if mend.endswith('?') else 'check the path'}") from None
    except OSError as error:
        mend = "check its permissions, and close any program that holds it"
        raise InputError(f"cannot read {path}: {error.strerror or error}; {mend}") from None


def no_samples_in_columns(source: str) -> InputError:
    return InputError(f"samples = 'columns' does not fit {source}, which declares its rows as the samples: remove it")


def with_idle_settings_noted(table: Table, kind: str, settings: DataSettings) -> Table:
    """These are no errors, since one setting may serve several tables."""
    idle = [
        name for name, kinds in _ONLY_FOR.items() if kind not in kinds and getattr(settings, name) not in (None, ())
    ]
    table.notes += [
        phrase("The setting {name} does not apply to {kind}, and was not used", name=name, kind=kind) for name in idle
    ]
    for name in ("decimal", "date_order", "letter_case"):
        if getattr(settings, name) and kind != _TEXT and not any(cells.written for cells in table.cells):
            table.notes.append(
                phrase("The setting {name} does not apply to a table with no text, and was not used", name=name)
            )
    return table


def _format(path: Path) -> str:
    with path.open("rb") as file:
        start, suffix = file.read(2048), path.suffix.lower()
    opening = start.lstrip(b"\xef\xbb\xbf \r\n").lower()
    if not start:
        raise InputError(f"{path.name} is empty: give a table with a row for each sample")
    if start.startswith(_WORKBOOK_STARTS) or suffix in _WORKBOOK_SUFFIXES:
        return _WORKBOOK
    if start.startswith(b"PAR1\x15") or suffix in (".parquet", ".pq"):
        return _PARQUET
    if start.startswith((b"MATLAB 5.0 MAT", b"MATLAB 7.3 MAT")) or suffix == ".mat":
        return _MATLAB
    if opening.startswith(b"@relation") or suffix == ".arff":
        return _ARFF
    if opening.startswith(_DOCUMENT_STARTS):
        raise InputError(f"{path.name} holds a web page or a document, not a table: save it as CSV or .xlsx")
    return _LIBSVM if is_libsvm(start) else _TEXT


def _read(path: Path, kind: str, settings: DataSettings, expected: Sequence[str], among: Sequence[str]) -> Table:
    if kind == _WORKBOOK:
        from gaelm_ray.tables.workbook import read_workbook

        return read_workbook(path, settings, expected)
    if kind == _MATLAB:
        from gaelm_ray.tables.matlab import read_matlab

        return read_matlab(path, settings, expected, among)
    if kind == _ARFF:
        from gaelm_ray.tables.arff_files import read_arff

        return read_arff(path, settings.encoding)
    if kind == _LIBSVM:
        return read_libsvm(path, settings.encoding, expected)
    if kind == _PARQUET:
        return table_of(_read_parquet(path), path.name, settings.samples)
    return read_text(path, settings, expected)


def _read_parquet(path: Path) -> pd.DataFrame:
    from pyarrow import parquet

    try:
        with parquet.ParquetFile(path) as file:
            check_size(path.name, file.metadata.num_rows, file.metadata.num_columns)
            return file.read().to_pandas(integer_object_nulls=True)
    except (pa.ArrowException, OSError):
        raise InputError(f"{path.name} is cut short or not a Parquet file: save it again") from None
