import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone

from gaelm_ray import GAELMClassifier, GAELMRegressor, InputError, load_model, save_model

QUICK = {"method": "classic", "population": 6, "generations": 2, "select_inputs": True, "random_state": 0}


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.random((300, 4)), columns=["idle", "rain", "spare", "sun"])
    X.insert(1, "soil", rng.choice(["clay", "sand", "peat"], len(X)))
    X["colour"] = rng.choice(["red", "blue"], len(X))
    return X, 2 * (X.soil == "clay") + 4 * X.rain - 3 * X.sun + rng.normal(0, 0.05, len(X))


def with_reloaded(model, tmp_path):
    save_model(model, tmp_path / "model.npz")
    return [model, load_model(tmp_path / "model.npz")]


def test_a_frame_may_have_all_the_columns_or_the_chosen_ones(table, tmp_path):
    X, y = table
    fitted = GAELMRegressor(**QUICK).fit(X, y)
    for model in with_reloaded(fitted, tmp_path):
        assert model.get_support().tolist() == [False, True, True, False, True, False]
        assert model.get_support(indices=True).tolist() == [1, 2, 4]
        assert model.feature_names_in_.tolist() == list(X) and model.n_features_in_ == 6
        assert ((model.feature_importances_ > 0) == model.get_support()).all()
        assert clone(model).select_inputs is True
        for given in (X, X[["sun", "soil", "rain"]], X.assign(idle="no number")):
            np.testing.assert_array_equal(model.predict(given), fitted.predict(X))
        with pytest.raises(InputError, match="lacks 'sun'"):
            model.predict(X.drop(columns="sun"))
    assert fitted.score(X, y) > 0.99


def test_an_array_may_have_all_the_columns_or_the_chosen_ones(table, tmp_path):
    X, y = table[0].select_dtypes("number").to_numpy(), table[0].rain > table[0].sun
    fitted = GAELMClassifier(**QUICK).fit(X, y)
    for model in with_reloaded(fitted, tmp_path):
        kept = model.get_support()
        assert kept[[1, 3]].all() and kept.sum() < 4 and model.score(X, y) > 0.95
        for given in (X, X[:, kept], X.tolist(), X.astype(object), sparse.csr_array(X), pd.DataFrame(X)):
            np.testing.assert_array_equal(model.predict_proba(given), fitted.predict_proba(X))
        with pytest.raises(ValueError, match="expecting 4 features"):
            model.predict(np.hstack([X, X]))


def test_only_a_chosen_column_can_be_outside_its_range(table):
    X, y = table
    model, new = GAELMRegressor(**QUICK).fit(X, y), X[5:6].assign(idle=9.0, sun=9.0)
    for given in (new, new[["soil", "rain", "sun"]]):
        pd.testing.assert_frame_equal(
            model.outside_range(given), pd.DataFrame([given.columns == "sun"], [5], list(given))
        )


def test_without_selection_every_column_is_supported(table):
    assert GAELMRegressor(**QUICK | {"select_inputs": False}).fit(*table).get_support().tolist() == [True] * 6
