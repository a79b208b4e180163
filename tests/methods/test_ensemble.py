"""The default method on any table, with no tuning."""

import numpy as np
import pytest
from sklearn.datasets import make_blobs, make_friedman1
from sklearn.ensemble import RandomForestRegressor

from gaelm_ray import GAELMClassifier, GAELMRegressor, load_model, save_model
from gaelm_ray.methods.ensemble import plan


def regressor(X, y, fitting=None, **settings):
    return GAELMRegressor(random_state=0, **settings).fit(X, y, **fitting or {})


def smooth_table(rows=200, inputs=3, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, inputs))
    return X, np.sin(X[:, 0]) + X[:, -1] + 0.1 * rng.normal(size=rows)


def held_out_r2(X, y, **settings):
    half = len(X) // 2
    return regressor(X[:half], y[:half], **settings).score(X[half:], y[half:])


def test_evolution_finds_the_inputs_that_matter_and_beats_its_start_and_a_forest():
    X, y = make_friedman1(800, 15, noise=0.5, random_state=0)
    model = regressor(X[:300], y[:300])
    rivals = regressor(X[:300], y[:300], generations=0), RandomForestRegressor(random_state=0).fit(X[:300], y[:300])
    ours, *others = (1 - each.score(X[300:], y[300:]) for each in (model, *rivals))
    assert ours < 0.3 * min(others)
    assert set(model.feature_importances_.argsort()[-5:]) == set(range(5))
    assert model.history_.best_loss.is_monotonic_decreasing


def test_a_seed_gives_one_model_which_a_file_keeps_without_any_training_row(tmp_path):
    X, y = smooth_table(120)
    save_model(regressor(X, y), tmp_path / "model.npz")
    np.testing.assert_array_equal(load_model(tmp_path / "model.npz").predict(X), regressor(X, y).predict(X))
    with np.load(tmp_path / "model.npz") as arrays:
        assert [name for name in arrays if len(X) in arrays[name].shape] == [
            "residuals",
            "spread_below",
            "spread_above",
        ]
        # The file's own formula, as docs/models.md gives it.
        outputs = 0
        for i, network in enumerate(load_model(tmp_path / "model.npz").model_.networks):
            scaled = (X - arrays[f"center_{i}"]) * arrays[f"factor_{i}"]
            bent = np.array(list(map(np.interp, scaled.T, arrays[f"knots_{i}"].T, arrays[f"levels_{i}"].T))).T
            function = {"sine": np.sin, "tanh": np.tanh, "relu": lambda z: z.clip(0)}[network.activation]
            hidden = function(bent @ arrays[f"W_{i}"].T + arrays[f"b_{i}"])
            outputs += hidden @ arrays[f"beta_{i}"] + arrays[f"intercept_{i}"]
        by_hand = outputs[:, 0] / arrays["factor_target"] + arrays["center_target"]
    np.testing.assert_allclose(by_hand, load_model(tmp_path / "model.npz").predict(X), atol=1e-8)


@pytest.mark.parametrize("rows", [1, 2, 3, 8])
def test_a_few_rows_give_finite_answers(rows):
    X, y = smooth_table(rows)
    model = regressor(X, y)
    assert np.isfinite(model.predict_interval(X + 1)).all()
    assert np.abs(model.predict(X + 1)).max() < 10
    shares = GAELMClassifier(random_state=0).fit(X, np.arange(rows) % 2).predict_proba(X)
    np.testing.assert_allclose(shares.sum(axis=1), 1)


@pytest.mark.parametrize("rows", [2, 20])
def test_a_series_whose_later_rows_are_all_alike_is_fitted(rows):
    X = np.minimum(np.arange(rows), rows // 2)[:, None]
    assert np.isfinite(regressor(X, X[:, 0], split="ordered").predict(X)).all()


def test_eight_rows_on_a_line_are_followed():
    X = np.arange(8.0)[:, None]
    np.testing.assert_allclose(regressor(X, 2 * X[:, 0]).predict(X[:-1] + 0.5), 2 * X[:-1, 0] + 1, atol=0.2)


def test_one_input_is_enough_even_with_a_step():
    X, y = smooth_table(400, 1)
    assert held_out_r2(X, y + 3 * (X[:, 0] > 0.3)) > 0.98


def test_five_thousand_inputs_on_few_rows():
    rng = np.random.default_rng(0)
    factors = rng.normal(size=(120, 3))
    X = factors @ rng.normal(size=(3, 5000)) + rng.normal(size=(120, 5000))
    assert held_out_r2(X, factors[:, 0], generations=3) > 0.9


def test_two_inputs_that_matter_are_found_among_a_thousand():
    assert held_out_r2(*smooth_table(300, 1000), generations=4) > 0.8


def test_targets_of_very_different_sizes_are_each_learned():
    X, _ = smooth_table(300)
    Y = np.sin(X @ np.random.default_rng(1).normal(0, 0.5, (3, 30))) * np.logspace(-6, 6, 30)
    assert held_out_r2(X, Y) > 0.95


def test_many_classes_and_a_class_of_one_row():
    X, y = make_blobs(480, 6, centers=40, cluster_std=0.5, random_state=0)
    y[0] = 40
    model = GAELMClassifier(random_state=0).fit(X[:320], y[:320])
    assert model.score(X[320:], y[320:]) > 0.97
    assert model.predict_proba(X).shape == (480, 41) and np.isfinite(model.predict_proba(X)).all()


@pytest.mark.parametrize(
    "spoil",
    [
        lambda X, y: (np.c_[X, np.full(len(X), 7.0), X], y),
        lambda X, y: (X + 1e12, y + 1e12),
        lambda X, y: (X * 1e150, y * 1e-100),
        lambda X, y: (np.exp(3 * X), y),
        lambda X, y: (np.where(np.arange(len(X))[:, None] == 5, 1e9, X), y),
    ],
    ids=["constant and duplicate columns", "a huge offset", "extreme units", "skewed inputs", "a wild training row"],
)
def test_awkward_columns_are_still_learned(spoil):
    assert held_out_r2(*spoil(*smooth_table(400))) > 0.93


def test_a_constant_target_or_constant_inputs_give_the_mean():
    X, y = smooth_table(30)
    np.testing.assert_allclose(regressor(X, np.full(30, 4.2)).predict(X + 1), 4.2)
    np.testing.assert_allclose(regressor(np.ones_like(X), y).predict(X), y.mean(), atol=1e-3)


def test_an_outlier_at_prediction_stays_near_the_targets_range():
    X, y = smooth_table()
    predicted = regressor(X, y).predict([[1e300, 0, 0], [0, 0, -1e12], [1e9, -1e9, 1e9]])
    assert np.abs(predicted).max() < 3 * np.abs(y).max()


def test_rows_of_little_weight_count_for_little():
    X, y = smooth_table(300)
    spoiled = np.arange(300) % 3 == 0
    model = regressor(X, y + 5 * spoiled, {"sample_weight": np.where(spoiled, 1e-4, 1)})
    assert model.score(*smooth_table(seed=1)) > 0.95


def test_groups_keep_the_search_from_learning_who_is_who():
    rng = np.random.default_rng(0)
    groups = np.arange(240) // 8
    X = rng.normal(size=(30, 3))[groups] + 0.2 * rng.normal(size=(240, 3))
    y = rng.normal(size=30)[groups]
    naive, grouped = regressor(X, y), regressor(X, y, {"groups": groups})
    assert grouped.history_.best_loss.min() > max(0.4, 2 * naive.history_.best_loss.min())
    assert np.ptp(grouped.predict_interval(X[:1])) > 2 * y.std()


def test_a_series_is_validated_on_later_rows():
    y = np.random.default_rng(0).normal(size=300).cumsum()
    X = np.arange(300.0)[:, None]
    widths = [np.ptp(regressor(X, y, split=split).predict_interval(X[:1])) for split in ("random", "ordered")]
    assert widths[1] > 2 * widths[0]


def test_a_table_too_tall_for_every_member_keeps_the_best_and_fits_them_on_all_rows(monkeypatch):
    for name, value in {"FINAL_WORK": 1e8, "FEWEST_NODES": 50, "PILOT_ROWS": 300, "SEARCH_ROWS": (300, 300)}.items():
        monkeypatch.setattr(plan, name, value)
    X, y = smooth_table(6000)
    model = regressor(X, y, generations=4)
    assert model.hidden_ < 200
    assert model.score(*smooth_table(seed=1)) > 0.985


def test_intervals_cover_what_they_promise():
    X, y = smooth_table(3400)
    low, high = regressor(X[:400], y[:400]).predict_interval(X[400:], 0.9)
    assert ((low <= y[400:]) & (y[400:] <= high)).mean() == pytest.approx(0.9, abs=0.04)


@pytest.mark.parametrize(
    "given",
    [
        {"hidden": 20},
        {"activation": "hard_limit"},
        {"alpha": 0},
        {"scale": "minmax"},
        {"fitness": "holdout"},
        {"loss": "mae"},
        {"selection": "roulette"},
    ],
    ids=str,
)
def test_a_setting_that_is_given_is_used(given):
    X, y = smooth_table(60)
    model = regressor(X, y, generations=4, **given)
    assert model.score(X, y) > 0.9
    assert not np.array_equal(model.predict(X), regressor(X, y, generations=4).predict(X))


def test_members_are_only_as_wide_as_they_earn():
    rng = np.random.default_rng(0)
    X = rng.uniform(-1, 1, (1000, 4))
    plain = regressor(X, X[:, 0] + rng.normal(size=1000), generations=6)
    intricate = regressor(X, np.sin(3 * X).prod(axis=1) + (X[:, 0] > 0), generations=6)
    assert plain.hidden_ <= 3000 < 4000 <= intricate.hidden_


def test_a_large_table_gets_a_second_search_that_the_callback_does_not_hear():
    heard = []
    model = regressor(*smooth_table(3000), generations=3, callback=heard.append)
    assert len(heard) == len(model.history_) == 4 and model.n_evaluations_ > heard[-1].evaluations
    assert model.score(*smooth_table(seed=1)) > 0.985


def test_a_wide_tables_file_spends_about_a_byte_on_a_weight(tmp_path):
    X, y = smooth_table(60, 2000)
    model = regressor(X, y, generations=2)
    save_model(model, tmp_path / "model.npz")
    assert (tmp_path / "model.npz").stat().st_size < 2000 * (model.hidden_ + 1500)
    np.testing.assert_array_equal(load_model(tmp_path / "model.npz").predict(X), model.predict(X))
