import numpy as np
import openpyxl
import pytest
from spellings import HEADER, ROWS, as_text, names, read, reading, refusal

TEXT = as_text([HEADER, *ROWS])
ARRANGEMENTS = {
    "plain": [HEADER, *ROWS],
    "title": [["Survey of 2021"], [], HEADER, *ROWS],
    "title with no gap": [["Survey of 2021"], HEADER, *ROWS],
    "export details": [["Exported", "2021-03-04"], ["Rows", 6], [], HEADER, *ROWS],
    "title in pieces": [["Survey", "north side", "by Li", "draft"], [], HEADER, *ROWS],
    "comments": [["# made by", "a", "b", "c"], ["# units", "kg", "m", "s"], HEADER, *ROWS],
    "saved index with repeats": [["", *HEADER], *([index % 3, *row] for index, row in enumerate(ROWS))],
    "rule": [HEADER, ["-", "", "---", ""], *ROWS],
    "units": [HEADER, ["kg", "", "m", ""], *ROWS],
    "units for every column": [HEADER, ["(kg)", "(name)", "(m)", "(class)"], *ROWS],
    "groups": [["Sample", "", "Result", ""], HEADER, *ROWS],
    "repeated groups": [["Sample", "Sample", "Result", "Result"], HEADER, *ROWS],
    "name in the upper row": [["Sample", "", "", "grade"], [*HEADER[:3], ""], *ROWS],
    "offset": [[], *(["", *row] for row in [HEADER, *ROWS])],
    "empty rows": [HEADER, *ROWS[:2], [], ["", "", "", ""], *ROWS[2:], [], [" "]],
    "empty column": [[*row[:2], "", *row[2:]] for row in [HEADER, *ROWS]],
    "saved index": [["", *HEADER], *([index * 3, *row] for index, row in enumerate(ROWS))],
    "trailing separators": [[*row, ""] for row in [HEADER, *ROWS]],
    "trailing separators below the header": [HEADER, *([*row, ""] for row in ROWS)],
    "stray spaces": [[f" {cell}\u00a0" for cell in row] for row in [HEADER, *ROWS]],
    "totals": [HEADER, *ROWS, ["合计", "", 0.948, "6"]],
    "totals with no label": [HEADER, *ROWS, [19952, "", 0.948, ""]],
    "footnote": [HEADER, *ROWS, [], ["Source: our survey"]],
}


def test_a_clean_table_reads_to_its_values(clean):
    assert names(clean) == HEADER[:3]
    assert clean.columns[1].categories == ("north", "south east", "west")
    assert clean.inputs[:2].tolist() == [[1200.5, 0, -0.25], [13, 1, 0.5]]
    assert clean.target_columns[0].categories == ("high", "low")
    assert clean.targets[:, 0].tolist() == [0, 1, 0, 1, 1, 0]
    assert clean.rows.tolist() == [1, 2, 3, 4, 5, 6]


@pytest.mark.parametrize("arrangement", ARRANGEMENTS)
def test_every_arrangement_gives_the_clean_table(either, clean, arrangement):
    assert read(either(ARRANGEMENTS[arrangement])).fingerprint() == clean.fingerprint()


@pytest.mark.parametrize(
    "text",
    [
        TEXT.replace("\n", "\r\n"),
        TEXT.replace("\n", "\r"),
        TEXT.rstrip(),
        TEXT + "\x1a",
        TEXT.replace(",", ", "),
        TEXT.replace(",", "\t"),
        TEXT.replace(",", "|"),
        TEXT.replace(",", "\t\t").replace("east\t", "east"),
        TEXT.replace(",", ";").replace(".", ",").replace("1200", "1\u00a0200").replace("15300", "15\u202f300"),
        TEXT.replace(",", "    "),
        TEXT.replace("south east", '"south east"').replace(",", " "),
        TEXT.replace("south east", '"south\r\neast"'),
        TEXT.replace(",", ";").replace(".", ","),
        TEXT.replace("south east", '"south east"').replace(",", " ").replace(".", ","),
        "sep=:\n" + TEXT.replace(",", ":"),
        "# " + TEXT,
        "# " + TEXT.replace("south east", '"south east"').replace(",", " "),
        as_text([HEADER, *([f'"{n}"', *row] for n, row in enumerate(ROWS, 1))], "\t"),
    ],
)
def test_every_dialect_gives_the_clean_table(csv, clean, text):
    assert read(csv(text)).fingerprint() == clean.fingerprint()


@pytest.mark.parametrize(
    ("encoding", "header"),
    [
        *((name, ["温度", "地点", "深度", "等级"]) for name in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "gbk")),
        ("big5", ["溫度", "地點", "深度", "等級"]),
        ("cp1252", ["Größe", "Ort", "Höhe", "Qualität"]),
    ],
)
def test_an_encoding_is_detected_from_the_header_alone(csv, encoding, header):
    assert names(read(csv([header, *ROWS * 60], encoding))) == header[:3]


def test_decimal_commas_between_tabs_do_not_cut_the_cells(csv):
    rows = [["2021-03-06", f"2021-03-1{n}", f"{n},25"] for n in range(9)]
    assert read(csv(as_text(rows, "\t"))).targets[:, 0].tolist() == [n + 0.25 for n in range(9)]


def test_text_that_begins_far_down_still_sets_the_encoding(csv):
    path = csv([HEADER, *ROWS * 1500, [1, "北京市海淀区", 1, "low"]], "gbk")
    assert "北京市海淀区" in read(path).columns[1].categories


def test_encoding_overrides_detection(csv):
    path = csv([["Масса", *HEADER[1:]], *ROWS], "cp1251")
    assert names(read(path, encoding="cp1251"))[0] == "Масса"
    assert "set encoding" in refusal(path, encoding="utf-8")
    assert "not known" in refusal(path, encoding="klingon")


def test_a_table_with_no_header_keeps_its_first_row(either, clean):
    dataset = read(either([["Survey"], [], *ROWS]))
    assert names(dataset) == ["column 1", "column 2", "column 3"]
    np.testing.assert_array_equal(dataset.inputs, clean.inputs)


def test_a_sparse_first_row_is_data(either):
    assert len(read(either([["", "", 1.5, "low"], *ROWS]))) == 7


def test_a_table_of_text_alone_shows_its_header_by_repeats(csv):
    rows = [["sunny", "hot", "no"], ["rainy", "hot", "yes"], ["sunny", "mild", "yes"], ["rainy", "mild", "no"]] * 2
    assert len(read(csv(rows))) == len(read(csv([["sky", "air", "play"], *rows]))) == 8


@pytest.mark.parametrize("header", [[400, 402, 404, 406, "sugar"], [0, 1, 2, 3, 4], [1, 2, 3, 4, 5]])
def test_numbers_can_be_names(either, header):
    dataset = read(either([header, *np.random.default_rng(0).random((9, 5)).round(3).tolist()]))
    assert names(dataset) == [str(name) for name in header[:4]] and len(dataset) == 9


@pytest.mark.parametrize("first", [[400, 402, 404, 406, 408], [0.5, "O.7", 0.1, 0.9, 0.2]])
def test_a_first_row_that_may_be_names_or_data_is_a_question(csv, first):
    path = csv([first, *np.random.default_rng(0).random((9, 5)).round(4).tolist()])
    assert "set header to 1" in refusal(path)
    assert len(read(path, header=1)) == 9


def test_columns_numbered_by_a_program_are_a_header_over_text_too(either):
    assert len(read(either([[0, 1, 2, 3], *ROWS]))) == len(ROWS)


@pytest.mark.parametrize("named", [["08:00:00", "09:00:00", "10:00:00"], ["2021-01", "2021-02", "2021-03"]])
def test_times_can_be_names(either, named):
    rows = [[f"2020-01-0{n + 1}", *row] for n, row in enumerate(np.random.default_rng(0).random((9, 4)).tolist())]
    assert names(read(either([["day", *named, "y"], *rows])))[-3:] == named


def test_a_wide_table_may_have_many_lines_of_details_above_it(either):
    spectra = np.random.default_rng(0).random((45, 250)).round(5)
    details = [[f"Setting {n}", "on"] for n in range(24)]
    dataset = read(either([*details, [f"w{n}" for n in range(250)], *spectra.tolist()]))
    assert np.array_equal(dataset.inputs, spectra[:, :-1])


def test_a_second_table_under_the_first_is_named(either):
    rows = [["fitting rows"], HEADER, *ROWS, ["checking rows"], HEADER, *ROWS[:2]]
    assert "row 10 is a second header" in refusal(either(rows))


def test_header_and_skip_rows_override_detection(either, clean):
    path = either([["a", "b", "c", "d"], [1, 2, 3, 4], HEADER, ["kg", "", 1, ""], *ROWS])
    assert read(path, skip_rows=2, header=2).fingerprint() == clean.fingerprint()


def test_repeated_names_are_told_apart(either):
    rows = [[1.5, 2, 3, 4.5], [2.5, 1, 7, 0.5], [0.5, 9, 2, 1.5]]
    assert names(read(either([["a", "a", "b", "y"], *rows]))) == ["a", "a (2)", "b"]
    grouped = [["left", "", "right", ""], ["x", "y", "x", "z"], *rows]
    assert names(read(either(grouped))) == ["left x", "y", "right x"]


def test_a_remark_beside_the_table_is_not_the_target(xlsx, clean):
    rows = [HEADER, [*ROWS[0], "", "checked twice"], *ROWS[1:]]
    assert read(xlsx(rows)).fingerprint() == clean.fingerprint()


def test_a_remark_beside_a_table_with_no_header_is_not_the_target(xlsx):
    rows = [[*row, "", "checked"] if row[1] == "north" else row for row in ROWS]
    assert read(xlsx(rows)).fingerprint() == read(xlsx(ROWS)).fingerprint()


def test_a_cell_merged_downwards_belongs_to_each_row(xlsx):
    path = xlsx([HEADER, *ROWS])
    book = openpyxl.load_workbook(path)
    book.active.merge_cells("B2:B4")
    book.save(path)
    assert read(path).inputs[:, 1].tolist() == [0, 0, 0, 2, 2, 1]


def test_what_was_skipped_is_said(csv):
    notes = reading(csv([["Survey"], [], HEADER, *ROWS, [1, "west", 1, ""], ["Total", "", 5, ""]])).notes
    assert notes[0] == "6 rows, 3 inputs; target 'grade'; classification into 2 classes ('high': 3, 'low': 3)"
    for said in ("starts at row 3", "row 11, which holds totals", "1 row with no target"):
        assert said in " ".join(notes)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "is empty"),
        ("\ufeff", "is empty"),
        (" \n\n", "is empty"),
        ("a,b,c\n", "no data rows"),
        ("a,b,c\n1,2,3.5\n", "one data row"),
        ("a\n1\n2\n3\n", "one column"),
        (TEXT[:-10], "row 7 has 2 cells where the header has 4: the file may be cut short"),
        (as_text([HEADER, *ROWS * 2])[:-3], "'hi', the start of 'high'"),
        (TEXT.replace(",high", ',"high', 1), "row 2 opens a quote"),
        (TEXT.replace(",high", ',"high', 2), "row 2 opens a quote"),
        (TEXT.replace("7.75", "7,75"), "row 5 has 5 cells"),
        ("id,x\n1,2,5\n2,3,7\n3,1,5\n", "decimal comma"),
        (TEXT.replace("low", "high"), "one class only"),
        ("a,y,,a,y\n1,2.5,,3,4.5\n2,3.5,,7,1.5\n", "side by side"),
        ("<html><table></table></html>", "web page"),
        (TEXT + TEXT, "row 8 is a second header"),
    ],
)
def test_what_is_not_a_table_is_refused_with_its_cause(csv, text, cause):
    assert cause in refusal(csv(text))


def test_a_folder_and_a_missing_file_are_refused(csv, tmp_path):
    csv(TEXT)
    assert "is a folder" in refusal(tmp_path)
    assert "did you mean 'table.csv'" in refusal(tmp_path / "tabel.csv")
