"""`gaelm optimize`."""

import sys
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from gaelm_ray.commands.flags import add_flags
from gaelm_ray.settings.groups import READING, SETTINGS
from gaelm_ray.streams import printing

ABOUT = "Search for the inputs that maximise or minimise a saved model's prediction."
USAGE = "MODEL TABLE --maximize NAME [options]"
REPEATABLE = {
    "--maximize": ("NAME", "A target, a class as in grade=A, or an input. Several goals give their Pareto front."),
    "--minimize": ("NAME", "The same, to be lowered."),
    "--fix": ("NAME=X", "Hold an input at a value, as in age=28, or at one of several, as in soil=clay,loam."),
    "--bound": ("NAME=LOW:HIGH", "Limit an input or a prediction, as in water=150:200 or strength=40:."),
    "--sum": ("NAMES=X", "Inputs that add up to a total, as in sand,silt,clay=100, or to within LOW:HIGH."),
    "--whole": ("NAMES", "Inputs that take whole numbers. By default, those that do in the table."),
    "--continuous": ("NAMES", "Inputs that take any number, although the table has whole numbers or two levels."),
}


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("model", type=Path, help="A .npz file from a results folder's models/.")
    parser.add_argument("table", type=Path, help="The table that the model was fitted on, or one like it.")
    for flag, (form, about) in REPEATABLE.items():
        parser.add_argument(flag, action="append", metavar=form, help=about)
    about = "How far from the table's rows an answer may lie, in units of their spacing; or off. Default: 1."
    parser.add_argument("--near", metavar="X", help=about)
    parser.add_argument("--answers", metavar="N", help="The most answers to give. Default: 10.")
    parser.add_argument("--interval", type=float, metavar="SHARE", help="The intervals' level. Default: 0.9.")
    parser.add_argument("--out", type=Path, metavar="FILE", help="A .csv, .xlsx or .parquet file. By default, stdout.")
    add_flags(parser, [SETTINGS["seed"], SETTINGS["overwrite"], *READING])


def main(model: Path, table: Path, out: Path | None, **flags: Any) -> int:
    from gaelm_ray.optimizing.answers import optimize
    from gaelm_ray.tables.names import counted
    from gaelm_ray.tables.writing import print_csv

    answers = optimize(model, table, out=out, **{name: value for name, value in flags.items() if value is not None})
    if out is None:
        with printing():
            print_csv(answers)
    else:
        print(f"Wrote {counted(len(answers), 'answer')} to {out}.", file=sys.stderr)
    return 0
