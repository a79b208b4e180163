"""Each kind of model for tables gives, as ONNX and in Octave, what `gaelm predict` gives."""

import shutil
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from exporting.runners import Case, assert_same, needs_octave, predicted, run_matlab, run_onnx, session_of

from gaelm_ray import ELMClassifier, ELMRegressor, GAELMClassifier, GAELMRegressor, save_model
from gaelm_ray.exporting.settled import block_rows
from gaelm_ray.model.activations import ACTIVATIONS
from gaelm_ray.model.files import read_model

onnx = pytest.importorskip("onnx")
FIXTURES = Path(__file__).parents[1] / "fixtures"
QUICK = {"generations": 2, "random_state": 0}


def numbers(rows, columns=3, seed=0):
    return pd.DataFrame(np.random.default_rng(seed).normal(size=(rows, columns))).add_prefix("x")


def mixed(rows, seed=0):
    """With gaps, a constant and an empty column. Those of seed 1 lie further out, and have an unseen category."""
    rng, frame = np.random.default_rng(seed), numbers(rows, 2, seed) * (1 + 2 * seed)
    frame.insert(1, "土壤", rng.choice(["沙土", "it's 5%", "clay", "peat"][: 3 + seed], rows))
    frame["sown"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 2000, rows), "h")
    frame["site"] = pd.Categorical(rng.choice(["1", "2", "10"], rows))
    frame = frame.mask(rng.random(frame.shape) < 0.08)
    return frame.assign(constant=3.0 + seed * (np.arange(rows) % 2), empty=np.nan)


def signal(frame):
    return frame.x0.fillna(0) + np.sin(2 * frame.x1.fillna(0)) + (frame.get("土壤") == "clay")


def grades(frame, labels):
    return pd.Series(np.array(labels)[pd.qcut(signal(frame), len(labels), labels=False)], name="grade")


def on_mixed(estimator, target=signal, interval=0.8, rows=150):
    frame = mixed(rows)
    return estimator.fit(frame, target(frame)), mixed(40, 1), interval


def on_numbers(estimator, columns=3, rows=80, new_rows=30):
    frame = numbers(rows, columns)
    return estimator.fit(frame, signal(frame.assign(x1=frame.iloc[:, -1]))), 2 * numbers(new_rows, columns, 1), 0.9


def designed():
    """Two columns have a few values, and the new rows lie between them."""
    frame = mixed(150).assign(x0=lambda rows: rows.x0.round(), constant=np.arange(150) % 2 + 2.5)
    return ELMRegressor(random_state=0).fit(frame, several_numbers(frame)), mixed(40, 1), 0.9


def in_batches(estimator, target, interval):
    """Later batches bring a new category and values far out of range."""
    for batch in (mixed(400), mixed(400, 1).assign(x0=lambda rows: 50 * rows.x0), mixed(30)):
        estimator.partial_fit(batch, target(batch), **{} if interval else {"classes": ["c", "b", "a"]})
    return estimator, mixed(40, 1).assign(x0=lambda rows: 50 * rows.x0), interval


def several_numbers(frame):
    return pd.DataFrame({"a": signal(frame), "same": 7.0, "b": np.exp(signal(frame)), "c": signal(frame).round()})


def several_classes(frame):
    return pd.DataFrame({"a": grades(frame, ["好", "bad"]), "b": grades(frame, [3, 10, 20])})


def with_an_unseen_class():
    estimator, rows, _ = on_mixed(ELMClassifier(random_state=0), partial(grades, labels=["b", "c"]), None)
    coding = estimator.model_.coding
    target = replace(coding.columns[0], categories=("a", "b", "bb", "c"))
    estimator.model_ = replace(estimator.model_, coding=replace(coding, columns=(target,), classes=(np.array([1, 3]),)))
    return estimator, rows, None


FITTED = {
    **{name: partial(on_numbers, ELMRegressor(activation=name, random_state=0)) for name in ACTIVATIONS},
    "classic": partial(on_mixed, GAELMRegressor(method="classic", scale="standard", **QUICK)),
    "one_column": partial(on_numbers, GAELMRegressor(**QUICK), columns=1),
    "one_row": partial(on_numbers, GAELMRegressor(**QUICK), new_rows=1),
    "many_rows": partial(on_numbers, ELMRegressor(hidden=2000, random_state=0), new_rows=500),
    "byte_weights": partial(on_numbers, GAELMRegressor(**QUICK), columns=120),
    "ensemble": partial(on_mixed, GAELMRegressor(**QUICK)),
    "kelm": partial(on_mixed, GAELMRegressor(method="kelm", **QUICK)),
    "kelm_classes": partial(on_mixed, GAELMClassifier(method="kelm", **QUICK), several_classes, None),
    "selected": partial(on_mixed, GAELMRegressor(method="classic", select_inputs=True, **QUICK)),
    "weighted_classes": partial(
        on_mixed, ELMClassifier(class_weight={1: 5}, random_state=0), partial(grades, labels=[0, 1]), None
    ),
    "several_numbers": partial(on_mixed, GAELMRegressor(**QUICK), several_numbers),
    "no_interval": partial(on_mixed, ELMRegressor(random_state=0), several_numbers, None),
    "text_classes": partial(on_mixed, GAELMClassifier(**QUICK), partial(grades, labels=["低", "o'k", "高"]), None),
    "number_classes": partial(on_mixed, ELMClassifier(random_state=0), partial(grades, labels=[-1, 7]), None),
    "several_classes": partial(on_mixed, ELMClassifier(random_state=0), several_classes, None),
    "designed": designed,
    "online": partial(in_batches, ELMRegressor(random_state=0), signal, 0.9),
    "online_classes": partial(in_batches, ELMClassifier(random_state=0), partial(grades, labels=["c", "a"]), None),
    "unseen_class": with_an_unseen_class,
    "only_categories": lambda: (
        ELMRegressor(random_state=0).fit(mixed(80)[["土壤", "site"]], signal(mixed(80))),
        mixed(20, 1),
        0.5,
    ),
}
RELEASED = {
    f"{folder.name}_{path.stem}": path for folder in sorted(FIXTURES.iterdir()) for path in folder.glob("*.npz")
}
RELEASED = {name: path for name, path in sorted(RELEASED.items()) if path.stem in ("numbers", "classes")}
NAMES = [*FITTED, *RELEASED]


@pytest.fixture(scope="module")
def case_of(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tables")

    @cache
    def made(name):
        path = folder / f"{name}.npz"
        if name in FITTED:
            estimator, rows, interval = FITTED[name]()
            save_model(estimator, path)
            return Case(path, rows, interval)
        shutil.copy(RELEASED[name], path)
        rows = pd.read_csv(RELEASED[name].with_name("rows.csv"))[[column.name for column in read_model(path).columns]]
        return Case(path, rows, 0.8 if name.endswith("numbers") else None)

    return made


@pytest.mark.parametrize("name", NAMES)
def test_onnx_gives_the_predictions_of_gaelm_predict(case_of, name):
    case = case_of(name)
    assert_same(run_onnx(session_of(case), case.rows), predicted(case))
    onnx.checker.check_model(case.model.with_suffix(".onnx"), full_check=True)


@needs_octave
def test_matlab_gives_the_predictions_of_gaelm_predict(case_of, tmp_path):
    cases = {name: case_of(name) for name in NAMES}
    for name, (outputs, _) in run_matlab(cases, tmp_path).items():
        print(name)
        assert_same(outputs, predicted(cases[name]))


def test_the_cases_hold_every_part_of_a_model(case_of):
    models = [read_model(case_of(name).model) for name in NAMES]
    networks = [network for model in models for network in model.networks]
    assert {network.activation for network in networks} == {*ACTIVATIONS, "box", "kernel"}
    assert any(getattr(network, "exponential", None) is not None for network in networks)
    assert any(getattr(network, "weights", np.empty(0)).dtype == np.int8 for network in networks)
    assert any(model.trend for model in models) and any(model.spread is None for model in models)
    assert len(read_model(case_of("designed").model).tried.columns) == 2
    assert len(case_of("many_rows").rows) > 3 * block_rows(read_model(case_of("many_rows").model))


def test_a_table_of_numbers_has_one_input_and_the_prediction_first(case_of):
    session = session_of(case_of("many_rows"))
    assert [(each.type, each.shape) for each in session.get_inputs()] == [("tensor(double)", ["rows", 3])]
    assert (session.get_outputs()[0].name, session.get_outputs()[0].shape) == ("prediction", ["rows", 1])


@pytest.mark.parametrize("name", ["tanh", "ensemble", "text_classes"])
def test_onnx_gives_no_rows_for_no_rows(case_of, name):
    case = case_of(name)
    assert {len(values) for values in run_onnx(session_of(case), case.rows[:0]).values()} == {0}
