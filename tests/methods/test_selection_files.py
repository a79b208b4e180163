"""A saved model of chosen columns, on the tables that users then give it."""

import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat

import gaelm_ray
from gaelm_ray import InputError
from gaelm_ray.predicting import predict_file
from gaelm_ray.settings.data import DataSettings

SETTINGS = {"method": "classic", "population": 4, "generations": 1, "repeats": 1, "backend": "inline"}


@pytest.mark.parametrize("headed", [True, False])
@pytest.mark.parametrize("target_first", [False, True])
def test_predict_takes_the_chosen_columns_or_all_with_or_without_a_header(tmp_path, headed, target_first):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.random((200, 6)).round(4), columns=[*"abcdef"])
    y = (X.b - 2 * X.d + rng.normal(0, 0.02, len(X))).rename("y")
    frame = pd.concat([y, X] if target_first else [X, y], axis=1)
    frame.to_csv(tmp_path / "table.csv", index=False, header=headed)
    target = {"target": "y" if headed else "1"} if target_first else {}
    gaelm_ray.run(tmp_path / "table.csv", out=tmp_path / "out", save="models", select_inputs=True, **SETTINGS, **target)
    [model] = tmp_path.glob("out/models/*.npz")

    def predicted(table, header):
        table.to_csv(tmp_path / "new.csv", index=False, header=header)
        predict_file(model, tmp_path / "new.csv", tmp_path / "predicted.csv", 0.9, DataSettings(), overwrite=True)
        return pd.read_csv(tmp_path / "predicted.csv").prediction

    expected = predicted(X[["b", "d"]], False)
    np.testing.assert_allclose(expected, y, atol=0.1)
    tables = [(X, False), (X, True), (frame, headed), *[(X[["d", "a", "b"]], True)] * headed]
    for table, header in tables:
        np.testing.assert_array_equal(predicted(table, header), expected)
    with pytest.raises(InputError, match="no names to match, but the model takes 2"):
        predicted(X[["a", "b", "d"]], False)


@pytest.mark.parametrize("turned", [False, True])
def test_a_matlab_matrix_may_hold_the_chosen_inputs_or_all(tmp_path, turned):
    X = np.random.default_rng(0).random((200, 6))
    y = X[:, 1] - 2 * X[:, 4]

    def saved(**variables):
        savemat(tmp_path / "table.mat", {name: array.T if turned else array for name, array in variables.items()})
        return tmp_path / "table.mat"

    gaelm_ray.run(saved(P=X, T=y), out=tmp_path / "out", save="models", select_inputs=True, **SETTINGS)
    [model] = tmp_path.glob("out/models/*.npz")

    def predicted(table, **settings):
        predict_file(model, table, tmp_path / "predicted.csv", None, DataSettings(**settings), overwrite=True)
        return pd.read_csv(tmp_path / "predicted.csv").prediction

    for rows in (200, 3, 1):
        for inputs in X[:rows], X[:rows, [1, 4]]:
            for variables in {"P": inputs}, {"P": inputs, "T": y}, {"new": inputs, "other": y}:
                np.testing.assert_allclose(predicted(saved(**variables)), y[:rows], atol=0.05)
    for inputs in X[:2], X[:6, [1, 4]]:
        with pytest.raises(InputError, match="set samples"):
            predicted(saved(P=inputs))
        found = predicted(saved(P=inputs), samples="columns" if turned else "rows")
        np.testing.assert_allclose(found, y[: len(inputs)], atol=0.05)
    assert gaelm_ray.explain(model, saved(P=X)).inputs.input.tolist() == ["P 5", "P 2"]
