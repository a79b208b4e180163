"""The ridge in both forms, against refits that are written straight from the definition."""

import numpy as np
import pytest
from samples import make_dataset

from gaelm_ray.data.targets import fit_coding
from gaelm_ray.training import inverse, ridge
from gaelm_ray.training.ridge import Dual, Hidden, Primal, ridge_for
from gaelm_ray.training.sample import Sample
from gaelm_ray.training.solvers import Cholesky
from gaelm_ray.training.validation import scheme_for

ROWS, ALPHA = 40, 3.0
WEIGHTS = np.random.default_rng(1).uniform(0.2, 3, ROWS)
KINDS = {
    "plain": {},
    "weighted": {"weights": WEIGHTS},
    "grouped": {"groups": np.arange(ROWS) // 4, "weights": WEIGHTS},
    "ordered": {"ordered": True},
}


def sample_of(most_scored=ROWS, rows=ROWS, **extras):
    dataset, rng = make_dataset(rows, targets=2, **extras), np.random.default_rng(0)
    return Sample(dataset, fit_coding(dataset, "standard"), scheme_for(dataset, "loo", rng), most_scored, rng)


def hidden_of(values):
    return Hidden(lambda rows: values[:, :, rows].copy(), values.shape[1], values.dtype)


def refit(values, sample, seen, intercept):
    """Outputs on every row, from a ridge that saw only the rows `seen`."""
    design = np.c_[values.T, np.full(values.shape[1], float(intercept))]
    left = np.vstack([(design * sample.roots[:, None])[seen], ALPHA**0.5 * np.eye(len(values), len(values) + 1)])
    right = np.vstack([(sample.targets * sample.roots).T[seen], np.zeros((len(values), 2))])
    return (design @ np.linalg.lstsq(left, right)[0]).T


@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float32, 1e-3), (np.float64, 1e-9)])
@pytest.mark.parametrize(("nodes", "form"), [(8, Primal), (70, Dual)])
@pytest.mark.parametrize("intercept", [False, True])
@pytest.mark.parametrize("most_scored", [10, ROWS])
@pytest.mark.parametrize("kind", KINDS)
def test_left_out_outputs_equal_refits_without_the_row_its_group_or_its_future(
    kind, most_scored, intercept, nodes, form, dtype, tolerance, monkeypatch
):
    monkeypatch.setattr(ridge, "block_rows", lambda *_: 3)
    monkeypatch.setattr(inverse, "DIRECT_INVERSE", 32)
    sample, everything = sample_of(most_scored, **KINDS[kind]), np.arange(ROWS)
    values = np.random.default_rng(0).normal(1, size=(2, nodes, ROWS)).astype(dtype)
    fitted = ridge_for(hidden_of(values), sample, Cholesky(intercept))
    assert isinstance(fitted, form) and len(sample.scored) < most_scored + 3
    outputs, (beta, constant) = fitted.outputs(ALPHA)[1], fitted.readout(ALPHA)
    for place, row in enumerate(sample.scored):
        seen = everything != row
        if not sample.leave_one_out:
            [fit] = [fit for fit, scored in sample.trials if row in np.r_[tuple(scored)]]
            seen = np.r_[tuple(sample.segments[segment] for segment in fit)]
            own, others = sample.order[row], sample.order[seen]
            assert others.max() < own if kind == "ordered" else own // 4 not in others // 4
        np.testing.assert_allclose(outputs[:, place], refit(values[1], sample, seen, intercept)[:, row], atol=tolerance)
    expected = refit(values[1], sample, everything, intercept)
    np.testing.assert_allclose(beta[1] @ values[1] + constant[1, :, None], expected, atol=tolerance)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_both_forms_agree_where_lapack_does_the_work(dtype):
    sample = sample_of(300, rows=300, weights=np.linspace(0.5, 2, 300))
    hidden = hidden_of(np.random.default_rng(0).normal(1, size=(1, 320, 300)).astype(dtype))
    primal, dual = Primal(hidden, sample, Cholesky(intercept=True)), Dual(hidden, sample, intercept=True)
    np.testing.assert_allclose(primal.energy, dual.energy, rtol=1e-5)
    np.testing.assert_allclose(primal.outputs(30), dual.outputs(30), atol=1e-3)
    np.testing.assert_allclose(primal.readout(30).beta, dual.readout(30).beta, atol=1e-4)


@pytest.mark.parametrize("nodes", [8, 70])
def test_a_solve_that_cannot_be_trusted_gives_nan_for_that_layer_alone(nodes):
    values = np.random.default_rng(0).normal(size=(2, nodes, ROWS))
    values[0] = values[0, 0]
    outputs = ridge_for(hidden_of(values), sample_of(), Cholesky()).outputs(1e-14)
    assert np.isnan(outputs[0]).all() and np.isfinite(outputs[1]).all()
