import io
import json
import zipfile

import numpy as np
import pandas as pd
import pytest
from samples import make_frame
from scipy.special import expit

from gaelm_ray import GAELMClassifier, GAELMRegressor, InputError, load_model, save_model
from gaelm_ray.errors import StorageError

QUICK = {"population": 6, "generations": 2, "random_state": 0}


def table(**shape):
    frame = make_frame(**shape).assign(
        土壤=np.resize(["黏土", "沙", "loam"], 60), day=pd.date_range("2024", periods=60)
    )
    frame.loc[::7, "x1"] = np.nan
    targets = frame.filter(regex=r"^y\d")
    return frame.drop(columns=targets.columns), targets.squeeze(axis=1)


@pytest.fixture
def saved(tmp_path):
    save_model(GAELMRegressor(method="classic", **QUICK).fit(*table()), tmp_path / "model.npz")
    return tmp_path / "model.npz"


@pytest.mark.parametrize("method", ["classic", "ensemble"])
@pytest.mark.parametrize("targets", [1, 2])
@pytest.mark.parametrize("classes", [0, 3])
def test_a_loaded_model_answers_as_the_fitted_one(tmp_path, method, targets, classes):
    X, y = table(classes=classes, targets=targets)
    model = (GAELMClassifier if classes else GAELMRegressor)(method=method, **QUICK).fit(X, y)
    save_model(model, tmp_path / "model.npz")
    loaded = load_model(tmp_path / "model.npz")
    for answer in ("predict", "predict_proba" if classes else "predict_interval"):
        np.testing.assert_array_equal(getattr(loaded, answer)(X), getattr(model, answer)(X))
    np.testing.assert_array_equal(loaded.feature_importances_, model.feature_importances_)
    assert loaded.history_.equals(model.history_) and loaded.n_evaluations_ == model.n_evaluations_
    np.testing.assert_array_equal(loaded.fit(X, y).predict(X), model.predict(X))  # its settings came too


def test_the_documented_arrays_give_the_prediction(saved):
    X, _ = table()
    arrays = np.load(saved, allow_pickle=False)
    categories = json.loads(arrays["description"].item())["columns"][4]["categories"]
    raw = X.assign(土壤=X.土壤.map(categories.index), day=(X.day - pd.Timestamp("1970")).dt.days).to_numpy(float)
    cells = raw[:, arrays["source"]]
    features = np.where(np.isnan(cells), arrays["fill"], np.where(arrays["level"] < 0, cells, cells == arrays["level"]))
    hidden = expit((features - arrays["center_0"]) * arrays["factor_0"] @ arrays["W_0"].T + arrays["b_0"])
    outputs = hidden @ arrays["beta_0"] + arrays["intercept_0"]
    np.testing.assert_allclose(
        outputs[:, 0] / arrays["factor_target"] + arrays["center_target"], load_model(saved).predict(X)
    )


def test_damage_anywhere_is_named_or_harmless(saved):
    X, _ = table()
    whole, expected, named = saved.read_bytes(), load_model(saved).predict(X), 0
    for place in np.random.default_rng(0).integers(len(whole), size=150):
        for damaged in (whole[:place], whole[:place] + bytes([whole[place] ^ 0x55]) + whole[place + 1 :]):
            saved.write_bytes(damaged)
            try:
                np.testing.assert_array_equal(load_model(saved).predict(X), expected)
            except InputError as error:
                named += "damaged" in str(error)
    assert named > 250


@pytest.mark.parametrize("name", ["W_0", "residuals", "description", "format_version"])
@pytest.mark.parametrize("shape", [(10**13,), (10**6, 10**6), (10**30,), (10**12, 0), (2 * 10**7,)])
def test_a_huge_array_is_damage(saved, name, shape):
    np.lib.format.write_array_header_1_0(huge := io.BytesIO(), {"descr": "<f8", "fortran_order": False, "shape": shape})
    huge.write(bytes(8 * shape[0]) if shape == (2 * 10**7,) and name == "W_0" else b"")
    with zipfile.ZipFile(saved) as whole:
        members = {member: whole.read(member) for member in whole.namelist()} | {f"{name}.npy": huge.getvalue()}
    with zipfile.ZipFile(saved, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as packed:
        for member, content in members.items():
            packed.writestr(member, content)
    with pytest.raises(InputError, match="damaged"):
        load_model(saved)


def test_saving_replaces_a_model_even_a_truncated_one_and_nothing_else(saved):
    model = load_model(saved)
    saved.write_bytes(saved.read_bytes()[:100])
    save_model(model, saved)
    assert load_model(saved).hidden_ == model.hidden_
    np.savez(saved, measurements=np.arange(3))
    with pytest.raises(InputError, match=r"not a gaelm model.*overwrite=True"):
        save_model(model, saved)
    assert list(np.load(saved)) == ["measurements"]
    save_model(model, saved, overwrite=True)
    assert load_model(saved).hidden_ == model.hidden_


def test_a_newer_format_asks_for_an_upgrade(saved):
    np.savez(saved, format_version=4)
    with pytest.raises(InputError, match=r"format 4.*upgrade"):
        load_model(saved)


def test_a_failed_save_leaves_the_old_file_and_nothing_else(saved, monkeypatch):
    def fill_the_disk(file, **arrays):
        file.write(b"PK")
        raise OSError(28, "No space left on device")

    before, model = saved.read_bytes(), load_model(saved)
    monkeypatch.setattr(np, "savez", fill_the_disk)
    with pytest.raises(StorageError, match="No space left"):
        save_model(model, saved)
    assert saved.read_bytes() == before and list(saved.parent.iterdir()) == [saved]
