"""`gaelm predict`."""

from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from gaelm_ray.commands.flags import add_flags
from gaelm_ray.settings.data import DataSettings
from gaelm_ray.settings.declaration import parse_group
from gaelm_ray.settings.groups import READING, SETTINGS

ABOUT = "Apply a saved model to a table."
USAGE = "MODEL TABLE [options]"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("model", type=Path, help="A .npz file from a results folder's models/.")
    parser.add_argument("table", type=Path, help="The rows to predict, or the history to forecast from.")
    parser.add_argument("--out", type=Path, metavar="FILE", help="A .csv, .xlsx or .parquet file. By default, stdout.")
    parser.add_argument("--interval", type=float, metavar="SHARE", help="Add a prediction interval, such as 0.9.")
    parser.add_argument(
        "--threshold",
        metavar="[CLASS=]SHARE",
        help="Predict a class from this probability on, as in ill=0.2. Of two classes, the second needs no name.",
    )
    add_flags(parser, [SETTINGS["overwrite"]])
    add_flags(parser, READING)


def main(
    model: Path,
    table: Path,
    out: Path | None,
    interval: float | None,
    threshold: str | None,
    overwrite: bool | None,
    **flags: Any,
) -> int:
    from gaelm_ray.predicting import predict_file

    predict_file(model, table, out, interval, parse_group(DataSettings, flags), bool(overwrite), threshold)
    return 0
