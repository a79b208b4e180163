import zipfile
from pathlib import Path
from urllib.error import URLError

import h5py
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.io import savemat
from spellings import HEADER, ROWS, as_text, names, read, refusal

from gaelm_ray.data.dataset import Column
from gaelm_ray.errors import InputError
from gaelm_ray.settings.data import DataSettings
from gaelm_ray.tables.frames import describe_frame, frame_inputs
from gaelm_ray.tables.opening import open_table

FRAME = pd.DataFrame(ROWS, columns=HEADER)
X, Y = np.random.default_rng(0).random((12, 3)), np.random.default_rng(1).random((12, 1))
ARFF = """% a survey
@relation survey
@attribute mass numeric
@attribute site {north,'south east',west}
@attribute 'depth' real
@attribute grade {low,high}
@data
"""


def write_hdf5(group, name, value):
    """A variable as MATLAB's -v7.3 stores it."""
    if isinstance(value, dict):
        node, kind = group.create_group(name), "struct"
        for field, part in value.items():
            write_hdf5(node, field, part)
    elif isinstance(value, str):
        node, kind = group.create_dataset(name, data=np.frombuffer(value.encode("utf-16-le"), "<u2")[:, None]), "char"
    elif sparse.issparse(value):
        node, kind = group.create_group(name), "double"
        node.update(data=value.data, ir=value.indices, jc=value.indptr)
        node.attrs["MATLAB_sparse"] = value.shape[0]
    elif np.asarray(value).dtype == object:
        cells = [write_hdf5(group.file.require_group("#refs#"), f"{name}{n}", cell).ref for n, cell in enumerate(value)]
        node, kind = group.create_dataset(name, data=[cells], dtype=h5py.ref_dtype), "cell"
    else:
        node, kind = group.create_dataset(name, data=np.atleast_2d(value).T), "double"
    node.attrs["MATLAB_class"] = np.bytes_(kind)
    return node


@pytest.fixture(params=["7", "7.3"])
def mat(tmp_path, request):
    def write(**variables):
        if request.param == "7":
            savemat(tmp_path / "table.mat", variables)
        else:
            with h5py.File(tmp_path / "table.mat", "w", userblock_size=512) as file:
                for name, value in variables.items():
                    write_hdf5(file, name, value)
        return tmp_path / "table.mat"

    return write


def write_ods(path, rows):
    def cell(value):
        kind = 'o:value-type="string"' if isinstance(value, str) else f'o:value-type="float" o:value="{value}"'
        return f"<table:table-cell {kind.replace('o:', 'office:')}><text:p>{value}</text:p></table:table-cell>"

    body = "".join(f"<table:table-row>{''.join(map(cell, row))}</table:table-row>" for row in rows)
    sheet = f'<office:spreadsheet><table:table table:name="Sheet1">{body}</table:table></office:spreadsheet>'
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest></manifest:manifest>")
        archive.writestr(
            "content.xml", f"<office:document-content><office:body>{sheet}</office:body></office:document-content>"
        )
    return path


def test_every_format_gives_the_clean_table(clean, csv, xlsx, tmp_path):
    FRAME.to_parquet(tmp_path / "table.parquet")
    sources = [
        FRAME,
        FRAME.astype({"site": "category", "mass": object}),
        (FRAME.iloc[:, :3], FRAME["grade"]),
        tmp_path / "table.parquet",
        write_ods(tmp_path / "table.ods", [HEADER, *ROWS]),
        csv(ARFF + as_text(ROWS).replace("south east", "'south east'"), name="table.arff"),
        csv(as_text([HEADER, *ROWS], "\t"), name="instrument.xls"),
        xlsx([HEADER, *ROWS]).rename(tmp_path / "misnamed.csv"),
    ]
    assert [read(source).fingerprint() for source in sources] == [clean.fingerprint()] * len(sources)


def test_arff_declares_its_classes_and_its_gaps(csv):
    text = "@relation r\n@attribute x numeric\n@attribute c {a,b}\n@attribute y {10,20,30}\n@data\n"
    dataset = read(csv(text + "1.5,?,10\n?,a,30\n2.5,a,20\n", name="t.arff"))
    assert dataset.target_columns[0].categories == ("10", "20", "30")
    np.testing.assert_array_equal(dataset.inputs, [[1.5, np.nan], [np.nan, 0], [2.5, 0]])


def test_arff_may_hold_dates_chinese_and_sparse_rows(csv):
    text = "@relation r\n@attribute day DATE 'yyyy-MM-dd'\n@attribute x real\n@attribute 类 {甲,乙}\n@data\n"
    dataset = read(csv(text + "1970-01-02,1.5,甲\n{0 1970-01-03, 2 乙}\n", name="t.arff"))
    assert dataset.inputs.tolist() == [[1, 1.5], [2, 0]] and dataset.target_columns[0].categories == ("乙", "甲")
    assert "line 7" in refusal(csv(text + "1970-01-02,1.5,甲\n1970-01-03,2\n", name="t.arff"))


def test_arff_integers_are_not_cut_short_and_may_have_ranges(csv):
    head = "@relation a survey\n@attribute\tn integer [0, 9]\n@attribute x REAL[0,1]\n@attribute y{a,b} % two\n@data\n"
    assert read(csv(head + "1.5,0.25,a\n7.25,0.5,b\n", name="t.arff")).inputs.tolist() == [[1.5, 0.25], [7.25, 0.5]]


def test_a_declared_type_beats_a_guess_from_the_name(csv):
    rows = as_text([n / 7, 10 + n % 3, 1 + n % 4] for n in range(24))
    path = csv(
        f"@relation r\n@attribute x real\n@attribute zip string\n@attribute class real\n@data\n{rows}", name="t.arff"
    )
    assert read(path).task == "regression" and read(path).columns[1].categories == ("10", "11", "12")
    assert read(path, task="classification").task == "classification"


def test_libsvm_files_are_read_with_their_zeros(csv):
    training = csv("# made by hand\n+1 1:0.5 3:2.5\n-1 2:1.5\n-1\n+1 1:0.25 2:-1e-1 3:7\n", name="train.txt")
    dataset = read(training, test_data=csv("-1 2:0.75\n+1 1:3\n", name="test"))
    assert dataset.inputs.tolist() == [[0.5, 0, 2.5], [0, 1.5, 0], [0, 0, 0], [0.25, -0.1, 7], [0, 0.75, 0], [3, 0, 0]]
    assert dataset.targets[:, 0].tolist() == [1, 0, 0, 1, 0, 1]
    assert "as LIBSVM" in refusal(csv("1 3:0.5 1:2.5\n0 1:0.5\n"))


def test_times_of_day_beside_numbers_are_not_libsvm(csv):
    assert read(csv("1.5 8:30\n2.5 9:15\n0.5 7:45\n"), target=1).columns[0].kind == "date"


def test_arrays_are_tables():
    for source in (np.hstack([X, Y]), (X, Y), (X.tolist(), Y[:, 0].tolist())):
        dataset = read(source)
        assert np.array_equal(dataset.inputs, X) and np.array_equal(dataset.targets, Y)
    assert "X has 12 rows and y has 5" in refusal((X, Y[:5]))
    assert "1 dimension" in refusal(Y[:, 0])


def test_an_index_of_dates_makes_a_series():
    assert read(FRAME.set_index(pd.date_range("2021", periods=6))).ordered


@pytest.mark.parametrize("name", ["table.xlsx", "table.parquet", "table.mat"])
def test_a_file_that_is_cut_short_is_refused(xlsx, mat, tmp_path, name):
    xlsx([HEADER, *ROWS]), mat(P=X, T=Y), FRAME.to_parquet(tmp_path / "table.parquet")
    whole = (tmp_path / name).read_bytes()
    for length in (3, 100, len(whole) // 2, len(whole) - 30):
        (tmp_path / name).write_bytes(whole[:length])
        assert "save it again" in refusal(tmp_path / name)


def test_the_one_sheet_with_a_table_is_found(xlsx, clean):
    notes = [["Survey of 2021"], ["Author", "Li"], ["Place", "Chengdu"]]
    assert read(xlsx({"notes": notes, "data": [HEADER, *ROWS], "Sheet3": []})).fingerprint() == clean.fingerprint()


def test_several_sheets_with_tables_are_listed(xlsx):
    path = xlsx({"2020": [HEADER, *ROWS], "Later": [HEADER, *ROWS[:4]]})
    assert "'2020' (7 by 4), 'Later' (5 by 4): set sheet" in refusal(path)
    assert [len(read(path, sheet=sheet)) for sheet in ("2020", "later", 2)] == [6, 4, 4]
    assert "choose from '2020', 'Later'" in refusal(path, sheet="3")


@pytest.mark.parametrize(
    ("variables", "settings"),
    [
        ({"P": X.T, "T": Y.T, "Pt": X.T + 1, "Tt": Y.T + 1, "ma": 3}, {}),
        ({"P": X.T + 1, "T": Y.T + 1, "Pt": X.T, "Tt": Y.T}, {"target": "Tt"}),
        ({"train_x": X, "train_y": Y, "test_x": X[:4], "test_y": Y[:4]}, {}),
        ({"P": X.T, "T": Y.T, "net": {"layers": np.array([np.empty(0), {"size": np.ones(2)}], object), "w": X}}, {}),
        ({"X": sparse.csc_array(X), "Y": Y}, {}),
        ({"octane": Y, "NIR": X}, {}),
        ({"data": np.hstack([X, Y])}, {}),
        ({"data": np.hstack([X, Y]).T}, {"samples": "columns"}),
        ({"s": {"inputs": X.T, "targets": Y.T}}, {}),
        ({"a": X[:, 0], "b": X[:, 1], "z": Y, "c": X[:, 2]}, {"target": "z"}),
        ({"a": X[:, :2], "b": X[:, 2], "c": Y, "d": X}, {"variables": "a,b,c"}),
    ],
)
def test_matlab_variables_become_inputs_and_targets(mat, variables, settings):
    dataset = read(mat(**variables), **settings)
    assert np.array_equal(dataset.inputs, X) and np.array_equal(dataset.targets, Y)


def test_unclear_matlab_variables_are_listed(mat):
    message = refusal(mat(a=X, b=X + 1, c=Y))
    assert "set variables" in message and "a (12x3), b (12x3), c (12)" in message
    assert "set samples" in refusal(mat(data=X.T))


def test_matlab_classes_may_be_one_hot_or_text(mat):
    classes = np.arange(12) % 3
    one_hot = read(mat(x=X.T, t=np.eye(3)[classes].T))
    assert one_hot.target_columns[0].categories == ("1", "2", "3") and (one_hot.targets[:, 0] == classes).all()
    text = read(mat(meas=X, species=np.array(["a", "bb", "c"], dtype=object)[classes]))
    assert text.target_columns[0].categories == ("a", "bb", "c") and (text.targets[:, 0] == classes).all()


def test_matlab_test_rows_may_be_other_variables(mat):
    path = mat(P=X.T, T=Y.T, Pt=X.T[:, :5] + 1, Tt=Y.T[:, :5])
    dataset = read(path, target="T", test_data=path, test_variables="Pt,Tt")
    assert dataset.test_rows == 5 and np.array_equal(dataset.inputs[12:], X[:5] + 1)


@pytest.mark.parametrize("name", ["iris", "wine"])
def test_the_samples_are_those_of_scikit_learn(name):
    from sklearn import datasets

    inputs, classes = getattr(datasets, f"load_{name}")(return_X_y=True)
    assert np.array_equal(read(name).inputs, inputs) and np.array_equal(read(name).targets[:, 0], classes)


@pytest.fixture
def openml(monkeypatch, tmp_path):
    """Serves a table from the server's replies that scikit-learn ships for its own tests."""
    from sklearn.datasets.tests.test_openml import _monkey_patch_webbased_functions as replay

    def source(number):
        monkeypatch.setenv("SCIKIT_LEARN_DATA", str(tmp_path))
        replay(monkeypatch, number, gzip_response=True)
        return f"openml:{number}"

    return source


@pytest.mark.filterwarnings("ignore:Version 1 of dataset")
@pytest.mark.parametrize(
    ("number", "rows", "target"),
    [
        *[(1, 11, "class"), (2, 11, "class"), (3, 3196, "class"), (61, 150, "class"), (62, 101, "type")],
        *[(292, 85, "Y"), (561, 209, "class"), (1119, 10, "class"), (1590, 10, "class"), (40675, 163, "class")],
        *[(40589, 13, "amazed.suprised"), (40945, 1309, "survived"), (40966, 7, "class"), (42585, 344, "species")],
        (42074, 10, None),
    ],
)
def test_every_recorded_openml_table_opens_with_its_own_target(openml, number, rows, target):
    table = open_table(openml(number), DataSettings())
    assert len(table) == rows and [table.names[index] for index in table.target[:1]] == [target][: bool(target)]


@pytest.mark.filterwarnings("ignore:Version 1 of dataset")
def test_an_openml_target_has_its_declared_type(openml):
    assert read(openml(561)).task == "regression"
    assert {column.name: column.kind for column in read(openml(40945), keep="ticket").columns}["ticket"] == "category"
    assert read(openml(292)).target_columns[0].categories == ("-1", "1")
    assert names(read(openml(61), target="sepallength"))[-1] == "class"


def test_an_openml_table_that_cannot_be_fetched_is_named(monkeypatch):
    def fetch(**_):
        raise URLError("no route")

    monkeypatch.setattr("sklearn.datasets.fetch_openml", fetch)
    assert "cannot fetch openml:62" in refusal("openml:62")
    assert "give its number" in refusal("openml:iris")


def test_a_frame_is_described_by_its_types_alone():
    frame = pd.DataFrame(
        {
            "id": pd.array([1, 2, None], "Int64"),
            "flag": [True, False, True],
            "code": ["1", "NA", None],
            "level": pd.Categorical([10, 9, 10]),
            "day": pd.to_datetime(["1970-01-02", None, "1970-01-04"]),
        }
    )
    columns, inputs = describe_frame(frame)
    assert [column.kind for column in columns] == ["number", "number", "category", "category", "date"]
    assert columns[2].categories == ("1", "NA") and columns[3].categories == ("9", "10")
    np.testing.assert_array_equal(inputs, [[1, 1, 0, 1, 1], [2, 0, 1, 0, np.nan], [np.nan, 1, np.nan, 1, 3]])
    for same in (frame, frame.astype(object)):
        np.testing.assert_array_equal(frame_inputs(same, columns), inputs)


def test_new_frames_take_their_kinds_from_the_model():
    columns = (Column("x"), Column("c", "category", ("1", "b")))
    frame = pd.DataFrame({"x": [None, None], "c": [1.0, 2.0]})
    np.testing.assert_array_equal(frame_inputs(frame, columns), [[np.nan, 0], [np.nan, -1]])
    for wrong, cause in ((["a", "b"], "fitted on numbers"), ([1, np.inf], "infinite")):
        with pytest.raises(InputError, match=cause):
            frame_inputs(frame.assign(x=wrong), columns)


def test_a_legacy_workbook_reads_as_the_clean_table():
    assert read(Path(__file__).parents[1] / "fixtures" / "table.xls").fingerprint() == read(FRAME).fingerprint()
