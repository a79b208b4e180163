"""Intervals between the few values of a designed experiment."""

from dataclasses import replace

import numpy as np
import pytest
from made_up import design

from gaelm_ray import GAELMRegressor, load_model, save_model
from gaelm_ray.data.dataset import Column, Dataset
from gaelm_ray.model.tried import Tried

POINTS = design(5, 5, 4).to_numpy()
RESPONSES = (  # of the first, the model misses so much that its intervals still hold only half
    lambda a, b, c: 20 * np.abs(a - 1.7) + 10 * np.sin(b) * c,
    lambda a, b, c: np.exp(a / 2) * b + 3 * c,
    lambda a, b, c: 30 * a / (1 + a) + b * c,
    lambda a, b, c: (a - 2) ** 2 + 5 * np.sqrt(b * c),
)


def measured(response, rows):
    return response(*rows.T) + np.random.default_rng(0).normal(0, 0.1, len(rows))


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    path, found = tmp_path_factory.mktemp("tried") / "model.npz", []
    for response in RESPONSES:
        save_model(GAELMRegressor(random_state=0).fit(POINTS, measured(response, POINTS)), path)
        found.append(load_model(path).model_)
    return found


def dataset_of(inputs, columns=None, **ties):
    columns = columns or tuple(Column(f"x{n}") for n in range(inputs.shape[1]))
    return Dataset(inputs, columns, inputs[:, :1], (Column("y"),), np.arange(len(inputs)) + 1, **ties)


def cover(model, response, rows):
    (low, high), truth = model.interval(rows, 0.9), measured(response, rows)[:, None]
    return np.mean((low < truth) & (truth < high))


def test_intervals_mostly_hold_between_the_values_and_those_rows_are_not_outside(models):
    rows = np.random.default_rng(1).uniform(POINTS.min(axis=0), POINTS.max(axis=0), (2000, 3))
    pairs = list(zip(models, RESPONSES, strict=True))
    unwidened = np.mean([cover(replace(model, tried=None), response, rows) for model, response in pairs])
    assert np.mean([cover(model, response, rows) for model, response in pairs]) > max(0.8, unwidened)
    assert not models[0].outside(rows).any()


def test_intervals_at_the_values_past_them_and_for_gaps_are_as_they_were(models):
    rows = np.vstack([POINTS, [[9, -3, 0.5], [np.nan, 1.5, np.nan]]])
    np.testing.assert_array_equal(models[0].interval(rows, 0.9), replace(models[0], tried=None).interval(rows, 0.9))


def test_the_distance_is_that_from_the_nearest_value():
    rng = np.random.default_rng(0)
    values = [rng.normal(size=count) for count in (2, 32, 7)]
    inputs = np.column_stack([np.resize(own, 200) for own in values])
    new = rng.uniform(inputs.min(axis=0), inputs.max(axis=0), (50, 3))
    nearest = [np.abs(cells[:, None] - own).min(axis=1) / np.ptp(own) for cells, own in zip(new.T, values, strict=True)]
    np.testing.assert_allclose(Tried.fit(dataset_of(inputs)).between(new), np.transpose(nearest), atol=1e-12)


def test_only_columns_whose_values_outlast_leaving_a_unit_out_count():
    rows = np.arange(300.0)
    late_variety, gaps = np.maximum(rows, 150), np.where(rows % 7, rows % 3, np.nan)
    inputs = np.column_stack([rows % 5, rows // 30, rows % 33, late_variety, 0 * rows, gaps, rows % 2])
    columns = (*(Column(name) for name in "abcdef"), Column("g", "category", ("no", "yes")))
    assert Tried.fit(dataset_of(inputs, columns)).columns.tolist() == [0, 1, 5]
    assert Tried.fit(dataset_of(inputs, columns, groups=np.arange(300) // 30)).columns.tolist() == [0, 5]
    assert Tried.fit(dataset_of(inputs[:, 2:5])) is None
