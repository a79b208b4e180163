"""The kernel ELM: its short cuts against slow, obvious sums, and the method on any table."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from sklearn.datasets import make_blobs, make_friedman1
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import GridSearchCV
from sklearn.svm import SVR

from gaelm_ray import GAELMClassifier, GAELMForecaster, GAELMRegressor, load_model, save_model
from gaelm_ray.data.dataset import Column, Dataset
from gaelm_ray.evolution.search import draw
from gaelm_ray.methods.kernel import method, plan, space
from gaelm_ray.methods.kernel.genes import Genes, Tuning, penalty, penalty_slope
from gaelm_ray.methods.kernel.pilot import evidence_slope
from gaelm_ray.methods.kernel.solving import Landmarks, exact_solver, settle
from gaelm_ray.methods.kernel.space import KernelRows
from gaelm_ray.methods.workspace import Training
from gaelm_ray.settings.method import SEARCHES, method_settings

TUNING = Tuning(0.05, 1.3, (0.4, -0.2, 0.1))
TIES = {
    "leave_one_out": {},
    "unit_folds": {"groups": np.arange(60) % 9},
    "forward": {"ordered": True},
}


@pytest.fixture
def double(monkeypatch):
    monkeypatch.setattr(space, "SINGLE_ALPHA", np.inf)


def regressor(X, y, fitting=None, **settings):
    return GAELMRegressor(method="kelm", random_state=0, **settings).fit(X, y, **fitting or {})


def classifier(X, y, **settings):
    return GAELMClassifier(method="kelm", random_state=0, **settings).fit(X, y)


def smooth_table(rows=200, inputs=3, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, inputs))
    return X, np.sin(2 * X[:, 0]) + X[:, -1] + 0.1 * rng.normal(size=rows)


def training_of(**ties):
    """Weighted rows with two targets, two numbers and a text column."""
    rng = np.random.default_rng(1)
    X, y = smooth_table(60)
    X[:, 1] = rng.integers(3, size=60)
    columns = Column("a"), Column("b", "category", ("x", "y", "z")), Column("c")
    targets, weights = np.column_stack([y, y**2 + X[:, 1]]), rng.uniform(0.5, 2, 60)
    return Training(Dataset(X, columns, targets, (Column("y"), Column("z")), np.arange(60), weights, **ties), (0,))


def refitted(rows, tuning, fit, scored):
    """The textbook's kernel ELM with an intercept, fitted on the rows `fit`."""
    points, sample = rows.points(tuning), rows.sample
    kernel = np.exp(-cdist(points, points[fit], "sqeuclidean"))
    bordered = np.pad(kernel[fit] + np.diag(tuning.alpha / sample.roots[fit] ** 2), (0, 1), constant_values=1)
    bordered[-1, -1] = 0
    solved = np.linalg.solve(bordered, np.pad(sample.targets[:, fit].T, ((0, 1), (0, 0))))
    return (kernel[scored] @ solved[:-1] + solved[-1]).T


@pytest.mark.parametrize(
    ("kind", "fitness"), [*((kind, "loo") for kind in TIES), ("holdout", "holdout"), ("train", "train")]
)
def test_left_out_outputs_are_those_of_a_refit(kind, fitness):
    rows = KernelRows(training_of(**TIES.get(kind, {})), 60, fitness, "auto")
    sample, every = rows.sample, np.arange(60)
    if sample.leave_one_out:
        folds = [(np.delete(every, row), [row]) for row in every]
    else:
        folds = [(np.r_[tuple(sample.segments[s] for s in fit)], np.r_[tuple(scored)]) for fit, scored in sample.trials]
    expected = np.hstack([refitted(rows, TUNING, *fold) for fold in folds])
    assert sample.record["validation"] == kind
    np.testing.assert_allclose(rows.ridge(TUNING).outputs(TUNING.alpha), expected, atol=2e-3)


@pytest.mark.parametrize("kind", TIES)
def test_the_fitted_layer_is_the_textbooks_and_so_is_one_whose_landmarks_are_all_the_rows(kind, double, monkeypatch):
    training = training_of(**TIES[kind])
    rows = KernelRows(training, 60, "loo", "auto")
    exact, features = exact_solver(rows)(TUNING), rows.sample.features(slice(None))
    expected = refitted(rows, TUNING, np.arange(60), np.arange(60)).T
    np.testing.assert_allclose(exact.network.outputs(features), expected, atol=1e-9)
    monkeypatch.setattr("gaelm_ray.methods.kernel.solving.count_landmarks", lambda rows: rows)
    by_landmarks = Landmarks(training, TUNING, 60, "auto").solver({})(TUNING)
    np.testing.assert_allclose(by_landmarks.network.outputs(features), expected, atol=1e-5)
    np.testing.assert_allclose(by_landmarks.left_out, exact.left_out, atol=1e-5)


def test_the_pilots_slope_is_that_of_the_evidence_and_the_prior(double):
    rows = KernelRows(training_of(), 60, "loo", "auto")
    roots, targets = rows.sample.roots, rows.sample.targets * rows.sample.roots

    def value(logs):
        tuning = Tuning(*np.exp(logs[:2]), tuple(logs[2:]))
        inverse = np.linalg.inv(rows.kernel(tuning) + tuning.alpha * np.eye(60))
        total = roots @ inverse @ roots
        projected = inverse - np.outer(inverse @ roots, inverse @ roots) / total
        misfit = 59 * np.log(np.trace(targets @ projected @ targets.T))
        return (misfit - np.linalg.slogdet(inverse)[1] + np.log(total)) / 2 + penalty(tuning)

    logs = np.array([*np.log(TUNING[:2]), *TUNING.log_scales])
    expected = [(value(logs + step) - value(logs - step)) / 2e-5 for step in 1e-5 * np.eye(5)]
    np.testing.assert_allclose(evidence_slope(rows, TUNING) + np.r_[0, 0, penalty_slope(TUNING)], expected, atol=1e-5)


@pytest.mark.parametrize("kind", TIES)
def test_a_loss_does_not_depend_on_its_shard_and_float32_hardly_moves_it(kind, monkeypatch):
    genes, settings = Genes(TUNING, trusted=True, worth=60), method_settings("kelm", {})
    genomes = draw(*genes.bounds, 12, np.random.default_rng(0))

    def losses(genomes):
        return method.objective(training_of(**TIES[kind]), settings, genes, 60)(genomes)

    together = losses(genomes)
    assert together.tolist() == [losses(genome[None])[0] for genome in genomes]
    monkeypatch.setattr(space, "SINGLE_ALPHA", np.inf)
    np.testing.assert_allclose(together, losses(genomes), rtol=0.01)


def test_a_ridge_that_cannot_be_trusted_is_raised():
    solve = exact_solver(KernelRows(training_of(), 60, "loo", "auto"))
    wild = Tuning(1e-8, 1e4, (0.0,) * 3)
    assert not np.isfinite(solve(wild).loss)
    assert np.isfinite(settle(solve, wild, ()).loss)


def test_it_finds_the_inputs_that_matter_and_beats_a_tuned_svm():
    X, y = make_friedman1(800, 15, noise=0.5, random_state=0)
    model = regressor(X[:300], y[:300])
    svm = GridSearchCV(SVR(), {"C": [3, 30, 300], "gamma": [0.1, 0.3, 1]}, cv=3).fit(X[:300], y[:300])
    assert 1 - model.score(X[300:], y[300:]) < 0.3 * (1 - svm.score(X[300:], y[300:]))
    assert set(model.feature_importances_.argsort()[-5:]) == set(range(5))


@pytest.mark.parametrize("search", SEARCHES)
def test_every_search_lowers_the_loss_within_its_budget(search):
    X, y = smooth_table()
    model = regressor(X[:100], y[:100], search=search, max_evaluations=150, loss="mae")
    assert model.history_.best_loss.iloc[-1] < model.history_.best_loss.iloc[0]
    assert model.model_.about["evaluations"] == 150
    assert model.score(X[100:], y[100:]) > 0.9


def test_a_users_loss_is_what_is_lowered():
    X, y = smooth_table(100)

    def flat(actual, predicted):
        return predicted.std() - 10

    assert regressor(X, y, loss=flat, generations=30).predict(X).std() < 0.9 * regressor(X, y).predict(X).std()


def test_a_file_holds_the_training_rows_and_follows_its_documented_formula(tmp_path):
    X, y = smooth_table(120)
    save_model(regressor(X, y), tmp_path / "model.npz")
    predicted = load_model(tmp_path / "model.npz").predict(X)
    np.testing.assert_array_equal(predicted, regressor(X, y).predict(X))
    with np.load(tmp_path / "model.npz") as arrays:
        scaled = (X - arrays["center_0"]) * arrays["factor_0"]
        bent = np.array(list(map(np.interp, scaled.T, arrays["knots_0"].T, arrays["levels_0"].T))).T
        np.testing.assert_allclose(arrays["centres_0"], bent, atol=1e-12)
        outputs = np.exp(-cdist(bent, arrays["centres_0"], "sqeuclidean")) @ arrays["beta_0"] + arrays["intercept_0"]
        np.testing.assert_allclose(outputs[:, 0] / arrays["factor_target"] + arrays["center_target"], predicted)


@pytest.mark.parametrize("rows", [1, 2, 3, 8])
def test_a_few_rows_give_finite_answers(rows):
    X, y = smooth_table(rows)
    model = regressor(X, y)
    assert np.isfinite(model.predict_interval(X + 1)).all()
    assert np.abs(model.predict(X + 1)).max() < 20
    np.testing.assert_allclose(classifier(X, np.arange(rows) % 2).predict_proba(X).sum(axis=1), 1)


def test_constant_inputs_or_targets_give_the_mean():
    X, y = smooth_table(40)
    np.testing.assert_allclose(regressor(X, np.full(40, 3.0)).predict(X), 3)
    np.testing.assert_allclose(regressor(np.ones_like(X), y).predict(X), y.mean(), atol=0.01)


def test_text_columns_gaps_and_a_wild_value_are_taken():
    X, y = smooth_table(300)
    frame = pd.DataFrame(X).add_prefix("x").assign(kind=np.array(list("abc"))[np.arange(300) % 3])
    y = y + 2 * (frame.kind == "b")
    frame.iloc[::17, 1], frame.iloc[5, 1] = np.nan, 1e12
    assert regressor(frame[:200], y[:200]).score(frame[200:], y[200:]) > 0.9


def test_rows_of_little_weight_count_for_little():
    X, y = smooth_table(300)
    spoilt = np.arange(200) % 2 == 0
    weighted = regressor(X[:200], y[:200] + 5 * spoilt, {"sample_weight": np.where(spoilt, 1e-4, 1)})
    assert weighted.score(X[200:], y[200:]) > 0.9


def test_balanced_weights_find_a_rare_class_and_do_not_learn_its_rows_by_heart():
    scores = []
    for seed in range(4):
        y = np.arange(2200) % 25 == 0
        X = np.random.default_rng(seed).normal(size=(2200, 4)) + y[:, None]
        model = classifier(X[:200], y[:200], class_weight="balanced")
        scores.append(balanced_accuracy_score(y[200:], model.predict(X[200:])))
    assert np.mean(scores) > 0.75  # the best possible is 0.84


def test_a_few_inputs_are_found_among_many_more_than_there_are_rows():
    X = np.random.default_rng(0).normal(size=(300, 500))
    y = X[:, 7] + X[:, 300] - X[:, 411]
    assert regressor(X[:100], y[:100]).score(X[100:], y[100:]) > 0.8


@pytest.mark.parametrize("shape", ["friedman", "wide noise"])
def test_intervals_cover_new_rows_on_small_tables(shape):
    covers = []
    for seed in range(12):
        X, y = make_friedman1(260, 10 if shape == "friedman" else 200, noise=1, random_state=seed)
        y = y if shape == "friedman" else np.random.default_rng(seed).normal(size=260)
        low, high = regressor(X[:60], y[:60]).predict_interval(X[60:], level=0.9)
        covers.append(np.mean((low <= y[60:]) & (y[60:] <= high)))
    assert 0.85 < np.mean(covers) < 0.95
    assert min(covers) > 0.6


def test_probabilities_are_as_sure_as_the_classes_are_right():
    X, y = make_blobs(1500, 4, centers=4, cluster_std=5, random_state=0)
    model = classifier(X[:500], y[:500])
    assert model.predict_proba(X[500:]).max(axis=1).mean() == pytest.approx(model.score(X[500:], y[500:]), abs=0.04)


def test_a_tall_table_is_fitted_on_landmarks_among_which_a_rare_class_has_some(monkeypatch):
    monkeypatch.setattr(plan, "EXACT_ROWS", 500)
    monkeypatch.setattr(plan, "MOST_SEARCHED", 300)
    monkeypatch.setattr(plan, "FEWEST_LANDMARKS", 100)
    monkeypatch.setattr(plan, "MOST_LANDMARKS", 100)
    monkeypatch.setattr(method, "SETTLED_ROWS", 500)
    X, y = smooth_table(3000)
    model = regressor(X[:2000], y[:2000])
    assert model.model_.nodes == model.model_.about["record"]["landmarks"] == 100
    assert model.score(X[2000:], y[2000:]) > 0.97
    rare = X[:, 0] > 2.3
    [kernel] = classifier(X, rare).model_.networks
    assert (cdist(kernel.centres, kernel.scaling.transform(X[rare])).min(axis=1) < 1e-9).sum() >= 4


def test_the_search_is_not_fooled_by_what_a_group_shares():
    rng = np.random.default_rng(0)
    groups = np.arange(240) % 20
    X = rng.normal(size=(20, 3))[groups] + 0.05 * rng.normal(size=(240, 3))
    model = regressor(X, rng.normal(size=20)[groups], {"groups": groups})
    assert model.model_.about["record"]["validation"] == "unit_folds"
    assert model.history_.best_loss.iloc[-1] > 0.5


def test_twins_are_one_centre():
    training = training_of()
    doubled = replace(training.dataset.take(np.tile(np.arange(60), 2)), twins=np.tile(np.arange(60), 2))
    assert len(KernelRows(training.with_rows(doubled), 120, "loo", "auto").points(TUNING)) == 60


def test_it_forecasts_from_windows_of_lags():
    y = np.sin(np.arange(212) * np.pi / 6) + 0.05 * np.random.default_rng(0).normal(size=212)
    model = GAELMForecaster(method="kelm", horizon=12, random_state=0).fit(y[:200])
    assert np.abs(model.forecast(y[:200]) - y[200:]).mean() < 0.1
