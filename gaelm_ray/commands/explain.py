"""`gaelm explain`."""

import sys
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from gaelm_ray.commands.flags import add_flags
from gaelm_ray.settings.groups import READING, SETTINGS
from gaelm_ray.streams import show

ABOUT = "Show how each input acts on a saved model's predictions."
USAGE = "MODEL TABLE --out FOLDER [options]"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("model", type=Path, help="A .npz file from a results folder's models/.")
    parser.add_argument("table", type=Path, help="The table that the model was fitted on, or one like it.")
    parser.add_argument("--out", type=Path, required=True, metavar="FOLDER", help="For the page, figures and tables.")
    about = "The inputs, targets or classes (as in grade=A) to explain. By default, all."
    parser.add_argument("--only", action="append", metavar="NAMES", help=about)
    add_flags(parser, [SETTINGS["language"], SETTINGS["seed"], SETTINGS["overwrite"], *READING])


def main(model: Path, table: Path, out: Path, **flags: Any) -> int:
    from gaelm_ray.explaining.explanation import PAGE, explain

    explanation = explain(model, table, out=out, **{name: value for name, value in flags.items() if value is not None})
    show(f"{explanation}\n")
    print(f"The page is {out / PAGE}.", file=sys.stderr)
    return 0
