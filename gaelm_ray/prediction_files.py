"""`gaelm predict --out`: it replaces its own earlier output, and nothing else.

A file with no stamp in the cache, from another computer or from release 0.1.0, is known by its form and its columns.
"""

import codecs
import re
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from gaelm_ray.atomic import is_among, writing_to
from gaelm_ray.errors import InputError
from gaelm_ray.outputs import Outputs
from gaelm_ray.tables.writing import check_suffix, is_plain_workbook, table_file

OUTPUTS = Outputs("predict")
OUTSIDE_COLUMN = "outside_training_range"
ADDED_COLUMN = re.compile(r"prediction(_.+)?|probability_.+", re.DOTALL)


def check_name(out: Path, table: Path, model: Path) -> None:
    for what, source in (("the table to predict", table), ("the model", model)):
        if is_among(out, [source]):
            raise InputError(f"out = {out} is {what}, which is never overwritten: give another name")
    if out.is_dir():
        raise InputError(f"out = {out} is a folder: give a file, such as {out / 'predictions.csv'}")
    check_suffix(out)


def check_replaceable(out: Path, inputs: Sequence[str], targets: Sequence[str]) -> None:
    """`inputs` and `targets` are the names of the model's columns in the table."""
    with writing_to(out):
        if not out.exists() or (out.is_file() and not out.stat().st_size):
            return
        if OUTPUTS.is_own(out):
            return
        if OUTPUTS.stamps(out):
            cause = "has changed since gaelm wrote it"
        elif _looks_like_output(out, inputs, targets):
            return
        else:
            cause = "is not an earlier output of gaelm predict"
    raise InputError(f"out = {out} {cause}, and would be overwritten: give another name, or --overwrite")


def write_predictions(frame: pd.DataFrame, out: Path) -> None:
    OUTPUTS.write(out, table_file(frame, out.name))


def _looks_like_output(path: Path, inputs: Sequence[str], targets: Sequence[str]) -> bool:
    """The model's inputs, and a column of predictions with no gap, which only the marks may follow."""
    try:
        frame = _read_as_written(path)
    except Exception:  # the user's file may hold anything
        return False
    if frame is None or not set(inputs) <= set(frame.columns):
        return False
    if str(frame.columns[-1]).startswith(OUTSIDE_COLUMN):
        frame = frame.iloc[:, :-1]
    last = str(frame.columns[-1])
    return bool(ADDED_COLUMN.fullmatch(last)) and last not in (*inputs, *targets) and frame.iloc[:, -1].notna().all()


def _read_as_written(path: Path) -> pd.DataFrame | None:
    """None unless the file has the form that we give one."""
    if path.suffix.lower() == ".parquet":
        return pd.read_parquet(path)
    if path.suffix.lower() == ".xlsx":
        sheets = pd.read_excel(path, None, engine="calamine") if is_plain_workbook(path) else {}
        return sheets["Sheet1"] if list(sheets) == ["Sheet1"] else None
    with path.open("rb") as file:
        header = file.readline(10**7)
    return pd.read_csv(path, dtype=str) if header.startswith(codecs.BOM_UTF8) and header[-2:] != b"\r\n" else None
