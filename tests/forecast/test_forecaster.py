import numpy as np
import pandas as pd
import pytest
from made_up_series import load, seasonal
from sklearn.base import clone

from gaelm_ray import GAELMForecaster, InputError, load_model, save_model
from gaelm_ray.forecast.filters import follow_season
from gaelm_ray.forecast.seasons import find_seasons


def fitted(y, X=None, **settings):
    return GAELMForecaster(**{"horizon": 6, "random_state": 0, "generations": 5} | settings).fit(y, X)


def error_of(model, y, first, step=5):
    horizon = model.horizon
    origins = range(first, len(y) - horizon + 1, step)
    return np.mean([np.abs(model.forecast(y[:o]) - y[o : o + horizon]) for o in origins])


@pytest.mark.parametrize("season", [4, 7, 12, 17, 24, 100])
def test_the_season_is_found_in_a_bare_array(season):
    assert find_seasons([seasonal(max(150, 10 * season), season)])[0] == season


def test_a_day_and_a_week_are_both_found():
    hours = np.arange(3000)
    assert find_seasons([seasonal(3000, 24) + 3 * (hours % 168 > 120)])[:2] == (24, 168)


@pytest.mark.parametrize("season", [4, 7])
def test_the_seasonal_filter_is_a_running_classical_decomposition(season):
    y, origins = seasonal(60, season), np.array([30, 45, 60])
    current, coming = np.empty(60), np.empty((3, season))
    follow_season(y, np.ones(60, bool), season, 0.0, 0, origins, current, coming)
    trend = pd.Series(y).rolling(season).mean()
    trend = (trend.rolling(2).mean() if season % 2 == 0 else trend).shift(-(season // 2))
    for origin, found in zip(origins, coming, strict=True):
        rows = np.arange(season - season // 2, origin - season // 2)
        parts = pd.Series((y - trend)[rows]).groupby(rows % season)
        expected = (parts.sum() + 0.25 * (y[:season] - y[:season].mean())) / (parts.size() + 0.25)
        np.testing.assert_allclose(found, np.roll(expected, -origin))


@pytest.mark.parametrize("method", ["ensemble", "elm", "classic"])
def test_a_season_on_a_trend_is_forecast_far_better_than_by_the_last_value(method):
    y = seasonal()
    error = error_of(fitted(y[:210], method=method), y, 210)
    assert error < (0.36 if method == "ensemble" else 0.8)  # the noise alone gives 0.27


def test_a_random_walk_is_forecast_about_as_the_last_value_does():
    ratios = []
    for seed in range(6):
        y = 100 + np.random.default_rng(seed).normal(size=800).cumsum()
        naive = np.mean([np.abs(y[o - 1] - y[o : o + 6]) for o in range(560, 795, 5)])
        ratios.append(error_of(fitted(y[:560], generations=None), y, 560) / naive)
    assert np.mean(ratios) < 1.03


def test_intervals_cover_and_widen_with_the_step():
    y = 100 + np.random.default_rng(0).normal(size=2000).cumsum()
    model, origins = fitted(y[:1000], horizon=8), range(1000, 1992, 8)
    low, high = np.array([model.forecast_interval(y[:o], 0.9) for o in origins]).transpose(1, 0, 2)
    actual = np.array([y[o : o + 8] for o in origins])
    assert 0.85 < np.mean((low <= actual) & (actual <= high)) < 0.95
    assert (np.diff(high - low) > -1e-9).all() and (high - low)[0, -1] > 2 * (high - low)[0, 0]


@pytest.mark.parametrize(
    "y",
    [seasonal(30), np.full(40, 7.5), np.zeros(40), np.arange(40.0), 1e12 * seasonal(60), -1e-9 * seasonal(60)],
    ids=["30 values", "constant", "zeros", "line", "huge", "tiny and negative"],
)
def test_short_and_plain_series_get_a_sensible_forecast(y):
    forecast = fitted(y[:-3], horizon=3).forecast(y[:-3])
    np.testing.assert_allclose(forecast, y[-3:], rtol=0.12, atol=1e-20)


def test_counts_with_many_zeros_are_never_forecast_below_zero():
    y = np.random.default_rng(0).poisson(0.3, 200).astype(float)
    low, high = fitted(y).forecast_interval(y)
    assert (low >= 0).all() and (high > 0.3).all() and (high < 4).all()


@pytest.mark.parametrize("method", ["ensemble", "elm"])
def test_missing_values_are_passed_over(method):
    y = seasonal()
    gappy = np.where(np.random.default_rng(1).random(300) < 0.05, np.nan, y)
    gappy[[0, 293]] = np.nan
    np.testing.assert_allclose(fitted(gappy[:250], method=method).forecast(gappy[:294]), y[294:], atol=1.5)


def test_a_known_input_is_used_ahead_and_any_other_only_from_its_past():
    frame = load(40)
    y, X, origins = frame.load.to_numpy(), frame[["temperature"]], range(700, 930, 12)
    errors = {}
    for known in (None, "temperature"):
        model = fitted(y[:700], X[:700], horizon=12, known=known)
        errors[known] = np.mean([np.abs(model.forecast(y[:o], X[: o + 12]) - y[o : o + 12]) for o in origins])
        changed = model.forecast(y[:700], pd.concat([X[:700], X[700:712] + 9]))
        assert np.array_equal(changed, model.forecast(y[:700], X[:712])) == (known is None)
    assert errors["temperature"] < 0.4 < 0.9 < errors[None]
    with pytest.raises(InputError, match="needs 'temperature' for the next 12 rows"):
        model.forecast(y[:700], X[:700])


def test_an_input_that_leads_the_target_is_found():
    x = np.random.default_rng(0).normal(size=403)
    y, x = 5 + x[:-3] + 0.1 * np.random.default_rng(1).normal(size=400), x[3:]
    model = fitted(y[:300], x[:300], horizon=2, generations=10)
    assert np.mean([np.abs(model.forecast(y[:o], x[:o]) - y[o : o + 2]) for o in range(300, 398, 3)]) < 0.25


def test_a_nonlinear_map_is_learnt_by_the_nodes():
    y = [0.3]
    for _ in range(599):
        y.append(3.9 * y[-1] * (1 - y[-1]))
    y = np.array(y)
    assert error_of(fitted(y[:500], horizon=1, generations=None), y, 500, 2) < 0.05  # a line gives 0.22


def test_dates_give_the_calendar_and_a_gap_in_them_counts():
    y = pd.Series(seasonal(400, 7), pd.date_range("2020-01-01", periods=400), name="sales")
    model = fitted(y[:300].drop(y.index[[50, 51, 200]]))
    np.testing.assert_allclose(model.forecast(y[:394].drop(y.index[[388, 390]])), y[394:], atol=1.2)
    with pytest.raises(InputError, match="2 days apart, but the model was fitted on rows 1 day apart"):
        model.forecast(y[::2])


def test_several_targets_are_forecast_side_by_side():
    frame = pd.DataFrame({"a": seasonal(200), "b": 100 * seasonal(200, 7, seed=1)})
    forecast = fitted(frame[:194]).forecast(frame[["b", "a"]][:194])
    np.testing.assert_allclose(forecast, frame[194:], rtol=0.05)


def test_lags_and_season_override_the_search():
    model = fitted(seasonal(), lags=5, season=24)
    assert model.seasons_ == (24,) and {member.design.lags for member in model.model_.rule.members} <= {0, 5}
    assert fitted(seasonal(), season=1).seasons_ == ()


@pytest.mark.parametrize("method", ["ensemble", "classic"])
def test_a_forecaster_is_saved_loaded_and_cloned(method, tmp_path):
    frame = load(15).set_index("time")
    y, X = frame.load[:-6], frame[["temperature"]]
    model = fitted(y, X[:-6], known=["temperature"], method=method)
    save_model(model, tmp_path / "model.npz")
    again = load_model(tmp_path / "model.npz")
    np.testing.assert_array_equal(again.forecast_interval(y, 0.8, X), model.forecast_interval(y, 0.8, X))
    np.testing.assert_array_equal(clone(again).fit(y, X[:-6]).forecast(y, X), model.forecast(y, X))


@pytest.mark.parametrize(
    ("y", "settings", "cause"),
    [
        (seasonal(12), {}, "it takes 14 values"),
        (seasonal(40), {"season": 24}, "season = 24"),
        (["a"] * 40, {}, "must hold numbers"),
        (np.r_[seasonal(), np.inf], {}, "finite"),
        (seasonal(), {"known": "wind"}, "not a column of X"),
        (seasonal(), {"horizon": 0}, "at least 1"),
    ],
)
def test_what_cannot_be_forecast_is_refused_with_its_cause(y, settings, cause):
    with pytest.raises(InputError, match=cause):
        fitted(y, **settings)
