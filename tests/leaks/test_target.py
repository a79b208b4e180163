"""Inputs that give the target away, and targets that are in doubt."""

import numpy as np
import pandas as pd
import pytest
from made_up import noise, timed, walks, with_signal
from spellings import names, read, reading, refusal, save


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def frame(rng):
    frame = with_signal(noise(rng, 80, 3), rng)
    return frame.assign(y=frame.y + 10).round(3)


def with_input(frame, **columns):
    return pd.concat([frame.drop(columns="y").assign(**columns), frame.y], axis=1)


@pytest.mark.parametrize(
    ("name", "make"),
    [
        ("same", lambda y, rng: y),
        ("scaled", lambda y, rng: ((y - y.min()) / np.ptp(y)).round(6)),
        ("fahrenheit", lambda y, rng: (1.8 * y + 32).round(1)),
        ("deficit", lambda y, rng: 100 - y),
        ("ln", lambda y, rng: np.log(y)),
        ("gappy", lambda y, rng: (2 * y).where(rng.random(len(y)) > 0.2)),
        ("y_pred", lambda y, rng: y + 0.5 * rng.normal(size=len(y))),
        ("BP预测值", lambda y, rng: y + 0.3 * rng.normal(size=len(y))),
        ("old model", lambda y, rng: y + 0.03 * rng.normal(size=len(y))),
    ],
)
def test_a_copy_of_the_target_is_left_out_and_named_unless_kept(name, make, frame, rng):
    frame = with_input(frame, **{name: make(frame.y, rng)})
    found = reading(frame)
    assert names(found.dataset) == [*"abc"] and f"Left out {name!r}" in " ".join(found.notes)
    assert name in names(read(frame, keep=name))


def test_classes_under_other_labels_and_their_old_predictions_are_left_out(frame, rng):
    codes = np.arange(80) % 3
    frame = frame.assign(y=np.array(["low", "mid", "top"])[codes])
    guesses = frame.y.where(rng.random(80) > 0.2, "low")
    indicators = {f"is {code}": (codes == code).astype(int) for code in range(3)}
    for columns in ({"grade": 5 - codes}, {"prediction": guesses, "probability_low": rng.random(80)}, indicators):
        assert names(read(with_input(frame, **columns))) == [*"abc"]
    assert names(read(with_input(frame, hairy=indicators["is 1"]))) == [*"abc", "hairy"]


def test_strong_honest_inputs_stay(frame, rng):
    assert names(read(frame.assign(y=frame.a + frame.b / 50))) == [*"abc"]
    assert names(read(frame.assign(y=3 * frame.a + 0.01 * rng.normal(size=80)))) == [*"abc"]
    assert names(read(frame[["a"]].assign(y=2 * frame.a + 1))) == ["a"]
    assert "forecast rain" in names(read(with_input(frame, **{"forecast rain": frame.a * 30})))


def test_a_lag_of_a_series_and_a_trend_beside_it_stay(rng):
    frame = timed(walks(rng, 2000)).assign(y=lambda frame: frame.y + frame.index)
    assert "yesterday" in names(read(with_input(frame, yesterday=frame.y.shift())))
    growing = pd.DataFrame(rng.random((40, 4)).cumsum(axis=0), columns=[*"abcy"]) * [1, 20, 300, 4000]
    assert names(read(growing)) == [*"abc"]


@pytest.mark.parametrize("after", [["y_predict"], ["prediction", "prediction_low"], ["预测", "误差"]])
def test_old_predictions_in_the_last_columns_are_not_the_target(after, frame, rng):
    for name in after:
        frame[name] = (name != "误差") * frame.y + 0.1 * rng.normal(size=80)
    dataset = read(frame)
    assert dataset.target_columns[0].name == "y" and set(names(dataset)) <= {*"abc", "误差"}


@pytest.mark.parametrize("labels", [[0, 1], [-1, 1], [1, 2, 3, 4], ["M", "B"]])
def test_a_label_first_with_no_header_is_a_question(labels, frame, tmp_path):
    frame.insert(0, "label", labels * (80 // len(labels)))
    path = save(tmp_path / "table.csv", frame.to_numpy().tolist())
    assert "column 1 holds classes" in refusal(path) and "set target" in refusal(path)
    assert read(path, target=1, task="classification").task == "classification" and read(path, target=5)


def test_a_column_called_label_that_is_not_last_is_a_question(frame):
    assert "'label', but is not last" in refusal(frame.rename(columns={"a": "label", "y": "width"}))


def test_a_block_of_near_equal_last_columns_is_a_question(frame):
    curve = {f"t{n}": frame.a * np.sin(n / 9) + frame.b + n / 5 for n in range(8)}
    frame = frame.drop(columns="y").assign(**curve)
    assert "4:11" in refusal(frame) and read(frame, target="4:11").targets.shape == (80, 8)
