import datetime as dt

import numpy as np
import pandas as pd
import pytest
from spellings import HEADER, ROWS, as_text, read, reading, refusal

from gaelm_ray import limits

MARCH_4 = (dt.date(2021, 3, 4) - dt.date(1970, 1, 1)).days


@pytest.fixture
def column(csv):
    """A table whose one input holds these cells."""

    def write(cells, separator="\t", name="x"):
        return csv(as_text([[name, "y"], *([cell, "ab"[n % 2]] for n, cell in enumerate(cells))], separator))

    return write


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1,234.5", "12,345,678", "1,234"], [1234.5, 12345678, 1234]),
        (["1.234,5", "0,5", "1.234"], [1234.5, 0.5, 1234]),
        (["1\u00a0234,5", "1 000", "-2,5e-3"], [1234.5, 1000, -0.0025]),
        (["1'234.5", "12,34,567"], [1234.5, 1234567]),
        (["7.3%", "12 %", "0"], [0.073, 0.12, 0]),
        (["$1,200.50", "-$3", "4 €"], [1200.5, -3, 4]),
        (["(2.5)", "3.5-", "−1", "+4"], [-2.5, -3.5, -1, 4]),
        (["１２．５", "1.5D+02", ".5", "5."], [12.5, 150, 0.5, 5]),
        (["1.234", "12.345"], [1.234, 12.345]),
        (["1", "", "?", "NA", "n/a", "#DIV/0!", "-", "None", "7"], [1, *[np.nan] * 7, 7]),
    ],
)
def test_numbers_are_read_as_they_are_meant(column, cells, values):
    np.testing.assert_array_equal(read(column(cells)).inputs[:, 0], values)


@pytest.mark.parametrize(
    ("cells", "separator", "point", "comma"),
    [(["1,234", "5"], "\t", 1234, 1.234), (["1.234", "5"], ";", 1.234, 1234), (["1.200", "987"], "\t", 1.2, 1200)],
)
def test_an_ambiguous_number_is_a_question_that_decimal_settles(column, cells, separator, point, comma):
    path = column(cells, separator)
    assert f"{cells[0]!r} is ambiguous: set decimal" in refusal(path)
    assert [read(path, decimal=mark).inputs[0, 0] for mark in ("point", "comma")] == [point, comma]


def test_other_columns_settle_an_ambiguous_number(csv):
    found = reading(csv("x;y\n1.234;0,5\n987;1,25\n"))
    assert found.dataset.inputs[:, 0].tolist() == [1234, 987]
    assert "Read 1.234 in 'x' as 1234" in " ".join(found.notes)


@pytest.mark.parametrize("typo", ["1O.5", "1.2.3", "about 4", "<0.1", "10²", "2021-03-04", "5%", "1 5"])
@pytest.mark.parametrize("row", [0, 3, 5])
def test_one_mistyped_cell_is_named(either, typo, row):
    rows = [list(cells) for cells in ROWS]
    rows[row][0] = typo
    assert f"row {row + 2} (data row {row + 1}), column 'mass': {typo!r}" in refusal(either([HEADER, *rows]))


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        (["1.5", "2.5", "3,5"], "'3,5' is not a number with a decimal point"),
        (["1.5", "inf", "2"], "row 3 (data row 2), column 'x': inf is infinite"),
        (["1.5", "1e999", "2"], "infinite"),
        ([f"{n}.5 kg" for n in range(12)], "'0.5 kg' is a number with a unit"),
        ([*(f"{n}.5" for n in range(25)), *["low"] * 40], "'low' is not a number"),
    ],
)
def test_a_column_of_measurements_never_becomes_categories(column, cells, cause):
    assert cause in refusal(column(cells), header=1)


def test_a_few_numbers_beside_a_common_word_are_categories(column):
    assert read(column(["2", "4", "more"] * 4)).columns[0].categories == ("2", "4", "more")


def test_categorical_reads_numbers_as_categories_in_their_order(column):
    assert read(column(["10", "9", "9.0", "007"]), categorical="x").columns[0].categories == ("007", "9", "10")


def test_none_and_sodium_are_categories_but_na_is_missing(column):
    dataset = read(column(["None", "Na", "-", "NA", "?", "None"]))
    assert dataset.columns[0].categories == ("-", "Na", "None")
    assert np.isnan(dataset.inputs[:, 0]).tolist() == [False, False, False, True, True, False]


@pytest.mark.parametrize(
    ("others", "is_class"),
    [("EU AS", True), ("EMEA APAC", True), ("US", True), ("M F", False), ("YES NO", False), ("AA AG GG", False)],
)
def test_na_is_a_class_beside_codes_like_it(csv, others, is_class):
    labels = [*others.split(), "NA"] * 4
    path = csv([["x", "y"], *([n / 7, label] for n, label in enumerate(labels))])
    dataset = read(path, test_data=csv([["x", "y"], [0.5, "NA"], [1.5, labels[0]]], name="test.csv"))
    assert ("NA" in dataset.target_columns[0].categories) == is_class
    assert (len(dataset), dataset.test_rows) == ((len(labels) + 2, 2) if is_class else (len(labels) - 3, 1))


def test_na_is_a_class_where_the_format_declares_it():
    frame = pd.DataFrame({"x": [0.5, 1.5, 0.25, 2], "y": pd.Categorical(["NA", "Europe", "NA", None])})
    assert read(frame).target_columns[0].categories == ("Europe", "NA") and len(read(frame)) == 3
    assert read(frame.assign(y=pd.Categorical(["none", "1", "2", "1"]))).target_columns[0].categories == (
        "1",
        "2",
        "none",
    )


@pytest.mark.parametrize(
    "labels", [[0, "0", 1, "1"], [0, "'0'", 1, "'1'"], ["'0", "0.0", 1, 1], ["a", "'a'", "b", "b"]]
)
def test_a_label_is_the_same_as_text_and_in_quotes(either, labels):
    rows = [[n / 7, label] for n, label in enumerate(labels * 3)]
    for source in (either([["x", "y"], *rows]), pd.DataFrame(rows, columns=["x", "y"])):
        assert read(source).targets[:, 0].tolist() == [0, 0, 1, 1] * 3


def test_scattered_whole_numbers_called_class_are_no_classes(csv):
    assert read(csv([["x", "class"], *([n / 7, (n % 40) ** 2] for n in range(100))])).task == "regression"


def test_values_that_differ_only_in_case_are_a_question(column):
    path = column(["high", "High", "high", "low"])
    assert "'High' and 'high' differ only in letter case: set letter_case" in refusal(path)
    assert read(path, letter_case="ignore").columns[0].categories == ("high", "low")
    assert read(path, letter_case="keep").columns[0].categories == ("High", "high", "low")


def test_composed_and_separate_accents_are_one_value(column):
    assert read(column(["caf\u00e9", "cafe\u0301", "tea"])).columns[0].categories == ("café", "tea")


def test_truth_values_have_one_spelling(column, xlsx):
    book = read(xlsx([["x", "y"], [True, "a"], [False, "b"], [True, "a"]]))
    assert read(column(["TRUE", "false", "True"])).fingerprint() == book.fingerprint()


@pytest.mark.parametrize(
    "spelling",
    [
        *("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%m/%d/%y", "%Y%m%d", "%d %b %Y"),
        *("%d-%b-%y", "%B %d, %Y", "%a, %d %b %Y", "%Y-%m-%dT00:00:00Z", "%Y-%m-%d 08:00+08:00", "%m/%d/%Y 12:00 AM"),
    ],
)
def test_dates_in_their_usual_spellings_are_days(column, spelling):
    days = [dt.date(2021, 3, 4).strftime(spelling), dt.date(2021, 3, 25).strftime(spelling)]
    dataset = read(column(days, name="date"))
    assert dataset.columns[0].kind == "date" and dataset.inputs[:, 0].tolist() == [MARCH_4, MARCH_4 + 21]


@pytest.mark.parametrize("cells", [["Jan-70", "Apr-70"], ["1970-01", "1970-04"], ["1970Q1", "1970Q2"]])
def test_a_month_or_a_quarter_is_its_first_day(column, cells):
    assert read(column(cells)).inputs[:, 0].tolist() == [0, 90]


def test_a_workbook_date_equals_its_text_and_its_serial_number(column, xlsx):
    moments = [dt.datetime(2021, 3, 4, 6, 30), dt.datetime(2021, 3, 5)]
    book = read(xlsx([["date", "y"], *zip(moments, "ab", strict=True)]))
    assert book.inputs[0, 0] == pytest.approx(MARCH_4 + 6.5 / 24, abs=1e-9)
    for cells in (["2021年3月4日 6:30", "2021年3月5日"], ["44259.2708333333", "44260"]):
        assert read(column(cells, name="date")).fingerprint() == book.fingerprint()


def test_an_ambiguous_date_is_a_question_that_date_order_settles(column):
    path = column(["03/04/2021", "05/04/2021"])
    assert "'03/04/2021' is ambiguous: set date_order" in refusal(path)
    assert [read(path, date_order=order).inputs[0, 0] for order in ("mdy", "dmy")] == [MARCH_4, MARCH_4 + 30]


@pytest.mark.parametrize("wrong", ["2021-02-30", "soon", "17"])
def test_one_mistyped_date_is_named(column, wrong):
    assert f"column 'x': {wrong!r} is not a date" in refusal(column(["2021-03-04", wrong, "2021-03-06", "2021-03-07"]))


def test_rows_are_a_series_where_dates_rise_or_fall(csv):
    rows = [[f"2021-03-{day:02}", day % 3, day / 7] for day in (1, 2, 2, 5)]
    assert read(csv([["day", "x", "y"], *rows])).ordered
    assert read(csv([["day", "x", "y"], *rows]), drop="day").ordered
    assert read(csv([["day", "x", "y"], *rows[::-1]])).times.argmax() == 0


def test_tables_past_a_limit_are_refused(either, monkeypatch):
    path = either([HEADER, *ROWS * 50])
    monkeypatch.setattr(limits, "MAX_CATEGORIES", 2)
    assert "past the limit of 2 categories" in refusal(path)
    monkeypatch.setattr(limits, "MAX_CELLS", 1000)
    assert "past the limit of 1,000 cells" in refusal(path)
