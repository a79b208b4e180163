"""Intervals and probabilities hold on new rows, on the tables where left-out rows flatter a model."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_classification

from gaelm_ray import ELMRegressor, GAELMClassifier, GAELMRegressor
from gaelm_ray.model.spread import quantile


def table(rows, seed=0, noise=0.5):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, 5))
    return X, np.sin(X[:, 0]) + X[:, 1] * X[:, 2] / 2 + noise * rng.normal(size=rows)


def covered(model, X, y, level=0.9):
    low, high = model.predict_interval(X, level)
    return (low <= y) & (y <= high)


def widths(model, X):
    return np.ptp(model.predict_interval(X), axis=0)


@pytest.mark.parametrize("method", ["classic", "ensemble"])
@pytest.mark.parametrize(("copies", "jitter"), [(2, 0), (3, 0.01), (3, 0.08)])
def test_repeated_rows_do_not_narrow_the_intervals(method, copies, jitter):
    X, y = (values.repeat(copies, axis=0) for values in table(2300))
    X, rows = X + jitter * np.random.default_rng(1).normal(size=X.shape), 300 * copies
    model = GAELMRegressor(method=method, random_state=0).fit(X[:rows], y[:rows])
    assert 0.85 < covered(model, X[rows:], y[rows:]).mean() < 0.95


@pytest.mark.parametrize("told_apart", [False, True])
def test_ten_groups_give_intervals_that_hold_in_new_groups(told_apart):
    covers, groups = [], np.arange(2400) // 15
    for seed in range(8):
        rng = np.random.default_rng(seed)
        X = rng.normal(size=(2400, 4))
        X = 0.3 * X + rng.normal(size=(160, 4))[groups] if told_apart else X
        y = np.sin(X[:, 0]) + X[:, 1] + 0.7 * rng.normal(size=160)[groups] + 0.3 * rng.normal(size=2400)
        model = GAELMRegressor(random_state=seed).fit(X[:150], y[:150], groups=groups[:150])
        covers.append(covered(model, X[150:], y[150:]).mean())
    assert 0.85 < np.mean(covers) < 0.95


def test_classic_on_fifty_rows_covers_its_share():
    covers = []
    for seed in range(12):
        X, y = table(1050, seed)
        covers.append(covered(GAELMRegressor(method="classic", random_state=seed).fit(X[:50], y[:50]), X[50:], y[50:]))
    assert 0.85 < np.mean(covers) < 0.95


def test_classic_on_fifty_rows_is_no_surer_than_it_is_right():
    excess = []
    for seed in range(12):
        X, y = make_classification(1050, 8, flip_y=0.1, random_state=seed)
        model = GAELMClassifier(method="classic", random_state=seed).fit(X[:50], y[:50])
        excess.append(model.predict_proba(X[50:]).max(axis=1).mean() - model.score(X[50:], y[50:]))
    assert -0.08 < np.mean(excess) < 0.03


@pytest.mark.parametrize("method", ["classic", "ensemble"])
def test_intervals_follow_a_skewed_target_and_stay_above_zero(method):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(6000, 5))
    y = np.exp(X[:, 0] + X[:, 1] / 2 + rng.normal(size=6000) / 2)
    model, X, y = GAELMRegressor(method=method, random_state=0).fit(X[:1000], y[:1000]), X[1000:], y[1000:]
    inside = covered(model, X, y)[model.predict(X).argsort()]
    assert min(inside[:500].mean(), inside[-500:].mean()) > 0.8 and inside.mean() < 0.94
    usual = (model.predict(X) >= 0) & ~model.outside_range(X).any(axis=1)
    assert model.predict_interval(X)[0][usual].min() >= 0


def test_intervals_follow_noise_that_grows_with_an_input():
    rng = np.random.default_rng(0)
    X = rng.uniform(-1, 1, (5000, 3))
    y = 3 * X[:, 0] + np.exp(1.5 * X[:, 1]) * rng.normal(size=5000) / 3
    inside = covered(ELMRegressor(random_state=0).fit(X[:1000], y[:1000]), X[1000:], y[1000:])
    np.testing.assert_allclose(pd.Series(inside).groupby(X[1000:, 1] > 0).mean(), 0.9, atol=0.05)


@pytest.mark.parametrize("method", ["elm", "classic", "ensemble"])
def test_intervals_widen_past_the_range_and_in_a_gap(method):
    rng = np.random.default_rng(0)
    x = np.r_[rng.uniform(0, 3, 100), rng.uniform(7, 10, 100)]
    model = GAELMRegressor(method=method, random_state=0).fit(x[:, None], np.sin(x / 3) + 0.05 * rng.normal(size=200))
    usual, gap, *outside = widths(model, [[2], [5], [15], [30], [2000]])
    assert gap > 1.5 * usual and 3 * usual < outside[0] < outside[1] < outside[2]
    assert covered(model, [[2000]], np.sin(2 / 3)).all()
    assert model.outside_range([[2], [5], [15], [np.nan]]).iloc[:, 0].tolist() == [False, False, True, False]


def test_a_higher_level_is_always_wider_even_past_the_last_residual():
    sizes = np.sort(np.random.default_rng(0).exponential(size=(20, 1)), axis=0)
    found = [quantile(sizes, level)[0] for level in np.linspace(0.001, 0.9999, 500)]
    assert (np.diff(found) > 0).all() and quantile(sizes, 10 / 21) == pytest.approx(sizes[9])
