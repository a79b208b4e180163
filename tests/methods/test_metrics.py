import numpy as np
import pytest
from sklearn import metrics

from gaelm_ray.methods.metrics import METRICS, score


@pytest.mark.parametrize("seed", range(5))
def test_metrics_match_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    actual, predicted = rng.normal(size=(2, 30, 2))
    mse = metrics.mean_squared_error(actual, predicted, multioutput="raw_values")
    others = (metrics.mean_absolute_error, metrics.mean_absolute_percentage_error, metrics.r2_score)
    mae, mape, r2 = (metric(actual, predicted, multioutput="raw_values") for metric in others)
    np.testing.assert_allclose(score("regression", actual, predicted), [mse**0.5, mae, mse, 30 * mse, 100 * mape, r2])
    actual, predicted = 2 * rng.integers(6, size=(2, 12, 1))
    expected = metrics.accuracy_score(actual, predicted), metrics.f1_score(actual, predicted, average="macro")
    expected += (metrics.recall_score(actual, predicted, average="macro", labels=np.unique(actual)),)
    np.testing.assert_allclose(score("classification", actual, predicted).ravel(), [*expected, np.nan])


def test_mape_of_a_zero_and_r2_of_a_constant_are_undefined():
    scores = score("regression", np.array([[0, 0.1], [2, 0.1], [4, 0.1]]), np.ones((3, 2)))
    undefined = {(METRICS["regression"][m], t) for m, t in np.argwhere(np.isnan(scores))}
    assert undefined == {("mape", 0), ("r2", 1)}


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("seed", range(3))
def test_auc_matches_scikit_learn_with_ties(classes, seed):
    rng = np.random.default_rng(seed)
    actual, counts = rng.integers(classes, size=(50, 1)), rng.integers(1, 4, size=(50, classes))
    shares = counts / counts.sum(axis=1, keepdims=True)
    expected = metrics.roc_auc_score(actual[:, 0], shares[:, 1] if classes == 2 else shares, multi_class="ovr")
    assert score("classification", actual, actual, [shares])[-1] == pytest.approx(expected)


def test_a_class_that_is_not_tested_has_no_part_in_the_auc():
    actual, shares = np.array([[0], [0], [2], [2]]), np.array([[5, 3, 2], [4, 5, 1], [1, 6, 3], [3, 0, 7]]) / 10
    assert score("classification", actual, actual, [shares])[-1] == 1


def test_rows_of_one_class_have_only_an_accuracy():
    actual = np.zeros((4, 1))
    np.testing.assert_equal(score("classification", actual, actual, [np.eye(2)[[0] * 4]])[:, 0], [1, *[np.nan] * 3])
