"""`ensemble` on tall tables: against scikit-learn's gradient boosting, and on two workers against one.

`boosting` is on one thread. In `million`, each fit has a process of its own and every core that it can use, and its
memory is that process's peak, the table included. `workers` starts a Ray before it times anything.
"""

import argparse
import resource
import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from statistics import median

import numpy as np
from measure import header, make_table, parse_on_processor, row, seconds
from sklearn.datasets import make_friedman1
from sklearn.ensemble import HistGradientBoostingRegressor
from threadpoolctl import threadpool_limits

from gaelm_ray import GAELMRegressor
from gaelm_ray.execution.connection import connected

KINDS = {"boosting": HistGradientBoostingRegressor, "ensemble": GAELMRegressor}
TABLES = {
    "Friedman 1": lambda rows, inputs: make_friedman1(rows, inputs, noise=1, random_state=0),
    "Sines of all inputs": make_table,
}
TEST_ROWS = 20_000


def measure(table, rows, inputs, model):
    """The seconds to fit and to predict, and the test error."""
    X, y = TABLES[table](rows + TEST_ROWS, inputs)
    fitting, predicting = seconds(model.fit, X[:rows], y[:rows]), seconds(model.predict, X[rows:])
    return fitting, predicting, np.sqrt(np.mean((model.predict(X[rows:]) - y[rows:]) ** 2))


def boosting(rows):
    header("Table of 10,000 × 10", "Model", "Fit, s", "Predicting 20,000 rows, s", "Test RMSE")
    for table in TABLES:
        with threadpool_limits(1):
            turns = [
                [measure(table, 10_000, 10, kind(random_state=seed)) for kind in KINDS.values()] for seed in range(3)
            ]
        theirs, ours = np.median(turns, axis=0)
        for name, figures in [("boosting", theirs), ("ensemble", ours), ("ratio", ours / theirs)]:
            row(table, name, *(f"{figure:.3g}" for figure in figures[:2]), f"{figures[2]:.4g}")


def alone(table, name, rows):
    KINDS[name]().fit(*TABLES[table](300, 20))  # imports
    fitting, _, error = measure(table, rows, 20, KINDS[name](random_state=0))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return f"{fitting:.1f}", f"{error:.4g}", f"{peak / 1e9:.2f}"


def million(rows):
    header(f"Table of {rows:,} × 20", "Model", "Seconds", "Test RMSE", "Peak GB")
    for table in TABLES:
        for name in KINDS:
            with ProcessPoolExecutor(1, get_context("spawn")) as process:
                row(table, name, *process.submit(alone, table, name, rows).result())


def workers(rows):
    ways = [{"backend": "inline"}, {"backend": "ray", "n_jobs": 1}, {"backend": "ray", "n_jobs": 2}]
    header(f"Table of {rows:,} × 20", "In-process, s", "One worker, s", "Two workers, s", "Two against one")
    with connected(None, 2):
        turns = [
            [measure("Friedman 1", rows, 20, GAELMRegressor(random_state=0, **way)) for way in ways] for _ in range(2)
        ]
    assert len({error for turn in turns for _, _, error in turn}) == 1
    inline, one, two = (median(fitting for fitting, _, _ in way) for way in zip(*turns, strict=True))
    row("Friedman 1", f"{inline:.1f}", f"{one:.1f}", f"{two:.1f}", f"{one / two:.2f}")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (boosting, million, workers)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--rows", type=int, default=1_000_000, help="for `million` and `workers`")
    options = parse_on_processor(parser)
    GAELMRegressor().fit(*make_table(300, 20))  # imports and compiling
    for name in options.only:
        parts[name](options.rows)
