"""Importances on test rows, and the fit on the training rows."""

import numpy as np
import pandas as pd
import pytest
from samples import make_frame, read_export

from gaelm_ray import GAELMRegressor
from gaelm_ray.methods import importances
from gaelm_ray.methods.training_fit import most_rows, pack_fit, unpack_fit


def table(seed, slopes, rows=200, inputs=6):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(rows, inputs))).add_prefix("x")
    return frame.assign(y=sum(slope * frame[name] for name, slope in slopes.items()) + rng.normal(size=rows))


def steady(results):
    return results.importances.query("steady").input.tolist()


@pytest.mark.parametrize("protocol", [{}, {"split": "kfold", "repeats": 2}, {"split": "ordered"}, {"repeats": 1}])
def test_the_useful_inputs_are_ranked_and_no_others(job, protocol):
    found = read_export(job(table(0, {"x3": 3, "x1": 1.5}, 400), hidden=30, **protocol).folder, "importances.csv")
    ranked = found.dropna(subset="rank")
    assert ranked.input.tolist() == ["x3", "x1"] and ranked["rank"].tolist() == [1, 2] and (ranked.ci_low > 0).all()
    assert ranked.importance.tolist() == pytest.approx([2 * 9 / 12.25, 2 * 2.25 / 12.25], rel=0.35)


def test_on_noise_next_to_none_is_steady(job):
    tables = {f"t{seed}": table(seed, {}, 80, 20) for seed in range(20)}
    assert len(steady(job(tables, time="none"))) <= 1


def test_a_column_of_categories_is_one_input_of_a_classifier(job):
    frame = table(0, {}).assign(site=list("abcd") * 50)
    frame["y"] = np.where(frame.site.isin(["a", "b"]), "yes", "no")
    assert steady(job(frame, target="y", hidden=20, group="none")) == ["site"]


def test_a_wide_table_stores_few_inputs_and_finds_the_useful_one(job):
    results = job(table(0, {"x500": 5}, 240, 600), method="ensemble", hidden=None, repeats=2, generations=2)
    assert steady(results) == ["x500"] and len(results.importances) <= 2 * importances.MOST_SPANS


def test_only_the_first_splits_are_measured(job):
    [entry] = job(make_frame(), repeats=importances.MEASURED_SPLITS + 2).entries
    assert sum(map(bool, entry.details("importances", entry.splits))) == importances.MEASURED_SPLITS


@pytest.mark.parametrize("method", ["ensemble", "kelm"])
def test_swapping_a_step_at_a_time_equals_whole_passes(monkeypatch, method):
    frame = table(0, {"x0": 3, "x1": 2}, inputs=3)
    model = GAELMRegressor(method=method, generations=2, random_state=0).fit(frame.iloc[:, :3], frame.y).model_
    features, others = np.random.default_rng(1).normal(0, 3, (2, 20, 3))  # also past the training range
    parts, found = [slice(0), slice(0, 1), slice(1, 3)], []
    for work in (0, np.inf):
        monkeypatch.setattr(importances, "SMALL_WORK", work)
        found.append(importances.swapped_outputs(model, features, others, parts))
    np.testing.assert_allclose(*found, atol=2e-3)


def test_chosen_inputs_are_counted_and_keep_their_names_among_the_importances(job):
    short = {"population": 4, "generations": 2}
    results = job(table(0, {"x4": 3}), method="classic", select_inputs="false,true", repeats=3, **short)
    label, chosen = "classic+select_inputs=true", read_export(results.folder, "chosen_inputs.csv")
    records = results.entry_of("data", label).records
    assert set(chosen.method) == {label} and chosen.iloc[0, 2:].tolist() == ["x4", 3, 3, 1]
    assert len(chosen) == 6 and chosen.chosen.sum() == sum(len(record["inputs"]) for record in records)
    alone = read_export(results.folder, "input_errors.csv").set_index("inputs").error[1]
    assert alone == pytest.approx(np.mean([dict(record["input_errors"])[1] for record in records]))
    assert results.importances.query("rank == 1").input.tolist() == ["x4", "x4"]


@pytest.mark.parametrize("classes", [0, 3])
def test_the_stored_fit_gives_the_training_score(job, classes):
    [entry] = (results := job(make_frame(classes=classes), repeats=2)).entries
    fit = entry.fitted(1)
    errors = fit.predicted - entry.dataset.targets[fit.places]
    assert sorted([*fit.places, *entry.tested(np.array([1])).places]) == list(range(60))
    found = np.mean(errors == 0) if classes else np.abs(errors).mean()
    assert found == pytest.approx(results.runs["train_accuracy" if classes else "train_mae"][1], rel=1e-4)


def test_a_long_fit_is_thinned_from_end_to_end():
    targets, fitted = np.random.default_rng(0).normal(size=(2, 50_000, 2)) * [1e-9, 1e9]
    packed = pack_fit(np.arange(50_000), targets, fitted)
    places, values = unpack_fit(packed, targets)
    assert len(places) == most_rows(2) and places[[0, -1]].tolist() == [0, 49_999] and len(packed) < 5 * len(places)
    assert (np.abs(values - fitted[places]) < [1e-12, 1e6]).all()
