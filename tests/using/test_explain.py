"""`explain` recovers what each input does, and writes it all down."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from gaelm_ray import ELMClassifier, ELMRegressor, GAELMRegressor, InputError, explain, optimize, save_model
from gaelm_ray.cli import main

FIXTURES = Path(__file__).parents[1] / "fixtures"
START = pd.Timestamp("2024-01-01")
CURVES = {
    "a": lambda a: 3 * a,
    "b": lambda b: np.sin(2 * np.pi * b),
    "土壤": lambda soil: soil.map({"clay": 0.0, "loam": 1.0, "砂": -1.0}),
    "sown": lambda day: ((day - START).dt.days / 50 - 1) ** 2 * 2,
}


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


@pytest.fixture(scope="module")
def additive():
    rng = np.random.default_rng(0)
    inputs = pd.DataFrame(rng.random((600, 3)), columns=["a", "b", "idle"])
    inputs["echo"], inputs["土壤"] = inputs.a + 0.14 * rng.normal(size=600), rng.choice(["clay", "loam", "砂"], 600)
    inputs["sown"], inputs["constant"] = START + pd.to_timedelta(rng.integers(100, size=600), "D"), 7
    target = sum(curve(inputs[name]) for name, curve in CURVES.items()) + 0.2 * rng.normal(size=600)
    inputs.loc[:19, "idle"] = np.nan
    model = GAELMRegressor(random_state=0).fit(inputs, target)
    return model, inputs, explain(model, inputs)


def exactly(monkeypatch, inputs, formula):
    """A model that is `formula` itself."""
    model = ELMRegressor(hidden=40, random_state=0).fit(inputs, formula(inputs.to_numpy()))
    monkeypatch.setattr(type(model.model_), "predict", lambda _, x: formula(x)[:, None])
    return model


@pytest.mark.parametrize("name", CURVES)
def test_each_curve_of_an_additive_target_is_recovered(additive, name):
    _, inputs, explanation = additive
    points, true = explanation.effects.query("input == @name"), CURVES[name](inputs[name])
    errors = points.effect - (CURVES[name](points.value.infer_objects()) - true.mean())
    assert np.sqrt(np.average(errors**2, weights=points.rows)) < 0.1 * true.std()
    assert points.rows.sum() == pytest.approx(600, abs=1)


def test_idle_inputs_have_no_effect_even_beside_a_strong_one_and_no_pair_is_found(additive):
    explanation = additive[2]
    table = explanation.inputs.set_index("input")
    assert set(table.index[table.clear]) == set(CURVES) and table.strength[["idle", "echo"]].max() < 0.05
    assert len(explanation.pairs) == 15 and not explanation.pairs.clear.any()


def test_the_mean_impact_value_is_the_papers(additive):
    model, inputs, explanation = additive
    impacts = explanation.inputs.set_index("input").miv
    for name in ("a", "b", "idle"):
        raised, lowered = (model.predict(inputs.assign(**{name: inputs[name] * by})) for by in (1.1, 0.9))
        assert impacts[name] == pytest.approx((raised - lowered)[inputs[name].notna()].mean())
    assert impacts[["土壤", "sown"]].isna().all()


def test_a_pair_with_no_curves_of_its_own_comes_first_among_many_stronger_inputs(monkeypatch):
    inputs = pd.DataFrame(np.random.default_rng(0).uniform(-1, 1, (1000, 20))).add_prefix("x")
    model = exactly(monkeypatch, inputs, lambda x: x[:, :15].sum(axis=1) + 1.5 * x[:, 17] * x[:, 19])
    pairs = explain(model, inputs).pairs
    assert (pairs["first"][0], pairs["second"][0]) == ("x17", "x19")
    assert pairs.strength[0] == pytest.approx(0.5, rel=0.1) and pairs.strength[1] < 1e-9


def test_what_a_model_does_far_from_the_rows_bends_no_curve(monkeypatch):
    rng = np.random.default_rng(0)
    inputs = pd.DataFrame({"a": (a := rng.random(500)), "b": a + rng.uniform(-0.1, 0.1, 500)})
    model = exactly(monkeypatch, inputs, lambda x: x[:, 0] + 50 * np.maximum(np.abs(x[:, 0] - x[:, 1]) - 0.3, 0))
    effects = explain(model, inputs).effects
    own = effects.query("input == 'a'")
    np.testing.assert_allclose(own.effect, own.value.astype(float) - a.mean(), atol=1e-9)
    assert effects.query("input == 'b'").effect.abs().max() < 1e-9


def test_the_parts_of_a_mixture_make_way_for_each_other(monkeypatch):
    parts = np.vstack([np.random.default_rng(0).dirichlet(np.ones(3), 200), np.eye(3)])
    inputs = pd.DataFrame(parts, columns=[*"abc"])
    explanation = explain(exactly(monkeypatch, inputs, lambda x: 2 * x[:, 0] + 100 * x.sum(axis=1)), inputs)
    own = explanation.effects.query("input == 'a'")
    np.testing.assert_allclose(own.effect, 2 * (own.value.astype(float) - inputs.a.mean()), atol=1e-9)
    assert explanation.pairs.empty


def test_classes_and_several_targets_each_have_their_curves():
    inputs = pd.DataFrame(np.random.default_rng(0).random((300, 3)), columns=[*"abc"])
    labels = pd.DataFrame(
        {"size": np.where(inputs.a > 0.7, "big", "small"), "hue": (3 * inputs.b).astype(int).astype(str)}
    )
    model = ELMClassifier(random_state=0).fit(inputs, labels)
    explanation = explain(model, inputs)
    assert explanation.inputs.groupby("target").input.first().to_dict() == {"hue": "b", "size": "a"}
    assert explanation.effects.groupby(["target", "input", "value"]).effect.sum().abs().max() < 1e-9
    assert explanation.figures()["1-size-effect-01-a"].plot.get_ylabel() == "Effect on P(size = big)"
    assert explain(model, inputs, only=["hue=2", "b,c"]).inputs[["class", "input"]].to_numpy().tolist() == [
        ["2", "b"],
        ["2", "c"],
    ]


def test_of_a_wide_table_the_inputs_that_matter_are_explained():
    inputs = np.random.default_rng(0).normal(size=(400, 150))
    model = ELMRegressor(hidden=300, random_state=0).fit(inputs, inputs[:, 140])
    table = explain(model, inputs).inputs
    assert len(table) == 20 and table.input[0] == "column 141"


@pytest.mark.parametrize("settings", [{"method": "kelm"}, {"method": "classic", "select_inputs": True}], ids=str)
def test_a_kernel_and_a_choice_of_inputs_are_explained_and_optimised(settings, tmp_path):
    inputs = np.random.default_rng(0).random((150, 6))
    model = GAELMRegressor(random_state=0, **settings).fit(inputs, 1 - (inputs[:, 4] - 0.3) ** 2)
    save_model(model, tmp_path / "model.npz")
    for given in (model, tmp_path / "model.npz"):
        assert explain(given, inputs).inputs.input[0] == "column 5"
        assert optimize(given, inputs, maximize="target", answers=1)["column 5"][0] == pytest.approx(0.3, abs=0.05)


@pytest.mark.parametrize("name", ["numbers", "classes"])
def test_a_model_of_format_1_is_explained(name):
    table = explain(FIXTURES / "format_1" / f"{name}.npz", FIXTURES / "format_1" / "rows.csv").inputs
    assert set(table.input) == {"rain", "土壤", "sown"} and (table.strength > 0).all()


def test_what_cannot_be_explained_is_refused_with_the_reason(additive):
    model, inputs, _ = additive
    for arguments, options, said in (
        ((FIXTURES / "format_2" / "forecaster_elm.npz", inputs), {}, "a forecaster works from a series' past"),
        ((ELMRegressor(), inputs), {}, "fit one first"),
        ((model, inputs.drop(columns="b")), {}, "lacks the column 'b'"),
        ((model, inputs.head(1)), {}, "no input varies"),
        ((model, inputs), {"only": "ecko"}, "did you mean 'echo'"),
    ):
        with pytest.raises(InputError, match=said):
            explain(*arguments, **options)


def test_the_command_writes_a_chinese_page_and_replaces_only_its_own_files(tmp_path):
    inputs = pd.DataFrame(np.random.default_rng(0).random((100, 2)), columns=["温度", "<&>"])
    save_model(ELMRegressor(random_state=0).fit(inputs, inputs.prod(axis=1).rename("产量")), tmp_path / "model.npz")
    inputs.to_csv(tmp_path / "table.csv", index=False)
    out = tmp_path / "out"
    command = ["explain", str(tmp_path / "model.npz"), str(tmp_path / "table.csv"), "--out", str(out)]
    assert main([*command, "--language", "zh"]) == 0
    page = (out / "explanation.html").read_text(encoding="utf-8")
    text = re.sub(r"<style>.*?</style>|<nav>.*?</nav>|<[^>]*>|&\w+;", " ", page, flags=re.S)
    assert set(re.findall("[A-Za-z]{2,}", text)) <= {"GA", "ELM", "MIV", "SVG", "PNG", "PDF", "Apley", "Zhu"}
    assert "<&>" not in page and page.count("<img") == 5 and len(list(out.glob("figures/*"))) == 15
    assert list(pd.read_excel(out / "explanation.xlsx", None, engine="calamine")) == ["输入变量", "交互作用"]
    (out / "figures" / "mine.png").write_bytes(b"mine")
    assert main([*command, "--only", "温度"]) == 0
    assert "Only the chosen inputs are compared" in (out / "explanation.html").read_text(encoding="utf-8")
    assert {path.stem for path in out.glob("figures/*")} == {"mine", "strength", "miv", "effect-01-温度"}
    (out / "inputs.csv").write_text("mine", encoding="utf-8")
    assert main(command) == 2 and (out / "inputs.csv").read_text(encoding="utf-8") == "mine"
