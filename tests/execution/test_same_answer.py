"""Where and how work is done never changes a result. These tests share one Ray, started as a caller would."""

import json
import sys
import threading
from functools import partial

import numpy as np
import pandas as pd
import pytest
from every_method import OF_SERIES, OF_TABLES
from execution.processes import linux_only, wait_for
from execution.rigs import LOOPBACK, Cluster
from samples import assert_same_results, make_frame, write_table
from sklearn.base import clone

import gaelm_ray
from gaelm_ray.execution.pool import Pool
from gaelm_ray.execution.scheduler import Scheduler

pytestmark = [pytest.mark.ray, linux_only]
CPUS = 3
JOB = """
data = ["classes.csv", "amounts.csv"]
repeats = 2
population = 7
generations = 4
save = ["predictions", "history", "models"]

[methods]
elm = {hidden = "4:6"}
classic = {hidden = "4:5", fitness = "loo"}
de = {hidden = 5, fitness = "holdout"}
pso = {hidden = 5}
ensemble = {}
boosting = {}
own = {method = "classic", hidden = "4:5", loss = "own_parts:distance", search = "own_parts:Wander"}
"""
OWN_PARTS = """
from own_neighbour import POWER, power

def distance(actual, predicted):
    return power(abs(actual - predicted)).mean()

class Wander:
    def __init__(self, lower, upper, population, rng):
        self.best, self.rng, self.population = (lower + upper) / 2, rng, population

    def ask(self):
        self.asked = self.best + self.rng.normal(size=(self.population, len(self.best))) / POWER
        return self.asked

    def tell(self, losses):
        self.best = self.asked[losses.argmin()]
"""


@pytest.fixture(scope="module", autouse=True)
def callers_ray():
    with Cluster(CPUS) as cluster, pytest.MonkeyPatch.context() as patch:
        for name, value in LOOPBACK.items():
            patch.setenv(name, value)
        patch.setenv("RAY_ENABLE_UV_RUN_RUNTIME_ENV", "0")
        import ray

        ray.init(cluster.address, log_to_driver=False)
        yield ray
        ray.shutdown()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Holds the job, and its results in-process."""
    folder = tmp_path_factory.mktemp("job")
    write_table(folder / "classes.csv", classes=3)
    write_table(folder / "amounts.csv", seed=1)
    files = {"job.toml": JOB, "own_parts.py": OWN_PARTS, "own_neighbour.py": "POWER = 3\npower = lambda x: x**POWER"}
    for name, text in files.items():
        (folder / name).write_text(text, encoding="utf-8")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "path", sys.path.copy())
        assert gaelm_ray.run(folder / "job.toml", out=folder / "inline", backend="inline").failures.empty
        yield folder


def assert_same_models(folder, expected):
    for path in (expected / "models").iterdir():
        with np.load(path) as wanted, np.load(folder / "models" / path.name) as found:
            np.testing.assert_equal(dict(found), dict(wanted))


@pytest.mark.parametrize("workers", [1, 2, 3])
def test_every_export_is_the_same_on_any_number_of_actors(folder, tmp_path, monkeypatch, callers_ray, workers, grain):
    calls, submit, dispatch = set(), Pool.submit, Scheduler._dispatch

    def noting(pool, actor, work, method, *arguments):
        calls.add((actor, method))
        submit(pool, actor, work, method, *arguments)

    def once_all_are_ready(scheduler):
        if calls or len(scheduler.pool.ready) == workers:
            dispatch(scheduler)

    monkeypatch.setattr(Pool, "submit", noting)
    monkeypatch.setattr(Scheduler, "_dispatch", once_all_are_ready)
    gaelm_ray.run(folder / "job.toml", out=tmp_path, backend="ray", workers=workers, grain=grain)

    assert sum(method == ("perform" if grain == "shards" else "advance") for _, method in calls) == workers
    assert_same_results(tmp_path, folder / "inline")
    assert_same_models(tmp_path, folder / "inline")
    assert len(list((tmp_path / "models").iterdir())) == 2 * 6
    wait_for(lambda: callers_ray.available_resources().get("CPU") == CPUS, "the caller's CPUs to come free")


@pytest.mark.parametrize(
    ("methods", "protocol"), [(OF_TABLES, {"repeats": 1}), (OF_SERIES, {"horizon": 2})], ids=["tables", "series"]
)
def test_every_method_of_the_catalogue_is_the_same_on_ray(tmp_path, methods, protocol):
    write_table(tmp_path / "amounts.csv")
    lines = ['data = "amounts.csv"', "hidden = 5", "population = 7", "generations = 4"]
    for label, own in methods.items():
        lines += [f"[methods.{label}]", *(f"{name} = {json.dumps(value)}" for name, value in own.items())]
    (tmp_path / "job.toml").write_text("\n".join(lines), encoding="utf-8")
    run = partial(gaelm_ray.run, tmp_path / "job.toml", save="predictions,history,models", **protocol)
    assert set(run(out=tmp_path / "inline", backend="inline").runs.method) == set(methods)
    for grain in ("runs", "shards"):
        run(out=tmp_path / grain, backend="ray", workers=2, grain=grain)
        assert_same_results(tmp_path / grain, tmp_path / "inline")
        assert_same_models(tmp_path / grain, tmp_path / "inline")


@pytest.mark.parametrize(
    ("estimator", "classes"), [(gaelm_ray.GAELMClassifier(method="classic"), 3), (gaelm_ray.GAELMRegressor(), 0)]
)
def test_an_estimator_is_the_same_on_ray(estimator, classes):
    X = make_frame(classes=classes)
    y = X.pop("y0")
    alone = clone(estimator).set_params(population=7, generations=4, random_state=0).fit(X, y)
    shared = clone(alone).set_params(backend="ray", n_jobs=2).fit(X, y)
    np.testing.assert_array_equal(shared.model_.outputs(X.to_numpy()), alone.model_.outputs(X.to_numpy()))
    pd.testing.assert_frame_equal(shared.history_, alone.history_, check_exact=True)


def test_a_callback_stays_in_the_callers_process_and_can_stop_the_fit():
    X = make_frame()
    y = X.pop("y0")

    def watch(backend):
        seen, unsendable = [], threading.Lock()

        def callback(state):
            with unsendable:
                seen.append(state)
            return state.generation == 3

        settings = {"method": "de", "hidden": 5, "population": 7, "random_state": 0, "callback": callback}
        return seen, gaelm_ray.GAELMRegressor(backend=backend, **settings).fit(X, y).predict(X).tolist()

    seen, predicted = watch("ray")
    assert [state.generation for state in seen] == [0, 1, 2, 3] and (seen, predicted) == watch("inline")


class Unsendable:
    def __init__(self):
        self.lock = threading.Lock()

    def __call__(self, actual, predicted):
        return np.abs(actual - predicted).mean()


def test_a_loss_that_cannot_be_sent_is_named_and_auto_works_in_process(tmp_path, capsys):
    settings = {"method": "classic", "loss": Unsendable(), "generations": 1, "repeats": 1, "save": "none"}
    with pytest.raises(gaelm_ray.InputError, match=r"Unsendable cannot be sent.*inline"):
        gaelm_ray.run(make_frame(), out=tmp_path, backend="ray", **settings)
    assert len(gaelm_ray.run(make_frame(), out=tmp_path, **settings).runs) == 1
    assert "so the work is done in-process" in capsys.readouterr().err


class Unloadable:
    def __reduce__(self):
        return int, ("this fails in the worker",)

    def __call__(self, actual, predicted):
        return 0.0


def test_a_loss_that_workers_cannot_load_fails_only_its_own_runs(tmp_path, grain):
    settings = {"method": "classic,svm", "loss": Unloadable(), "repeats": 3, "save": "none", "workers": 1}
    results = gaelm_ray.run(make_frame(), out=tmp_path, backend="ray", grain=grain, **settings)
    assert results.runs.method.tolist() == ["svm"] * 3 and len(results.failures) == 3
    assert results.failures.cause.str.fullmatch("ValueError: .*this fails in the worker'").all()
