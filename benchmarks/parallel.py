"""The whole command on two actors against one process, and `auto` against the best forced choice. Starts Ray."""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from measure import header, row, seconds, time_job, write_table

WAYS = {
    "inline": ["--backend", "inline"],
    "runs": ["--backend", "ray", "--grain", "runs", "--workers", 2],
    "shards": ["--backend", "ray", "--grain", "shards", "--workers", 2],
    "auto": ["--workers", 2],
}
JOBS = {  # rows, inputs, classes, and the settings
    "light, few": (300, 9, 3, "--method classic --repeats 30"),
    "light, more": (300, 9, 3, "--method classic --repeats 400"),
    "light, many": (300, 9, 3, "--method classic --repeats 1200"),
    "default methods": (900, 12, 0, "--repeats 20"),
    "one heavy run": (20_000, 16, 0, "--method classic --hidden 110 --repeats 1 --mutation-rate 1 --generations 100"),
    "long": (10_000, 20, 0, "--method classic --hidden 120 --repeats 35 --mutation-rate 1"),
}


def time_auto(checkout, job):
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-P", "-m", "gaelm_ray", "run", *map(str, [*job, *WAYS["auto"], "--out", folder])]
        environment = os.environ | {"PYTHONPATH": str(checkout.resolve())}
        return seconds(subprocess.run, command, env=environment, check=True, capture_output=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=JOBS, default=list(JOBS))
    parser.add_argument("--before", type=Path, help="A checkout of another release, whose `auto` is timed too.")
    options = parser.parse_args()
    earlier = ["auto before, s"] if options.before else []
    header("Job", *(f"{way}, s" for way in WAYS), "Speed-up, runs", "Speed-up, shards", "auto over the best", *earlier)
    for name in options.only:
        *shape, settings = JOBS[name]
        with tempfile.TemporaryDirectory() as folder:
            job = [write_table(Path(folder, "table.csv"), *shape), *settings.split(), "--save", "none"]
            inline, runs, shards, auto = times = [time_job(*job, *flags) for flags in WAYS.values()]
            before = [f"{time_auto(options.before, job):.1f}"] if options.before else []
        ratios = inline / runs, inline / shards, auto / min(inline, runs, shards)
        row(name, *(f"{time:.1f}" for time in times), *(f"{ratio:.2f}" for ratio in ratios), *before)


if __name__ == "__main__":
    main()
