"""The method paragraph says what the runs did, and nothing else."""

import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from made_up import noise, readings, timed, with_signal
from made_up_series import seasonal
from samples import make_frame
from sklearn.neighbors import KNeighborsRegressor

from gaelm_ray import load_results
from gaelm_ray.catalog import METHODS, SEARCH_NAMES
from gaelm_ray.evolution.swarm import ParticleSwarm
from gaelm_ray.language import speaking
from gaelm_ray.report.account import paragraphs
from gaelm_ray.report.verdict import Verdict

FIXTURES = Path(__file__).parents[1] / "fixtures"
SERIES = pd.DataFrame({"month": pd.date_range("2010-01", periods=72, freq="MS"), "sales": seasonal(72)})
LEAVE_ONE_OUT, IN_GROUPS, FORWARD = "leave-one-out", "related rows kept in one fold", "forward validation"


class GWO(ParticleSwarm):
    pass


def mse(actual, predicted):
    return np.abs(actual - predicted).max()


def told(results):
    """In English. The Chinese must have the same numbers."""
    with speaking("zh"):
        chinese = " ".join(paragraphs(Verdict(results)))
    text = " ".join(paragraphs(Verdict(results))).replace("\xa0", " ")
    assert "@" not in text + chinese and "{" not in text + chinese
    assert set(re.findall(r"\d+", text.replace("the 5 % level", ""))) <= set(re.findall(r"\d+", chinese))
    return text


@pytest.fixture
def account(job):
    return lambda source, **settings: told(job(source, **{"repeats": 2, "save": "none"} | settings))


def table_of(kind):
    rng = np.random.default_rng(0)
    plain = with_signal(noise(rng, 80), rng)
    grouped = plain.assign(patient=np.arange(80) // 4)[["patient", *plain]]
    return {"plain": plain, "groups": grouped, "twins": readings(plain, rng, 2), "timed": timed(plain)}[kind]


@pytest.mark.parametrize(
    ("kind", "settings", "split", "validation"),
    [
        ("plain", {}, "split at random into 56 training and 24 test rows. This was repeated 2 times", LEAVE_ONE_OUT),
        ("plain", {"split": "kfold", "folds": 2}, "divided at random for 2-fold cross-validation", LEAVE_ONE_OUT),
        ("groups", {"group": "patient"}, "The rows formed 20 groups by patient, and no group was in both", IN_GROUPS),
        ("groups", {"group": "patient", "split": "kfold", "folds": 2}, "20 groups by patient", IN_GROUPS),
        ("timed", {}, "the first 56 were used for training and the last 24 for testing. Each method was run", FORWARD),
    ],
)
@pytest.mark.parametrize("method", ["classic", "ensemble", "kelm"])
def test_each_kind_of_split_is_told_with_the_validation_that_it_forced(
    account, method, kind, settings, split, validation
):
    text = account(table_of(kind), method=method, fitness="loo", generations=1, **settings)
    assert split in text and ("at random" in text) == (kind != "timed")
    assert [words for words in (LEAVE_ONE_OUT, IN_GROUPS, FORWARD) if words in text] == [validation]


def test_twins_are_left_out_together_or_merged(account):
    classic, ensemble = (account(table_of("twins"), method=method, fitness="loo") for method in ("classic", "ensemble"))
    assert "No test row had a copy or a replicate" in classic and IN_GROUPS in classic and LEAVE_ONE_OUT not in classic
    assert "counted as one row" in ensemble and LEAVE_ONE_OUT in ensemble


def test_a_separate_test_table_claims_nothing_of_its_groups(account, tmp_path):
    table_of("groups")[:60].to_csv(tmp_path / "train.csv", index=False)
    table_of("groups")[58:].assign(a=lambda rows: rows.a + 1).to_csv(tmp_path / "test.csv", index=False)
    text = account(tmp_path / "train.csv", test_data=tmp_path / "test.csv", group="patient", fitness="holdout")
    assert "60 rows were used for training and a separate set of 22" in text and "a random quarter" in text
    assert "no group" not in text and "t-test" not in text


def test_what_holds_on_some_tables_alone_names_them(account):
    text = account({"free": table_of("plain"), "dated": table_of("timed"), "iris": "iris"}, hidden="4,6")
    assert "leave-one-out validation on the training rows (on free and iris)." in text
    assert "predicted from earlier rows (on dated)." in text
    assert re.search(r"misclassification rate, [^.]* \(on iris\)\.", text) and text.count("stratified") == 1


@pytest.mark.parametrize("method", [name for name in METHODS if name != "estimator"])
def test_every_method_of_the_catalogue_is_described_as_itself(account, method):
    entry = METHODS[method]
    text = account(
        *([make_frame()] if entry.code else [SERIES]), method=method, repeats=1, horizon=None if entry.code else 2
    )
    assert entry.title in text or entry.description in text
    search = entry.defaults.get("search", "ga") if entry.role == "evolved" else None
    assert [key for key, name in SEARCH_NAMES.items() if f"({name.acronym})" in text] == [search] * bool(search)
    assert ("crossover" in text) == (search == "ga") and ("population" in text) == bool(search)


def test_each_search_keeps_its_name_and_only_the_ga_has_operators(job):
    results = job(make_frame(), method="elm,classic,kelm", search=[GWO, "ga", "pso"], repeats=2, save="none")
    text = told(results)
    for name, search in (("GWO", "a user-defined search, GWO."), ("GA", "a genetic"), ("PSO", "particle swarm")):
        assert f"In {name}-ELM, the input weights and biases were optimised by {search}" in text
        assert f"In {name}-KELM, the search was {search}" in text
    assert any(finding.lead.startswith("GA-ELM ") for finding in Verdict(results).headline())
    alone = told(job(make_frame(), method="classic", search=GWO, repeats=1, save="none"))
    assert "GWO-ELM" in alone and not re.search("roulette|GA|survived", alone)


def test_a_users_loss_and_estimator_go_by_their_own_names(account):
    text = account(make_frame(), method=["classic", KNeighborsRegressor(3)], loss=mse)
    assert "a user-defined loss, mse," in text and "squared error" not in text
    assert "a scikit-learn estimator, KNeighborsRegressor(n_neighbors=3)" in text


@pytest.mark.parametrize(("tables", "model"), [("n", "ridge"), ("c", "logistic"), ("nc", "ridge or logistic")])
def test_the_linear_model_is_named_for_its_task(account, tables, model):
    every = {"n": make_frame(), "c": "iris"}
    assert f"which is {model} regression," in account({name: every[name] for name in tables}, method="linear")


@pytest.mark.parametrize("inputs", [40, 41])
def test_a_rotation_is_claimed_only_where_there_was_one(account, inputs):
    text = account(make_frame(inputs=inputs), method="ensemble", repeats=1, generations=1)
    assert ("rotation" in text) == (inputs == 40)


def test_the_ensemble_is_not_credited_with_what_the_user_fixed(job):
    results = job(make_frame(), method="ensemble", activation="tanh", alpha=0.1, scale="standard", repeats=1)
    text = told(results)
    assert "The genes set the scale of each input, the steepness of the nodes and a rotation of the inputs." in text
    assert "kinds of member: an ELM with tanh nodes." in text and "of the size that was set" in text
    assert 6 * len(results.entries[0].records[0]["members"]) == results.runs.hidden[0]


def test_a_forecast_is_told_with_its_own_loss_and_windows(account):
    text = account(SERIES, method="classic,ensemble,arima", horizon=2, lags=5, loss="mae", repeats=1)
    classic, ensemble = text.split("To forecast, GA-ELM ensemble")
    assert "the mean absolute error" in classic and "the mean absolute error" not in ensemble
    assert "blocked cross-validation" in ensemble and "with a population of 18 each" in ensemble
    assert "To forecast, GA-ELM took a window" in text and "The window's length was 5." in text
    assert re.search(r"chosen was ARIMA\(\d,\d,\d\)\(\d,1,\d\)\[12\]", text)
    assert "up to 2 steps ahead" in text and not re.search(f"{LEAVE_ONE_OUT}|rotation|at random", text)


def test_the_generations_are_those_that_ran(job):
    results = job("iris", method="classic", generations=50, patience=1, repeats=1, save="none")
    ran = results.history.generation.max()
    assert ran < 50 and f"ran for {ran} generation" in told(results)


@pytest.mark.parametrize("method", ["classic", "ensemble"])
def test_a_budget_takes_the_place_of_the_generations(job, method):
    results = job(make_frame(), method=method, max_evaluations=50, repeats=1, save="none")
    assert "a budget of 50 fitness evaluations" in told(results) and "generations" not in told(results)
    assert results.runs.evaluations.tolist() == [50]


def test_input_selection_and_class_weights_are_told_of_the_labels_that_had_them(job):
    results = job(make_frame(), method="classic", select_inputs=[False, True], repeats=1, save="none")
    kept = int(results.chosen_inputs.chosen.sum())
    assert "For GA-ELM (selected inputs), a genetic" in told(results) and f"kept {kept} of the 4" in told(results)
    text = told(job("iris", method="elm", class_weight=["none", "balanced", "setosa=5"], repeats=1, save="none"))
    assert "In fitting ELM (class-weighted), each class was weighted inversely" in text
    assert "the class weights were 5 for setosa;" in text and text.count("In fitting") == 2


@pytest.mark.parametrize("older", ["format_1", "format_2"])
def test_runs_with_no_record_are_told_only_by_what_their_settings_make_certain(older, tmp_path):
    shutil.copy(FIXTURES / older / "store.sqlite", tmp_path)
    text = told(load_results(tmp_path))
    assert "The hidden layer had" in text and ("The GA used" in text) == (older == "format_1")
    assert not re.search(f"{LEAVE_ONE_OUT}|rotation|final model kept", text)


def test_each_table_has_its_own_count_of_chosen_inputs(job):
    tables = {"narrow": make_frame(inputs=2), "wide": make_frame(inputs=5)}
    results = job(tables, method="classic", select_inputs=True, repeats=1, save="none")
    for data, rows in results.chosen_inputs.groupby("data"):
        assert f"kept {rows.chosen.sum()} of the {len(rows)} inputs (on {data})." in told(results)
