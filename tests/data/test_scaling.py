import numpy as np
import pytest

from gaelm_ray import ELMRegressor, GAELMRegressor
from gaelm_ray.data.scaling import Scaling


@pytest.mark.parametrize("kind", ["minmax", "standard"])
@pytest.mark.parametrize(
    ("values", "constant"),
    [
        ([0.3, 0.1 + 0.2], True),
        ([1e9 / 3, np.nextafter(1e9 / 3, 0)], True),
        ([0.3, float(np.float32(0.3))], True),
        ([0, 0.1 + 0.2 - 0.3, -2.77555756156289e-17], True),
        ([1.1e-17, 2.3e-17, 4.7e-17], False),
        ([1.7e15, 1.7e15 + 1], False),
        ([5e6, 5e6 + 0.1], False),
        ([1, 1 + 1e-8, 1 + 2e-8, 1 + 3e-8], False),
    ],
)
def test_a_column_that_is_constant_but_for_rounding_is_not_scaled_up(values, constant, kind):
    assert (Scaling.fit(kind, np.array(values, dtype=float)[:, None]).factor[0] == 0) == constant


@pytest.mark.parametrize("model", [ELMRegressor(random_state=0), GAELMRegressor(generations=2, random_state=0)])
def test_such_a_column_moves_no_prediction(model):
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.random((80, 2)), rng.choice([0.3, 0.1 + 0.2], 80)])
    predicted = model.fit(X, X[:, 0] + X[:, 1]).predict([[0.5, 0.5, 0.3], [0.5, 0.5, 0.31]])
    assert predicted == pytest.approx([1, 1], abs=0.02) and predicted[0] == pytest.approx(predicted[1])
