import openpyxl
import pytest
import xlsxwriter
from spellings import HEADER, ROWS, names, read, reading, refusal

NUMBERS = [[n / 7, n * n % 5 + 0.5] for n in range(8)]


def with_formulas(path, value=0):
    """As XlsxWriter saves them: with the value that it is given, or 0."""
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["a", "b", "y"])
        for row, cells in enumerate(NUMBERS, 1):
            sheet.write_row(row, 0, cells)
            sheet.write_formula(row, 2, f"=A{row + 1}*2", None, value * cells[0])
    return path


def test_a_target_of_formulas_without_values_stops_the_reading(xlsx, tmp_path):
    valueless = xlsx([["a", "b", "y"], *([*cells, f"=A{row}*2"] for row, cells in enumerate(NUMBERS, 2))])
    for path in (valueless, with_formulas(tmp_path / "zeros.xlsx")):
        for settings in ({}, {"task": "regression"}, {"task": "classification"}, {"target": "b"}):
            assert "row 2 (data row 1), column 'y': the formula here has no saved value" in refusal(path, **settings)
        assert names(read(path, drop="y")) == ["a"]


def test_formulas_with_saved_values_are_those_values(tmp_path):
    targets = read(with_formulas(tmp_path / "table.xlsx", 2)).targets[:, 0]
    assert targets == pytest.approx([2 * a for a, _ in NUMBERS])


def test_totals_without_values_are_left_out(xlsx, clean):
    assert read(xlsx([HEADER, *ROWS, ["Total", "", "=SUM(C2:C7)"]])).fingerprint() == clean.fingerprint()


@pytest.mark.parametrize("cells", [["CP1000000"], ["B1048576", "XFD3"]])
def test_stray_cells_far_from_the_table_are_left_out_and_named(xlsx, clean, cells):
    path = xlsx([HEADER, *ROWS])
    book = openpyxl.load_workbook(path)
    for cell in cells:
        book.active[cell] = 1
    book.save(path)
    found = reading(path)
    assert found.dataset.fingerprint() == clean.fingerprint()
    assert all(cell in " ".join(found.notes) for cell in cells)


def test_a_sheet_of_scattered_cells_is_refused_before_it_is_filled(xlsx):
    path = xlsx([HEADER, *ROWS])
    book = openpyxl.load_workbook(path)
    for step in range(1, 100):
        book.active.cell(900 * step, 9 * step, 1)
    book.save(path)
    assert "spread as far as AHG89100" in refusal(path)
