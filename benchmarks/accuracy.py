"""The test error of `ensemble`, beside `classic`, four scikit-learn models and CatBoost, on a folder of tables.

    python benchmarks/accuracy.py FOLDER [peers] [parts] [uncapped] [kelm] [kelm_searches] [--quick]

FOLDER holds index.csv, with the columns `name` and `task`, and NAME.csv for each table, with the target last.
Text and gaps are allowed. CatBoost is left out unless it is installed. The last two sections set `kelm` beside `svm`.

Each table is split 70/30 with the seeds 0, 1, ...: 6, 3 or 2 times for under 450, under 1,100
or more rows, and with --quick 3, 2 or 1 times.
At most 1,500 rows train. An error is the RMSE, or the percentage wrong plus 0.5.
"""

import sys
from dataclasses import replace
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from statistics import geometric_mean
from time import process_time
from typing import NamedTuple

import numpy as np
import pandas as pd
from measure import header, row
from sklearn.metrics import log_loss
from sklearn.model_selection import train_test_split

from gaelm_ray.data.dataset import Column, Dataset
from gaelm_ray.data.encoding import Encoder
from gaelm_ray.data.twins import find_twins
from gaelm_ray.execution.fitting import whole_table
from gaelm_ray.execution.threads import one_thread
from gaelm_ray.methods import ensemble
from gaelm_ray.methods.dispatch import fit_table, sizes_of
from gaelm_ray.methods.ensemble.plan import Parts
from gaelm_ray.methods.tasks import Request
from gaelm_ray.methods.workspace import Workspace
from gaelm_ray.settings.method import SEARCHES, method_settings
from gaelm_ray.tables.frames import describe_frame

CAP = 1500
SPLITS = (3, 2, 1) if "--quick" in sys.argv else (6, 3, 2)
RIVALS = ("forest", "boosting", "svm", "mlp")
PEERS = [*RIVALS, "catboost"] if find_spec("catboost") else list(RIVALS)
PARTS = {  # the recipe, and the settings
    "The whole recipe": (Parts(), {}),
    "Evolution off: the best of the first population": (Parts(), {"generations": 0}),
    "No steering: mutation is random": (Parts(steering=False), {}),
    "No crossover": (Parts(), {"crossover_rate": 0}),
    "No rough island": (Parts(rough=False), {}),
    "No boxes": (Parts(boxes=False), {}),
    "No margins": (Parts(margins=False), {}),
    "No logarithm": (Parts(logs=False), {}),
    "One smooth island (sine)": (Parts(activations=("sine",)), {}),
    "No rotation genes": (Parts(rotation=False), {}),
    "No rank genes": (Parts(ranks=False), {}),
    "No widening: 128 nodes a member": (Parts(widening=False), {}),
    "No stacking: equal shares": (Parts(stacking=False), {}),
}
KELMS = {  # the settings of each variant
    **{f"`kelm`, `search = {search}`": {"search": search, "max_evaluations": 80} for search in SEARCHES},
    "`kelm`, `generations = 0`": {"generations": 0},
}


class Result(NamedTuple):
    """Means over a table's splits, but `seconds` of processor time, which are their sum."""

    error: float
    log_loss: float
    cover: float
    seconds: float


@cache
def tables():
    folder, found = Path(sys.argv[1]), {}
    for name, task in pd.read_csv(folder / "index.csv")[["name", "task"]].to_numpy():
        frame = pd.read_csv(folder / f"{name}.csv")
        targets, column = frame.iloc[:, -1], Column("target")
        if task == "classification":
            targets, labels = pd.factorize(targets, sort=True)
            column = Column("target", "category", tuple(map(str, labels)))
        columns, inputs = describe_frame(frame.iloc[:, :-1])
        found[name] = Dataset(inputs, columns, np.array(targets, float)[:, None], (column,), np.arange(len(frame)))
    return found


def splits(table, cap):
    classes = table.targets[:, 0] if table.task == "classification" else None
    for seed in range(SPLITS[(len(table) >= 450) + (len(table) >= 1100)]):
        train, test = train_test_split(np.arange(len(table)), test_size=0.3, random_state=seed, stratify=classes)
        yield seed, table.take(train[:cap]), table.take(test)


class CatBoost:
    """At its defaults, on one thread, with the features that every other model gets."""

    def __init__(self, training, seed):
        import catboost

        kind = catboost.CatBoostClassifier if training.task == "classification" else catboost.CatBoostRegressor
        self.encoder = Encoder.fit(training)
        self.model = kind(random_seed=seed, thread_count=1, verbose=0, allow_writing_files=False)
        self.model.fit(np.array(self.encoder.transform(training.inputs)), training.targets[:, 0])

    def predict(self, inputs):
        return self.model.predict(np.array(self.encoder.transform(inputs)), thread_count=1).reshape(-1, 1).astype(float)


def fit(method, training, seed, part):
    """The method's own steps, in this process. With no `part`, the model is as complete as a user's."""
    if method == "catboost":
        return CatBoost(training, seed)
    if method not in RIVALS:
        training = replace(training, twins=find_twins(training))
    recipe, values = PARTS[part] if part else (None, {})
    if method in KELMS:
        method, values = "kelm", KELMS[method]
    settings, workspace = method_settings(method, values), Workspace(training, whole_table(training, seed))
    request = Request(settings, sizes_of(settings)[0], np.random.default_rng(seed), complete=not part)
    steps, results = ensemble.fit(request, recipe) if part else fit_table(request), None
    while True:
        try:
            results = [task.perform(workspace) for task in steps.send(results)]
        except StopIteration as end:
            return end.value.model


@cache
def measure(name, method, cap, part):
    scores = []
    for seed, training, test in splits(tables()[name], cap):
        started = process_time()
        model = fit(method, training, seed, part)
        seconds, misses = process_time() - started, np.abs(model.predict(test.inputs) - test.targets)
        loss = cover = np.nan
        if test.task == "classification":
            error = 100 * np.mean(misses > 0) + 0.5
            if method in ("ensemble", "kelm", "forest") and not part:
                [shares] = model.probabilities(test.inputs)
                loss = log_loss(test.targets[:, 0], shares, labels=range(shares.shape[1]))
        else:
            error = np.sqrt(np.mean(misses**2))
            if method in ("ensemble", "kelm") and not part:
                low, high = model.interval(test.inputs, 0.9)
                cover = np.mean((low <= test.targets) & (test.targets <= high))
        scores.append((error, loss, cover, seconds))
    return Result(*np.mean(scores, axis=0)[:3], sum(score[3] for score in scores))


def result(method, name, cap=CAP, part=None):
    return measure(name, method, cap, part)


def ratio(name, method="ensemble", cap=CAP, part=None):
    """Over the best of the four scikit-learn models."""
    return result(method, name, cap, part).error / min(result(rival, name, cap).error for rival in RIVALS)


def names_of(task):
    return [name for name, table in tables().items() if table.task == task]


def rounded(error):
    return f"{float(f'{error:.3g}'):,g}"


def show_tables(names, methods, cap):
    header("Table", "Rows × inputs", *methods, "Over the best of four")
    for name in names:
        errors = [rounded(result(method, name, cap).error) for method in methods]
        row(name, "{:,} × {}".format(*tables()[name].inputs.shape), *errors, f"{ratio(name, cap=cap):.2f}")
    means = [f"{geometric_mean(ratio(name, method, cap) for name in names):.3f}" for method in methods]
    row("Over the best of four, geometric mean", "", *means, means[-1])


def peers():
    names = list(tables())
    show_tables(names, [*PEERS, "classic", "ensemble"], CAP)
    over_classic = geometric_mean(ratio(name) / ratio(name, "classic") for name in names)
    over_forest = [result("ensemble", n).log_loss / result("forest", n).log_loss for n in names_of("classification")]
    covers = [100 * result("ensemble", name).cover for name in names_of("regression")]
    ours, svm, mlp = (sum(result(method, name).seconds for name in names) for method in ("ensemble", "svm", "mlp"))
    header("What", "Measured")
    row("Test error over the best of four, geometric mean", f"{geometric_mean(map(ratio, names)):.3f}")
    for task, which in (("classification", "classes"), ("regression", "numbers")):
        row(f"The same on the tables of {which}", f"{geometric_mean(map(ratio, names_of(task))):.3f}")
    row("The worst table", f"{max(map(ratio, names)):.2f} ({max(names, key=ratio)})")
    row("Test error over `classic`'s with 30 nodes", f"{over_classic:.3f}")
    row("Fit time over the SVM's and the MLP's together", f"{ours / (svm + mlp):.2f} ({ours:.0f} s, {svm + mlp:.0f} s)")
    row("Test rows inside 90 % intervals", f"{np.mean(covers):.1f} % ({min(covers):.0f} to {max(covers):.0f} %)")
    row("Log loss over the forest's, geometric mean", f"{geometric_mean(over_forest):.2f}")


def parts():
    header("Recipe", "All tables", "Classes", "Numbers", "Worst table")
    for part in PARTS:
        groups = [tables(), names_of("classification"), names_of("regression")]
        ratios = [[ratio(name, part=part) for name in names] for names in groups]
        row(part, *(f"{geometric_mean(values):.3f}" for values in ratios), f"{max(ratios[0]):.2f}")


def uncapped():
    show_tables(sorted(tables(), key=lambda name: -len(tables()[name]))[:5], [*RIVALS, "ensemble"], None)


def over_svm(method, names, what="error"):
    return geometric_mean(getattr(result(method, name), what) / getattr(result("svm", name), what) for name in names)


def halves():
    """`kelm` was designed on the first table and every second one from there."""
    names = list(tables())
    return {"Used in design": names[::2], "Kept back": names[1::2], "All": names}


def kelm():
    for task in ("classification", "regression"):  # loading the libraries is no part of a fit's time
        seed, training, _ = next(splits(tables()[names_of(task)[0]], 200))
        for method in ("kelm", "svm"):
            fit(method, training, seed, None)
    header("Table", "Rows × inputs", "svm", "kelm", "Over the SVM's", "Time over the SVM's")
    for name, table in tables().items():
        errors = [rounded(result(method, name).error) for method in ("svm", "kelm")]
        ratios = [f"{over_svm('kelm', [name], what):.2f}" for what in ("error", "seconds")]
        row(name, "{:,} × {}".format(*table.inputs.shape), *errors, *ratios)
    header("Tables", "Error", "Classes", "Numbers", "Total time", "Time, geometric mean", "Inside 90 % intervals")
    for half, names in halves().items():
        classes, numbers = ([n for n in names if n in names_of(task)] for task in ("classification", "regression"))
        ours, theirs = (sum(result(method, name).seconds for name in names) for method in ("kelm", "svm"))
        covers = [100 * result("kelm", name).cover for name in numbers]
        row(
            half,
            *(f"{over_svm('kelm', some):.3f}" for some in (names, classes, numbers)),
            f"{ours / theirs:.2f} ({ours:.1f} s, {theirs:.1f} s)",
            f"{over_svm('kelm', names, 'seconds'):.2f}",
            f"{np.mean(covers):.1f} % ({min(covers):.0f} to {max(covers):.0f} %)",
        )


def kelm_searches():
    header("Error over the SVM's", *halves())
    for method in KELMS:
        row(method, *(f"{over_svm(method, names):.3f}" for names in halves().values()))


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    sections = {section.__name__: section for section in (peers, parts, uncapped, kelm, kelm_searches)}
    with one_thread():
        for chosen in [word for word in sys.argv[2:] if word != "--quick"] or sections:
            sections[chosen]()
