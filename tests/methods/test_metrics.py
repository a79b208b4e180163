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
    np.testing.assert_allclose(score("classification", actual, predicted).ravel(), expected)


def test_mape_of_a_zero_and_r2_of_a_constant_are_undefined():
    scores = score("regression", np.array([[0, 0.1], [2, 0.1], [4, 0.1]]), np.ones((3, 2)))
    undefined = {(METRICS["regression"][m], t) for m, t in np.argwhere(np.isnan(scores))}
    assert undefined == {("mape", 0), ("r2", 1)}
