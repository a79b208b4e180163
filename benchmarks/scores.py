"""Whether importances and probabilities are honest, and what they cost. A minute or two for each part.

python benchmarks/scores.py [importances] [wide] [probabilities] [cost]
"""

import sys
import tempfile
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from time import process_time
from unittest import mock

import numpy as np
import pandas as pd
from measure import header, row
from sklearn.datasets import load_breast_cancer, load_wine

import gaelm_ray
from gaelm_ray.methods import classic, metrics, scoring

MAIN_JOB = Path(__file__).parents[1] / "jobs" / "iris_wine.toml"
TABLES = 40


def job(source, measure, **settings):
    with tempfile.TemporaryDirectory() as folder:
        return measure(gaelm_ray.run(source, out=folder, backend="inline", save="none", quiet=True, **settings))


def made_up(rng, kind, useful):
    """200 rows of 10 inputs, and the settings for them. The target follows the first `useful` inputs."""
    values, settings = rng.normal(size=(200, 11)), {"time": "none", "group": "none"}
    if kind == "20 groups":
        values, settings["group"] = 0.5 * values + rng.normal(size=(20, 11)).repeat(10, axis=0), "group"
    elif kind == "a series that wanders":
        values = pd.DataFrame(values).ewm(alpha=0.3).mean().to_numpy() * 2
        settings["split"] = "ordered"
    y = values[:, :useful].sum(axis=1) + values[:, -1]
    frame = pd.DataFrame(values[:, :-1]).add_prefix("x").assign(y=np.where(y > 0, "a", "b") if kind == "classes" else y)
    frame = frame.assign(group=np.arange(200) // 10) if kind == "20 groups" else frame
    return frame, settings | {"target": "y"} | {"5-fold": {"split": "kfold"}, "1 repeat": {"repeats": 1}}.get(kind, {})


def steady_inputs(results):
    return set(results.importances.query("steady").input)


def importances():
    header(f"`elm`, {TABLES} tables each", "Noise: tables with any steady", "3 useful: found", "Of 7 others")
    for kind in ("random", "5-fold", "1 repeat", "classes", "20 groups", "a series that wanders"):
        rng, useful = np.random.default_rng(0), {"x0", "x1", "x2"}
        tables = ([made_up(rng, kind, count) for _ in range(TABLES)] for count in (0, 3))
        noise, signal = ([job(frame, steady_inputs, method="elm", **own) for frame, own in some] for some in tables)
        found, others = np.mean([(len(steady & useful), len(steady - useful)) for steady in signal], axis=0)
        row(kind, sum(map(bool, noise)), f"{found:.1f}", f"{others:.2f}")


def wide():
    header("64 × 6,830, `ensemble`", "Steady, for the seeds 0 and 1")
    X, noise = np.split(np.random.default_rng(0).normal(size=(64, 6831)), [-1], axis=1)
    frame = pd.DataFrame(X).add_prefix("x")
    for name, y in {"Noise": noise[:, 0], "x100 and x5000": X[:, 100] + X[:, 5000] + 0.3 * noise[:, 0]}.items():
        found = [job((frame, y), steady_inputs, method="ensemble", seed=seed) for seed in (0, 1)]
        row(name, "; ".join(", ".join(sorted(steady)) or "none" for steady in found))


def confidence(results):
    rows = results.predictions.assign(claimed=results.predictions.filter(like="probability_").max(axis=1))
    means = rows.assign(right=rows.actual == rows.prediction).groupby("method", sort=False)[["claimed", "right"]].mean()
    return [f"{100 * claimed:.0f}, {100 * right:.0f}" for claimed, right in means.to_numpy()]


def probabilities():
    methods, rng = ["elm", "classic", "ensemble", "kelm"], np.random.default_rng(0)
    header("The predicted class's mean probability, and the accuracy, in %", *methods)
    tables = {
        "Wine": load_wine(return_X_y=True),
        "Breast cancer": load_breast_cancer(return_X_y=True),
        "Made up, 200 rows": made_up(rng, "classes", 3)[0],
        "Noise, 200 rows": made_up(rng, "classes", 0)[0],
    }
    for name, table in tables.items():
        row(name, *job(table, confidence, method=methods, task="classification"))


def cost():
    """Each step is timed where it is called, since the whole job's time varies by more than they add."""
    steps = {
        "Calibration": (classic, "calibrate"),
        "Its random layers": (classic, "_unsearched"),
        "AUC": (metrics, "area_under_roc"),
        "Importances": (scoring, "measure_importances"),
        "The fit on the training rows": (scoring, "pack_fit"),
    }
    spent = dict.fromkeys(steps, 0.0)

    def timed(name, function, *arguments):
        started = process_time()
        result = function(*arguments)
        spent[name] += process_time() - started
        return result

    job(MAIN_JOB, bool, repeats=1)
    with ExitStack() as stack:
        for name, (module, function) in steps.items():
            stack.enter_context(mock.patch.object(module, function, partial(timed, name, getattr(module, function))))
        started = process_time()
        size = job(MAIN_JOB, lambda results: results.store.path.stat().st_size)
        whole = process_time() - started
    header(f"jobs/iris_wine.toml in one process: {whole:.1f} CPU s, {size / 880:.0f} bytes a run", "µs a run", "Share")
    for name, seconds in spent.items():
        row(name, f"{seconds / 880 * 1e6:.0f}", f"{100 * seconds / whole:.1f} %")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (importances, wide, probabilities, cost)}
    for name in sys.argv[1:] or parts:
        parts[name]()
