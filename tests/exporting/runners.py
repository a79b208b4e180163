"""Exports under onnxruntime and Octave, and what `gaelm predict` gives for the same rows."""

import json
import shutil
import subprocess
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest
from scipy.io import loadmat, savemat

from gaelm_ray import export_model
from gaelm_ray.cli import main
from gaelm_ray.exporting.matlab.arrays import as_matlab
from gaelm_ray.exporting.signature import Signature
from gaelm_ray.model.files import read_model

onnxruntime = pytest.importorskip("onnxruntime")
OCTAVE = shutil.which("octave-cli") or shutil.which("octave")
needs_octave = pytest.mark.skipif(not OCTAVE, reason="needs Octave, to run the MATLAB exports")
DATENUM_OF_1970 = 719529


class Case(NamedTuple):
    model: Path
    rows: pd.DataFrame
    interval: float | None = None

    @property
    def signature(self):
        return Signature(read_model(self.model), self.interval)


def predicted(case, table=None):
    """The outputs, from the file that `gaelm predict` writes for the case's rows, or for `table`."""
    out = case.model.with_suffix(".out.parquet")
    if table is None:
        case.rows.to_parquet(table := case.model.with_suffix(".rows.parquet"))
    interval = ["--interval", str(case.interval)] if case.interval else []
    assert main(["predict", str(case.model), str(table), "--out", str(out), "--overwrite", *interval]) == 0
    frame, signature = pd.read_parquet(out), case.signature
    targets = signature.model.target_columns
    names = [f"prediction_{target.name}" for target in targets] if len(targets) > 1 else ["prediction"]
    found = {"prediction": frame[names].to_numpy(object if signature.classifies else float)}
    if signature.classifies:
        found["probabilities"] = frame.filter(regex="^probability_").to_numpy()
    for end in ("low", "high") if case.interval else ():
        found[end] = frame[[f"{name}_{end}" for name in names]].to_numpy()
    if "outside_training_range" in frame:
        marked = [f"; {marks}; " for marks in frame.outside_training_range]
        found["outside"] = np.array([[f"; {c.name}; " in marks for c in signature.columns] for marks in marked])
    return found


def assert_same(found, expected, tolerance=1e-8):
    assert list(found) == list(expected)
    for name, values in expected.items():
        assert found[name].shape == values.shape, name
        if values.dtype.kind == "f":
            scale = np.median(np.abs(values)) if name != "probabilities" else 1
            np.testing.assert_allclose(found[name], values, rtol=tolerance, atol=tolerance * scale, err_msg=name)
        elif found[name].dtype == object:
            assert found[name].tolist() == values.astype(str).tolist(), name
        else:
            assert found[name].tolist() == values.tolist(), name


def days(dates):
    return (pd.to_datetime(dates) - pd.Timestamp(0)) / pd.Timedelta(days=1)


def session_of(case):
    (path,) = export_model(case.model, case.model.with_suffix(".onnx"), case.interval, overwrite=True)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    return onnxruntime.InferenceSession(path, options)


def feeds_of(session, rows):
    """By the file's metadata alone."""
    about = {key: json.loads(value) for key, value in session.get_modelmeta().custom_metadata_map.items()}
    rows = rows.assign(**{name: days(rows[name]) for name in about["dates"]})
    feeds = {"numbers": rows[about["numbers"]].to_numpy(float), "texts": rows[about["texts"]].map(str).to_numpy(object)}
    return {each.name: feeds[each.name] for each in session.get_inputs()}


def run_onnx(session, rows):
    names = [output.name for output in session.get_outputs()]
    return dict(zip(names, session.run(None, feeds_of(session, rows)), strict=True))


def matlab_data(case):
    """A matrix with datenums, or where there are categories a cell array, whose text is bytes."""
    columns = case.signature.columns
    rows = case.rows.assign(**{c.name: days(case.rows[c.name]) + DATENUM_OF_1970 for c in columns if c.kind == "date"})
    rows = rows[[column.name for column in columns]]
    if all(column.kind != "category" for column in columns):
        return rows.to_numpy(float)
    cells = [cell.encode() if isinstance(cell, str) else cell for cell in rows.to_numpy(object).flat]
    return as_matlab(cells).reshape(rows.shape)


def run_octave(folder, script):
    """What it prints. The script runs in `folder`."""
    (folder / "script.m").write_text(script, encoding="utf-8")
    done = subprocess.run([OCTAVE, "--norc", "--quiet", "script.m"], cwd=folder, capture_output=True)
    assert done.returncode == 0, done.stderr.decode(errors="replace")
    return done.stdout.decode()


# Syntax that only Octave has, and the broadcasting that old MATLABs lack, are errors in the second call. By then
# Octave has read its own library, which is full of both.
CALL = """
try
  load('{name}_data.mat'); data = recode(data, 'uint8', @char); results = cell(1, {count});
  [results{{:}}] = {name}(data);
  clear {name}; warning('error', 'Octave:language-extension'); about = {name}();
  started = cputime(); [results{{:}}] = {name}(data); seconds = cputime() - started;
  warning('off', 'Octave:language-extension');
  results{{1}} = recode(results{{1}}, 'char', @uint8);
  save('-v7', '{name}_results.mat', 'results', 'seconds');
catch failure
  warning('off', 'Octave:language-extension');
  printf('{name}: %s, in %s at line %d\\n', failure.message, failure.stack(1).name, failure.stack(1).line);
end
"""
RECODE = """1;
function data = recode(data, kind, convert)
  if iscell(data)
    own = cellfun('isclass', data, kind);
    data(own) = cellfun(convert, data(own), 'UniformOutput', false);
  end
end
"""


def run_matlab(cases, folder):
    """For each of the named cases, its outputs and the seconds that they took, from one start of Octave."""
    script, found = RECODE, {}
    for name, case in cases.items():
        export_model(case.model, folder / f"m_{name}.m", case.interval, overwrite=True)
        savemat(folder / f"m_{name}_data.mat", {"data": matlab_data(case)})
        script += CALL.format(name=f"m_{name}", count=len(case.signature.outputs))
    failures = run_octave(folder, script)
    assert not failures, failures
    for name, case in cases.items():
        saved = loadmat(folder / f"m_{name}_results.mat")
        outputs = dict(zip(case.signature.outputs, saved["results"][0], strict=True))
        if outputs["prediction"].dtype == object:
            outputs["prediction"] = np.vectorize(lambda text: text.tobytes().decode(), "O")(outputs["prediction"])
        found[name] = outputs, saved["seconds"].item()
    return found
