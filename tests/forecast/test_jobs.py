import io

import numpy as np
import pandas as pd
import pytest
from made_up_series import job, load, seasonal
from samples import assert_same_results, read_export

from gaelm_ray import InputError, run
from gaelm_ray.cli import main
from gaelm_ray.report.verdict import Verdict

EVERY_METHOD = ["elm", "classic", "ensemble", "boosting", "naive", "seasonal", "ets", "arima"]


def monthly(rows=120, **shape):
    return pd.DataFrame({"month": pd.date_range("2010-01", periods=rows, freq="MS"), "sales": seasonal(rows, **shape)})


def predicted(capsys, folder, table, *options, method="ensemble"):
    capsys.readouterr()
    assert main(["predict", str(next(folder.glob(f"models/*.{method}.npz"))), str(table), *options]) == 0
    return pd.read_csv(io.StringIO(capsys.readouterr().out))


@pytest.fixture(scope="module")
def compared(tmp_path_factory):
    folder = tmp_path_factory.mktemp("compared")
    return job(monthly(season=4), folder, method=EVERY_METHOD, generations=3, horizon=3, save="all", repeats=2)


def test_every_method_forecasts_the_same_rows_and_the_trivial_ones_are_exact(compared):
    sales, found = monthly(season=4).sales.to_numpy(), read_export(compared.folder, "predictions.csv")
    assert found.groupby(["method", "repeat"]).size().unique().tolist() == [34 * 3] and found.row.min() == 85
    np.testing.assert_array_equal(found.actual, sales[found.row - 1])
    naive, last_season = (found[found.method == method] for method in ("naive", "seasonal"))
    np.testing.assert_array_equal(naive.prediction, sales[naive.row - naive.step - 1])
    np.testing.assert_array_equal(last_season.prediction, sales[last_season.row - 5])


def test_mase_and_the_errors_by_step_follow_from_the_predictions(compared):
    sales, found = monthly(season=4).sales, compared.predictions.query("method == 'ensemble'")
    misses, unit = (found.prediction - found.actual).abs(), sales[:84].diff(4).abs().mean()
    assert compared.runs.query("method == 'ensemble'").mase.mean() == pytest.approx(misses.mean() / unit)
    steps = read_export(compared.folder, "steps.csv").query("method == 'ensemble'")
    np.testing.assert_allclose(steps.mase, misses.groupby(found.step).mean() / unit)


def test_ets_and_arima_come_near_the_noise(compared):
    rmse = compared.runs.groupby("method").rmse.mean()
    assert rmse[["ets", "arima", "ensemble"]].max() < 0.4 < rmse.seasonal < rmse.naive


def test_the_verdict_speaks_of_the_last_value_and_the_last_season(compared):
    first, second = (finding.lead for finding in Verdict(compared).headline()[:2])
    assert first.startswith("Every method clearly beat") and "(the last value)" in first and "last season" in second
    assert compared.comparisons.p.notna().all() and "Diebold-Mariano" in (compared.folder / "report.html").read_text(
        "utf-8"
    )
    assert {"data_values", "data_steps", "data_forecast", "data_lags"} <= set(compared.figures())


def test_changing_the_values_after_an_origin_changes_no_forecast_from_it(tmp_path):
    frame = load(12)[:270].assign(wind=np.random.default_rng(0).normal(size=270))
    frame.loc[[100, 225], ["load", "wind"]] = np.nan
    changed = frame.copy()
    changed.loc[226:, ["load", "wind"]] *= -3
    settings = {"method": EVERY_METHOD, "generations": 2, "horizon": 4, "target": "load", "known": "temperature"}
    found = [
        job(table, tmp_path / str(n), season=6, **settings).predictions for n, table in enumerate([frame, changed])
    ]
    before, after = (f[f.row - f.step <= 226].prediction.to_numpy() for f in found)
    assert len(before) > 1000 and not found[0].prediction.equals(found[1].prediction)
    np.testing.assert_array_equal(before, after)


def test_a_random_walk_claims_no_gain(tmp_path):
    results = job(pd.DataFrame({"price": 50 + np.random.default_rng(0).normal(size=600).cumsum()}), tmp_path)
    row = results.trivial.iloc[0]
    assert row.baseline == "last value" and row["mean"] < 1.03 * row.baseline_mean and row.outcome != "better"


@pytest.mark.parametrize(
    "make",
    [
        lambda frame: frame,
        lambda frame: frame[["sales"]],
        lambda frame: frame.assign(month=range(120)).rename(columns={"month": "step"}),
        lambda frame: pd.DataFrame({"年": frame.month.dt.year, "月": frame.month.dt.month, "sales": frame.sales}),
    ],
    ids=["dates", "one column", "counter", "parts"],
)
def test_time_and_a_value_are_forecast_one_step_without_being_asked(make, tmp_path):
    results = job(make(monthly()), tmp_path)
    assert set(results.predictions.step) == {1} and results.runs.rmse[0] < 0.45


@pytest.mark.parametrize("settings", [{"horizon": 0}, {"split": "random"}])
def test_they_can_still_be_regressed(settings, tmp_path):
    assert "step" not in job(monthly(), tmp_path, method="elm", **settings).predictions


@pytest.mark.parametrize("order", ["reversed", "shuffled", "pasted twice"])
def test_the_order_of_the_file_changes_no_score(order, tmp_path):
    frame = monthly()
    other = {"reversed": frame[::-1], "shuffled": frame.sample(frac=1), "pasted twice": pd.concat([frame] * 2)}[order]
    first, second = (job(table, tmp_path / str(n), horizon=3).runs.rmse[0] for n, table in enumerate([frame, other]))
    assert first == second


@pytest.mark.parametrize(
    ("times", "expected"),
    [
        (pd.date_range("2021-01-01", periods=99, freq="15min"), ["2021-01-02 00:45", "2021-01-02 01:00"]),
        (pd.date_range("2010-01-31", periods=61, freq="ME"), ["2015-02-28", "2015-03-31"]),
        (pd.date_range("2000-01-01", periods=60, freq="QS"), ["2015-01-01", "2015-04-01"]),
        (pd.date_range("1960-01-01", periods=60, freq="YS"), ["2020-01-01", "2021-01-01"]),
        (pd.date_range("2020-01-05", periods=60, freq="W"), ["2021-02-28", "2021-03-07"]),
        (
            pd.date_range("2021-01-01", periods=60, freq="h", tz="Asia/Shanghai"),
            ["2021-01-03 12:00+08", "2021-01-03 13:00+08"],
        ),
        (pd.bdate_range("2021-01-04", periods=64).delete([10, 30]), ["2021-04-02", "2021-04-05"]),
        (pd.date_range("2021-01-04 09:00", periods=159, freq="bh"), ["2021-01-29 16:00", "2021-02-01 09:00"]),
    ],
    ids=["minutes", "month ends", "quarters", "years", "weeks", "a zone", "trading days", "office hours"],
)
def test_predict_gives_the_next_times(times, expected, tmp_path, capsys):
    pd.DataFrame({"date": times, "v": seasonal(len(times))}).to_csv(table := tmp_path / "t.csv", index=False)
    results = job(table, tmp_path / "out", method="elm", horizon=2, save="models")
    assert results.tables["t"].rows == len(times)  # a closed day or hour is no gap
    found = predicted(capsys, results.folder, table, method="elm")
    assert list(found) == ["date", "prediction"] and list(pd.to_datetime(found.date)) == list(
        map(pd.Timestamp, expected)
    )


def test_predict_gives_times_in_the_columns_that_held_them(tmp_path, capsys):
    frame = load(6)
    parts = {name: getattr(frame.time.dt, name) for name in ("year", "month", "day", "hour")}
    pd.DataFrame(parts | {"load": frame.load}).to_csv(table := tmp_path / "t.csv", index=False)
    found = predicted(capsys, job(table, tmp_path / "out", horizon=2, save="models").folder, table)
    assert found.iloc[:, :4].to_numpy().tolist() == [[2021, 5, 7, 0], [2021, 5, 7, 1]]


def test_tomorrows_load_follows_tomorrows_temperature(tmp_path, capsys):
    frame = load()
    frame.assign(load=frame.load[:-24]).to_excel(table := tmp_path / "load.xlsx", index=False)
    folder = job(table, tmp_path / "out", horizon=24, known="temperature", save="models").folder
    found = predicted(capsys, folder, table, "--interval", "0.9")
    assert list(pd.to_datetime(found.time)) == list(frame.time[-24:])
    assert np.abs(found.prediction - frame.load[-24:].to_numpy()).mean() < 0.45
    assert (found.prediction_low < found.prediction).all() and (found.prediction < found.prediction_high).all()
    frame[:-24].to_csv(tmp_path / "past.csv", index=False)
    assert main(["predict", str(folder / "models" / "load.ensemble.npz"), str(tmp_path / "past.csv")]) == 2
    assert "needs 'temperature' for the next 24 rows" in capsys.readouterr().err


@pytest.mark.parametrize("settings", [{"group": "shop"}, {}])
def test_each_station_is_tested_and_forecast_from_its_own_past(settings, tmp_path, capsys):
    shops = {"north": monthly(), "south": monthly(seed=1)[20:].eval("sales = 50 * sales")}
    frame = pd.concat(shops, names=["shop"]).reset_index(0).sort_values("month")
    frame.to_csv(table := tmp_path / "t.csv", index=False)
    results = job(table, tmp_path / "out", horizon=3, save="models", **settings)
    assert set(frame.shop.iloc[results.predictions.row - 1]) == set(shops) and results.runs.mape[0] < 2
    found = predicted(capsys, results.folder, table)
    assert found.shop.tolist() == ["north"] * 3 + ["south"] * 3 and found.month[3] == "2020-01-01"
    np.testing.assert_allclose(found.prediction, np.outer([1, 50], seasonal(123, noise=0)[120:]).ravel(), rtol=0.04)


def test_clock_changes_and_missing_rows_keep_the_hours_in_place(tmp_path):
    times = pd.date_range("2021-03-20", "2021-11-05", freq="h", tz="Europe/Berlin").tz_localize(None)
    frame = pd.DataFrame({"time": times, "load": 10 + times.hour + np.arange(len(times)) * 1e-6}).drop([900, 5400])
    results = job(frame, tmp_path, method="seasonal", horizon=2, season=24)
    assert "clocks went back" in " ".join(results.tables["data"].said_notes())
    assert (results.predictions.eval("abs(actual - prediction)") > 0.01).sum() == 2  # a day after the missing row


@pytest.mark.parametrize(
    ("change", "settings", "cause"),
    [
        (lambda f: pd.concat([f, f[5:6].assign(sales=1)]), {}, "rows 6 and 121 have the same time, 2010-06-01"),
        (lambda f: f.assign(month=f.month + pd.to_timedelta(f.index**2 % 29, "D")), {}, "give evenly spaced times"),
        (lambda f: f.assign(month=f.month.mask(f.index == 119, pd.Timestamp("2119"))), {}, "over half of the times"),
        (lambda f: f, {"horizon": 50}, "no whole horizon = 50"),
        (lambda f: f, {"lags": 80}, "lags = 80"),
        (lambda f: f, {"split": "kfold"}, "see its future"),
        (lambda f: f, {"known": "sales"}, "not among the inputs"),
        (lambda f: f.assign(sales="high"), {}, "'high' is not a number"),
        (lambda f: f, {"horizon": 0, "method": "ets"}, "set horizon"),
    ],
)
def test_what_cannot_be_forecast_is_refused_before_any_work(change, settings, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        job(change(monthly()), tmp_path / "out", **{"horizon": 3} | settings)
    assert not (tmp_path / "out").exists()


def test_another_horizon_is_another_experiment_and_other_lags_another_label(tmp_path):
    job(monthly(), tmp_path, method="elm", horizon=3)
    assert job(monthly(), tmp_path, method="elm", horizon=3, lags=5).runs.method[0] == "elm+lags=5"
    with pytest.raises(InputError, match="horizon changed from 3 to 4"):
        job(monthly(), tmp_path, method="elm", horizon=4)


def test_a_lone_column_beside_a_table_of_its_length_is_a_question(tmp_path):
    with pytest.raises(InputError, match="target_data"):
        run({"x": load(5), "y": load(5)[["load"]]}, out=tmp_path)


def test_a_forecast_resumes_from_its_losses_to_the_same_result():
    from spellings import read

    from gaelm_ray.execution.fitting import whole_table
    from gaelm_ray.execution.stepper import Stepper
    from gaelm_ray.methods.runs import Run
    from gaelm_ray.methods.workspace import Workspace
    from gaelm_ray.settings.method import method_settings

    dataset = read(monthly(), horizon=3)
    split = whole_table(dataset, 0)
    run_, workspace = Run(split, method_settings("ensemble", {"generations": 4}), 0), Workspace(dataset, split)
    futures = []
    for restart in (False, True):
        stepper = Stepper(run_)
        for _ in range(3):
            stepper.tell([task.perform(workspace) for task in stepper.tasks])
        stepper = Stepper(run_, stepper.progress) if restart else stepper
        while stepper.tasks:
            stepper.tell([task.perform(workspace) for task in stepper.tasks])
        futures.append(stepper.result.about["future"])
    assert futures[0] == futures[1]


@pytest.mark.ray
@pytest.mark.parametrize("grain", ["runs", "shards"])
def test_any_number_of_workers_gives_the_same_results(grain, tmp_path):
    settings = {"method": ["classic", "ensemble", "seasonal"], "generations": 3, "horizon": 3, "repeats": 2}
    settings |= {"save": ["predictions", "history"]}
    job(monthly(), tmp_path / "inline", **settings)
    job(monthly(), tmp_path / "ray", backend="ray", workers=2, grain=grain, **settings)
    assert_same_results(tmp_path / "ray", tmp_path / "inline")
