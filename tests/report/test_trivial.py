"""Every verdict starts from the answer that needs no model."""

import numpy as np
import pandas as pd
import pytest
from made_up import noise, stations, timed, with_signal
from samples import read_export
from sklearn.metrics import balanced_accuracy_score

from gaelm_ray import run
from gaelm_ray.report.verdict import Verdict


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def job(tmp_path):
    defaults = {"method": "elm", "repeats": 5, "save": "none", "backend": "inline", "quiet": True}
    return lambda source, **settings: run(source, out=tmp_path, **defaults | settings)


def test_a_rare_class_is_compared_on_balanced_accuracy_and_no_gain_is_claimed(job, rng):
    frame = noise(rng, 600).assign(y=np.where(np.arange(600) % 20, "ok", "fault"))
    results = job(frame, method=["elm", "classic"], generations=2, save="all")
    opening = Verdict(results).headline()[0]
    assert opening.lead.startswith("No method") and "(the commonest class)" in opening.lead
    assert "50.00" in opening.detail and "570 for ok and 30 for fault" in opening.detail
    assert opening.lead in repr(results) and opening.lead in (results.folder / "report.html").read_text("utf-8")
    assert set(results.comparisons.metric) == set(read_export(results.folder, "trivial.csv").metric)
    assert set(results.comparisons.metric) == {"balanced_accuracy"}
    first = results.predictions.query("method == 'elm' and repeat == 1")
    assert results.runs.balanced_accuracy[0] == pytest.approx(balanced_accuracy_score(first.actual, first.prediction))


def test_even_classes_are_compared_on_accuracy(job):
    results = job("iris")
    assert results.trivial.metric[0] == "accuracy" and results.trivial.baseline_mean[0] == pytest.approx(1 / 3)
    assert Verdict(results).headline()[0].lead == "ELM clearly beat the trivial answer (the commonest class) on iris."


def test_the_terminal_asks_for_more_repeats_where_few_leave_a_gain_unclear(job):
    assert "only 2 repeats" in repr(job("wine", hidden=3, repeats=2))
    assert "repeats" not in repr(job("wine", hidden=3, repeats=10))


def test_the_mean_comes_from_the_training_rows(job, rng):
    frame = with_signal(noise(rng), rng)
    results = job(frame, repeats=1)
    tested = frame.index.isin(results.predictions.row - 1)
    expected = np.sqrt(np.mean(np.square(frame.y[tested] - frame.y[~tested].mean())))
    assert results.trivial.loc[0, ["baseline", "baseline_mean"]].tolist() == ["mean", pytest.approx(expected)]


def test_the_last_value_is_each_stations_own(job, rng):
    frame = stations(rng)
    steps = frame.groupby("station").y.diff()[frame.index >= 84]
    results = job(frame.sample(frac=1, random_state=rng))
    expected = ["last value", pytest.approx(np.sqrt(np.mean(steps**2)))]
    assert results.trivial.loc[0, ["baseline", "baseline_mean"]].tolist() == expected
    assert "elm did not beat the trivial answer (the last value)" in repr(results)


def test_a_series_of_noise_must_beat_the_mean_and_not_only_the_last_value(job, rng):
    assert job(timed(noise(rng))).trivial.baseline[0] == "mean"


def test_the_methods_that_do_not_beat_it_are_named(job, rng):
    frame = pd.DataFrame(rng.normal(size=(200, 30))).add_prefix("x").assign(y=lambda f: np.sign(f.x0) + 0.25)
    results = job(frame, method=["elm", "forest"], hidden=1, task="regression")
    opening = Verdict(results).headline()[0]
    assert opening.lead.startswith("Not every method clearly beat")
    assert "Random forest clearly beat it. ELM " in opening.detail


def test_with_many_tables_the_headline_counts_them(job, rng):
    tables = {f"t{n}": with_signal(noise(rng), rng) for n in range(4)} | {"dice": noise(rng)}
    verdict = Verdict(job(tables))
    assert "1 of the 5 data sets" in verdict.headline()[0].lead and "dice" in verdict.headline()[0].detail
    assert "trivial answer" in verdict.findings("t0")[0].lead
