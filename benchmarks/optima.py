"""`optimize` on made-up functions with a known best: how close its first answer is, and whether its interval holds.

python benchmarks/optima.py [SEEDS] [METHOD ...]
"""

import contextlib
import io
import sys
import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.optimize import differential_evolution

from gaelm_ray import GAELMRegressor, optimize

ROWS, NOISE = 400, 0.05  # the noise is a share of the function's deviation


class Case(NamedTuple):
    draw: Callable  # a table of inputs, from a generator
    truth: Callable
    best: float
    wishes: dict = {}  # noqa: RUF012
    allowed: Callable = lambda x: True


def cube(count):
    return lambda rng: pd.DataFrame(rng.random((ROWS, count)), columns=[*"abcdefghij"[:count]])


def simplex(count):
    return lambda rng: pd.DataFrame(rng.dirichlet(np.ones(count), ROWS), columns=[*"abcde"[:count]])


def process(rng):
    catalyst = rng.choice(["Pd", "Ni", "Cu"], ROWS)
    return cube(3)(rng).assign(passes=rng.integers(1, 9, ROWS), catalyst=catalyst)


def process_yield(x):
    centre, bonus = x.catalyst.map({"Pd": 0.3, "Ni": 0.7, "Cu": 0.5}), x.catalyst.map({"Pd": 0, "Ni": 6, "Cu": -5})
    return 80 + bonus - 60 * (x.a - centre) ** 2 - 40 * (x.b - 0.4) ** 2 - 0.6 * (x.passes - 5) ** 2


def correlated(rng):
    a = rng.random(ROWS)
    return pd.DataFrame({"a": a, "b": a + 0.08 * rng.normal(size=ROWS), "c": rng.random(ROWS)})


def bells(rng):
    return pd.DataFrame(rng.normal(size=(ROWS, 5)), columns=[*"abcde"])


def two_peaks(x):
    wide, narrow = (x.a - 0.25) ** 2 + (x.b - 0.3) ** 2, (x.a - 0.8) ** 2 + (x.b - 0.7) ** 2
    return 8 * np.exp(-wide / 0.05) + 10 * np.exp(-narrow / 0.03)


def friedman(x):
    return 10 * np.sin(np.pi * x.a * x.b) + 20 * (x.c - 0.5) ** 2 + 10 * x.d + 5 * x.e


def blend_of_three(x):
    return 10 * x.a + 8 * x.b + 5 * x.c + 14 * x.a * x.b + 6 * x.b * x.c + 70 * x.a * x.b * x.c


def blend_of_five(x):
    return 6 * x.a + 9 * x.b + 7 * x.c + 2 * x.d + 4 * x.e + 20 * x.a * x.b + 16 * x.b * x.c + 18 * x.a * x.c


def best_blend(truth, count):
    def loss(parts):
        return -truth(pd.DataFrame((parts / parts.sum(axis=0)).T, columns=[*"abcde"[:count]])).to_numpy()

    found = differential_evolution(loss, [(1e-9, 1)] * count, rng=0, vectorized=True, updating="deferred", tol=1e-8)
    return -found.fun


def adds_up(names):
    return lambda x: np.allclose(x[[*names]].sum(axis=1), 1, atol=1e-9) and (x[[*names]] >= 0).all(axis=None)


CASES = {
    "two peaks": Case(cube(2), two_peaks, 10.0008),
    "Friedman 1, 5 idle": Case(cube(10), friedman, 30),
    "plane": Case(cube(5), lambda x: 5 * x.a + 4 * x.b - 3 * x.c + 2 * x.d - x.e, 11),
    "correlated": Case(correlated, lambda x: 20 - 30 * (x.a - 0.6) ** 2 - 20 * (x.b - 0.65) ** 2 - 9 * x.c**2, 20),
    "bell-shaped inputs": Case(
        bells, lambda x: 50 - (x.iloc[:, :5] - [1, -0.5, 0.8, 0, -1]) ** 2 @ [3, 2, 2, 1, 1], 50
    ),
    "whole and category": Case(process, process_yield, 86, {}, lambda x: (x.passes % 1 == 0).all()),
    "fixed and bounded": Case(
        process,
        process_yield,
        78.4,
        {"fix": {"catalyst": "Pd"}, "bound": {"b": (0.6, None)}},
        lambda x: (x.catalyst == "Pd").all() and (x.b >= 0.6).all(),
    ),
    "mixture of 3": Case(simplex(3), blend_of_three, best_blend(blend_of_three, 3), {}, adds_up("abc")),
    "mixture of 5": Case(simplex(5), blend_of_five, best_blend(blend_of_five, 5), {}, adds_up("abcde")),
    "sum given": Case(cube(3), blend_of_three, best_blend(blend_of_three, 3), {"sum": "a,b,c=1"}, adds_up("abc")),
}


def fitted(name, method, seed):
    case, rng = CASES[name], np.random.default_rng(seed)
    inputs = case.draw(rng)
    truth = case.truth(inputs)
    target = (truth + NOISE * truth.std() * rng.normal(size=ROWS)).rename("y")
    return GAELMRegressor(method=method, random_state=seed).fit(inputs, target), inputs, target


def measure(name, method, seed):
    case, (model, inputs, target) = CASES[name], fitted(name, method, seed)
    start = time.process_time()
    with contextlib.redirect_stderr(io.StringIO()):
        answers = optimize(model, inputs, target, maximize="y", **case.wishes)
    seconds, truth = time.process_time() - start, case.truth(answers)
    noise = NOISE * case.truth(inputs).std() * np.random.default_rng(seed).normal(size=(1000, 1))
    low, high = answers.prediction_low.to_numpy(), answers.prediction_high.to_numpy()
    measured = truth.to_numpy() + noise
    covered = (low <= measured) & (measured <= high)
    gap = 100 * (1 - truth[0] / case.best)
    return {
        "method": method,
        "function": name,
        "gap_%": gap,
        "within_2_%": gap <= 2,
        "allowed": case.allowed(answers),
        "truth_inside": low[0] <= truth[0] <= high[0],
        "cover_first": covered[:, 0].mean(),
        "cover_all": covered.mean(),
        "seconds": seconds,
    }


def main(seeds="3", *methods):
    methods = methods or ("ensemble", "kelm", "classic")
    runs = pd.DataFrame(measure(name, m, seed) for m in methods for name in CASES for seed in range(int(seeds)))
    for keys in (["method", "function"], ["method"]):
        groups = runs.groupby(keys, sort=False)
        print(groups.mean(numeric_only=True).assign(worst_gap=groups["gap_%"].max()).round(2).to_string())


if __name__ == "__main__":
    main(*sys.argv[1:])
