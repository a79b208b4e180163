"""`gaelm run`."""

from argparse import ArgumentParser
from typing import Any

from gaelm_ray.commands.flags import add_flags
from gaelm_ray.settings.groups import GROUPS
from gaelm_ray.streams import show

ABOUT = "Compare methods on tables, and save models and a report."
USAGE = "SOURCE... [settings]"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("source", nargs="+", help="A job file, or tables: paths, globs, iris, wine or openml:ID.")
    for title, group in GROUPS.items():
        grid = "Several values, as in 20,40, make a grid." if title in ("Network", "Evolution") else None
        add_flags(parser.add_argument_group(title, grid), group.values(), many=bool(grid))


def main(source: list[str], **flags: Any) -> int:
    from gaelm_ray.experiment.job import load_job

    job = load_job(source, flags)  # a wrong setting is reported before the slow imports

    from gaelm_ray.experiment.driver import run_job

    results = run_job(job)
    if results is None:
        return 0
    show(f"{results!r}\n")
    return 1 if len(results.failures) else 0
