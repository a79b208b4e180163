"""This checkout against an earlier one, in turn: `ensemble` on a folder of tables, and the waits of the command.

    git worktree add ../earlier REVISION
    python benchmarks/releases.py ../earlier --tables FOLDER

FOLDER and its splits are those of accuracy.py.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import geometric_mean, median
from time import process_time

import numpy as np
import pandas as pd
from measure import answering, header, parse_on_processor, row, seconds, write_table
from sklearn.model_selection import train_test_split

HERE = Path(__file__).resolve().parent
CAP = 1500


def fit(path, task, seed):
    """In the process of one release: the processor seconds, the test error and the nodes."""
    from gaelm_ray import GAELMClassifier, GAELMRegressor

    frame, classes = pd.read_csv(path), task == "classification"
    X, y = frame.iloc[:, :-1].to_numpy(float), frame.iloc[:, -1].to_numpy()
    train, test = train_test_split(np.arange(len(y)), test_size=0.3, random_state=seed, stratify=y if classes else None)
    started = process_time()
    model = (GAELMClassifier if classes else GAELMRegressor)(random_state=seed).fit(X[train[:CAP]], y[train[:CAP]])
    spent, predicted = process_time() - started, model.predict(X[test])
    error = 100 * np.mean(predicted != y[test]) + 0.5 if classes else np.sqrt(np.mean((predicted - y[test]) ** 2))
    return spent, float(error), model.hidden_


def suite(checkouts, folder):
    index, found = pd.read_csv(folder / "index.csv"), []
    with (
        answering(sys.executable, __file__, "serve", PYTHONPATH=str(checkouts[0])) as earlier,
        answering(sys.executable, __file__, "serve", PYTHONPATH=str(checkouts[1])) as this,
    ):
        for name, task in index[["name", "task"]].to_numpy():
            asked, rows = {"path": str(folder / f"{name}.csv"), "task": task}, len(pd.read_csv(folder / f"{name}.csv"))
            if not found:  # imports and compiling
                earlier(**asked, seed=0), this(**asked, seed=0)
            seeds = range(6 if rows < 450 else 3 if rows < 1100 else 2)
            found.append(np.array([[ask(**asked, seed=seed) for ask in (earlier, this)] for seed in seeds]))
    header("`ensemble` over the tables", "Earlier", "This", "Ratio")
    before, after = sum(table[:, :, 0].sum(axis=0) for table in found)
    row("Processor seconds", f"{before:.1f}", f"{after:.1f}", f"{after / before:.2f}")
    for column, name in [(1, "Test error"), (2, "Nodes")]:
        before, after = (geometric_mean(table[:, side, column].mean() for table in found) for side in (0, 1))
        row(f"{name}, geometric mean", f"{before:.4g}", f"{after:.4g}", f"{after / before:.3f}")


def commands(checkouts, folder):
    def gaelm(checkout, *arguments, **environment):
        environment = os.environ | {"PYTHONPATH": str(checkout)} | environment
        command = [sys.executable, "-m", "gaelm_ray", *map(str, arguments)]
        return seconds(subprocess.run, command, cwd=folder, env=environment, check=True, capture_output=True)

    def run(checkout, *arguments, **environment):
        return gaelm(checkout, "run", *arguments, "--out", tempfile.mkdtemp(dir=folder), **environment)

    table = write_table(folder / "table.csv", 200, 8)
    published = [checkouts[0] / "jobs" / "iris_wine.toml", "--method", "elm,classic"]
    for side, checkout in enumerate(checkouts):
        gaelm(checkout, "run", table, "--method", "ensemble", "--repeats", 1, "--save", "models", "--out", side)
    timed = {  # the turns, and the command for one side
        "`gaelm --help`": (7, lambda side: gaelm(checkouts[side], "--help")),
        "`gaelm predict`, 200 rows": (
            7,
            lambda side: gaelm(checkouts[side], "predict", f"{side}/models/table.ensemble.npz", table),
        ),
        "The 440 published runs": (3, lambda side: run(checkouts[side], *published)),
    }
    header("Seconds, median", "Earlier", "This")
    for name, (turns, command) in timed.items():
        times = [[command(side) for side in (0, 1)] for _ in range(turns)]
        row(name, *(f"{median(side):.2f}" for side in zip(*times, strict=True)))
    first, second = (run(checkouts[1], "wine", NUMBA_CACHE_DIR=str(folder / "compiled")) for _ in range(2))
    row("`gaelm run wine`: the first, which compiles, over the second", "", f"{first - second:+.1f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("earlier", type=Path, help="a checkout of the earlier release")
    parser.add_argument("--tables", type=Path)
    parser.add_argument("--only", choices=["suite", "commands"])
    options = parse_on_processor(parser)
    checkouts = [options.earlier.resolve(), HERE.parent]
    if options.tables and options.only != "commands":
        suite(checkouts, options.tables)
    if options.only != "suite":
        with tempfile.TemporaryDirectory() as folder:
            commands(checkouts, Path(folder))


if __name__ == "__main__":
    if sys.argv[1:] == ["serve"]:
        for line in sys.stdin:
            print(json.dumps(fit(**json.loads(line))), flush=True)
    else:
        main()
