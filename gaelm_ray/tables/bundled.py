"""Tables that are known by a name: iris, wine and those of OpenML."""

import warnings
from dataclasses import replace
from http.client import HTTPException
from pathlib import Path
from typing import Any

import pandas as pd

from gaelm_ray.errors import InputError
from gaelm_ray.tables.cells import Table, check_size
from gaelm_ray.tables.frames import table_of

SAMPLES = {name: Path(__file__).with_name("samples") / f"{name}.csv" for name in ("iris", "wine")}


def fetch_table(source: str) -> Table:
    """The table for `openml:ID`, with its default targets marked."""
    number = source.removeprefix("openml:")
    if not number.isdecimal():
        raise InputError(f"{source} is not an OpenML table: give its number, as in openml:61")
    from sklearn.datasets import fetch_openml

    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "A network error")  # a retry; the last failure is raised
            # The other parser fails on categories that look like numbers, and on sparse tables.
            fetched = fetch_openml(data_id=int(number), as_frame="auto", parser="liac-arff")
    except (OSError, ValueError, HTTPException) as error:
        reason = " ".join(str(error).split())[:150]
        raise InputError(
            f"cannot fetch {source} ({reason}): check the number and the network, or download the table"
        ) from None
    frame: pd.DataFrame = _dense_frame(source, fetched) if fetched.frame is None else fetched.frame
    table = table_of(frame, source)
    table.target = tuple(frame.columns.get_loc(name) for name in fetched.target_names)
    for index, dtype in enumerate(frame.dtypes):
        if dtype.name != "category":
            table.cells[index] = replace(table.cells[index], declared="number" if dtype.kind in "iuf" else "text")
    return table


def _dense_frame(source: str, fetched: Any) -> pd.DataFrame:
    check_size(source, *fetched.data.shape)
    frame = pd.DataFrame(fetched.data.toarray(), columns=fetched.feature_names)
    for name, values in fetched.categories.items():
        frame[name] = pd.Categorical.from_codes(frame[name].fillna(-1).astype(int), values)
    if fetched.target_names:
        targets = pd.DataFrame(fetched.target, columns=fetched.target_names)
        frame[fetched.target_names] = targets.astype("category" if fetched.target.dtype == object else float)
    return frame
