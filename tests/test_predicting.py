import io
import shutil
import subprocess
import sys
from functools import partial

import numpy as np
import openpyxl
import pandas as pd
import pytest
from scipy.io import savemat
from spellings import HEADER, ROWS, as_text, read, save

from gaelm_ray import ELMClassifier, ELMRegressor, InputError, save_model
from gaelm_ray.predicting import predict_file
from gaelm_ray.settings.data import DataSettings
from gaelm_ray.tables.matching import read_inputs

FRAME = pd.DataFrame(ROWS * 3, columns=HEADER)
INPUTS = FRAME[HEADER[:3]]


@pytest.fixture
def predict(tmp_path, capsys, monkeypatch):
    """Fit a model, and return it with the text of what `gaelm predict` prints for a table."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))

    def run(table, y=FRAME["grade"], out=None, interval=None, overwrite=False):
        classes = not pd.api.types.is_float_dtype(pd.DataFrame(y).iloc[:, 0])
        model = (ELMClassifier if classes else ELMRegressor)(hidden=8, random_state=0).fit(INPUTS, y)
        save_model(model, tmp_path / "model.npz")
        path = table if hasattr(table, "suffix") else save(tmp_path / "new.csv", table)
        predict_file(tmp_path / "model.npz", path, out, interval, DataSettings(), overwrite)
        printed = capsys.readouterr().out
        return model, None if out else pd.read_csv(io.StringIO(printed), dtype=str, keep_default_na=False)

    return run


def inputs_of(path, dataset, **settings):
    return read_inputs(path, dataset.columns, dataset.target_columns, DataSettings(**settings))[1]


def test_columns_match_by_name_and_others_pass_through(predict):
    rows = [[f"00{n}", depth, "NA", site, mass] for n, (mass, site, depth, _) in enumerate(ROWS)]
    model, printed = predict([["id", "Depth ", "country", "site", "MASS"], *rows])
    assert list(printed)[:5] == ["id", "Depth", "country", "site", "MASS"]
    assert list(printed)[5:] == ["prediction", "probability_high", "probability_low", "outside_training_range"]
    assert printed["id"][1] == "001" and printed["country"][1] == "NA" and printed["Depth"][0] == "-0.25"
    assert printed["prediction"].tolist() == model.predict(INPUTS[:6]).tolist()
    np.testing.assert_allclose(printed.iloc[:, 6:-1].astype(float), model.predict_proba(INPUTS[:6]))


def test_every_row_gets_a_prediction_whatever_it_lacks(predict):
    _, printed = predict([HEADER, ["?", "?", "?", ""], [1, "moon", "", ""]])
    assert len(printed) == 2 and set(printed["prediction"]) <= {"high", "low"}


def test_several_targets_and_intervals_have_their_own_columns(predict):
    y = pd.DataFrame({"a": FRAME["mass"] / 7, "b": FRAME["depth"] ** 2})
    model, printed = predict([HEADER, *ROWS], y, interval=0.9)
    assert list(printed)[4:-1] == [f"prediction_{t}{end}" for t in "ab" for end in ("", "_low", "_high")]
    values = printed.iloc[:, 4:-1].astype(float).to_numpy()
    np.testing.assert_allclose(values[:, [0, 3]], model.predict(INPUTS[:6]))
    assert (values[:, 1] < values[:, 0]).all() and (values[:, 0] < values[:, 2]).all()


def test_a_row_outside_the_training_range_is_marked_with_its_columns(predict):
    mass, site, depth, _ = ROWS[0]
    rows = [*ROWS, [1e6, site, depth, ""], [mass, "moon", -1e3, ""], ["?", "?", depth, ""]]
    _, printed = predict([HEADER, *rows], FRAME["depth"] * 2, interval=0.9)
    assert printed["outside_training_range"].tolist() == [""] * len(ROWS) + ["mass", "site; depth", ""]
    widths = printed["prediction_high"].astype(float) - printed["prediction_low"].astype(float)
    assert widths[len(ROWS)] > 10 * widths[0]


def test_a_column_called_prediction_is_kept(predict):
    _, printed = predict([[*HEADER[:3], "prediction"], *ROWS], FRAME["depth"] * 2)
    assert list(printed)[3:-1] == ["prediction", "prediction_2"] and printed["prediction"][0] == "high"


def test_a_workbook_keeps_numbers_text_and_dates_apart(predict, tmp_path):
    day = pd.Timestamp("2021-03-04").to_pydatetime()
    table = save(tmp_path / "new.xlsx", [[*HEADER[:3], "id", "day", "n"], [*ROWS[0][:3], "007", day, -3]])
    predict(table, FRAME["grade"].map({"high": -1, "low": 1}), out=tmp_path / "out.xlsx")
    cells = [cell.value for cell in openpyxl.load_workbook(tmp_path / "out.xlsx").active[2]]
    assert cells[:6] == [*ROWS[0][:3], "007", day, -3] and cells[6] in (-1, 1)


def test_parquet_keeps_its_types(predict, tmp_path):
    frame = INPUTS.assign(big=pd.array([2**60 + 1, None] * 9, "Int64"), code="007")
    frame.to_parquet(tmp_path / "new.parquet")
    predict(tmp_path / "new.parquet", out=tmp_path / "out.parquet")
    pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "out.parquet").iloc[:, :5], frame)


@pytest.mark.parametrize(
    ("table", "options", "cause"),
    [
        ([["mas", *HEADER[1:]], *ROWS], {}, r"lacks the column 'mass' \(it has 'mas'\)"),
        ([[*HEADER[:3], "mass"], [1, "west", 1, 2]], {}, "two columns named 'mass'"),
        ([HEADER, ["heavy", "west", 1, ""]], {}, "column 'mass': 'heavy' is not a number"),
        ([HEADER, [1, "West", 1, ""]], {}, "letter_case"),
        ([[1.5, 2.5]], {}, "has 2 columns and no names to match, but the model takes 3"),
        ([HEADER, *ROWS], {"interval": 0.9}, "predicts classes"),
        ([HEADER, *ROWS], {"out": "new.csv"}, "never overwritten"),
        ([HEADER, *ROWS], {"out": "model.npz"}, "never overwritten"),
        ([HEADER, *ROWS], {"out": "out.doc"}, "end its name in"),
    ],
)
def test_bad_requests_are_refused_and_change_nothing(predict, tmp_path, table, options, cause):
    options = {key: tmp_path / value if key == "out" else value for key, value in options.items()}
    with pytest.raises(InputError, match=cause):
        predict(table, **options)
    assert (tmp_path / "new.csv").read_text(encoding="utf-8") == as_text(table)


def write(frame, path):
    writers = {
        ".csv": partial(frame.to_csv, encoding="utf-8-sig"),
        ".xlsx": frame.to_excel,
        ".parquet": frame.to_parquet,
    }
    writers[path.suffix](path, index=False)
    return path.read_bytes()


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".parquet"])
@pytest.mark.parametrize("mine", [FRAME, pd.DataFrame({"id": [1], "prediction": [2]})])
def test_a_users_table_is_replaced_only_on_request(predict, tmp_path, suffix, mine):
    before = write(mine, out := tmp_path / f"mine{suffix}")
    with pytest.raises(InputError, match=r"not an earlier output.*--overwrite"):
        predict([HEADER, *ROWS], out=out)
    assert out.read_bytes() == before
    predict([HEADER, *ROWS], out=out, overwrite=True)
    assert out.read_bytes() != before


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".parquet"])
@pytest.mark.parametrize("stamped", [True, False])
def test_an_earlier_output_is_replaced_until_the_user_adds_to_it(predict, tmp_path, suffix, stamped):
    out = tmp_path / f"out{suffix}"
    for y in (FRAME["grade"], FRAME["mass"] / 7, FRAME["grade"]):
        predict([HEADER, *ROWS], y, out=out)
        if not stamped:
            shutil.rmtree(tmp_path / "cache")
    if suffix == ".xlsx":
        book = openpyxl.load_workbook(out)
        book.create_sheet("notes")
        book.save(out)
    elif suffix == ".csv":
        out.write_bytes(out.read_bytes() + b"checked on Monday\n")
    else:
        write(pd.read_parquet(out).assign(checked=True), out)
    before = out.read_bytes()
    with pytest.raises(InputError, match="--overwrite"):
        predict([HEADER, *ROWS], out=out)
    assert out.read_bytes() == before


def test_a_training_table_whose_target_is_called_prediction_is_no_output(predict, tmp_path):
    y = (FRAME["mass"] / 7).rename("prediction")
    write(INPUTS.assign(prediction=y), tmp_path / "training.csv")
    with pytest.raises(InputError, match="--overwrite"):
        predict([HEADER, *ROWS], y, out=tmp_path / "training.csv")


def test_a_column_takes_its_kind_from_the_model(tmp_path):
    dataset = read(save(tmp_path / "a.csv", "c,day,y\n1,2021-03-04,0.5\n02,2021-03-05,1.5\n"), categorical="c")
    new = save(tmp_path / "b.csv", "c,day\n1.0,44259\n2,20210305\n3,\n")
    np.testing.assert_array_equal(inputs_of(new, dataset), [*dataset.inputs, [-1, np.nan]])


@pytest.mark.parametrize("kept", [[0, 1, 2, 3, 4], [0, 2, 3, 4], [2, 3, 4]])
def test_no_header_means_by_position_with_or_without_the_target_and_the_id(tmp_path, kept):
    rows = [[n, row[3], *row[:3]] for n, row in enumerate(ROWS, 1)]
    dataset = read(save(tmp_path / "a.csv", rows), target=2)
    new = save(tmp_path / "b.csv", [[row[index] for index in kept] for row in rows])
    np.testing.assert_array_equal(inputs_of(new, dataset), dataset.inputs)


def test_truth_values_fill_a_column_of_numbers(tmp_path):
    dataset = read(save(tmp_path / "a.csv", "on,y\n1,0.5\n0,1.5\n"))
    assert inputs_of(save(tmp_path / "b.csv", "on\nTrue\nFALSE\n"), dataset).tolist() == [[1], [0]]


def test_matlab_inputs_match_by_their_size(tmp_path):
    X = np.random.default_rng(0).random((3, 9))
    savemat(tmp_path / "a.mat", {"P": X, "T": X.sum(axis=0)})
    dataset = read(tmp_path / "a.mat")
    for variables, expected in (
        ({"new": X[:, :2]}, X.T[:2]),
        ({"new": X.T, "other": np.arange(5)}, X.T),
        ({"P": X[:, 0]}, X.T[:1]),
    ):
        savemat(tmp_path / "b.mat", variables)
        np.testing.assert_array_equal(inputs_of(tmp_path / "b.mat", dataset), expected)
    np.testing.assert_array_equal(inputs_of(tmp_path / "a.mat", dataset), X.T)
    np.testing.assert_array_equal(inputs_of(save(tmp_path / "b.csv", X.T.tolist()), dataset), X.T)


def test_predicting_loads_no_heavy_library(predict, tmp_path):
    predict([HEADER, *ROWS])
    check = "import sys; from gaelm_ray.cli import main; main(sys.argv[1:]); print(*sys.modules)"
    command = [sys.executable, "-c", check, "predict", tmp_path / "model.npz", tmp_path / "new.csv"]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert "probability_low" in printed and {"scipy", "sklearn", "ray", "matplotlib"}.isdisjoint(printed.split())
