"""The settings that say how to read one table."""

from dataclasses import dataclass

from gaelm_ray.limits import MAX_HORIZON
from gaelm_ray.settings.declaration import choice, setting, several, text, whole

COLUMNS = several(text("a column's name, its position from 1, or a range such as 1:12"), commas=False)
VARIABLES = several(text("a variable's name"))
SHEET = text("a sheet's name, or its position from 1")


@dataclass(frozen=True)
class DataSettings:
    target: tuple[str, ...] = setting((), COLUMNS, "The columns to predict. By default, the last one.")
    drop: tuple[str, ...] = setting((), COLUMNS, "Columns that are not inputs.")
    task: str | None = setting(
        None, choice("classification", "regression"), "The kind of target. By default, inferred."
    )
    sheet: str | None = setting(None, SHEET, "The sheet to read.")
    encoding: str | None = setting(
        None, text("an encoding such as utf-8 or gbk"), "A text file's encoding. By default, detected."
    )
    group: str | None = setting(
        None,
        text("a column's name, or its position from 1"),
        "Rows that share this value stay on one side. By default, an ID that repeats; or give none.",
    )
    time: tuple[str, ...] = setting(
        (),
        COLUMNS,
        "The columns that order the rows, coarsest first, as in year and month, or none. By default, detected.",
    )
    horizon: int | None = setting(
        None,
        whole(0, MAX_HORIZON),
        "How many rows ahead to forecast. By default 1 for a table of nothing but time and a value, and otherwise 0.",
    )
    known: tuple[str, ...] = setting((), COLUMNS, "Inputs whose future values a forecast may use.")
    season: int | None = setting(None, whole(1), "The rows in a series' season: 1 for none. By default, detected.")
    target_data: str | None = setting(None, text("a table's path"), "A second table with the targets, row for row.")
    target_sheet: str | None = setting(None, SHEET, "The sheet of target_data to read. By default, as for sheet.")
    test_data: str | None = setting(None, text("a table's path"), "A separate table of test rows.")
    test_target_data: str | None = setting(
        None, text("a table's path"), "A second table with the targets of test_data."
    )
    test_sheet: str | None = setting(None, SHEET, "The sheet of test_data to read. By default, as for sheet.")
    test_variables: tuple[str, ...] = setting(
        (), VARIABLES, "The variables of test_data to read. By default, as for variables."
    )
    keep: tuple[str, ...] = setting((), COLUMNS, "Columns that stay inputs although they look like IDs or the target.")
    categorical: tuple[str, ...] = setting((), COLUMNS, "Columns to read as categories, whatever they hold.")
    header: int | None = setting(
        None, whole(0, 10), "How many rows hold the column names: 0 for none. By default, detected."
    )
    skip_rows: int | None = setting(
        None, whole(0), "How many rows lie above the table and its header. By default, detected."
    )
    separator: str | None = setting(
        None,
        choice("comma", "semicolon", "tab", "bar", "space"),
        "What separates a text file's cells. By default, detected.",
    )
    decimal: str | None = setting(
        None, choice("point", "comma"), "The decimal mark, which settles 1,234. By default, detected."
    )
    date_order: str | None = setting(
        None,
        choice("dmy", "mdy", "ymd"),
        "The order of day, month and year, which settles 03/04/2021. By default, detected.",
    )
    letter_case: str | None = setting(
        None, choice("ignore", "keep"), "Whether High and high are one category (ignore) or two (keep)."
    )
    variables: tuple[str, ...] = setting((), VARIABLES, "The variables of a .mat file to read, the target last.")
    samples: str | None = setting(
        None,
        choice("rows", "columns"),
        "Where the table holds its samples. By default rows, or detected in a .mat file.",
    )
