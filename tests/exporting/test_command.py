"""`gaelm export` and `export_model`: their files and their refusals."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat
from sklearn.linear_model import Ridge

from gaelm_ray import ELMClassifier, ELMRegressor, InputError, export_model, save_model
from gaelm_ray.cli import main

onnx = pytest.importorskip("onnx")
ROWS = pd.DataFrame({"soil": ["clay", "沙土"] * 10, "rain": np.arange(20.0), "sown": pd.date_range("2024", periods=20)})


@pytest.fixture
def export(tmp_path, monkeypatch, capsys):
    """Runs the command in a folder with a model, and returns its status and what it printed."""
    monkeypatch.chdir(tmp_path)
    save_model(ELMRegressor(hidden=5, random_state=0).fit(ROWS, ROWS.rain.rename("yield") ** 2), "model.npz")

    def run(*arguments):
        status = main(["export", "model.npz", *arguments])
        return status, "".join(capsys.readouterr())

    return run


def test_it_says_what_it_wrote_and_what_that_takes(export, tmp_path):
    status, said = export("--out", "crops.m", "--interval", "0.9")
    assert status == 0 and {path.name for path in tmp_path.iterdir()} == {"model.npz", "crops.m", "crops.mat"}
    assert "crops.m and crops.mat" in said and "'soil', 'rain', 'sown'" in said and "low, high, outside" in said


def test_the_metadata_describes_the_inputs_to_a_runtime_of_2021(export):
    export("--out", "crops.onnx")
    proto = onnx.load("crops.onnx")
    about = {entry.key: json.loads(entry.value) for entry in proto.metadata_props}
    assert (about["numbers"], about["texts"], about["targets"]) == (["rain", "sown"], ["soil"], ["yield"])
    assert about["categories"] == {"soil": ["clay", "沙土"]} and about["dates"] == {"sown": "days since 1970-01-01"}
    assert proto.ir_version == 7 and max(opset.version for opset in proto.opset_import) == 13


@pytest.mark.parametrize("out, own", [("crops.m", "crops.mat"), ("crops.m", "crops.m"), ("crops.onnx", "crops.onnx")])
def test_a_users_file_is_replaced_only_when_asked(export, tmp_path, out, own):
    savemat(own, {"P": np.eye(2)}, appendmat=False)
    before = (tmp_path / own).read_bytes()
    status, said = export("--out", out)
    assert status == 2 and "--overwrite" in said and (tmp_path / own).read_bytes() == before
    assert {path.name for path in tmp_path.iterdir()} == {"model.npz", own}
    assert export("--out", out, "--overwrite")[0] == 0 and (tmp_path / own).read_bytes() != before
    assert export("--out", out, "--interval", "0.5")[0] == 0  # its own earlier output


@pytest.mark.parametrize("name", ["my-model", "模型", "2024", "crops.ensemble", "end", "load", "exp", "x" * 64])
def test_a_name_that_matlab_could_not_call_is_refused_with_one_that_it_can(export, name):
    status, said = export("--out", f"{name}.m")
    assert status == 2 and "could not be called in MATLAB" in said
    assert export("--out", said.split()[-1])[0] == 0


@pytest.mark.parametrize(
    "arguments, mend",
    [
        (["--out", "model.npz"], "ends in .onnx"),
        (["--out", "model.mat"], "or in .m"),
        (["--out", "model.m", "--interval", "90"], "between 0 and 1"),
        ([], "--out"),
    ],
)
def test_a_refusal_names_the_mend(export, arguments, mend):
    status, said = export(*arguments)
    assert status == 2 and mend in said


def test_python_exports_a_fitted_estimator_and_nothing_else(tmp_path):
    classifier = ELMClassifier(hidden=5).fit(ROWS, ROWS.rain > 9)
    assert export_model(classifier, tmp_path / "a.m") == [tmp_path / "a.m", tmp_path / "a.mat"]
    with pytest.raises(InputError, match="predicts classes"):
        export_model(classifier, tmp_path / "a.onnx", interval=0.9)
    for other in (ELMRegressor(), Ridge().fit([[0], [1]], [0, 1])):
        with pytest.raises(InputError, match="give a fitted estimator"):
            export_model(other, tmp_path / "a.onnx")
