"""`ensemble` on tall tables: against scikit-learn's gradient boosting, and on two workers against one.

`boosting` is on one thread. In `million`, each fit has a process of its own and every core that it can use, and its
memory is that process's peak, the table included. `workers` starts Ray.
"""

import argparse
import resource
import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
from measure import header, make_table, parse_on_processor, row, seconds
from sklearn.datasets import make_friedman1
from sklearn.ensemble import HistGradientBoostingRegressor
from threadpoolctl import threadpool_limits

from gaelm_ray import GAELMRegressor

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


def in_own_process(table, name, rows):
    KINDS[name]().fit(*TABLES[table](300, 20))  # imports
    fitting, _, error = measure(table, rows, 20, KINDS[name](random_state=0))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return f"{fitting:.1f}", f"{error:.4g}", f"{peak / 1e9:.2f}"


def million(rows):
    header(f"Table of {rows:,} × 20", "Model", "Seconds", "Test RMSE", "Peak GB")
    for table in TABLES:
        for name in KINDS:
            with ProcessPoolExecutor(1, get_context("spawn")) as process:
                row(table, name, *process.submit(in_own_process, table, name, rows).result())


def workers(rows):
    """Ray's start and stop are timed apart, by a fit that takes no time."""
    X, y = TABLES["Friedman 1"](rows, 20)
    alone = GAELMRegressor(random_state=0)
    header(f"Friedman 1, {rows:,} × 20", "Seconds", "Less Ray's start and stop")
    row("In-process", f"{seconds(alone.fit, X, y):.1f}", "")
    times = []
    for count in (1, 2):
        on_ray = {"backend": "ray", "n_jobs": count, "random_state": 0}
        idle = seconds(GAELMRegressor(generations=0, hidden=2, **on_ray).fit, X[:20], y[:20])
        whole = seconds((shared := GAELMRegressor(**on_ray)).fit, X, y)
        assert np.array_equal(shared.predict(X[:1000]), alone.predict(X[:1000]))
        times.append(np.array([whole, whole - idle]))
        row(f"On Ray with {count}", *(f"{time:.1f}" for time in times[-1]))
    row("Two workers against one", *(f"{ratio:.2f}" for ratio in times[0] / times[1]))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (boosting, million, workers)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--rows", type=int, default=1_000_000, help="for `million` and `workers`")
    options = parse_on_processor(parser)
    GAELMRegressor().fit(*make_table(300, 20))  # imports and compiling
    for name in options.only:
        parts[name](options.rows)
