"""`optimize` finds the best inputs, keeps every constraint, and says why when it cannot."""

import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from gaelm_ray import ELMClassifier, ELMRegressor, GAELMRegressor, InputError, load_model, optimize, save_model
from gaelm_ray.cli import main
from gaelm_ray.data.dataset import Column
from gaelm_ray.data.sums import Sum, find_sums
from gaelm_ray.optimizing.space import Space, Variable

FIXTURES = Path(__file__).parents[1] / "fixtures"


def process_yield(x):
    centre, bonus = x.catalyst.map({"Pd": 0.3, "Ni": 0.7, "铜": 0.5}), x.catalyst.map({"Pd": 0, "Ni": 6, "铜": -5})
    return 80 + bonus - 60 * (x.heat - centre) ** 2 + 10 * x.dose - 0.6 * (x.passes - 5) ** 2


def quick(inputs, target):
    return ELMRegressor(hidden=100, random_state=0).fit(inputs, target)


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


@pytest.fixture(scope="module")
def process():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.random((300, 3)), columns=["heat", "dose", "idle"])
    table = table.assign(passes=rng.integers(1, 9, 300), catalyst=rng.choice(["Pd", "Ni", "铜"], 300))
    table["y"] = process_yield(table) + 0.2 * rng.normal(size=300)
    table.loc[:9, "idle"] = np.nan
    return GAELMRegressor(random_state=0).fit(table.drop(columns="y"), table.y), table


@pytest.fixture(scope="module")
def mixture():
    table = pd.DataFrame(100 * np.random.default_rng(0).dirichlet(np.ones(3), 200), columns=[*"abc"]).round(1)
    table["y"] = 50 - ((table.a - 50) ** 2 + (table.b - 30) ** 2) / 100
    return quick(table[[*"abc"]], table.y), table


def test_the_best_is_found_with_its_interval_and_its_nearest_row(process):
    model, table = process
    answers = optimize(model, table, maximize="y")
    first, inputs = answers.iloc[0], answers[table.columns[:-1]]
    assert (first.catalyst, first.passes) == ("Ni", 5) and process_yield(answers)[0] > 0.98 * 96
    assert answers.prediction.is_monotonic_decreasing and answers.passes.dtype == np.int64
    np.testing.assert_allclose(answers.prediction, model.predict(inputs))
    low, high = model.predict_interval(inputs)
    assert (answers.prediction_low <= low + 1e-9).all() and (answers.prediction_high >= high - 1e-9).all()
    assert answers.nearest_y.tolist() == table.y[answers.nearest_row - 1].tolist()
    assert answers.nearest_distance.max() <= 1


def test_answers_differ_in_inputs_that_matter(process):
    answers = optimize(*process, maximize="y")
    coarse = answers.assign(heat=(answers.heat * 20).round(), dose=(answers.dose * 20).round())
    assert len(answers) == 10 and not coarse.duplicated(["heat", "dose", "passes", "catalyst"]).any()


def test_the_same_seed_gives_the_same_answers(mixture):
    first, again, other = (optimize(*mixture, maximize="y", seed=seed, answers=4) for seed in (3, 3, 4))
    assert first.equals(again) and not first.equals(other)


def test_fixed_values_choices_and_bounds_hold(process):
    wishes = {"fix": {"catalyst": ["Pd", "铜"], "idle": 0.123456}, "bound": {"dose": (None, 0.5), "passes": (5.5, 8)}}
    answers = optimize(*process, maximize="y", answers=4, **wishes)
    assert set(answers.catalyst) <= {"Pd", "铜"} and (answers.idle == 0.123456).all()
    assert answers.dose.max() <= 0.5 and answers.passes.min() == 6 and process_yield(answers)[0] > 0.98 * 84.4


def test_a_column_that_is_empty_in_the_table_is_held_where_the_model_fills_it(process):
    model, table = process
    first = optimize(model, table.assign(dose=np.nan, catalyst=None), maximize="y", answers=1).iloc[0]
    assert first.dose == pytest.approx(table.dose.mean()) and first.catalyst == table.catalyst.mode()[0]


def test_an_input_is_lowered_as_far_as_a_bound_on_the_prediction_allows(process):
    first = optimize(*process, minimize="dose", bound="y=90:", answers=1).iloc[0]
    assert first.prediction >= 90 and first.dose == pytest.approx(0.4, abs=0.06)


def test_a_front_runs_from_end_to_end_and_no_answer_beats_another(process):
    front = optimize(*process, maximize="y", minimize="dose", answers=6)
    assert len(front) == 6 and (front.prediction.diff()[1:] < 0).all() and (front.dose.diff()[1:] < 0).all()
    assert front.dose[0] > 0.9 and front.dose[5] < 0.02 and front.dose.diff().min() > -0.4
    np.testing.assert_allclose(process_yield(front), 86 + 10 * front.dose, rtol=0.02)


def test_two_targets_have_their_front():
    inputs = pd.DataFrame(np.random.default_rng(0).random((200, 2)), columns=[*"ab"])
    targets = pd.DataFrame({"gain": inputs.a - (inputs.b - 0.5) ** 2, "cost": inputs.a**2 + (inputs.b - 0.5) ** 2})
    front = optimize(quick(inputs, targets), inputs, targets, maximize="gain", minimize="cost", answers=5)
    assert (front.b - 0.5).abs().max() < 0.15 and np.ptp(front.a) > 0.9
    assert {"prediction_cost_low", "nearest_gain"} < set(front.columns)


def test_a_mixture_is_found_and_kept(mixture):
    answers = optimize(*mixture, maximize="y")
    np.testing.assert_allclose(answers[[*"abc"]].sum(axis=1), 100, rtol=1e-12)
    np.testing.assert_allclose(answers.loc[0, [*"abc"]].astype(float), [50, 30, 20], atol=2)


def test_a_sum_inside_a_mixture_holds_in_whole_numbers(mixture):
    answers = optimize(*mixture, maximize="y", sum={("a", "b"): (None, 60)}, whole="a,b,c", answers=3)
    assert (answers.a + answers.b + answers.c == 100).all() and answers.a.dtype == np.int64
    assert answers.a[0] + answers.b[0] == 60 and abs(answers.a[0] - 40) <= 1


def test_a_part_that_the_model_does_not_use_still_counts(mixture):
    table = mixture[1].assign(y=lambda t: 2 * t.a + t.b)
    answers = optimize(quick(table[[*"ab"]], table.y), table, maximize="y", bound="c=20:", answers=2)
    assert answers.c[0] == pytest.approx(20, abs=0.1) and np.allclose(answers.a + answers.b + answers.c, 100)


def test_by_default_answers_stay_where_the_rows_are():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"a": (a := rng.random(300)), "b": a + 0.05 * rng.normal(size=300)})
    model = quick(table, table.a - table.b)
    near, free = (optimize(model, table, maximize="target", near=near, answers=1).iloc[0] for near in (1, "off"))
    assert near.a - near.b < 1.3 * (table.a - table.b).max() and free.a - free.b > 0.8 and free.nearest_distance > 5
    with pytest.raises(InputError, match=r"no row of the table is near.*--near [0-9.]+") as refusal:
        optimize(model, table, maximize="target", fix="a=0.9,b=0.1")
    mend = str(refusal.value).split("--near ")[1].split()[0]
    assert len(optimize(model, table, maximize="target", fix="a=0.9,b=0.1", near=mend)) == 1


def test_a_narrow_spike_is_no_answer_and_widens_the_interval(monkeypatch):
    table = pd.DataFrame({"a": np.linspace(0, 1, 50)})
    model = quick(table, table.a.to_numpy())
    spiked = lambda _, x: x + 5.0 * (np.abs(x - 0.3) < 0.004)  # noqa: E731
    monkeypatch.setattr(type(model.model_), "predict", spiked)
    assert optimize(model, table, maximize="target", answers=1).a[0] == 1
    on_it = optimize(model, table, maximize="target", bound="a=0.3:0.301").iloc[0]
    assert on_it.prediction > 5 and on_it.prediction_low < 0.31


def test_a_table_s_clock_is_held_at_its_end_and_another_date_is_searched():
    days = pd.Series(pd.date_range("2024-01-01", periods=100))
    table = pd.DataFrame({"day": days, "a": np.random.default_rng(0).random(100)})
    model = quick(table, table.a.to_numpy() - (np.arange(100) - 40) ** 2 / 500)
    assert optimize(model, table, maximize="target", answers=1).day[0] == days[99]
    assert optimize(model, table, maximize="target", bound="day=2024-03-01:", answers=1).day[0] == days[60]
    assert optimize(model, table.sample(frac=1, random_state=0), maximize="target").day[0] in set(days[38:43])


def test_a_class_s_probability_is_raised():
    inputs = np.random.default_rng(0).random((300, 2))
    labels = np.where(np.hypot(*(inputs - 0.7).T) < 0.25, "good", "bad")
    model = ELMClassifier(hidden=60, random_state=0).fit(inputs, labels)
    first = optimize(model, inputs, labels, maximize="good", answers=1).iloc[0]
    assert np.hypot(*(first.iloc[:2] - 0.7)) < 0.2 and first.probability_good > 0.9 and first.nearest_target == "good"
    with pytest.raises(InputError, match=r"names no class.*target=bad, target=good"):
        optimize(model, inputs, maximize="target")


@pytest.mark.parametrize(
    ("wishes", "said"),
    [
        ({"maximize": None}, "nothing to optimize.*--maximize y"),
        ({"maximize": "haet"}, "did you mean 'heat'"),
        ({"minimize": "y"}, "twice"),
        ({"minimize": "catalyst"}, "holds a category"),
        ({"fix": "catalyst=Pt"}, "not a category"),
        ({"fix": "heat"}, "as in age=28"),
        ({"fix": "heat=warm"}, "give a number"),
        ({"fix": "y=3"}, "is a target"),
        ({"fix": "heat=0.2", "bound": "heat=0.5:"}, "bound or whole forbids"),
        ({"bound": "heat=0.9:0.1"}, "lower end first"),
        ({"bound": "heat=0.5"}, "two ends"),
        ({"bound": "heat=7:"}, "no value within"),
        ({"bound": "passes=2.2:2.8"}, "no whole number"),
        ({"bound": "y=500:"}, "cannot be met: the closest prediction that was found is 9"),
        ({"sum": "heat,dose=3"}, "must add up to 3, but within their limits"),
        ({"sum": "heat,passes=3.5", "fix": "heat=0.2"}, "whole numbers, fix or another sum forbid"),
        ({"near": -1}, "near = -1 is not valid"),
        ({"interval": 90}, "between 0 and 1"),
        ({"shet": 2}, "did you mean 'sheet'"),
    ],
)
def test_a_wrong_wish_is_refused_with_its_mend(process, wishes, said):
    with pytest.raises(InputError, match=said):
        optimize(*process, **{"maximize": "y", **wishes})


def test_too_many_inputs_are_refused_with_the_mend():
    inputs = np.random.default_rng(0).random((20, 201))
    with pytest.raises(InputError, match=r"201 inputs are free.*select_inputs"):
        optimize(quick(inputs, inputs[:, 0]), inputs, maximize="target")


def test_a_forecaster_is_refused_with_the_reason():
    with pytest.raises(InputError, match="a forecaster works from a series' past"):
        optimize(FIXTURES / "format_2" / "forecaster_elm.npz", "any.csv", maximize="y")


def test_a_model_of_format_1_is_optimised():
    path, table = FIXTURES / "format_1" / "numbers.npz", FIXTURES / "format_1" / "rows.csv"
    model = load_model(path)
    answers = optimize(path, table, maximize=model.model_.target_columns[0].name, answers=2)
    np.testing.assert_allclose(answers.prediction, model.predict(answers))


def test_the_command_prints_csv_and_replaces_only_its_own_output(process, tmp_path, capsys):
    save_model(process[0], model := tmp_path / "model.npz")
    process[1].to_csv(table := tmp_path / "table.csv", index=False)
    command = ["optimize", str(model), str(table), "--maximize", "y", "--fix", "catalyst=铜", "--answers", "1"]
    assert main(command) == 0
    printed = pd.read_csv(io.StringIO(capsys.readouterr().out))
    assert printed.catalyst.tolist() == ["铜"]
    assert [main([*command, "--out", str(tmp_path / "best.csv")]) for _ in range(2)] == [0, 0]
    assert pd.read_csv(tmp_path / "best.csv").equals(printed)
    (tmp_path / "best.csv").write_text("mine", encoding="utf-8")
    assert main([*command, "--out", str(tmp_path / "best.csv")]) == 2
    assert main([*command, "--out", str(table), "--overwrite"]) == 2
    assert (tmp_path / "best.csv").read_text(encoding="utf-8") == "mine" and len(pd.read_csv(table)) == 300


@pytest.mark.parametrize("seed", range(20))
def test_any_genome_decodes_to_values_within_their_limits_that_add_up(seed):
    rng = np.random.default_rng(seed)
    low, high, whole = rng.integers(0, 5, 5), rng.integers(8, 300, 5), rng.random(5) < 0.5
    variables = [Variable(Column("x"), *each) for each in zip(low * 1.0, high * 1.0, whole, strict=True)]
    total = int(rng.integers(low.sum(), high.sum())) + (0 if whole.all() else 0.123456)
    values = Space(variables, [Sum(tuple(range(5)), total, total)]).decode(rng.random((200, 5)))
    assert (values >= low).all() and (values <= high).all() and not (values[:, whole] % 1).any()
    np.testing.assert_allclose(values.sum(axis=1), total, rtol=1e-11)


def test_sums_are_found_through_rounding_and_gaps_and_nowhere_else():
    rng = np.random.default_rng(0)
    parts, one_hot = (100 * rng.dirichlet(np.ones(3), 60)).round(1), np.eye(3)[rng.integers(3, size=60)]
    free = rng.random((60, 3)) * [1, 1000, 1e-3]
    values = np.column_stack([free, parts, one_hot, 2 * free[:, 0] + 3])
    values[0, 4] = np.nan
    assert find_sums(values) == [Sum((3, 4, 5), 100, 100), Sum((6, 7, 8), 1, 1)]
    assert find_sums(free) == find_sums(rng.random((8, 20))) == []
