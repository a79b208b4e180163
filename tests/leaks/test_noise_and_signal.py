"""However the rows are tied to each other, noise is never learnt, and a signal always is."""

import numpy as np
import pandas as pd
import pytest
from made_up import ORDERS, TIME_SPELLINGS, design, loaded, noise, readings, stations, timed, walks, with_signal

from gaelm_ray import run


def pick(rng, choices):
    return list(choices)[rng.integers(len(choices))]


def any_order(frame, rng):
    return ORDERS[pick(rng, ORDERS)](frame, rng)


def subjects(rng):
    frame = readings(noise(rng, 60), rng, rng.integers(3, 7), jitter=0.3)
    name = pick(rng, ["patient_id", "SubjectID", "患者编号", "subject", "sample no", "who"])
    frame.insert(0, name, [f"P{n:03}" for n in frame.index] if name == "who" or rng.random() < 0.5 else frame.index)
    return frame


def visits(rng):
    frame = subjects(rng)
    frame.insert(1, "date", pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(100, size=len(frame)), "D"))
    return frame


def partly_copied(rng):
    frame = noise(rng)
    return pd.concat([frame, frame.sample(120, random_state=rng)])


def pasted_grid(rng):
    frame = pd.DataFrame(rng.integers(5, size=(150, 3)) + 0.5, columns=[*"abc"]).assign(y=rng.normal(size=150))
    return pd.concat([frame, frame])


def numbered_replicates(rng):
    frame = readings(noise(rng, 80), rng)
    frame.insert(0, "replicate", np.tile([1, 2, 3], 80))
    return frame


NOISE = {
    "pasted twice": lambda rng: any_order(pd.concat([noise(rng)] * 2), rng),
    "partly copied": lambda rng: any_order(partly_copied(rng), rng),
    "a coarse table pasted twice": lambda rng: any_order(pasted_grid(rng), rng),
    "replicates": lambda rng: any_order(readings(noise(rng, 80, rng.integers(1, 6)), rng), rng),
    "numbered replicates": lambda rng: any_order(numbered_replicates(rng), rng),
    "near replicates": lambda rng: any_order(readings(noise(rng, 80, rng.integers(3, 8)), rng, jitter=0.02), rng),
    "subjects": lambda rng: any_order(subjects(rng), rng),
    "dated visits": lambda rng: any_order(visits(rng), rng),
    "logger": lambda rng: walks(rng, inputs=rng.integers(2, 6)),
    "logger pasted twice": lambda rng: pd.concat([walks(rng)] * 2),
    "series": lambda rng: any_order(timed(walks(rng), pick(rng, TIME_SPELLINGS)), rng),
    "series pasted twice": lambda rng: pd.concat([timed(walks(rng), pick(rng, TIME_SPELLINGS))] * 2),
    "stations": lambda rng: any_order(stations(rng, spelling=pick(rng, TIME_SPELLINGS)), rng),
}


def births(rng, name):
    frame = with_signal(noise(rng), rng)
    days = rng.integers(15_000, size=len(frame))
    frame.insert(0, name, pd.Timestamp("1960-01-01") + pd.to_timedelta(days, "D"))
    return frame.assign(y=frame.y + days / 3000)


def classes(frame):
    return frame.assign(y=np.where(frame.y > frame.y.median(), "high", "low"))


def coarse(rng, levels, rows=300):
    return pd.DataFrame(rng.integers(levels, size=(rows, 2)) + 0.5, columns=[*"ab"])


def looked_up(rng):
    """Each town has an effect of its own, and a region, which only repeats it."""
    town = rng.integers(12, size=300)
    names = {"town": [f"town {chr(97 + n)}" for n in town], "region": town // 3 + 0.5}
    return pd.DataFrame(names).assign(y=rng.permutation(12)[town] + rng.normal(size=300))


SIGNAL = {
    "repeats by chance": lambda rng: with_signal(coarse(rng, rng.integers(2, 8)), rng),
    "classes by a rule": lambda rng: classes(with_signal(coarse(rng, rng.integers(3, 6)), rng, error=0)),
    "a full design in its order": lambda rng: readings(with_signal(design(4, 3, 3), rng), rng, 4),
    "a fine design in its order": lambda rng: with_signal(design(25, 25), rng, error=0.01),
    "a design that varies time": lambda rng: with_signal(design(6, 5, 5), rng).rename(columns={"a": "time"}),
    "towns": looked_up,
    "sorted by the target": lambda rng: with_signal(noise(rng), rng, error=0.05).sort_values("y"),
    "sorted by an input": lambda rng: with_signal(noise(rng).eval("b = a + b / 10"), rng, 0.05).sort_values("a"),
    "sorted by class": lambda rng: classes(with_signal(noise(rng), rng)).sort_values("y", kind="stable"),
    "sorted by class and input": lambda rng: classes(with_signal(noise(rng), rng)).sort_values(["y", "a"]),
    "birth dates": lambda rng: births(rng, pick(rng, ["birth_date", "born", "出生日期", "joined"])),
    "sorted by birth date": lambda rng: births(rng, "DOB").sort_values("DOB"),
    "a year of manufacture": lambda rng: with_signal(noise(rng).assign(a=rng.integers(1995, 2020, 200)), rng).rename(
        columns={"a": "year"}
    ),
}


@pytest.mark.parametrize("kind", NOISE)
def test_the_rows_that_would_give_noise_away_are_never_on_both_sides(kind):
    for seed in range(25):
        frame = NOISE[kind](np.random.default_rng(seed))
        table = loaded(frame)
        train, test = (table.dataset.rows[side] - 1 for side in table.info.splitter.sides(table.dataset, 1, 1))
        if "logger" in kind or "series" in kind or kind == "stations":
            assert frame.index[train].max() < frame.index[test].min(), seed
        else:
            assert len(set(frame.index[train]) & set(frame.index[test])) <= ("near" in kind), seed


@pytest.mark.parametrize("kind", SIGNAL)
def test_a_table_of_independent_rows_is_split_at_random_with_no_question(kind):
    for seed in range(25):
        frame = SIGNAL[kind](np.random.default_rng(seed))
        info = loaded(frame).info
        assert (info.splitter.kind, info.kept_whole, len(info.columns)) == ("random", (), frame.shape[1] - 1), seed


def against_trivial(frame, folder):
    settings = {"method": ["elm", "ensemble"], "generations": 2, "repeats": 3, "save": "none", "backend": "inline"}
    return run(frame, out=folder, quiet=True, **settings).trivial


@pytest.mark.parametrize("kind", NOISE)
def test_no_method_scores_clearly_above_the_trivial_answer_on_noise(kind, tmp_path):
    found = against_trivial(NOISE[kind](np.random.default_rng(100)), tmp_path)
    assert (found["mean"] > 0.9 * found.baseline_mean).all() and "better" not in set(found.outcome)


@pytest.mark.parametrize("kind", SIGNAL)
def test_a_signal_is_still_learnt(kind, tmp_path):
    found = against_trivial(SIGNAL[kind](np.random.default_rng(100)), tmp_path).iloc[-1]
    assert found["mean"] < 0.4 * found.baseline_mean if found.metric == "rmse" else found["mean"] > 0.85
