"""A random table in a random dialect reads back as it was, whether or not its head shows all that it holds."""

import csv as csv_module
import datetime as dt
import io
import random

import numpy as np
import pytest
from spellings import as_text, names, read, refusal, save

from gaelm_ray.tables import text as text_files

WORDS = ["red", "dark blue", "a,b", "c;d", 'the "one"', "Größe", "=1+1"]
DATES = ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d %b %Y"]


@pytest.fixture
def short_head(monkeypatch):
    monkeypatch.setattr(text_files, "HEAD_ROWS", 15)


def random_column(rng, rows, mark, group):
    """A kind, its values as a dataset holds them, and its cells as text."""
    kind = rng.choice(["real", "real", "full", "whole", "percent", "text", "date"])
    if kind == "text":
        words = sorted(rng.sample(WORDS, 3))
        codes = [0, 1, 2, *(rng.randrange(3) for _ in range(rows - 3))]
        return "category", codes, [words[code] for code in codes]
    if kind == "date":
        days, spelling = [18_020, *(rng.randrange(18_000, 19_000) for _ in range(rows - 1))], rng.choice(DATES)
        days[1] = 18_010  # the 24th, which shows the order of day and month
        return "date", days, [(dt.date(1970, 1, 1) + dt.timedelta(day)).strftime(spelling) for day in days]
    form = {"real": "{:,.2f}", "full": "{!r}", "whole": "{:.0f}", "percent": "{:.1f}%"}[kind]
    cells = [form.format(rng.gauss(0, 2000)) for _ in range(rows)]
    values = [float(cell.replace(",", "").replace("%", "e-2")) for cell in cells]
    cells = [cell.translate(str.maketrans({",": group, ".": mark})) for cell in cells]
    for row in rng.sample(range(3, rows), rng.choice([0, 0, 2])):
        values[row], cells[row] = np.nan, rng.choice(["", "?", "NA", "#N/A"])
    return "number", values, cells


def check_round_trip(seed, folder):
    rng = random.Random(seed)
    rows, mark = rng.randrange(8, 70), rng.choice(".,")
    group = rng.choice(["", "", " ", "," if mark == "." else "."])
    kinds, values, cells = zip(
        *(random_column(rng, rows, mark, group) for _ in range(rng.randrange(1, 6))), strict=True
    )
    targets = [rng.randrange(100) + 0.25 for _ in range(rows)]
    table = [list(row) for row in zip(*cells, (str(y).replace(".", mark) for y in targets), strict=True)]
    header = [f"x {n}" for n in range(len(kinds))] if rng.random() < 0.8 else None
    table = [[*header, "y"], *table] if header else table
    table = [[*row, ""] for row in table] if rng.random() < 0.2 else table
    if rng.random() < 0.3:
        table.insert(rng.randrange(2, rows), [])
    table = [["A title"], [], *table] if rng.random() < 0.3 else table
    text = io.StringIO(newline="")
    quoting = rng.choice([csv_module.QUOTE_MINIMAL, csv_module.QUOTE_MINIMAL, csv_module.QUOTE_ALL])
    ends = rng.choice(["\n", "\r\n", "\r"])
    csv_module.writer(text, delimiter=rng.choice(",;\t"), quoting=quoting, lineterminator=ends).writerows(table)
    path = save(folder / "t.csv", text.getvalue(), rng.choice(["utf-8", "utf-8-sig", "utf-16"]))

    dataset = read(path, target=len(kinds) + 1)
    assert [column.kind for column in dataset.columns] == list(kinds)
    assert header is None or names(dataset) == header
    np.testing.assert_array_equal(dataset.inputs.T, values)
    np.testing.assert_array_equal(dataset.targets[:, 0], targets)


@pytest.mark.parametrize("seed", range(40))
def test_a_random_table_reads_back(seed, tmp_path):
    check_round_trip(seed, tmp_path)


@pytest.mark.parametrize("seed", range(40, 100))
def test_a_random_table_reads_back_past_its_head(seed, tmp_path, short_head):
    check_round_trip(seed, tmp_path)


def long_table(*late):
    rows = [[n % 7 + 0.25, n % 5, "ab"[n % 2]] for n in range(80)]
    return as_text([["x", "n", "y"], *rows[:60], *late, *rows[60:]])


@pytest.mark.parametrize(
    ("late", "cause"),
    [
        (["1..5", 1, "a"], "row 62 (data row 61), column 'x': '1..5' is not a number"),
        ([1.5, "0x1F", "a"], "'0x1F' is not a number"),
        (["-inf", 1, "a"], "infinite"),
        ([1.5, 1], "row 62 has 2 cells"),
        ([1, 5, 1, "a"], "row 62 has 4 cells"),
        ([1.5, 1, '"a'], "row 62 opens a quote"),
    ],
)
def test_a_fault_far_down_is_named(csv, short_head, late, cause):
    assert cause in refusal(csv(long_table(late)))


@pytest.mark.parametrize(
    "late",
    [
        [1, 2.5, "a"],
        ["?", "?", ""],
        [1, "007", '"c\n\nd"'],
        [" 1 ", "1e2", " b"],
        [" "],
        [1, 10**17 + 1, "a"],
        [1, 2, "a", ""],
    ],
)
def test_the_length_of_the_head_changes_nothing(csv, request, late):
    path = csv(long_table(late))
    whole = [read(path).fingerprint(), read(path, categorical="n").fingerprint()]
    request.getfixturevalue("short_head")
    assert [read(path).fingerprint(), read(path, categorical="n").fingerprint()] == whole


def test_numbers_far_down_a_column_of_words_keep_their_spelling(csv, short_head):
    rows = [["a" if n < 40 else "007", n / 7] for n in range(80)]
    assert read(csv([["code", "y"], *rows])).columns[0].categories == ("007", "a")


def test_floats_read_back_exactly(csv):
    rng = np.random.default_rng(0)
    numbers = rng.standard_normal((3000, 3)) * 10.0 ** rng.integers(-300, 300, (3000, 3))
    dataset = read(csv([["a", "b", "y"], *numbers.tolist()]))
    assert np.array_equal(np.hstack([dataset.inputs, dataset.targets]), numbers)


def test_thousands_far_down_are_not_taken_for_decimals(csv, short_head):
    text = long_table([1.5, "#", "a"]).replace(",", ";").replace(".", ",").replace("#", "1.200")
    assert read(csv(text)).inputs[60].tolist() == [1.5, 1200]
