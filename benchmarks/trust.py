"""How far what we print can be trusted, on made-up tables. About a minute for each part.

    python benchmarks/trust.py [ensemble] [steadiness]

`ensemble` has trends, steps, repeated rows, few groups and skew. Each figure is a mean over the seeds 0 to 15, on new
rows. `steadiness` counts how often one of two methods is called steadier, where neither is and where one is.
"""

import sys

import numpy as np
from measure import header, row
from sklearn.ensemble import HistGradientBoostingRegressor

from gaelm_ray import GAELMRegressor
from gaelm_ray.data.dataset import Column, Dataset
from gaelm_ray.data.splits import Splitter
from gaelm_ray.execution.threads import one_thread
from gaelm_ray.stored.statistics import Luck, spread_test

SEEDS, NEW = range(16), 3000
TABLES, REPEATS = 400, (10, 30)
SPLITTERS = {
    "random": Splitter("random", 0, 0.3),
    "5-fold": Splitter("kfold", 0, folds=5),
    "10-fold": Splitter("kfold", 0, folds=10),
    "one test set": Splitter("ordered", 0, 0.3),
}


def fitted(X, y, groups=None, method="ensemble"):
    return GAELMRegressor(method=method, random_state=0).fit(X, y, groups=groups)


def rmse(predicted, actual):
    return np.sqrt(np.mean(np.square(predicted - actual)))


def covered(model, X, y):
    low, high = model.predict_interval(X, 0.9)
    return 100 * ((low <= y) & (y <= high))


def curved(rng, rows):
    X = rng.normal(size=(rows, 5))
    return X, np.sin(X[:, 0]) + X[:, 1] * X[:, 2] / 2 + 0.5 * rng.normal(size=rows)


def trend(rng):
    X = rng.uniform(0, 10, (300 + NEW, 3))
    X[300:, 0] += 10
    y = 3 * X[:, 0] + 2 * np.sin(X[:, 0]) + 5 * np.sin(X[:, 1]) + 0.2 * rng.normal(size=len(X))
    return fitted(X[:300], y[:300]).score(X[300:], y[300:])


def index(rng):
    windows = np.lib.stride_tricks.sliding_window_view(np.exp(rng.normal(0.0012, 0.01, 900).cumsum()), 6)
    X, y = windows[:, :5], windows[:, 5]
    return rmse(fitted(X[:600], y[:600]).predict(X[600:]), y[600:]) / rmse(X[600:, -1], y[600:])


def steps(rng):
    X = rng.normal(size=(1000 + NEW, 20))
    y = 2 * (X[:, 0] > 0.3) + 1.5 * (X[:, 1] > -0.5) * (X[:, 2] < 0.8) - (X[:, 2] > 0) + 0.3 * rng.normal(size=len(X))
    models = fitted(X[:1000], y[:1000]), HistGradientBoostingRegressor().fit(X[:1000], y[:1000])
    return np.divide(*(rmse(model.predict(X[1000:]), y[1000:]) for model in models))


def repeated(rng, copies, jitter):
    X, y = (values.repeat(copies, axis=0) for values in curved(rng, 200 + NEW))
    X, rows = X + jitter * rng.normal(size=X.shape), 200 * copies
    return covered(fitted(X[:rows], y[:rows]), X[rows:], y[rows:]).mean()


def grouped(rng, told_apart):
    groups = np.arange(150 + NEW) // 15
    X = rng.normal(size=(len(groups), 4))
    X = 0.3 * X + rng.normal(size=X.shape)[groups] if told_apart else X
    y = np.sin(X[:, 0]) + X[:, 1] + 0.7 * rng.normal(size=len(X))[groups] + 0.3 * rng.normal(size=len(X))
    return covered(fitted(X[:150], y[:150], groups[:150]), X[150:], y[150:]).mean()


def few_rows(rng, method):
    X, y = curved(rng, 50 + NEW)
    return covered(fitted(X[:50], y[:50], method=method), X[50:], y[50:]).mean()


def skewed(rng):
    X = rng.normal(size=(1000 + NEW, 5))
    y = np.exp(X[:, 0] + X[:, 1] / 2 + rng.normal(size=len(X)) / 2)
    model, X, y = fitted(X[:1000], y[:1000]), X[1000:], y[1000:]
    tenths = covered(model, X, y)[model.predict(X).argsort()].reshape(10, -1).mean(axis=1)
    return tenths[0], tenths[-1], 100 * np.mean(model.predict_interval(X)[0] < 0)


def mean(measure, *arguments):
    return np.mean([measure(np.random.default_rng(seed), *arguments) for seed in SEEDS], axis=0)


def ensemble():
    header("Made-up table", "Measured")
    row("A trend plus a curve, tested over the next whole range", f"R² {mean(trend):.2f}")
    row("A rising index from five lags: RMSE over that of the last value", f"{mean(index):.2f}")
    row("Steps in 3 of 20 inputs, 1,000 rows: RMSE over boosting's", f"{mean(steps):.2f}")
    header("Made-up table", "New rows inside 90 % intervals")
    row("200 rows, each entered twice", f"{mean(repeated, 2, 0):.0f} %")
    row("200 samples, with three readings that differ by 0.05 deviations", f"{mean(repeated, 3, 0.05):.0f} %")
    row("10 groups, each with an offset of its own", f"{mean(grouped, False):.0f} %")
    row("The same, where the inputs tell the groups apart", f"{mean(grouped, True):.0f} %")
    for method in ("ensemble", "classic"):
        row(f"50 rows, `{method}`", f"{mean(few_rows, method):.0f} %")
    bottom, top, negative = mean(skewed)
    row("A log-normal target: the bottom and the top tenth of the predictions", f"{bottom:.0f} % and {top:.0f} %")
    row("Its lower ends that are negative", f"{negative:.1f} %")


def least_squares(x, y, train, rng, nodes):
    """For each split, the outputs for all rows of a straight line, or of an ELM with so many random nodes."""
    values = np.array([[x, np.ones(len(x))]])
    if nodes:
        values = np.tanh(rng.uniform(-1, 1, (len(train), nodes, 2)) @ values)
    fitted = values * train[:, None]
    products = fitted @ values.mT + 1e-4 * np.eye(values.shape[1])
    return (np.linalg.solve(products, (fitted @ y)[..., None]).mT @ values)[:, 0]


def called_steadier(splitter, rows, classes, nodes):
    """In percent. Each method sees one of two inputs that tell equally much."""
    table = Dataset(np.empty((rows, 0)), (), np.zeros((rows, 1)), (Column("y"),), np.arange(rows))
    splits = [(repeat + 1, fold + 1) for repeat in range(max(REPEATS)) for fold in range(splitter.folds)]
    train = np.array([splitter.sides(table, *split).train for split in splits])
    tested, fixed = (~train).sum() / max(REPEATS), splitter.kind == "ordered"
    luck, rng, called = Luck.of(tested if fixed else rows, fixed, classes / tested), np.random.default_rng(1), []
    for _ in range(TABLES):
        *inputs, noise = rng.normal(size=(3, rows))
        y, scores = np.sign(sum(inputs) + noise) if classes else sum(inputs) + noise, []
        for x in inputs:
            outputs = least_squares(x, y, train, rng, nodes)
            errors = np.average(outputs * y < 0 if classes else np.square(outputs - y), axis=1, weights=~train)
            scores.append((errors if classes else np.sqrt(errors)).reshape(-1, splitter.folds).mean(axis=1))
        called.append(significant(*scores, luck))
    return 100 * np.mean(called, axis=0)


def significant(first, second, luck):
    """For each of `REPEATS`: with the table's luck, and without."""
    return [[spread_test(first[:n], second[:n], own).p < 0.05 for own in (luck, Luck())] for n in REPEATS]


def steadiness():
    columns = [f"{repeats} repeats" for repeats in REPEATS]
    header("Equally steady: the mean and the worst setting (without the correction)", *columns)
    for classes in (False, True):
        for name, splitter in SPLITTERS.items():
            methods = (3,) if splitter.kind == "ordered" else (0, 3)  # a line has no spread on one test set
            rates = [called_steadier(splitter, rows, classes, nodes) for rows in (40, 100, 300) for nodes in methods]
            pairs = zip(np.mean(rates, axis=0), np.max(rates, axis=0), strict=True)
            cells = [f"{usual[0]:.1f}, {worst[0]:.1f} % ({usual[1]:.1f}, {worst[1]:.1f})" for usual, worst in pairs]
            row(f"{'Classes' if classes else 'Numbers'}, {name}", *cells)
    header("Found, with normal scores (without the correction)", *columns)
    for name, luck in {"100 rows": Luck.of(100, False, 0), "one test set of 100": Luck.of(100, True, 0)}.items():
        for ratio in (2, 3, 10):
            draws = np.random.default_rng(1).normal(size=(TABLES, 2, max(REPEATS))) * [[1], [ratio]]
            found = 100 * np.mean([significant(*scores, luck) for scores in draws], axis=0)
            row(f"{ratio} times the spread, {name}", *(f"{now:.0f} % ({plain:.0f})" for now, plain in found))


if __name__ == "__main__":
    with one_thread():
        for part in sys.argv[1:] or ["ensemble", "steadiness"]:
            {"ensemble": ensemble, "steadiness": steadiness}[part]()
