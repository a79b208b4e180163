"""A tall table's pass in tasks, against the same pass in one piece."""

import numpy as np
import pytest
from samples import make_dataset

from gaelm_ray import GAELMRegressor
from gaelm_ray.methods import sharing


@pytest.mark.parametrize("grouped", [False, True])
@pytest.mark.parametrize(
    "settings", [{"method": "elm"}, {"method": "elm", "alpha": 0}, {"method": "ensemble", "generations": 1}], ids=str
)
def test_stretches_of_rows_add_up_to_the_whole_fit(settings, grouped, monkeypatch):
    dataset, stretches, summarise = make_dataset(700), [], sharing.summarise_stretch
    fitting = {"sample_weight": np.linspace(1, 2, 700), "groups": np.arange(700) % 9 if grouped else None}

    def answers():
        model = GAELMRegressor(hidden=20, random_state=0, **settings)
        return model.fit(dataset.inputs, dataset.targets[:, 0], **fitting).predict_interval(dataset.inputs)

    def noting(training, whole, index, count):
        stretches.append(index)
        return summarise(training, whole, index, count)

    whole = answers()
    for name, value in {"STRETCH_WORK": 1, "FEWEST_ROWS": 200, "summarise_stretch": noting}.items():
        monkeypatch.setattr(sharing, name, value)
    np.testing.assert_allclose(answers(), whole, atol=1e-3 if settings["method"] == "ensemble" else 1e-7)
    assert set(stretches) == {0, 1, 2}


@pytest.mark.parametrize(("rows", "nodes"), [(10**6, 600), (10**6, 2500), (10**8, 600), (10**6, 20_000)])
def test_a_tall_pass_is_shared_while_its_summaries_are_small(rows, nodes):
    count = sharing.count_stretches(rows, nodes)
    assert count == 1 if nodes == 20_000 else count >= 4 and 8 * nodes**2 * count <= sharing.MOST_BYTES
