import numpy as np
import pandas as pd
import pytest
from made_up import ORDERS, TIME_SPELLINGS, loaded, noise, sides, stations, timed, walks, with_signal
from spellings import refusal

from gaelm_ray.training.validation import scheme_for


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def is_cut_in_time(frame, **settings):
    train, test = sides(frame, **settings)
    return train.index.max() < test.index.min() and len(test) == pytest.approx(0.3 * len(frame), abs=5)


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("spelling", TIME_SPELLINGS)
def test_time_orders_the_split_in_any_spelling_and_any_order(spelling, order, rng):
    assert is_cut_in_time(ORDERS[order](timed(noise(rng), spelling), rng))


@pytest.mark.parametrize("name", ["sampled", "elapsed"])
def test_a_shuffled_series_at_uneven_times_is_told_by_its_target(name, rng):
    frame, seconds = walks(rng), rng.exponential(1e5, 300).cumsum().round()
    frame.insert(0, name, pd.to_datetime(seconds, unit="s") if name == "sampled" else seconds)
    assert is_cut_in_time(frame.sample(frac=1, random_state=rng))


def test_a_calendar_with_no_year_counts_on_over_the_new_year(rng):
    frame = timed(noise(rng, 400), "parts").drop(columns="year")
    assert is_cut_in_time(frame) and is_cut_in_time(frame[::-1])


def test_row_numbers_order_a_shuffled_logger(rng):
    frame = walks(rng)
    frame.insert(0, "No", frame.index + 1)
    assert is_cut_in_time(frame.sample(frac=1, random_state=rng))


@pytest.mark.parametrize("years", [np.arange(1960, 2020), np.tile(np.arange(2010, 2020), 6)])
def test_a_year_orders_one_row_a_year_or_one_for_each_country(years, rng):
    frame = noise(rng, 60).set_index(years)
    frame.insert(0, "年份", years)
    frame.insert(0, "country", np.repeat([*"uvwxyz"], 10))
    assert is_cut_in_time(frame)


@pytest.mark.parametrize("name", ["station", "station_id", "站点编号"])
@pytest.mark.parametrize("order", ORDERS)
def test_every_station_is_tested_on_later_dates(name, order, rng):
    frame = ORDERS[order](stations(rng, name), rng)
    assert is_cut_in_time(frame) and sides(frame)[1][name].nunique() == 4


@pytest.mark.parametrize("interleaved", [False, True])
def test_loggers_side_by_side_are_each_cut_at_the_same_share(interleaved, rng):
    frame = stations(rng).drop(columns="date")
    assert is_cut_in_time(frame.sort_index(kind="stable") if interleaved else frame)


def test_a_logger_for_each_class_is_tested_on_the_end_of_each(rng):
    frame = pd.concat([walks(rng, 200).assign(y=name) for name in ("normal", "worn", "broken")])
    assert is_cut_in_time(frame)


@pytest.mark.parametrize(("name", "settings"), [("station", {"group": "station"}), ("patient_id", {})])
def test_with_groups_nothing_trains_on_a_test_rows_group_or_future(name, settings, rng):
    frame, tested = stations(rng, name), set()
    for repeat in range(1, 9):
        train, test = sides(frame, repeat, **settings)
        assert train.index.max() < test.index.min() and not set(train[name]) & set(test[name])
        tested |= set(test[name])
    assert len(tested) == 4


@pytest.mark.parametrize("fitness", ["loo", "holdout"])
@pytest.mark.parametrize("settings", [{}, {"group": "station"}])
def test_validation_follows_the_same_times_and_groups(settings, fitness, rng):
    dataset = loaded(stations(rng).sample(frac=1, random_state=rng), **settings).dataset
    scheme = scheme_for(dataset, fitness, rng)
    assert len(scheme.folds) == (5 if fitness == "loo" else 1)
    for fold in scheme.folds:
        unseen = [segment for segment in fold.scored if segment not in fold.fit]
        fit, scored = (np.concatenate([scheme.segments[s] for s in side]) for side in (fold.fit, unseen))
        assert dataset.times[fit].max() < dataset.times[scored].min()
        assert not settings or not set(dataset.groups[fit]) & set(dataset.groups[scored])


def test_groups_that_follow_each_other_lose_no_row(rng):
    frame = timed(noise(rng))
    frame.insert(0, "batch_id", frame.index // 13)
    train, test = sides(frame)
    assert len(train) + len(test) == 200 and train.batch_id.max() < test.batch_id.min()


def test_a_row_with_no_time_follows_its_neighbour_or_else_is_not_used(rng):
    frame = timed(noise(rng))
    frame.loc[[5, 190], "date"] = None
    train, test = sides(frame)
    assert 5 in train.index and 190 in test.index
    train, test = sides(frame.sample(frac=1, random_state=rng))
    assert len(train) + len(test) == 198 and not {5, 190} & {*train.index, *test.index}


def test_time_names_the_columns_that_cannot_be_told(rng):
    frame = noise(rng)
    frame = frame.assign(shift=frame.index % 4, lot=[f"L{n // 4 + 8}" for n in frame.index]).sample(frac=1)
    assert is_cut_in_time(frame, time=["lot", "shift"], target="y", group="none")
    assert loaded(frame, target="y").info.splitter.kind == "random"


def test_time_none_makes_no_series(rng):
    assert loaded(timed(walks(rng)), time="none").info.splitter.kind == "random"


@pytest.mark.parametrize(
    ("time", "cause"), [("colour", "has no order"), ("y", "both a target and in time"), ("one", "the same time")]
)
def test_a_time_that_orders_nothing_is_refused(time, cause, rng):
    frame = noise(rng).assign(colour=["red", "blue"] * 100, one=1.5)
    assert cause in refusal(frame, time=time, target="y")


def test_a_random_split_of_a_series_is_made_as_asked_and_said_to_flatter(rng):
    info = loaded(timed(walks(rng)), split="random").info
    assert info.splitter.kind == "random" and "flatters" in " ".join(info.said_notes())


def test_places_on_a_map_in_order_are_no_logger(rng):
    frame = walks(rng, inputs=2)
    frame = with_signal(frame, rng).rename(columns={"a": "latitude", "b": "longitude"})
    assert loaded(frame).info.splitter.kind == "random"


@pytest.mark.parametrize(("name", "kind"), [("No", "ordered"), ("step", "ordered"), ("x", "random")])
def test_an_only_input_that_counts_the_rows_is_a_series_by_its_name(name, kind, rng):
    info = loaded(pd.DataFrame({name: range(100), "y": rng.normal(size=100).cumsum()})).info
    assert info.splitter.kind == kind and (kind == "ordered" or "counts the rows" in " ".join(info.said_notes()))


@pytest.mark.parametrize("names", [[0, 1, 2, 3, 4, 5], ["nian", "yue", "ri", "shi", "a", "y"]])
def test_years_and_months_are_told_by_their_values_under_any_names(names, rng):
    frame = timed(noise(rng, inputs=1), "parts").set_axis(names, axis=1)
    assert is_cut_in_time(frame, target=6) and is_cut_in_time(frame[::-1], target=6)


def test_figures_that_all_grow_are_a_series(rng):
    assert is_cut_in_time((noise(rng, 40) + 2).cumsum() * [1, 20, 300, 4000, 50000])
