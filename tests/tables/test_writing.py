import csv
import datetime as dt

import numpy as np
import openpyxl
import pandas as pd
import pytest

from gaelm_ray.errors import InputError
from gaelm_ray.tables.writing import csv_file, csv_rows, print_csv, table_file, workbook_file

FORMULAS = ["=1+1", "+SUM(A1)", "-2+3", "@cmd", " =A1", "\tx"]
HARMLESS = ["产量", "a,b", 'say "hi"', "two\nlines", "-2.5", "-", "007"]


def write_table(frame, path):
    path.write_bytes(b"".join(table_file(frame, path.name)))


def rows_of(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


@pytest.mark.parametrize("dtype", ["str", "object", "category"])
def test_csv_text_never_starts_a_formula(tmp_path, dtype):
    frame = pd.DataFrame({"=name": pd.Series([*FORMULAS, *HARMLESS, None], dtype=dtype), "n": -1.5})
    write_table(frame, tmp_path / "t.csv")
    assert (tmp_path / "t.csv").read_bytes().startswith(b"\xef\xbb\xbf'=name,n\n")
    assert rows_of(tmp_path / "t.csv")[1:] == [[text, "-1.5"] for text in [*(f"'{f}" for f in FORMULAS), *HARMLESS, ""]]


def test_floats_come_back_exactly_from_chunks_under_one_header(tmp_path):
    values = np.random.default_rng(0).normal(size=300) * 10.0 ** np.arange(-150, 150)
    values[7] = np.nan
    frame = pd.DataFrame({"x": values, "n": np.arange(300), "on": values > 0})
    (tmp_path / "t.csv").write_bytes(b"".join([*csv_file(frame[:0]), *csv_rows(frame[:100]), *csv_rows(frame[100:])]))
    assert rows_of(tmp_path / "t.csv")[8] == ["", "7", "False"]
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "t.csv", engine="pyarrow"), frame, check_exact=True)


def test_a_workbook_holds_text_as_text_and_numbers_as_numbers(tmp_path):
    texts = [*FORMULAS, *HARMLESS, "https://example.org", "{=A1}"]
    frame = pd.DataFrame(
        {"=name": texts, "n": -1.5, "gap": np.nan, "day": pd.Timestamp("2021-03-04"), "id": 10**17 + 1}
    )
    (tmp_path / "t.xlsx").write_bytes(workbook_file({"产量": frame, "empty": frame[:0]}))
    sheet = openpyxl.load_workbook(tmp_path / "t.xlsx")["产量"]
    assert [(cell.value, cell.data_type) for cell in sheet["A"]] == [(text, "s") for text in ["=name", *texts]]
    assert [cell.value for cell in sheet[2]][1:] == [-1.5, None, dt.datetime(2021, 3, 4), "100000000000000001"]


def test_parquet_holds_the_frame(tmp_path):
    frame = pd.DataFrame({"text": FORMULAS, "n": -1.5})
    write_table(frame, tmp_path / "t.PARQUET")
    pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "t.PARQUET"), frame)


def test_printed_csv_is_utf_8_with_a_bom_only_where_excel_needs_one(capfdbinary):
    print_csv(pd.DataFrame({"a": [1.5]}))
    assert capfdbinary.readouterr().out == b"a\n1.5\n"
    print_csv(pd.DataFrame({"产量": [1.5]}))
    assert capfdbinary.readouterr().out == "产量\n1.5\n".encode("utf-8-sig")


def test_what_a_sheet_cannot_hold_is_refused():
    for frame in (pd.DataFrame({"a": ["x" * 40_000]}), pd.DataFrame({"a": np.zeros(1_048_576)})):
        with pytest.raises(InputError, match=r"write \.csv"):
            table_file(frame, "t.xlsx")


def test_plain_text_is_not_quoted_and_any_column_type_is_written():
    pieces = [pd.DataFrame({"a": pd.array([n, None], "int64[pyarrow]"), "b": ["产量", None]}) for n in (1, 2)]
    frame = pd.concat(pieces).assign(day=pd.Timestamp("2021-03-04"), gap=None)
    lines = b"".join(csv_file(frame)).decode("utf-8-sig").splitlines()
    assert lines == ["a,b,day,gap", "1,产量,2021-03-04,", ",,2021-03-04,", "2,产量,2021-03-04,", ",,2021-03-04,"]
