"""The tests of significance, against outside references and in simulation."""

import numpy as np
import pytest
from samples import make_dataset
from scipy import stats
from sklearn.datasets import make_moons
from sklearn.model_selection import RepeatedStratifiedKFold, cross_val_score
from sklearn.svm import SVC

from gaelm_ray.data.splits import Splitter
from gaelm_ray.stored.statistics import (
    Luck,
    corrected_error,
    friedman,
    holm,
    holm_levels,
    margin_of,
    paired_test,
    ranks,
    spread_test,
)


def test_the_corrected_t_test_gives_the_values_of_scikit_learns_worked_example():
    """Its "Statistical comparison of models using grid search" prints t and a one-sided p, corrected and not."""
    X, y = make_moons(noise=0.352, random_state=1, n_samples=100)
    folds = RepeatedStratifiedKFold(n_splits=10, n_repeats=10, random_state=0)
    rbf, linear = (cross_val_score(SVC(kernel=k), X, y, scoring="roc_auc", cv=folds) for k in ("rbf", "linear"))
    for test_over_train, t, p in [(10 / 90, 0.750, 0.227), (0, 2.611, 0.005)]:
        found = paired_test(rbf, linear, test_over_train)
        assert round(found.mean / corrected_error(rbf - linear, test_over_train), 3) == t
        assert round(found.p / 2, 3) == p


def test_without_shared_rows_the_interval_and_p_are_scipys():
    first, second = np.random.default_rng(0).normal(size=(2, 12))
    expected = stats.ttest_rel(first, second)
    found = paired_test(first, second, 0)
    margin = margin_of(found.error, found.freedom)
    np.testing.assert_allclose([found.mean - margin, found.mean + margin], expected.confidence_interval())
    assert found.p == pytest.approx(expected.pvalue)


def test_holm_gives_the_values_of_statsmodels_and_skips_what_was_not_tested():
    adjusted = holm(np.array([0.04, 0.001, np.nan, 0.03, 0.012, 0.7, 0.012, 0.6]))
    np.testing.assert_allclose(adjusted, [0.12, 0.007, np.nan, 0.12, 0.072, 1, 0.072, 1])


@pytest.mark.parametrize("seed", range(20))
def test_an_interval_at_holms_level_excludes_zero_just_where_holms_p_is_significant(seed):
    t = np.append(np.random.default_rng(seed).normal(0, 3, 12), np.nan)
    p = 2 * stats.t.sf(np.abs(t), 9)
    margins = margin_of(1, 9, holm_levels(p))
    assert ((np.abs(t) > margins) == (holm(p) < 0.05)).all() and (margins >= margin_of(1, 9)).all()


@pytest.mark.parametrize("levels", [3, 1000])
def test_friedman_gives_scipys_values_with_and_without_ties(levels):
    errors = np.random.default_rng(1).integers(levels, size=(9, 4)).astype(float)
    mean_ranks, *test = friedman(errors)
    np.testing.assert_allclose(mean_ranks, stats.rankdata(errors, axis=1).mean(axis=0))
    np.testing.assert_allclose(test, stats.friedmanchisquare(*errors.T))


def test_scores_that_differ_by_rounding_tie_and_undefined_ones_rank_last():
    assert ranks(np.array([0.1 + 0.2, np.nan, 0.3, 0.0, np.inf])).tolist() == [2.5, 4.5, 2.5, 1, 4.5]
    assert friedman(np.ones((6, 3)))[1:] == (0, 1)


def test_a_difference_with_no_variance_is_never_significant():
    accuracy = np.array([40, 43, 41, 44, 42]) / 45
    assert paired_test(accuracy, accuracy, 0.4)[::3] == (0, 1)
    shifted = paired_test(accuracy + 1 / 45, accuracy, 0.4)
    assert shifted.mean == pytest.approx(1 / 45) and np.isnan(shifted[1:]).all()
    assert not spread_test(accuracy + 1 / 45, accuracy, Luck()).p < 0.05


def test_one_split_or_an_undefined_score_gets_no_test():
    np.testing.assert_equal(tuple(paired_test(np.array([3.0]), np.array([1.0]), 0.4)), (2, np.nan, np.nan, np.nan))
    assert np.isnan(paired_test(np.array([1, np.inf, 2]), np.ones(3), 0.4)).all()
    assert np.isnan(spread_test(np.arange(4.0), np.ones(4), Luck())).all()


def test_a_much_smaller_spread_is_found_whatever_the_means():
    calm, wild = np.random.default_rng(2).normal([[50], [0]], [[1], [10]], size=(2, 30))
    found = spread_test(calm, wild, Luck.of(100, False, 0))
    assert found.mean < 0 and found.p < 0.001


def line_error(x, y, train):
    """For each split, the test RMSE of a least-squares line."""
    x, y = (v - (train @ v / train.sum(axis=1))[:, None] for v in (x, y))
    slope = (train * x * y).sum(axis=1) / (train * x * x).sum(axis=1)
    return np.sqrt(np.average((y - slope[:, None] * x) ** 2, axis=1, weights=~train))


def centroid_error(x, y, train):
    """For each split, the share of test rows that lie nearer to the wrong class's mean."""
    low, high = ((rows @ x / rows.sum(axis=1))[:, None] for rows in (train & (y < 0), train & (y >= 0)))
    return np.average((abs(x - high) < abs(x - low)) != (y >= 0), axis=1, weights=~train)


def false_alarms(error, splitter, trials=2000, rows=100):
    """Each trial draws a new table and resamples it. Each method sees one of two equally informative inputs."""
    table, rng = make_dataset(rows), np.random.default_rng(0)
    places = [(repeat, fold) for repeat in range(1, 11) for fold in range(1, splitter.folds + 1)]
    train = np.array([splitter.sides(table, *place).train for place in places])
    ratio, p = (~train).sum() / train.sum(), []
    luck = Luck.of(rows, False, 10 / (~train).sum() if error is centroid_error else 0)
    for _ in range(trials):
        first, second, noise = rng.normal(size=(3, rows))
        pair = [error(x, first + second + noise, train) for x in (first, second)]
        by_repeat = [errors.reshape(10, -1).mean(axis=1) for errors in pair]
        p.append([paired_test(*pair, ratio).p, spread_test(*by_repeat, luck).p, paired_test(*pair, 0).p])
    return (np.array(p) < 0.05).mean(axis=0)


@pytest.mark.parametrize("error", [line_error, centroid_error])
@pytest.mark.parametrize(
    "splitter", [Splitter("random", 0, 0.3), Splitter("kfold", 0, folds=5)], ids=["random", "kfold"]
)
def test_equally_good_methods_are_called_different_at_most_seven_times_in_a_hundred(error, splitter):
    corrected, steadiness, plain = false_alarms(error, splitter)
    print(f"corrected {corrected:.2%}, steadiness {steadiness:.2%}, plain t-test {plain:.2%}")
    assert 0.02 < corrected <= 0.07
    assert steadiness <= 0.06
    assert plain > 0.25
