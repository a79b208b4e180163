"""A file of any supported format into a table. Each format's library is imported on use."""

import re
from collections.abc import Sequence
from pathlib import Path

import pandas as pd
import pyarrow as pa

from gaelm_ray.errors import InputError, suggest
from gaelm_ray.settings.data import DataSettings
from gaelm_ray.tables.cells import Table, check_size
from gaelm_ray.tables.delimited import read_text
from gaelm_ray.tables.frames import table_of
from gaelm_ray.tables.text import open_text

_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".ods")  # not .xls, which instruments give to plain text
_ARFF_DATE = re.compile(r"""^(@attribute\s+(?:'[^']*'|"[^"]*"|\S+))\s+date\b.*""", re.IGNORECASE)  # it has no dates


def read_table(path: Path, settings: DataSettings, expected: Sequence[str] = ()) -> Table:
    """`expected` are the names of the columns that the caller needs, if it knows them."""
    if path.is_dir():
        raise InputError(f"{path} is a folder, not a table: give a file in it")
    try:
        with path.open("rb") as file:
            start = file.read(512)
        return _read(path, start, settings, expected)
    except FileNotFoundError:
        near = sorted(entry.name for entry in path.parent.iterdir()) if path.parent.is_dir() else []
        mend = suggest(path.name, near)
        raise InputError(f"{path} does not exist: {mend if mend.endswith('?') else 'check the path'}") from None
    except OSError as error:
        mend = "check its permissions, and close any program that holds it"
        raise InputError(f"cannot read {path}: {error.strerror or error}; {mend}") from None


def _read(path: Path, start: bytes, settings: DataSettings, expected: Sequence[str]) -> Table:
    suffix = path.suffix.lower()
    if not start:
        raise InputError(f"{path.name} is empty: give a table with a row for each sample")
    if start.startswith(_WORKBOOK_STARTS) or suffix in _WORKBOOK_SUFFIXES:
        from gaelm_ray.tables.workbook import read_workbook

        return read_workbook(path, settings, expected)
    if start.startswith(b"PAR1\x15") or suffix in (".parquet", ".pq"):
        return table_of(_read_parquet(path), path.name)
    if suffix == ".mat":
        from gaelm_ray.tables.matlab import read_matlab

        return read_matlab(path, settings, expected)
    if suffix == ".arff":
        return table_of(_read_arff(path, settings.encoding), path.name)
    if (
        start.lstrip(b"\xef\xbb\xbf \r\n")
        .lower()
        .startswith((b"<!doc", b"<html", b"<?xml", b"<table", b'{"', b"[{", b"{\n", b"[\n", b"%pdf"))
    ):
        raise InputError(f"{path.name} holds a web page or a document, not a table: save it as CSV or .xlsx")
    return read_text(path, settings, expected)


def _read_parquet(path: Path) -> pd.DataFrame:
    from pyarrow import parquet

    try:
        with parquet.ParquetFile(path) as file:
            check_size(path.name, file.metadata.num_rows, file.metadata.num_columns)
            return file.read().to_pandas(integer_object_nulls=True)
    except (pa.ArrowException, OSError):
        raise InputError(f"{path.name} is cut short or not a Parquet file: save it again") from None


def _read_arff(path: Path, encoding: str | None) -> pd.DataFrame:
    import arff  # SciPy's reader fails on quoted values, strings and all but ASCII

    with open_text(path, encoding) as (file, _):
        try:
            content = arff.load(_ARFF_DATE.sub(r"\1 string", line) for line in file)
        except UnicodeError:
            raise
        except (arff.ArffException, ValueError) as error:
            reason = " ".join(str(error).split())[:150]
            raise InputError(f"{path.name} cannot be read as ARFF ({reason}): correct it, or save it again") from None
    frame = pd.DataFrame(content["data"], columns=[name for name, _ in content["attributes"]])
    return frame.astype({name: "category" for name, kind in content["attributes"] if isinstance(kind, list)})
