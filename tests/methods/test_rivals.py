import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from samples import make_frame
from sklearn.cross_decomposition import PLSRegression
from sklearn.datasets import load_wine, make_classification, make_friedman1
from sklearn.dummy import DummyRegressor
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression, RidgeClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler
from sklearn.svm import SVR

from gaelm_ray import InputError, run
from gaelm_ray.data.dataset import Column, Dataset
from gaelm_ray.methods.rivals import pls, stock
from gaelm_ray.methods.rivals.learner import fit_rival
from gaelm_ray.methods.rivals.problem import Problem
from gaelm_ray.methods.workspace import Training
from gaelm_ray.settings.method import method_settings

QUICK = {"repeats": 2, "save": "predictions", "quiet": True, "backend": "inline"}
X, Y = make_friedman1(120, noise=0.5, random_state=0)


def training_of(inputs, targets, weights=None, classes=0):
    columns = tuple(Column(f"x{n}") for n in range(inputs.shape[1]))
    target = Column("y", "category", tuple(map(str, range(classes)))) if classes else Column("y")
    return Training(Dataset(inputs, columns, targets[:, None] * 1.0, (target,), np.arange(len(inputs)), weights), (0,))


def problem_of(inputs, targets, weights=None):
    return Problem(training_of(inputs, targets, weights), method_settings("pls", {}), inputs, targets, 0, 3)


def test_the_svm_is_tuned_as_a_grid_search_would():
    problem = problem_of(StandardScaler().fit_transform(X), (Y - Y.mean()) / Y.std())
    grid = {"C": stock.SVM_C, "gamma": [gamma / 10 for gamma in stock.SVM_GAMMA_TIMES_FEATURES]}
    slow = GridSearchCV(SVR(), grid, cv=problem.folds, scoring="neg_mean_squared_error")
    assert stock.SVM.learn(problem).tuned == slow.fit(problem.inputs, problem.targets).best_params_


def test_pls_chooses_the_components_that_a_grid_search_would():
    rng = np.random.default_rng(1)
    hidden = rng.normal(size=(80, 3))
    inputs, targets = hidden @ rng.normal(size=(3, 12)) + 0.3 * rng.normal(size=(80, 12)), hidden @ [1, -2, 0.5]
    problem = problem_of(inputs, (targets + 0.3 * rng.normal(size=80)))
    problem = Problem(problem.training, problem.settings, inputs, problem.targets[:, None], 0, 3)
    grid = {"n_components": range(1, 13)}
    slow = GridSearchCV(PLSRegression(scale=False), grid, cv=problem.folds, scoring="neg_mean_squared_error")
    slow.fit(inputs, problem.targets)
    learnt = pls.learn(problem)
    assert learnt.tuned["components"] == slow.best_params_["n_components"]
    np.testing.assert_allclose(learnt.estimator.predict(inputs), slow.predict(inputs), atol=1e-8)


def test_a_weight_in_pls_is_a_repeated_row():
    counts = np.random.default_rng(0).integers(1, 4, len(X))
    weighted = pls._components(problem_of(X, Y, counts * 1.0), Y[:, None], np.arange(len(X)), None, 3)
    slow = PLSRegression(3, scale=False).fit(X.repeat(counts, axis=0), Y.repeat(counts))
    np.testing.assert_allclose(weighted.predict(X)[:, 0], slow.predict(X), atol=1e-8)


@pytest.mark.parametrize("method", ["linear", "pls"])
def test_a_line_is_found_beside_text_a_constant_and_a_copy(method, tmp_path):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"a": rng.normal(size=90), "soil": rng.choice(["clay", "sand", "loam"], 90), "same": 1})
    table = table.assign(twice=2 * table.a, b=rng.normal(size=90))
    table = table.assign(y=3 * table.a + table.b + (table.soil == "clay"), z=table.a - table.b)
    results = run(table, target=["y", "z"], method=method, out=tmp_path, **QUICK)
    assert results.runs.r2.min() > 0.999


@pytest.mark.parametrize("name", ["linear", "pls", "svm", "forest"])
def test_probabilities_follow_the_classes_even_where_one_was_never_seen(name):
    inputs, codes = load_wine(return_X_y=True)
    training, learner = training_of(inputs[::2], codes[::2] + 1, classes=4), getattr(stock, name.upper())
    rival = fit_rival(training, learner.learn, learner.joint, 3, method_settings(name, {}), 0).model
    [shares] = rival.probabilities(inputs[1::2])
    np.testing.assert_allclose(shares.sum(axis=1), 1)
    assert not shares[:, 0].any() and (rival.predict(inputs[1::2])[:, 0] == codes[1::2] + 1).mean() > 0.9
    assert -np.log(shares[np.arange(len(shares)), codes[1::2] + 1]).mean() < 0.3


def test_an_estimator_with_no_scaling_predicts_what_it_would_alone(tmp_path):
    results = run((X, Y), method=SVR(C=5), scale="none", out=tmp_path, **QUICK)
    tested = results.predictions.query("repeat == 1")
    test = tested.row.to_numpy() - 1
    alone = SVR(C=5).fit(np.delete(X, test, axis=0), np.delete(Y, test))
    np.testing.assert_allclose(tested.prediction, alone.predict(X[test]))
    assert set(tested.method) == {"SVR"}


def test_what_an_estimator_has_learnt_from_the_test_rows_is_dropped(tmp_path):
    fresh = ExtraTreesRegressor(5, warm_start=True)
    first = run((X, Y), method=[fresh], out=tmp_path, **QUICK)
    second = run((X, Y), method=[fresh.fit(X, Y)], out=tmp_path, **QUICK)
    assert list(second.methods) == ["ExtraTreesRegressor"] and second.runs.r2.max() < 0.9
    pd.testing.assert_frame_equal(first.runs, second.runs)


def test_an_estimator_repeats_from_its_seed_as_an_object_as_text_and_from_the_saved_job(tmp_path):
    pd.DataFrame(X).add_prefix("x").assign(y=Y).to_csv(table := tmp_path / "t.csv", index=False)
    as_object = run(table, method=["elm", ExtraTreesRegressor(7, max_depth=4)], out=tmp_path / "a", **QUICK)
    text = "elm,sklearn.ensemble:ExtraTreesRegressor(n_estimators=7, max_depth=4)"
    for again in (
        run(table, method=text, out=tmp_path / "b", **QUICK),
        run(tmp_path / "a" / "job.toml", out=tmp_path / "c", save="predictions"),
    ):
        pd.testing.assert_frame_equal(again.predictions, as_object.predictions)


def test_estimators_of_one_class_and_changed_parameters_get_labels_of_their_own(tmp_path):
    both = run((X, Y), method=[SVR(), SVR(C=9)], out=tmp_path, **QUICK)
    assert list(both.methods) == ["SVR", "SVR-2"]
    [label] = run((X, Y), method=SVR(C=3), out=tmp_path, **QUICK).methods
    assert label.startswith("SVR+estimator=") and "C=3" in label


def test_a_pipeline_is_one_method_and_its_saved_job_says_that_it_cannot_be_built(tmp_path):
    pd.DataFrame(X).add_prefix("x").assign(y=X[:, 0] * X[:, 1]).to_csv(table := tmp_path / "t.csv", index=False)
    results = run(table, method=make_pipeline(PolynomialFeatures(), LinearRegression()), out=tmp_path / "a", **QUICK)
    assert results.runs.r2.min() > 0.999
    with pytest.raises(InputError, match="passed from Python"):
        run(tmp_path / "a" / "job.toml", out=tmp_path / "b")


@pytest.mark.ray
def test_an_estimator_with_a_step_of_the_users_runs_on_ray(tmp_path):
    (tmp_path / "steps.py").write_text("def squared(inputs):\n    return inputs**2\n", encoding="utf-8")
    (tmp_path / "main.py").write_text(
        "import steps, gaelm_ray\n"
        "from sklearn import linear_model, pipeline, preprocessing\n"
        "step = preprocessing.FunctionTransformer(steps.squared)\n"
        "own = pipeline.make_pipeline(step, linear_model.RidgeClassifier())\n"
        "runs = [gaelm_ray.run('wine', method=own, repeats=2, backend=backend, out=backend, save='none').runs\n"
        "        for backend in ('inline', 'ray')]\n"
        "assert len(runs[1]) == 2 and runs[0].accuracy.equals(runs[1].accuracy)\n",
        encoding="utf-8",
    )
    subprocess.run([sys.executable, "main.py"], cwd=tmp_path, check=True)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"method": SVR()}, "SVR is a regressor"),
        ({"method": StandardScaler()}, "not a scikit-learn estimator"),
        ({"method": "sklearn.svm:SVC(colour=1)"}, "check its parameters"),
        ({"method": "sklearn.svm:SVC(C=print(1))"}, "cannot read the parameters"),
        ({"method": "nowhere:Model"}, "cannot load"),
        ({"method": "estimator"}, "needs one"),
        ({"method": KNeighborsClassifier(), "class_weight": "balanced"}, "takes no sample_weight"),
        ({"class_weight": {"setossa": 2}}, "did you mean"),
        ({"class_weight": "setosa=0"}, "above zero"),
    ],
)
def test_what_cannot_be_run_is_refused_before_any_work(settings, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        run("iris", out=tmp_path / "out", **QUICK, **settings)
    assert not (tmp_path / "out").exists()


def rare_class():
    inputs, codes = make_classification(700, 6, weights=[0.93], class_sep=0.7, flip_y=0.02, random_state=1)
    return pd.DataFrame(inputs).add_prefix("x").assign(y=np.array(["A+, well", "ill"])[codes])


@pytest.mark.parametrize("method", ["elm", "classic", "ensemble", "linear", "pls", "svm", RidgeClassifier()], ids=str)
def test_balanced_weights_find_more_of_a_rare_class(method, tmp_path):
    results = run(rare_class(), method=method, class_weight="none,balanced", generations=3, out=tmp_path, **QUICK)
    found = results.predictions.query("actual == 'ill'").groupby("method").prediction.agg(lambda p: (p == "ill").mean())
    balanced, plain = found.sort_index()
    assert balanced > plain + 0.1


def test_weights_by_class_are_scikit_learns(tmp_path):
    table, weights = rare_class(), {"ill": 4, "A+, well": 0.5}
    results = run(table, method=LogisticRegression(), scale="none", class_weight=weights, out=tmp_path, **QUICK)
    tested = results.predictions.query("repeat == 1")
    train, inputs = table.drop(index=tested.row - 1), table.columns[:-1]
    alone = LogisticRegression(class_weight=weights).fit(train[inputs], train.y)
    assert list(tested.prediction) == list(alone.predict(table.loc[tested.row - 1, inputs]))


def test_class_weight_reaches_the_default_methods_and_is_refused_for_numbers(tmp_path):
    results = run("iris", class_weight="balanced", out=tmp_path / "a", **QUICK)
    assert [settings["class_weight"] for settings in results.methods.values()] == ["balanced"] * 3
    with pytest.raises(InputError, match="applies to classes"):
        run((X, Y), class_weight="balanced", out=tmp_path / "b", **QUICK)


class WithIntercepts(DummyRegressor):
    intercepts_ = np.zeros(3)


def test_an_estimator_with_intercepts_of_its_own_has_no_nodes(tmp_path):
    results = run(make_frame(), method=[WithIntercepts()], repeats=1, backend="inline", save="none", out=tmp_path)
    assert len(results.runs) == 1 and results.runs.hidden.isna().all()
