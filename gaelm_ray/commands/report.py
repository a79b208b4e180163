"""`gaelm report`."""

import sys
from argparse import ArgumentParser
from pathlib import Path

from gaelm_ray.commands.flags import add_flags
from gaelm_ray.settings.groups import SETTINGS

ABOUT = "Rebuild a folder's report, of a partial job too."
USAGE = "FOLDER [options]"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, help="The folder that `gaelm run` wrote.")
    parser.add_argument("--repeat", type=int, metavar="N", help="The repeat to plot. By default, the median one.")
    add_flags(parser, [SETTINGS["language"], SETTINGS["overwrite"]])


def main(folder: Path, repeat: int | None, language: str | None, overwrite: bool | None) -> int:
    from gaelm_ray.experiment.driver import rebuild

    rebuild(folder, repeat, bool(overwrite), language and SETTINGS["language"].parse(language))
    print(f"The report is {folder / 'report.html'}.", file=sys.stderr)
    return 0
