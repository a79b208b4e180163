"""Each kind of forecaster gives, as ONNX and in Octave, what `gaelm predict` gives."""

import shutil
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from exporting.runners import Case, assert_same, needs_octave, predicted, run_matlab, run_onnx, session_of
from made_up import stations
from made_up_series import job, load, seasonal

from gaelm_ray import GAELMForecaster, save_model
from gaelm_ray.model.files import read_model

onnx = pytest.importorskip("onnx")
FIXTURES = Path(__file__).parents[1] / "fixtures"


def fit(frame, targets, horizon, known=(), **settings):
    """The model, and a history that goes on past its training rows. A column `time` gives the dates."""
    settings |= {} if settings.get("method") == "elm" else {"generations": 2}
    training = frame[:-9].set_index("time") if "time" in frame else frame[:-9]
    others = training.drop(columns=targets)
    model = GAELMForecaster(horizon=horizon, random_state=0, **settings)
    model.fit(training[targets], others if others.shape[1] else None, known=list(known))
    if known:
        frame.loc[frame.index[-horizon:], targets] = np.nan
    return model, frame


def with_gaps(frame):
    """Empty cells, the first among them, and times with no row."""
    rng = np.random.default_rng(0)
    gaps = (rng.random(frame.shape) < 0.05) & (frame.columns != "time")
    gaps[0, 1:], gaps[-20:] = True, False
    return frame.mask(gaps).drop(index=[30, 31, len(frame) - 20])


def hourly():
    weather = np.random.default_rng(1).choice(["sun", "雨"], 24 * 16)
    return with_gaps(load(16).assign(weather=weather, wind=seasonal(24 * 16, 5)))


def opening_hours():
    """Weekdays from 9 to 15, with a holiday. It ends on a Friday afternoon."""
    times = pd.date_range("2024-01-01", "2024-02-09 14:00", freq="h")
    times = times[(times.day_of_week < 5) & (times.hour >= 9) & (times.hour <= 15) & (times.day != 6)]
    return with_gaps(pd.DataFrame({"time": times, "y": seasonal(len(times), 7) + 2 * (times.day_of_week == 0)}))


def two_targets():
    return pd.DataFrame({"a": seasonal(90, 4), "b": seasonal(90, 4, seed=1) - 21})


def monthly():
    return with_gaps(pd.DataFrame({"time": pd.date_range("2010-01-31", periods=110, freq="ME"), "y": seasonal(110)}))


def falling_to_zero():
    return pd.DataFrame({"y": np.linspace(30, 0.1, 60) + np.random.default_rng(0).uniform(0, 0.1, 60)})


FITTED = {
    "hourly": lambda: fit(hourly(), ["load"], 6, known=["temperature", "weather"]),
    "hourly_windows": lambda: fit(hourly(), ["load"], 6, known=["temperature"], method="elm", lags=30),
    "days_but_no_weeks": lambda: fit(load(6), ["load"], 3),
    "opening_hours": lambda: fit(opening_hours(), ["y"], 10),
    "monthly": lambda: fit(monthly(), ["y"], 14),
    "two_targets": lambda: fit(two_targets(), ["a", "b"], 3),
    "two_targets_windows": lambda: fit(two_targets(), ["a", "b"], 3, method="classic"),
    "one_step": lambda: fit(pd.DataFrame({"y": seasonal(200, 37)}), ["y"], 1, season=37),
    "two_seasons": lambda: fit(with_gaps(pd.DataFrame({"y": seasonal(400, 5) + seasonal(400, 24)})), ["y"], 4),
    "falling_to_zero": lambda: fit(falling_to_zero(), ["y"], 5),
}
RELEASED = {f"{path.parent.name}_{path.stem}": path for path in sorted(FIXTURES.glob("*/forecaster_*.npz"))}
NAMES = [*FITTED, *RELEASED, "shortest_history"]


@pytest.fixture(scope="module")
def case_of(tmp_path_factory):
    folder = tmp_path_factory.mktemp("series")

    @cache
    def made(name):
        path = folder / f"{name}.npz"
        if name == "shortest_history":
            return Case(shutil.copy(made("one_step").model, path), made("one_step").rows[-37:])
        if name in RELEASED:
            return Case(shutil.copy(RELEASED[name], path), pd.read_csv(RELEASED[name].with_name("history.csv")), 0.8)
        model, rows = FITTED[name]()
        save_model(model, path)
        return Case(path, rows, 0.9)

    return made


@pytest.mark.parametrize("name", NAMES)
def test_onnx_gives_the_forecasts_of_gaelm_predict(case_of, name):
    case = case_of(name)
    assert_same(run_onnx(session_of(case), case.rows), predicted(case))
    onnx.checker.check_model(case.model.with_suffix(".onnx"))


@needs_octave
def test_matlab_gives_the_forecasts_of_gaelm_predict(case_of, tmp_path):
    cases = {name: case_of(name) for name in NAMES}
    for name, (outputs, _) in run_matlab(cases, tmp_path).items():
        print(name)
        assert_same(outputs, predicted(cases[name]))


def test_the_cases_hold_every_part_of_a_forecaster(case_of):
    models = {name: read_model(case_of(name).model) for name in FITTED}
    members = [member for model in models.values() for member in getattr(model.rule, "members", ())]
    designs = [member.design for member in members]
    assert any(member.effects and member.design.calendar for member in members)
    assert any(len(member.layer) for member in members) and any(d.others and d.lags for d in designs)
    assert {0, 1} < {d.power for d in designs} and {0, 1, 2} <= {len(d.seasons) for d in designs}
    assert {season % 2 for d in designs for season, blur in zip(d.seasons, d.blurs, strict=True) if blur} == {0, 1}
    assert models["days_but_no_weeks"].inputs.cycles == ("day",) and models["days_but_no_weeks"].rule.reads_calendar
    closed = models["opening_hours"]
    assert closed.outlook.calendar.weekdays and closed.outlook.calendar.minutes and closed.rule.reads_calendar
    assert predicted(case_of("falling_to_zero"))["prediction"].min() == 0


@pytest.mark.parametrize(
    "spoil, mend",
    [
        (lambda rows: rows[::-1], "oldest first"),
        (lambda rows: rows[::2], "must be 1 hour apart"),
        (lambda rows: rows[-20:], "at least 30 values"),
        (lambda rows: rows[:-1], "must end in 6 rows with the known inputs"),
        (lambda rows: rows[-6:], "no row of the history has a value"),
    ],
)
def test_onnx_refuses_a_history_that_would_give_a_wrong_forecast(case_of, spoil, mend):
    case = case_of("hourly_windows")
    with pytest.raises(Exception, match=mend):
        run_onnx(session_of(case), spoil(case.rows))


def test_a_model_of_several_stations_forecasts_one_at_a_time(tmp_path):
    frame = stations(np.random.default_rng(0))
    job(frame, tmp_path, method="elm", horizon=2, group="station", save="models")
    case = Case(next(tmp_path.glob("models/*.npz")), frame)
    session = session_of(case)
    each = [run_onnx(session, rows)["prediction"] for _, rows in frame.groupby("station")]
    assert_same({"prediction": np.vstack(each)}, predicted(case))
    with pytest.raises(Exception, match="one row for each time"):
        run_onnx(session, frame)
