"""Learning batch by batch."""

import pickle
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from samples import make_frame
from sklearn.base import clone
from sklearn.datasets import load_iris, make_friedman1

from gaelm_ray import ELMClassifier, ELMRegressor, InputError, load_model, run, save_model

X, Y = make_friedman1(4000, 6, noise=1, random_state=0)
X[:2] = [[0], [1]]  # so that the first rows have the range of them all
LABELS = np.array(["low", "mid", "高"])[np.digitize(Y, [12, 17])]
NEW = np.random.default_rng(1).random((50, 6))


def feed(model, X, y, ends, weights=None, **keywords):
    """`ends` lists where the batches end, or is their size."""
    ends = [*range(ends, len(X), ends), len(X)] if isinstance(ends, int) else ends
    for start, stop in pairwise([0, *ends]):
        own = None if weights is None else weights[start:stop]
        model.partial_fit(X[start:stop], y[start:stop], sample_weight=own, **keywords)
    return model


def covered(model, X, y):
    low, high = model.predict_interval(X, 0.9)
    return np.mean((low <= y) & (y <= high))


def slow_ridge(model, X, y):
    """Its own network's β, by the normal equations on all the rows at once."""
    fitted, [network] = model.model_, model.model_.networks
    values = 1 / (
        1 + np.exp(-network.scaling.transform(fitted.encoder.transform(X)) @ network.weights.T - network.biases)
    )
    centre = (y.min() + y.max()) / 2
    return values @ np.linalg.solve(values.T @ values + 1e-4 * np.eye(model.hidden_), values.T @ (y - centre)) + centre


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"alpha": 0, "hidden": 15},
        {"hidden": 220, "activation": "tanh"},
        {"scale": "none", "activation": "relu"},
        {"forgetting": 0.995},
        {"forgetting": 0.995, "alpha": 0, "hidden": 15},
    ],
    ids=str,
)
@pytest.mark.parametrize("seed", range(3))
def test_any_batches_equal_one_fit(settings, seed):
    rng, model = np.random.default_rng(seed), ELMRegressor(random_state=seed, **settings)
    ends = [1, 2, *np.unique(rng.integers(3, len(X), 10)), len(X)]
    weights = np.append([1, 1], rng.integers(4, size=len(X) - 2)) if seed else None
    targets = np.column_stack([Y, np.sort(Y)])  # the second leaves the range of its first rows
    whole = clone(model).fit(X, targets, weights)
    np.testing.assert_allclose(feed(model, X, targets, ends, weights).predict(NEW), whole.predict(NEW), rtol=1e-6)
    assert model.n_samples_seen_ == whole.n_samples_seen_


def test_standard_scaling_is_that_of_the_first_rows():
    model = feed(ELMRegressor(scale="standard", random_state=0), X, Y, 500)
    scaled = (np.vstack([X, NEW]) - X[:1000].mean(axis=0)) / X[:1000].std(axis=0)
    [network] = model.model_.networks
    values = 1 / (1 + np.exp(-scaled @ network.weights.T - network.biases))
    known, new = values[: len(X)], values[len(X) :]
    beta = np.linalg.solve(known.T @ known + 1e-4 * np.eye(30), known.T @ (Y - Y.mean()))
    np.testing.assert_allclose(model.predict(NEW), new @ beta + Y.mean(), rtol=1e-7)


@pytest.mark.parametrize("class_weight", [None, {"low": 4}])
def test_classes_that_come_one_after_another_equal_one_fit(class_weight):
    order = np.append([0, 1], 2 + LABELS[2:].argsort())
    model = ELMClassifier(class_weight=class_weight, random_state=0)
    whole = clone(model).fit(X, LABELS)
    feed(model, X[order], LABELS[order], 333, classes=["高", "low", "mid"])
    np.testing.assert_allclose(model.model_.outputs(NEW), whole.model_.outputs(NEW), atol=1e-7)
    assert model.predict(NEW).tolist() == whole.predict(NEW).tolist()
    assert model.classes_.tolist() == whole.classes_.tolist()


def test_a_small_table_row_by_row_is_its_fit_with_text_gaps_and_all():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"soil": [None, "sand", *rng.choice(["sand", "clay", "黄土"], 58)], "rain": rng.random(60)})
    frame["day"], frame.loc[::7, "rain"] = pd.date_range("2024-01-01", periods=60), np.nan
    y, model = 10 * (frame.soil == "clay") + frame.rain.fillna(0), ELMRegressor(random_state=0)
    for row in range(len(frame)):
        model.partial_fit(pd.DataFrame([frame.iloc[row].to_dict()]), y[row : row + 1])
        assert np.isfinite(model.predict(frame[: row + 1])).all()
    whole = clone(model).fit(frame, y)
    np.testing.assert_allclose(model.predict_interval(frame), whole.predict_interval(frame), atol=1e-6)
    np.testing.assert_array_equal(model.feature_importances_, whole.feature_importances_)


def test_one_row_makes_no_class_certain():
    model = ELMClassifier(random_state=0).partial_fit(X[:1], ["a"], classes=["a", "b"])
    assert model.predict(NEW[:1]) == "a" and model.predict_proba(NEW).min() > 0.2


def test_what_first_varies_late_is_learnt_and_the_earlier_rows_still_count():
    rng, late = np.random.default_rng(0), np.arange(4000) >= 1500
    frame = pd.DataFrame({"soil": np.where(late, rng.choice(["clay", "peat", "sand"], 4000), "sand"), "x": X[:, 0]})
    frame["valve"], frame["sensor"] = 7 + late * X[:, 1], np.where(late, X[:, 2], np.nan)
    y = (5 * (frame.soil == "clay") + frame.x + 3 * frame.valve + 2 * frame.sensor.fillna(0.5)).to_numpy()
    model = feed(ELMRegressor(hidden=60, random_state=0), frame, y, 250)
    assert model.score(frame, y) > 0.999 and not model.outside_range(frame).to_numpy().any()
    coded = frame.assign(soil=frame.soil.map({"clay": 0, "peat": 1, "sand": 2})).to_numpy()
    np.testing.assert_allclose(model.predict(frame), slow_ridge(model, coded, y), rtol=1e-7)


def test_a_column_that_counts_time_is_named_once_and_does_not_drown_the_others():
    timed = np.column_stack([X, np.append(np.arange(1000), np.linspace(1000, 1e6, 3000))])
    with pytest.warns(UserWarning, match="column 7.*range") as caught:
        model = feed(ELMRegressor(hidden=100, random_state=0), timed[:3500], Y[:3500], 500)
    assert len(caught) == 1 and model.score(timed[3500:], Y[3500:]) > 0.8
    np.testing.assert_allclose(model.predict(timed[:3500]), slow_ridge(model, timed[:3500], Y[:3500]), rtol=1e-7)


@pytest.mark.parametrize("first", ["fit", "partial_fit"])
@pytest.mark.parametrize("rows", [40, 1500])
@pytest.mark.parametrize("classes", [False, True])
def test_it_goes_on_from_a_file_as_it_would_in_memory(tmp_path, first, rows, classes):
    frame, y = pd.DataFrame(X).add_prefix("x"), LABELS if classes else Y
    model = ELMClassifier(class_weight={"高": 3}) if classes else ELMRegressor()
    model.set_params(forgetting=0.999, random_state=0)
    whole = clone(model).fit(frame, y)
    getattr(model, first)(frame[:rows], y[:rows], *([np.unique(y)] if classes and first != "fit" else []))
    save_model(model, tmp_path / "model.npz")
    loaded = load_model(tmp_path / "model.npz")
    for start, stop in pairwise([rows, rows + 5, len(X)]):
        model.partial_fit(frame[start:stop], y[start:stop])
        loaded.partial_fit(frame[start:stop].iloc[:, ::-1], y[start:stop])
        said = [(each.predict_proba if classes else each.predict_interval)(frame[:50]) for each in (model, loaded)]
        np.testing.assert_array_equal(*said)
    np.testing.assert_array_equal(loaded.feature_importances_, model.feature_importances_)
    assert loaded.score(frame, y) == pytest.approx(whole.score(frame, y), abs=1e-7)


def test_the_file_of_a_fit_holds_no_row_and_is_little_larger(tmp_path):
    save_model(ELMRegressor(random_state=0).fit(X, Y), tmp_path / "model.npz")
    content = (tmp_path / "model.npz").read_bytes()
    with np.load(tmp_path / "model.npz") as arrays:
        added = sum(arrays[name].nbytes for name in arrays if name.startswith("stream"))
    assert added < len(content) / 10 and not any(row.tobytes() in content for row in X[2:])


def test_memory_does_not_grow_with_the_rows():
    model, sizes = ELMRegressor(random_state=0), []
    for _ in range(25):
        sizes.append(len(pickle.dumps(feed(model, X, Y, 2000))))
    assert max(sizes[5:]) < 1.1 * max(sizes[:5]) < 250_000 and model.n_samples_seen_ == 100_000


def test_looking_at_the_model_or_reusing_a_buffer_changes_nothing():
    watched, buffer = ELMRegressor(random_state=0), np.empty((100, 6))
    for start in range(0, 1600, 100):
        buffer[:] = X[start : start + 100]
        watched.partial_fit(buffer, Y[start : start + 100]).predict_interval(NEW)
    alone = feed(ELMRegressor(random_state=0), X[:1600], Y[:1600], 100)
    np.testing.assert_array_equal(watched.predict_interval(NEW), alone.predict_interval(NEW))


@pytest.mark.parametrize("batch", [10, 2500])
def test_intervals_and_probabilities_hold_on_new_rows(batch):
    numbers = feed(ELMRegressor(hidden=100, random_state=0), X[:2500], Y[:2500], batch)
    assert covered(numbers, X[2500:], Y[2500:]) == pytest.approx(0.9, abs=0.04)
    classes = feed(ELMClassifier(hidden=100, random_state=0), X[:2500], LABELS[:2500], batch, classes=np.unique(LABELS))
    sure = classes.predict_proba(X[2500:]).max(axis=1)
    assert sure.mean() == pytest.approx(classes.score(X[2500:], LABELS[2500:]), abs=0.04)


def test_forgetting_follows_a_change_and_so_do_the_intervals():
    y = np.where(np.arange(len(X)) < 1500, Y, 3 * X[:, 5] - 3 * Y)
    keeping, forgetting = (feed(ELMRegressor(forgetting=f, random_state=0), X[:3000], y[:3000], 20) for f in (1, 0.99))
    assert keeping.score(X[3000:], y[3000:]) < 0 and forgetting.score(X[3000:], y[3000:]) > 0.6
    assert covered(forgetting, X[3000:], y[3000:]) == pytest.approx(0.9, abs=0.06)


@pytest.mark.parametrize("alpha", [None, 0])
def test_a_long_idle_spell_does_not_wind_it_up(alpha):
    model = ELMRegressor(forgetting=0.98, alpha=alpha, random_state=0).fit(X[:1000], Y[:1000])
    noise = np.random.default_rng(0).normal(size=50_000)
    feed(model, np.tile(X[5], (len(noise), 1)), Y[5] + noise, 5000)
    assert np.abs(model.predict(NEW) - Y.mean()).max() < np.ptp(Y) and model.outside_range(NEW).to_numpy().all()
    assert feed(model, X[1000:1500], Y[1000:1500], 50).score(X[1500:], Y[1500:]) > 0.5


def test_a_ridge_that_is_lost_in_the_sums_still_gives_a_model():
    model = feed(ELMRegressor(hidden=100, random_state=0), X[:, :1], X[:, 0] ** 2, 2000, np.full(len(X), 1e9))
    assert model.score(X[:, :1], X[:, 0] ** 2) > 0.9999


def test_fit_starts_afresh():
    model = ELMRegressor(random_state=0).partial_fit(X, -Y).fit(X[:100, :2], Y[:100])
    np.testing.assert_array_equal(model.predict(X[:, :2]), clone(model).fit(X[:100, :2], Y[:100]).predict(X[:, :2]))


def test_several_class_targets():
    labels = np.column_stack([LABELS, np.where(X[:, 0] > 0.5, "yes", "no")])
    model = feed(ELMClassifier(random_state=0), X, labels, 900, classes=[np.unique(each) for each in labels.T])
    np.testing.assert_array_equal(model.predict(NEW), clone(model).fit(X, labels).predict(NEW))
    assert [shares.shape for shares in model.predict_proba(NEW)] == [(50, 3), (50, 2)]


@pytest.mark.parametrize(
    ("batch", "cause"),
    [
        ({"y": [0, 1, 7]}, "label '7'.*classes"),
        ({"y": [0, 1]}, "3 rows, and y has 2"),
        ({"y": [[0, 0]] * 3}, "2 targets"),
        ({"classes": [0, 1]}, "not the same"),
        ({"X": np.ones((3, 2))}, "2 features"),
        ({"X": np.full((3, 4), np.inf)}, "infinity"),
        ({"sample_weight": [1, -1, 1]}, "sample_weight"),
    ],
)
def test_a_wrong_batch_is_named_and_changes_nothing(batch, cause):
    inputs, labels = load_iris(return_X_y=True)
    model = ELMClassifier(random_state=0).partial_fit(inputs, labels, classes=[0, 1, 2])
    before = pickle.dumps(model)
    with pytest.raises(ValueError, match=cause):
        model.partial_fit(**{"X": inputs[:3], "y": [0, 1, 2]} | batch)
    assert pickle.dumps(model.partial_fit(inputs[:2], [0, 1], sample_weight=[0, 0])) == before


@pytest.mark.parametrize(
    ("settings", "classes", "cause"),
    [
        ({}, None, "classes must be passed"),
        ({}, [], "classes is not valid"),
        ({"forgetting": 0}, [0, 1], "forgetting = 0"),
        ({"hidden": "5:9"}, [0, 1], "sweep"),
        ({"class_weight": "balanced"}, [0, 1], "weight for each class"),
        ({"class_weight": {2: 5}}, [0, 1], "names 2"),
    ],
)
def test_a_wrong_start_is_named_and_leaves_it_unfitted(settings, classes, cause):
    model = ELMClassifier(**settings)
    with pytest.raises(InputError, match=cause):
        model.partial_fit([[0], [1]], [0, 1], classes)
    with pytest.raises(AttributeError, match="not fitted"):
        model.predict([[0]])


def test_a_model_without_sums_says_how_to_go_on(tmp_path):
    frame = make_frame()
    run(frame, method="elm", repeats=1, out=tmp_path, save="models", backend="inline")
    y = frame.pop("y0")
    for model in (load_model(tmp_path / "models" / "data.elm.npz"), ELMRegressor(hidden=501).fit(frame, y)):
        with pytest.raises(InputError, match=r"no sums.*give all its rows to partial_fit"):
            model.partial_fit(frame, y)
