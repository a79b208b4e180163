from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from samples import make_dataset, make_frame, training_of
from sklearn.datasets import make_friedman1

import gaelm_ray
from gaelm_ray import GAELMClassifier, GAELMRegressor, InputError
from gaelm_ray.data.splits import Splitter
from gaelm_ray.execution.stepper import Stepper
from gaelm_ray.methods.runs import Run
from gaelm_ray.methods.selection.prices import Prices
from gaelm_ray.methods.selection.shortlist import MOST_ROWS, thinned
from gaelm_ray.methods.selection.subsets import Subsets
from gaelm_ray.methods.selection.substitutes import Substitutes
from gaelm_ray.methods.tasks import Evaluate
from gaelm_ray.methods.workspace import Split, Workspace
from gaelm_ray.settings.method import method_settings

SMALL = {"population": 4, "generations": 1, "select_inputs": True}
QUICK = SMALL | {"method": "classic", "random_state": 0}


def chosen(X, y, kind=GAELMRegressor, groups=None, **settings):
    return kind(**QUICK | settings).fit(X, y, groups=groups).get_support(indices=True).tolist()


@pytest.mark.parametrize("seed", range(5))
def test_friedman_keeps_its_five_inputs_and_at_most_two_others(seed):
    places = chosen(*make_friedman1(400, 25, noise=1, random_state=seed), random_state=seed)
    assert places[:5] == [0, 1, 2, 3, 4] and len(places) <= 7


def test_every_method_and_size_gets_the_same_columns():
    X, y = make_friedman1(150, 12, noise=2, random_state=0)
    others = [{"hidden": "5,9"}, {"method": "ensemble"}, {"method": "kelm", "search": "pso"}, {"method": "gwo"}]
    assert [chosen(X, y, **other) for other in others] == [chosen(X, y)] * len(others)


def test_where_every_column_is_kept_the_model_is_the_one_without_selection():
    X, y = make_friedman1(200, 5, random_state=0)
    with_it, without = (GAELMRegressor(**QUICK | {"select_inputs": on}).fit(X, y) for on in (True, False))
    np.testing.assert_array_equal(with_it.predict_interval(X), without.predict_interval(X))
    assert with_it.n_evaluations_ == without.n_evaluations_


def test_inputs_that_act_only_together_are_found():
    X = np.random.default_rng(0).uniform(-1, 1, (400, 15))
    places = chosen(X, X[:, 3] * X[:, 8] > 0, GAELMClassifier)
    assert {3, 8} <= set(places) and len(places) <= 4


def test_a_few_real_inputs_are_found_among_thousands():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(64, 2000))
    model = GAELMRegressor(**QUICK).fit(X, X[:, [5, 700, 1999]] @ [3, 2, 1] + rng.normal(0, 0.3, 64))
    assert model.get_support(indices=True).tolist() == [5, 700, 1999]
    assert "input_recalibrated" not in model.model_.about["record"]  # no luck could have done as much


def test_many_classes_that_differ_a_little_in_many_columns_keep_many():
    rng, y = np.random.default_rng(0), np.arange(60) % 10
    X = rng.normal(size=(60, 1000))
    X[:, :200] += rng.normal(0, 0.8, (10, 200))[y]
    places = np.array(chosen(X, y, GAELMClassifier))
    assert len(places) >= 15 and np.mean(places < 200) > 0.9


def test_one_of_a_column_s_copies_is_kept():
    X, y = make_friedman1(300, 5, noise=1, random_state=0)
    assert sorted(place % 5 for place in chosen(np.hstack([X, 3 * X + 1, -X]), y)) == [0, 1, 2, 3, 4]


def test_a_text_column_that_names_most_rows_stands_in_for_no_other():
    X, y = make_friedman1(200, 5, noise=1, random_state=0)
    assert chosen(pd.DataFrame(X).add_prefix("x").assign(name=[f"n{k % 170}" for k in range(200)]), y) == [*range(5)]


def test_a_noisy_target_hides_no_input_of_another():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 8))
    y = np.column_stack([X[:, 0] + 0.05 * X[:, 1] + rng.normal(0, 0.02, 300), 100 * rng.normal(size=300)])
    assert chosen(X, y)[:2] == [0, 1]


def test_a_tall_table_s_sample_keeps_the_rare_class_and_each_class_s_weight():
    dataset = make_dataset(20_000, classes=3)
    targets = np.where(np.arange(20_000) < 30, 2, dataset.targets[:, 0] > 0)
    weights = np.array([1.0, 2.0, 50.0])[targets]
    sample = thinned(training_of(replace(dataset, targets=targets[:, None] * 1.0, weights=weights))).dataset
    classes = sample.targets[:, 0].astype(int)
    assert np.bincount(classes).tolist() == [(MOST_ROWS - 30) / 2] * 2 + [30]
    np.testing.assert_allclose(np.bincount(classes, sample.weights), np.bincount(targets, weights))


def test_a_column_that_only_tells_groups_apart_is_not_chosen_for_that():
    rng = np.random.default_rng(0)
    groups = np.arange(400) // 10
    X = np.column_stack([rng.normal(size=400), rng.normal(size=(40, 6))[groups]])
    y = X[:, 0] + rng.normal(size=40)[groups] + rng.normal(0, 0.1, 400)
    assert len(chosen(X, y, groups=groups)) <= 3 < len(chosen(X, y))


@pytest.mark.parametrize(
    ("extras", "validation"),
    [({}, "leave_one_out"), ({"groups": np.arange(60) // 4}, "unit_folds"), ({"ordered": True}, "forward")],
)
def test_the_record_says_what_was_done(extras, validation):
    dataset = make_dataset(inputs=40, **extras)
    record = finished(dataset, 0).result.about["record"]
    assert record["input_validation"] == validation and record["input_candidates"] == 30
    assert record["table_columns"] == [column.name for column in dataset.columns]
    counts, errors = np.transpose(record["input_errors"])
    assert len(record["inputs"]) in counts and (np.diff(counts) > 0).all() and (errors > 0).all()


def finished(dataset, repeat, progress=None, rounds=10**6, shards=1):
    split = Split("data", Splitter("ordered" if dataset.ordered else "random", 0, 0.3), repeat, repeat)
    run, workspace = Run(split, method_settings("classic", SMALL), 5), Workspace(dataset, split)

    def result_of(task):
        if not isinstance(task, Evaluate):
            return task.perform(workspace)
        parts = np.array_split(task.genomes, shards)
        return np.concatenate([task._replace(genomes=part).perform(workspace) for part in parts])

    stepper = Stepper(run, progress)
    while stepper.tasks and (rounds := rounds - 1):
        stepper.tell(list(map(result_of, stepper.tasks)))
    return stepper


def test_a_run_is_the_same_in_shards_and_when_it_is_resumed():
    dataset = make_dataset(inputs=40, classes=2)
    whole = finished(dataset, 1).result
    assert finished(dataset, 1, shards=3).result == whole
    for rounds in (10, 40, 150):
        assert (stopped := finished(dataset, 1, rounds=rounds)).tasks
        assert finished(dataset, 1, stopped.progress).result == whole


def test_the_test_rows_do_not_reach_the_choice():
    dataset = make_dataset(80, inputs=10)
    first = finished(dataset, 1).result
    tested, inputs = np.frombuffer(first.test_index, "<i4"), dataset.inputs.copy()
    inputs[tested] = dataset.targets[tested]
    assert finished(replace(dataset, inputs=inputs), 1).result.record == first.record


def test_on_wide_noise_the_test_accuracy_is_at_chance(tmp_path):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 500))).add_prefix("x").assign(y=["a", "b"] * 30)
    results = gaelm_ray.run(frame, method="classic", **SMALL, repeats=6, backend="inline", out=tmp_path, save="none")
    assert results.runs.accuracy.mean() < 0.62


def test_the_selection_does_not_make_noise_look_sure():
    sure, covered = [], []
    for seed in range(5):
        rng = np.random.default_rng(seed)
        X, y = rng.normal(size=(1060, 500)), rng.normal(size=1060)
        sure.append(GAELMClassifier(**QUICK).fit(X[:60], y[:60] > np.median(y[:60])).predict_proba(X[60:]).max(axis=1))
        low, high = GAELMRegressor(**QUICK).fit(X[:60], y[:60]).predict_interval(X[60:], 0.9)
        covered.append((low <= y[60:]) & (y[60:] <= high))
    assert np.mean(sure) < 0.55 and 0.87 < np.mean(covered) < 0.97


ODD_TABLES = {
    "one column": lambda X, y: (X[:, :1], y),
    "three rows": lambda X, y: (X[:3], y[:3]),
    "two rows": lambda X, y: (X[:2], y[:2]),
    "constant columns": lambda X, y: (X * 0, y),
    "empty columns": lambda X, y: (np.where(np.arange(6) % 2, X, np.nan), y),
    "no values": lambda X, y: (X * np.nan, y),
    "constant target": lambda X, y: (X, y * 0),
    "a class of one row": lambda X, y: (X, np.append(y[1:], 7)),
    "two targets": lambda X, y: (X, np.column_stack([y, y[::-1] % 2])),
    "copied rows": lambda X, y: (np.tile(X, (3, 1)), np.tile(y, 3)),
    "huge values": lambda X, y: (X * 1e200, y),
}


@pytest.mark.parametrize("odd", ODD_TABLES)
@pytest.mark.parametrize("split", ["random", "ordered"])
def test_an_odd_table_keeps_a_column_and_gives_finite_answers(odd, split):
    X, y = ODD_TABLES[odd](np.random.default_rng(0).normal(size=(20, 6)), np.arange(20) % 3)
    classifier, regressor = (kind(**QUICK, split=split).fit(X, y) for kind in (GAELMClassifier, GAELMRegressor))
    assert classifier.get_support().any() and regressor.get_support().any()
    assert np.isfinite(np.hstack(classifier.predict_proba(X))).all()
    assert np.isfinite(regressor.predict_interval(X)).all()


def test_the_search_finds_the_best_subset_and_asks_about_none_twice():
    rng, wanted = np.random.default_rng(0), np.arange(16) % 3 == 0
    subsets, asked = Subsets(rng.permutation(16), Prices(wanted, 16, 100, 1, False), rng), []
    for _ in range(30):
        asked += list(masks := subsets.ask())
        subsets.tell(1.0 + (wanted & ~masks).sum(axis=1))
    assert (subsets.best == wanted).all() and len(np.unique(asked, axis=0)) == len(asked)


def test_a_dropped_feature_is_made_up_where_the_kept_ones_know_it_and_only_there():
    rng = np.random.default_rng(0)
    known = rng.normal(size=(20, 60))
    features = np.vstack([known, known[0] - 2 * known[1], rng.normal(size=60)])
    substitutes = Substitutes(features, np.arange(22), 60)
    made_up = substitutes.folded(np.eye(22), np.arange(22) < 20) @ known
    np.testing.assert_allclose(made_up, np.vstack([features[:21], np.zeros(60)]), atol=0.01)


def test_a_forecast_refuses_it(tmp_path):
    with pytest.raises(InputError, match="select_inputs = true cannot be used with horizon"):
        gaelm_ray.run(make_frame(), horizon=2, select_inputs=True, out=tmp_path)
