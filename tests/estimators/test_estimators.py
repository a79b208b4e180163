import pickle

import numpy as np
import pandas as pd
import pytest
from samples import make_frame
from sklearn.base import clone, is_regressor
from sklearn.datasets import load_iris, load_wine, make_classification, make_friedman1
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from gaelm_ray import (
    ELMClassifier,
    ELMRegressor,
    GAELMClassifier,
    GAELMRegressor,
    InputError,
    load_model,
    run,
    save_model,
)

QUICK = {"population": 6, "generations": 2}
CLASSIC = {"method": "classic", "random_state": 0}


def expected_failures(estimator):
    reason = "leaving out a weighted row is not leaving out one of its copies"
    weights = {f"check_sample_weight_equivalence_on_{kind}_data": reason for kind in ("dense", "sparse")}
    if getattr(estimator, "select_inputs", False):
        return weights | {"check_n_features_in_after_fitting": "an array of the chosen columns alone is accepted"}
    if is_regressor(estimator) and getattr(estimator, "method", "classic") == "classic":
        return {}
    return weights


@parametrize_with_checks(
    [
        ELMClassifier(),
        ELMRegressor(),
        GAELMClassifier(**QUICK),
        GAELMRegressor(**QUICK),
        GAELMClassifier(method="classic", **QUICK),
        GAELMRegressor(method="classic", **QUICK),
        GAELMRegressor(method="classic", select_inputs=True, **QUICK),
        GAELMClassifier(method="kelm", **QUICK),
        GAELMRegressor(method="kelm", **QUICK),
    ],
    expected_failed_checks=expected_failures,
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_it_works_in_a_pipeline_a_grid_search_and_cross_validation():
    X, y = load_wine(return_X_y=True)
    pipeline = make_pipeline(StandardScaler(), GAELMClassifier(**CLASSIC, **QUICK))
    search = GridSearchCV(pipeline, {"gaelmclassifier__hidden": [1, 25]}, cv=3).fit(X, y)
    assert search.best_params_ == {"gaelmclassifier__hidden": 25}
    assert cross_val_score(search.best_estimator_, X, y, cv=3).mean() > 0.9


@pytest.mark.parametrize(
    "labels",
    [
        np.array([7, -3, 100]),
        np.array(["甲", "b", "=1"]),
        np.array(["x", "y", "z"], dtype=object),
        np.array([True, False, True]),
        np.array([2.0, 1.0, 5.0]),
        np.array(["2020-01-01", "2021-05-01", "2019-01-01"], dtype="datetime64[D]"),
    ],
)
def test_labels_come_back_as_given_also_from_a_file(labels, tmp_path):
    X, y = load_iris(return_X_y=True)
    model = ELMClassifier(random_state=0).fit(X, labels[y])
    save_model(model, tmp_path / "model.npz")
    for predicted in (model.predict(X), load_model(tmp_path / "model.npz").predict(X)):
        assert predicted.dtype == labels.dtype and (predicted == labels[y]).mean() > 0.95


@pytest.mark.parametrize("dtype", ["Int64", "category", "string"])
def test_pandas_labels_come_back_as_given(dtype):
    X, y = load_iris(return_X_y=True)
    y = pd.Series(y).astype(dtype)
    predicted = ELMClassifier(random_state=0).fit(X, y).predict(X)
    assert predicted.dtype.kind != "f" and (predicted == y).mean() > 0.95


def test_frames_may_hold_text_missing_cells_and_unseen_categories():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"soil": rng.choice(["clay", "sand"], 200), "rain": rng.random(200), "noise": rng.random(200)})
    y = 10 * (X.soil == "clay") + 4 * X.rain
    X.loc[::17, "rain"] = np.nan
    model = ELMRegressor(random_state=0, alpha=0.01).fit(X, y)
    new = pd.DataFrame({"soil": ["clay", "sand", "peat", None], "rain": [0.5, np.nan, 0.5, 0.5], "noise": 0.5})
    predicted = model.predict(new)
    np.testing.assert_allclose(predicted[:2], [12, 2], atol=0.5)
    assert np.isfinite(predicted).all()
    assert model.feature_importances_.argsort().tolist() == [2, 1, 0]
    assert model.feature_importances_.sum() == pytest.approx(1)


def test_class_weight_moves_the_boundary():
    X, y = make_classification(600, 4, weights=[0.9], class_sep=0.5, random_state=0)
    plain, balanced = (ELMClassifier(class_weight=w, random_state=0).fit(X, y).predict(X) for w in (None, "balanced"))
    assert balanced[y == 1].mean() > plain[y == 1].mean() + 0.15


def test_probabilities_are_calibrated_on_new_rows():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(12_000, 2))
    y = rng.random(len(X)) < 1 / (1 + np.exp(-2 * X[:, 0]))
    model = GAELMClassifier(**CLASSIC, **QUICK, hidden=10).fit(X[:2000], y[:2000])
    shares = pd.DataFrame({"said": model.predict_proba(X[2000:])[:, 1], "seen": y[2000:]})
    bins = shares.groupby(pd.qcut(shares.said, 5), observed=True).mean()
    np.testing.assert_allclose(bins.said, bins.seen, atol=0.06)


def test_intervals_cover_their_share_of_new_rows():
    X, y = make_friedman1(6000, noise=1, random_state=0)
    model = ELMRegressor(random_state=0).fit(X[:1000], y[:1000])
    for level in (0.5, 0.9):
        low, high = model.predict_interval(X[1000:], level)
        assert ((low <= y[1000:]) & (y[1000:] <= high)).mean() == pytest.approx(level, abs=0.03)


@pytest.mark.parametrize("method", ["classic", "ensemble"])
def test_a_callback_sees_each_generation_and_can_stop_the_search(method, capsys):
    seen = []
    model = GAELMRegressor(method=method, verbose=1, callback=lambda s: seen.append(s) or s.generation == 2)
    model.fit(*make_friedman1(80, random_state=0))
    assert [state.best_loss for state in seen] == model.history_.best_loss.tolist() and len(seen) == 3
    assert model.n_evaluations_ >= seen[-1].evaluations > 0
    assert capsys.readouterr().err.count("generation") == 3


def test_a_sweep_does_not_simply_take_the_largest_size():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(70, 3))
    assert ELMRegressor(hidden="5:60:5", random_state=0).fit(X, X[:, 0] + rng.normal(size=70)).hidden_ <= 15


@pytest.mark.parametrize("method", ["classic", "ensemble"])
def test_the_estimator_and_the_command_fit_the_same_model(method, tmp_path):
    frame = make_frame(classes=3)
    run(frame, method=method, repeats=1, seed=5, out=tmp_path, save="models", backend="inline", **QUICK)
    X = frame.drop(columns="y0")
    fitted = pickle.loads(pickle.dumps(GAELMClassifier(method=method, random_state=5, **QUICK).fit(X, frame.y0)))
    loaded = load_model(tmp_path / "models" / f"data.{method}.npz")
    np.testing.assert_array_equal(loaded.predict_proba(frame.iloc[:, ::-1]), fitted.predict_proba(X))


def test_a_wrong_parameter_is_named():
    with pytest.raises(InputError, match=r"crossover_rate = 2 .* from 0 to 1"):
        GAELMRegressor(crossover_rate=2).fit([[0], [1]], [0, 1])


def test_a_loaded_model_can_be_fitted_again_with_its_class_weights(tmp_path):
    X, y = load_iris(return_X_y=True, as_frame=True)
    settings = {"method": "elm", "class_weight": "1=5", "repeats": 1, "save": "models", "backend": "inline"}
    run(X.assign(y=y), task="classification", out=tmp_path, **settings)
    [path] = (tmp_path / "models").glob("*.npz")
    model = clone(load_model(path))
    assert model.class_weight == {0: 1, 1: 5, 2: 1} and model.fit(X, y).score(X, y) > 0.9
