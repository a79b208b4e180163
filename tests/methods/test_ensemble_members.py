"""The members that have no island of their own, the trend, and twins."""

from itertools import product

import numpy as np
import pytest
from made_up import design
from samples import make_dataset, training_of
from scipy.interpolate import RegularGridInterpolator
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.model_selection import KFold, cross_val_score

from gaelm_ray import GAELMClassifier, GAELMRegressor, load_model, save_model
from gaelm_ray.methods.ensemble.boxes import fit_boxes
from gaelm_ray.methods.ensemble.folds import folds_of
from gaelm_ray.methods.ensemble.members import final_sample
from gaelm_ray.methods.ensemble.merging import distinct_rows
from gaelm_ray.methods.ensemble.trends import edge_slope
from gaelm_ray.model.boxes import Boxes
from gaelm_ray.settings.method import method_settings

SETTINGS = method_settings("ensemble", {})


def rmse(predicted, actual):
    return np.sqrt(np.mean(np.square(predicted - actual)))


def reloaded(model, tmp_path):
    save_model(model, tmp_path / "model.npz")
    return load_model(tmp_path / "model.npz")


def test_steps_in_a_few_of_many_inputs_are_found_as_well_as_by_boosting(tmp_path):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(4000, 20))
    y = 2 * (X[:, 0] > 0.3) + 1.5 * (X[:, 1] > -0.5) - (X[:, 2] > 0) + 0.3 * rng.normal(size=len(X))
    ours, boosting = (
        m.fit(X[:800], y[:800]) for m in (GAELMRegressor(random_state=0), HistGradientBoostingRegressor())
    )
    assert rmse(reloaded(ours, tmp_path).predict(X[800:]), y[800:]) < rmse(boosting.predict(X[800:]), y[800:])
    assert set(ours.feature_importances_.argsort()[-3:]) == {0, 1, 2}


def test_boxes_give_what_their_conditions_say():
    rng = np.random.default_rng(0)
    rows, others = rng.integers(5, size=(2, 1500, 6)).astype(float)
    features, thresholds, above = (
        rng.integers(6, size=(300, 4)),
        rng.integers(5, size=(300, 4)),
        rng.random((300, 4)) < 0.5,
    )
    boxes = Boxes(features, thresholds.astype(float), above, rng.normal(size=(300, 2)), np.array([1.0, 2.0]))

    def slowly(rows):
        return ((rows[:, features] > thresholds) == above).all(axis=2) @ boxes.beta + boxes.intercept

    np.testing.assert_allclose(boxes.outputs(rows), slowly(rows), atol=1e-10)
    [swapped] = boxes.swaps(rows, others, [slice(2, 4)])
    np.testing.assert_allclose(swapped, slowly(np.c_[rows[:, :2], others[:, 2:4], rows[:, 4:]]), atol=1e-10)


def test_the_left_out_outputs_of_boxes_know_nothing_of_their_rows():
    dataset = make_dataset(400, classes=2)
    np.random.default_rng(1).shuffle(dataset.targets)
    training = training_of(dataset)
    wanted = training.derive(final_sample, SETTINGS, 400).wanted
    left_out = fit_boxes(training, SETTINGS, 400, np.zeros(wanted.shape)).left_out
    assert np.corrcoef(left_out[0], wanted[0])[0, 1] < 0.12


@pytest.mark.parametrize("extras", [{}, {"groups": np.arange(60) // 5}, {"ordered": True}], ids=str)
def test_no_fold_fits_the_rows_that_it_judges(extras):
    sample = final_sample(training_of(make_dataset(**extras)), SETTINGS, 60)
    fitted, judge = folds_of(sample, np.random.default_rng(0))
    assert not fitted[judge, sample.scored].any() and fitted.any(axis=1).all()


def test_classes_that_follow_an_exact_rule_are_learned():
    X = np.array(list(product(range(1, 6), repeat=4)))
    y = np.sign(X[:, 0] * X[:, 1] - X[:, 2] * X[:, 3])
    assert (
        cross_val_score(GAELMClassifier(random_state=0), X, y, cv=KFold(4, shuffle=True, random_state=0)).mean() > 0.96
    )


def test_inputs_that_multiply_are_learned_down_to_the_smallest_targets(tmp_path):
    X = np.random.default_rng(0).normal(size=(1300, 3))
    y = np.exp(X @ [1, 0.7, 0.5])
    predicted = reloaded(GAELMRegressor(random_state=0).fit(X[:300], y[:300]), tmp_path).predict(X[300:])
    assert np.quantile(np.abs(predicted / y[300:] - 1), 0.9) < 0.2


@pytest.mark.parametrize("side", [-1, 1])
def test_a_trend_is_carried_past_the_range_but_a_typo_is_not(side, tmp_path):
    rng = np.random.default_rng(0)
    X = rng.uniform(0, 10, (500, 3))
    X[200:, 0] += 10 * side
    y = 3 * X[:, 0] + 5 * np.sin(X[:, 1]) + 0.2 * rng.normal(size=500)
    model = reloaded(GAELMRegressor(random_state=0).fit(X[:200], y[:200]), tmp_path)
    assert model.score(X[200:], y[200:]) > 0.98
    far, typo = model.predict([[50 * side, np.pi, 5], [5000 * side, np.pi, 5]])
    assert far == pytest.approx(150 * side, rel=0.03) and y[:200].min() - 5 < typo < y[:200].max() + 5


def test_a_rising_index_is_followed_from_its_lags():
    index = 100 * np.exp(np.random.default_rng(0).normal(0.0012, 0.01, 900).cumsum())
    windows = np.lib.stride_tricks.sliding_window_view(index, 6)
    X, y = windows[:, :5], windows[:, 5]
    predicted = GAELMRegressor(random_state=0).fit(X[:600], y[:600]).predict(X[600:])
    assert y.max() > 1.2 * y[:600].max() and rmse(predicted, y[600:]) < 1.3 * rmse(X[600:, -1], y[600:])


@pytest.mark.parametrize(
    ("curve", "least", "most"),
    [
        (lambda x: 2 * x, 1.95, 2.05),
        (lambda x: x + np.sin(3 * x), 0.9, 1.1),
        (lambda x: 5 * np.log(x + 1), 0.4, 0.6),
        (lambda x: 5 * np.tanh(x / 2 - 2.5), 0, 0.3),
        (lambda x: 5.0 * (x > 5), 0, 0.05),
        (lambda x: 5.0 * (x > 9), 0, 0.1),
    ],
    ids=["a line", "swings about a line", "a bend", "saturation", "a step", "a step at the edge"],
)
def test_only_a_slope_that_holds_at_the_edge_is_carried(curve, least, most):
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 10, 400)
    assert least <= edge_slope(x, curve(x) + 0.1 * rng.normal(size=400), np.ones(400)) <= most


def test_twins_become_their_mean_or_their_commonest_class():
    twins, weights = np.array([7, 3, 7, 5, 7, 3]), np.array([1.0, 1, 1, 1, 4, 3])
    numbers = make_dataset(6, twins=twins, weights=weights)
    merged, features, of_row = distinct_rows(training_of(numbers))
    assert of_row.tolist() == [2, 0, 2, 1, 2, 0] and merged.weights.tolist() == [2, 1, 2]
    for found, values in ((features, numbers.inputs), (merged.targets, numbers.targets)):
        np.testing.assert_allclose(found[2], np.average(values[::2], axis=0, weights=weights[::2]))
    classes = make_dataset(6, classes=3, twins=twins)
    classes.targets[:, 0] = [2, 1, 0, 2, 0, 1]
    assert distinct_rows(training_of(classes)).dataset.targets[:, 0].tolist() == [1, 2, 0]


def test_a_table_entered_twice_gives_about_the_model_of_the_table_entered_once():
    dataset = make_dataset(100)
    X, y, new = dataset.inputs, dataset.targets[:, 0], make_dataset(seed=1).inputs
    once, twice = (GAELMRegressor(random_state=0).fit(X.repeat(n, axis=0), y.repeat(n)) for n in (1, 2))
    assert rmse(twice.predict(new), once.predict(new)) < 0.15 * y.std()
    assert twice.history_.best_loss.min() > 0.5 * once.history_.best_loss.min()


@pytest.mark.parametrize("seed", range(4))
def test_between_the_levels_of_a_design_it_is_about_as_good_as_straight_lines(seed):
    def truth(rows):
        return 20 * np.abs(rows[:, 0] - 1.7) + 10 * np.sin(rows[:, 1]) * rows[:, 2]

    rng, inputs = np.random.default_rng(seed), design(5, 5, 4).to_numpy()
    targets = truth(inputs) + rng.normal(0, 0.1, len(inputs))
    between = rng.uniform(inputs.min(axis=0), inputs.max(axis=0), (500, 3))
    lines = RegularGridInterpolator(list(map(np.unique, inputs.T)), targets.reshape(5, 5, 4))
    model = GAELMRegressor(random_state=seed).fit(inputs, targets)
    assert np.std(model.predict(between) - truth(between)) < 2 * np.std(lines(between) - truth(between))
