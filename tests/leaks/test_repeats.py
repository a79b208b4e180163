import numpy as np
import pandas as pd
import pytest
from made_up import loaded, noise, readings, sides, timed, walks

from gaelm_ray import InputError, run
from gaelm_ray.data.twins import same_values
from gaelm_ray.training.validation import scheme_for


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize("seed", range(10))
def test_equal_rows_are_those_that_pandas_finds(seed):
    rng = np.random.default_rng(seed)
    values = rng.choice([0.0, -0.0, 1.5, np.nan, 7], size=(300, seed % 5 + 1))
    expected = pd.DataFrame(values + 0.0).groupby(list(range(values.shape[1])), dropna=False, sort=False).ngroup()
    assert same_values(values.T, 300).tolist() == expected.tolist()


@pytest.mark.parametrize("copied", [10, 200])
@pytest.mark.parametrize("fitness", ["loo", "holdout"])
def test_validation_never_scores_a_row_whose_twin_it_fits(copied, fitness, rng):
    frame = noise(rng)
    dataset = loaded(pd.concat([frame, frame[:copied]])).dataset
    scheme = scheme_for(dataset, fitness, rng)
    assert scheme.leave_one_out == (fitness == "loo" and copied == 10)
    for fold in scheme.folds:
        unseen = fold.scored if scheme.leave_one_out else set(fold.scored) - set(fold.fit)
        fit, scored = (np.concatenate([scheme.segments[s] for s in side]) for side in (fold.fit, unseen))
        fitted_copies = (dataset.inputs[scored, :1] == dataset.inputs[fit, 0]).sum(axis=1)
        assert (fitted_copies == scheme.leave_one_out).all()


def test_kfold_keeps_twins_in_one_fold(rng):
    train, test = sides(pd.concat([noise(rng)] * 2), split="kfold")
    assert len(test) == 80 and not set(train.index) & set(test.index)


def test_a_machine_at_rest_is_on_both_sides(rng):
    frame = readings(noise(rng, 60), rng).reset_index(drop=True)
    frame.iloc[:90, :-1] = 0.0
    assert all(20 < (side.a == 0).sum() < 70 for side in sides(frame))


def test_group_none_leaves_every_row_alone(rng):
    frame = readings(noise(rng, 60), rng)
    frame.insert(0, "patient_id", frame.index)
    assert loaded(frame).info.kept_whole == ("groups", "twins") and loaded(frame, group="none").info.kept_whole == ()


def test_training_rows_that_the_test_table_repeats_are_not_trained_on(rng, tmp_path):
    frame = noise(rng)
    frame[150:].to_csv(tmp_path / "test.csv", index=False)
    table = loaded(frame, test_data=tmp_path / "test.csv")
    assert table.info.splitter.sides(table.dataset, 1, 1).train.nonzero()[0].tolist() == list(range(150))
    assert "trains on the 150 that it does not repeat" in table.info.said_notes()[-1]
    frame[::-1].to_csv(tmp_path / "test.csv", index=False)
    with pytest.raises(InputError, match="repeats the inputs of the training rows"):
        loaded(frame, test_data=tmp_path / "test.csv")


def with_ids(rng, **ids):
    return pd.concat([pd.DataFrame(ids), noise(rng, 120)], axis=1)


@pytest.mark.parametrize(("settings", "groups"), [({}, 40), ({"drop": "patient_id"}, 40), ({"keep": "patient_id"}, 0)])
def test_an_id_groups_the_rows_unless_it_is_kept_as_an_input(settings, groups, rng):
    found = loaded(with_ids(rng, patient_id=np.arange(120) // 3), **settings).dataset.groups
    assert (0 if found is None else len(set(found))) == groups


@pytest.mark.parametrize(
    ("ids", "groups"),
    [
        ({"patient_id": np.arange(120) // 2, "ward_id": np.arange(120) // 10}, 12),
        ({"patient_id": np.arange(120) // 2, "clinic_id": np.arange(120) // 60}, 60),
        ({"id": [f"{'pP'[n % 2]}{n // 4}" for n in range(120)]}, 30),
        ({"id": [n // 3 if n % 3 == 0 else None for n in range(120)]}, 40),
        ({"id": [n // 3 if n < 111 else None for n in range(120)]}, 46),
    ],
    ids=["nested", "too few to join", "in either case", "written once", "missing"],
)
def test_ids_as_people_write_them_make_the_right_groups(ids, groups, rng):
    assert len(set(loaded(with_ids(rng, **ids)).dataset.groups)) == groups


def test_an_id_of_the_class_and_a_school_subject_are_no_groups(rng):
    frame = with_ids(rng, species_id=np.arange(120) % 3, subject=["art", "law"] * 60).assign(y=[*"pqr"] * 40)
    dataset = loaded(frame).dataset
    assert dataset.groups is None and dataset.columns[0].name == "subject"


@pytest.mark.parametrize(
    ("make", "earlier"),
    [
        (lambda rng: pd.concat([noise(rng)] * 2), {"group": "none"}),
        (lambda rng: with_ids(rng, patient_id=np.arange(120) // 3), {"group": "none"}),
        (walks, {"time": "none"}),
        (lambda rng: timed(walks(rng))[::-1], {"time": "none", "split": "ordered"}),
    ],
)
def test_runs_from_one_split_are_never_mixed_with_runs_from_another(make, earlier, rng, tmp_path):
    frame, settings = make(rng), {"method": "elm", "out": tmp_path, "save": "none", "backend": "inline"}
    run(frame, repeats=1, **earlier, **settings)
    with pytest.raises(InputError, match="holds another experiment"):
        run(frame, repeats=2, **settings)
    assert len(run(frame, repeats=2, **earlier, **settings).runs) == 2


def test_a_first_column_that_counts_subjects_needs_no_name(rng, tmp_path):
    with_ids(rng, id=np.arange(120) // 4 + 1).to_csv(tmp_path / "t.csv", header=False, index=False)
    assert len(set(loaded(tmp_path / "t.csv").dataset.groups)) == 30
