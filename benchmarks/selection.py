"""What `select_inputs` keeps, and what it does to the error, to probabilities and intervals, and to the time.

    python benchmarks/selection.py [friedman] [made_up] [noise] [timing] [--suite FOLDER]

FOLDER is as for accuracy.py. Made-up tables have the seeds 100, 101, ..., and 1,000 more rows to test on.
"""

import argparse
from pathlib import Path
from statistics import geometric_mean, median
from time import process_time
from typing import NamedTuple

import numpy as np
import pandas as pd
from measure import header, row
from sklearn.datasets import make_friedman1
from sklearn.model_selection import train_test_split

from gaelm_ray import GAELMClassifier, GAELMRegressor

TEST_ROWS, FIRST_SEED, SUITE_ROWS = 1000, 100, 1500
METHODS = ("ensemble", "classic")


def friedman_table(rng, rows, inputs):
    return make_friedman1(rows, inputs, noise=1, random_state=rng.integers(2**31))


def with_copies(rng, rows, inputs):
    """Column k + 5 is column k with an error of a tenth of its deviation."""
    X, y = friedman_table(rng, rows, 5)
    return np.hstack([X, np.tile(X, inputs // 5 - 1) + rng.normal(0, 0.029, (rows, inputs - 5))]), y


def linear(*slopes):
    def make(rng, rows, inputs):
        X = rng.normal(size=(rows, inputs))
        return X, X[:, : len(slopes)] @ slopes + rng.normal(size=rows)

    return make


def shifted(count, shift, shared=0.0):
    """Two classes that differ in `count` inputs, which also share a factor."""

    def make(rng, rows, inputs):
        X, y = rng.normal(size=(rows, inputs)), np.arange(rows) % 2 == 0
        X[:, :count] += shift * y[:, None] + shared * rng.normal(size=(rows, 1))
        return X, y

    return make


def exclusive_or(rng, rows, inputs):
    X = rng.uniform(-1, 1, (rows, inputs))
    return X, X[:, 0] * X[:, 1] > 0


class Table(NamedTuple):
    make: object
    rows: int
    inputs: int
    real: int  # the first so many inputs
    seeds: int = 5


FRIEDMAN = Table(friedman_table, 400, 25, 5, 100)
NOISE = {"Two classes": Table(shifted(0, 0), 60, 500, 0, 20), "Numbers": Table(linear(0), 60, 500, 0, 20)}
MADE_UP = {
    "Friedman 1, short": Table(friedman_table, 100, 25, 5),
    "Friedman 1, wide": Table(friedman_table, 400, 500, 5),
    "Friedman 1, tall": Table(friedman_table, 20_000, 50, 5, 1),
    "Friedman 1, three noisy copies of each input": Table(with_copies, 400, 20, 5),
    "Exclusive or": Table(exclusive_or, 400, 20, 2),
    "Slopes from 2 down to 0.25": Table(linear(*np.geomspace(2, 0.25, 10)), 500, 30, 10),
    "Equal slopes": Table(linear(*[0.5] * 30), 300, 40, 30),
    "Slopes of 6, 4, 3, 2 and 2": Table(linear(6, 4, 3, 2, 2), 64, 6830, 5),
    "Classes 1.5 deviations apart": Table(shifted(5, 1.5), 64, 6830, 5),
    "Classes 0.8 apart, in correlated inputs": Table(shifted(100, 0.8, 0.4), 64, 6830, 100),
}


class Result(NamedTuple):
    kept: np.ndarray
    error: float  # the RMSE, or the percentage wrong
    claim: float  # the percentage inside the 90 % intervals, or the mean percentage given to the predicted class
    seconds: float


def measure(X, y, X_test, y_test, **settings):
    classes = y.dtype.kind != "f"
    model, started = (GAELMClassifier if classes else GAELMRegressor)(**settings), process_time()
    model.fit(X, y)
    seconds, predicted = process_time() - started, model.predict(X_test)
    if classes:
        error, claim = 100 * np.mean(predicted != y_test), model.predict_proba(X_test).max(axis=1).mean()
    else:
        low, high = model.predict_interval(X_test, 0.9)
        error, claim = np.sqrt(np.mean((predicted - y_test) ** 2)), np.mean((low <= y_test) & (y_test <= high))
    return Result(model.get_support(indices=True), error, 100 * claim, seconds)


def results(table, select_inputs, method="ensemble"):
    found = []
    for seed in range(FIRST_SEED, FIRST_SEED + table.seeds):
        X, y = table.make(np.random.default_rng(seed), table.rows + TEST_ROWS, table.inputs)
        sides = X[: table.rows], y[: table.rows], X[table.rows :], y[table.rows :]
        found.append(measure(*sides, method=method, select_inputs=select_inputs, random_state=seed))
    return found


def mean(found, field):
    return np.mean([getattr(result, field) for result in found])


def counts(table, found):
    """For each seed, the real inputs that were kept, and the other columns. A copy stands for its input."""
    stand_for = [result.kept % 5 if table.make is with_copies else result.kept for result in found]
    real = np.array([len(set(places[places < table.real])) for places in stand_for])
    return real, np.array([len(result.kept) for result in found]) - real


def friedman():
    """Every method gets the same columns, so the quickest counts them."""
    real, others = counts(FRIEDMAN, results(FRIEDMAN, True, "classic"))
    header("Seeds", "With all 5", "With no other", "1 other", "2 others", "More")
    row(FRIEDMAN.seeds, (real == 5).sum(), *np.bincount(others.clip(max=3), minlength=4))
    header("Method", "Test RMSE, all columns", "Chosen columns")
    for method in METHODS:
        both = [results(FRIEDMAN._replace(seeds=10), on, method) for on in (False, True)]
        row(f"`{method}`", *(f"{mean(found, 'error'):.2f}" for found in both))


def made_up():
    header("Table", "Rows × inputs", "Real inputs kept", "Others", "Error, all columns", "Chosen columns", "Claim")
    for name, table in MADE_UP.items():
        whole, chosen = results(table, False), results(table, True)
        real, others = counts(table, chosen)
        kept = f"{real.mean():.1f} of {table.real}", f"{others.mean():.1f}"
        errors = [f"{mean(found, 'error'):#.3g}" for found in (whole, chosen)]
        row(name, f"{table.rows:,} × {table.inputs:,}", *kept, *errors, f"{mean(chosen, 'claim'):.0f} %")


def noise():
    header("Method", "Test accuracy", "Mean probability of the predicted class", "Inside the 90 % intervals")
    for method in METHODS:
        classes, numbers = (results(table, True, method) for table in NOISE.values())
        shares = 100 - mean(classes, "error"), mean(classes, "claim"), mean(numbers, "claim")
        row(f"`{method}`", *(f"{share:.1f} %" for share in shares))


def timing():
    header("Rows × inputs", *(f"`{method}`, {columns}" for method in METHODS for columns in ("all", "chosen")))
    for table in (NOISE["Two classes"], FRIEDMAN, MADE_UP["Slopes of 6, 4, 3, 2 and 2"], MADE_UP["Friedman 1, tall"]):
        runs = [results(table._replace(seeds=3), on, method) for method in METHODS for on in (False, True)]
        row(f"{table.rows:,} × {table.inputs:,}", *(f"{median(r.seconds for r in found):.2f} s" for found in runs))


def suite_splits(frame, classes):
    X, y = frame.iloc[:, :-1], frame.iloc[:, -1].to_numpy(str if classes else float)
    for seed in range((4, 2, 1)[(len(frame) >= 450) + (len(frame) >= 1100)]):
        train, test = train_test_split(range(len(y)), test_size=0.3, random_state=seed, stratify=y if classes else None)
        yield seed, (X.iloc[train[:SUITE_ROWS]], y[train[:SUITE_ROWS]], X.iloc[test], y[test])


def suite(folder):
    header("Table", "Columns kept", *(f"`{method}`: error, chosen over all" for method in METHODS))
    lines = []
    for name, task in pd.read_csv(folder / "index.csv")[["name", "task"]].to_numpy():
        frame, classes, ratios = pd.read_csv(folder / f"{name}.csv"), task == "classification", []
        splits = list(suite_splits(frame, classes))
        for method in METHODS:
            whole, chosen = (
                [measure(*sides, method=method, select_inputs=on, random_state=seed) for seed, sides in splits]
                for on in (False, True)
            )
            ratios.append((mean(chosen, "error") + classes / 2) / (mean(whole, "error") + classes / 2))
        kept, columns = np.mean([len(result.kept) for result in chosen]), frame.shape[1] - 1
        row(name, f"{kept:.1f} of {columns}", *(f"{ratio:.2f}" for ratio in ratios))
        lines.append((kept / columns, *ratios))
    shares, *ratios = zip(*lines, strict=True)
    row("Mean, geometric for errors", f"{np.mean(shares):.0%}", *(f"{geometric_mean(each):.3f}" for each in ratios))


if __name__ == "__main__":
    sections = {section.__name__: section for section in (friedman, made_up, noise, timing)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sections", nargs="*", help="by default all, unless --suite is given")
    parser.add_argument("--suite", type=Path, metavar="FOLDER")
    options = parser.parse_args()
    for name in options.sections or ([] if options.suite else sections):
        sections[name]()
    if options.suite:
        suite(options.suite)
