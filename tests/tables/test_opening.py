"""Samples in columns, targets in a second table, and settings that do not apply."""

import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat
from spellings import HEADER, ROWS, as_text, names, read, reading, refusal

FRAME = pd.DataFrame(ROWS, columns=HEADER)
X, Y = np.random.default_rng(0).random((12, 3)), np.random.default_rng(1).random((12, 1))
INPUTS, GRADES = [row[:3] for row in [HEADER, *ROWS]], [row[3:] for row in [HEADER, *ROWS]]


def turned(rows):
    return [list(column) for column in zip(*rows, strict=True)]


@pytest.mark.parametrize("above", [[], [["Survey of 2021"], []], [["", *(f"S{n}" for n in range(6))]]])
def test_a_file_may_hold_its_samples_in_columns(either, clean, above):
    assert read(either(above + turned([HEADER, *ROWS])), samples="columns").fingerprint() == clean.fingerprint()


def test_every_other_source_may_hold_its_samples_in_columns(clean, tmp_path):
    assert read(FRAME.T, samples="columns").fingerprint() == clean.fingerprint()
    both = np.hstack([X, Y]).T
    pd.DataFrame(both).add_prefix("s").to_parquet(tmp_path / "t.parquet")
    named = pd.DataFrame(both, index=list("abcy")).reset_index()
    for source in (both, named, (X.T, Y.T), (X.T, Y[:, 0]), tmp_path / "t.parquet"):
        dataset = read(source, samples="columns")
        assert np.array_equal(dataset.inputs, X) and np.array_equal(dataset.targets, Y)
    assert "samples = 'columns' does not fit iris" in refusal("iris", samples="columns")


def test_samples_in_columns_are_suggested_where_a_row_of_classes_ends_a_wide_table(csv):
    assert "set samples to 'columns'" in refusal(csv([*X.T.tolist(), ["oak", "ash"] * 6]))


def test_a_fault_among_samples_in_columns_is_named_where_the_file_has_it(csv):
    text = as_text(turned([HEADER, *ROWS]))
    assert "column 5, row 'mass': '7.7S'" in refusal(csv(text.replace("7.75", "7.7S")), samples="columns")
    assert "row 1 has 6 cells" in refusal(csv(text.replace("7.75,", "")), samples="columns")


@pytest.mark.parametrize(
    "setting",
    [{"sheet": "a"}, {"variables": "a"}, {"separator": "tab"}, {"encoding": "gbk"}, {"header": 0}, {"skip_rows": 1}],
)
def test_a_setting_that_cannot_apply_is_said(setting, tmp_path):
    FRAME.to_parquet(tmp_path / "t.parquet")
    for source in (FRAME, tmp_path / "t.parquet"):
        assert f"The setting {next(iter(setting))} does not apply" in " ".join(reading(source, **setting).notes)


def test_only_settings_that_cannot_apply_are_said(csv):
    notes = reading(csv([HEADER, *ROWS]), sheet="a", header=1, separator="comma", decimal="point").notes
    assert [note for note in notes if "not apply" in note] == [
        "The setting sheet does not apply to a text file, and was not used"
    ]


def test_targets_may_lie_in_a_second_table(csv, xlsx, clean):
    book = xlsx({"in": INPUTS, "out": GRADES})
    for source, settings in (
        (csv(INPUTS), {"target_data": csv(GRADES, name="y.csv")}),
        (FRAME.iloc[:, :3], {"target_data": csv(turned(GRADES), name="row.csv")}),
        (book, {"sheet": "in", "target_data": book, "target_sheet": "out"}),
    ):
        assert read(source, **settings).fingerprint() == clean.fingerprint()


def test_both_tables_may_be_bare_numbers(csv, tmp_path):
    savemat(tmp_path / "x.mat", {"x": X.T}), savemat(tmp_path / "y.mat", {"y": Y.T})
    commas = [as_text(part.tolist(), ";").replace(".", ",") for part in (X, Y)]
    for source, targets, samples in (
        (csv(X.tolist()), csv(Y.tolist(), name="y.csv"), None),
        (csv(X.T.tolist(), name="turned.csv"), tmp_path / "y.csv", "columns"),
        (csv(commas[0], name="x.txt"), csv(commas[1], name="y.txt"), None),
        (tmp_path / "x.mat", tmp_path / "y.mat", "columns"),
    ):
        dataset = read(source, target_data=targets, samples=samples)
        assert np.array_equal(dataset.inputs, X) and np.array_equal(dataset.targets, Y)


def test_target_chooses_in_the_second_table_whose_other_columns_are_no_inputs(csv):
    targets = csv([["u", "v"], *np.hstack([Y**2, Y]).tolist()], name="y.csv")
    for target in ("v", 2):
        dataset = read(csv(X.tolist()), target_data=targets, target=target)
        assert np.array_equal(dataset.inputs, X) and np.array_equal(dataset.targets, Y)


def test_the_rows_of_both_tables_must_agree(csv):
    def numbered(rows, ids):
        return [[key, *row] for key, row in zip(["id", *ids], rows, strict=True)]

    inputs = csv(numbered(INPUTS, "abcdef"))
    assert names(read(inputs, target_data=csv(numbered(GRADES, "abcdef"), name="y.csv"))) == HEADER[:3]
    assert "'d' differs from 'c'" in refusal(inputs, target_data=csv(numbered(GRADES, "abdcef"), name="y.csv"))
    assert "6 data rows and y.csv has 5" in refusal(inputs, target_data=csv(GRADES[:-1], name="y.csv"))
    assert "already holds" in refusal(csv([HEADER, *ROWS]), target_data=csv(GRADES, name="y.csv"))


def test_a_gap_or_a_fault_among_the_targets_keeps_its_row(csv):
    def with_fourth(cell):
        return {"target_data": csv([*Y[:3].tolist(), [cell], *Y[4:].tolist()], name="y.csv")}

    assert np.array_equal(read(csv(X.tolist()), **with_fourth("")).inputs, np.delete(X, 3, axis=0))
    assert "y.csv, row 4" in refusal(csv(X.tolist()), **with_fourth("0.5x"))


def test_test_rows_may_lie_in_two_tables_too(csv):
    settings = {"target_data": csv(Y[:8].tolist(), name="y.csv"), "test_data": csv(X[8:].tolist(), name="test.csv")}
    assert "set test_target_data" in refusal(csv(X[:8].tolist()), **settings)
    dataset = read(csv(X[:8].tolist()), **settings, test_target_data=csv(Y[8:].tolist(), name="test_y.csv"))
    assert dataset.test_rows == 4 and np.array_equal(dataset.inputs, X) and np.array_equal(dataset.targets, Y)
