"""A saved model of chosen columns, on the tables that users then give it."""

import numpy as np
import pandas as pd
import pytest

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
