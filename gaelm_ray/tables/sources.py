"""Any source of data into a dataset, with a few lines on what was understood."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from gaelm_ray.data.dataset import Dataset
from gaelm_ray.errors import InputError
from gaelm_ray.language import message
from gaelm_ray.phrases import phrase, phrase_count, series
from gaelm_ray.settings.data import DataSettings
from gaelm_ray.tables.arrangement import Arrangement
from gaelm_ray.tables.categories import Labels, codes_among, sort_labels
from gaelm_ray.tables.cells import Table
from gaelm_ray.tables.clocks import Read
from gaelm_ray.tables.columns import ColumnReader
from gaelm_ray.tables.forecasting import series_of
from gaelm_ray.tables.matching import find_columns, gap_notes
from gaelm_ray.tables.matrix import stack_columns
from gaelm_ray.tables.names import counted, listed
from gaelm_ray.tables.opening import open_table, open_test_table
from gaelm_ray.tables.roles import Roles, assign_roles

MOST_CLASSES_SHOWN = 10
READ_AS = {"category": message("Read as categories: {names}"), "date": message("Read as dates: {names}")}


@dataclass(frozen=True)
class Reading:
    dataset: Dataset
    notes: tuple[str, ...]
    ungrouped: bool = False  # the user has said that every row stands alone
    group_columns: tuple[str, ...] = ()


def read_dataset(source: Any, settings: DataSettings) -> Reading:
    """Read a path, `iris`, `wine`, `openml:ID`, a DataFrame, a 2-D array or an `(X, y)` pair."""
    table = open_table(source, settings)
    roles = assign_roles(table, settings)
    if roles.forecast and (reading := _read_series(table, roles, settings)):
        return reading
    rows = _rows_with_targets(table, roles)
    _check_training(table, roles, rows)
    numbers, test_rows, training_rows = rows + 1, 0, rows
    if settings.test_data:
        tested = _append_test_rows(table, roles, settings)
        rows, numbers, test_rows = np.r_[rows, len(table) + tested], np.r_[numbers, tested + 1], len(tested)
    notes = table.notes
    del table  # its cells are as large as the array that comes next
    groups = [values[rows].astype(np.int64) for _, values in roles.group.values()]
    dataset = Dataset(
        *stack_columns(roles.inputs, rows),
        *stack_columns(roles.targets, rows),
        rows=numbers,
        groups=groups[0] if groups else None,
        test_rows=test_rows,
    )
    dataset = _arranged(dataset, roles.arrangement, training_rows)
    _check_test_rows(dataset)
    notes = [*_summary(dataset, roles), *notes, *gap_notes(dataset.columns, dataset.inputs)]
    named = tuple(column.name for column, _ in roles.group.values())
    return Reading(dataset, tuple(notes), roles.ungrouped, roles.arrangement.group_columns or named)


def _read_series(table: Table, roles: Roles, settings: DataSettings) -> Reading | None:
    """Times that make no grid are an error where a forecast was asked for. Otherwise they can be an input."""
    if settings.test_data:
        raise InputError("horizon tests on a series' own later rows: join test_data to the table, and set test_size")
    if roles.targets[min(roles.targets)][0].kind == "category" and not roles.inputs:
        raise InputError(f"{table.source} holds nothing but classes: give inputs too, or set task to 'regression'")
    try:
        dataset, notes = series_of(table, roles, settings)
    except InputError:
        if settings.horizon or not roles.inputs:
            raise
        table.notes.append(phrase("No forecast can be made, so time is the input; set horizon to see why"))
        return None
    if missing := np.count_nonzero(np.isnan(dataset.targets) & (dataset.rows > 0)[:, None]):
        notes.append(phrase("Missing values, which are not scored: {count:,}", count=missing))
    return Reading(dataset, (*_summary(dataset, roles), *notes, *table.notes))


def _arranged(dataset: Dataset, arrangement: Arrangement, rows: np.ndarray) -> Dataset:
    """`rows` are those of the training table. Any test table's rows follow them, each in a group of its own."""
    later = np.arange(1, dataset.test_rows + 1)
    if (groups := arrangement.groups) is not None:
        dataset = replace(dataset, groups=np.r_[groups[rows], groups.max() + later])
    if (timeline := arrangement.timeline) is not None:
        times = np.r_[timeline.times[rows], np.nanmax(timeline.times) + later]
        dataset = replace(dataset, ordered=True, times=None if (np.diff(times) > 0).all() else times)
        if timeline.stations is not None:
            dataset = replace(dataset, stations=np.r_[timeline.stations[rows], np.zeros_like(later)])
    return dataset


def _rows_with_targets(table: Table, roles: Roles) -> np.ndarray:
    known = np.logical_and.reduce([~np.isnan(values) for _, values in roles.targets.values()])
    if not known.any():
        raise InputError(f"{table.source} has no row with a value for every target: check target")
    if not known.all():
        table.notes.append(
            phrase_count(
                "Left out {count:,} row with no target (empty, ? or NA)",
                "Left out {count:,} rows with no target (empty, ? or NA)",
                len(known) - known.sum(),
            )
        )
    for index, (_, codes) in roles.group.items():
        if (lone := known & np.isnan(codes)).any():
            raise table.fault(index, int(lone.argmax()), "the group is missing: fill it in, or remove the row")
    return np.flatnonzero(known)


def _check_training(table: Table, roles: Roles, rows: np.ndarray) -> None:
    """Refuse a table with nothing to learn, and forget the categories of the rows that were left out."""
    if len(rows) < 2:
        raise InputError(f"{table.source} has one data row only: give a table with a row for each sample")
    for part in (roles.inputs, roles.targets, roles.group):
        for index, (column, codes) in part.items():
            if column.kind == "category" and len(rows) < len(table):
                used = np.flatnonzero(Labels(column.categories, codes[rows]).counts())
                part[index] = _with_categories((column, codes), tuple(column.categories[code] for code in used))
    for column, _ in roles.targets.values():
        if len(column.categories) == 1:
            raise InputError(
                f"{table.source}: the target {column.name!r} has one class only, {column.categories[0]!r}: "
                "give rows of at least two classes, or set target to another column"
            )


def _with_categories(read: Read, categories: tuple[str, ...]) -> Read:
    column, codes = read
    return replace(column, categories=categories), codes_among(Labels(column.categories, codes), categories)


def _append_test_rows(training: Table, roles: Roles, settings: DataSettings) -> np.ndarray:
    """Extend every column of `roles` by the test table's. Returns the test table's rows that have a target."""
    parts = (roles.inputs, roles.targets, roles.group)
    indices = [index for part in parts for index in part]
    names = [training.names[index] for index in indices]
    table = open_test_table(settings, names if training.headed else ())
    if training.headed and table.headed:
        places = dict(zip(indices, find_columns(table, names), strict=True))
    elif len(table.names) == len(training.names):
        places = {index: index for index in indices}
    else:
        raise InputError(
            f"{table.source} has {counted(len(table.names), 'column')} and {training.source} has "
            f"{len(training.names)}: without a header in both, give the same columns in the same order"
        )
    reader, tested = ColumnReader(table, settings), Roles()
    for part, test_part in zip(parts, (tested.inputs, tested.targets, tested.group), strict=True):
        for index, (column, values) in part.items():
            if column.kind == "category" and part is not roles.inputs:  # a new class or group keeps its name
                labels = reader.labels_like(places[index], column)
                column, values = _with_categories((column, values), sort_labels(column.categories + labels.names))
                more = codes_among(labels, column.categories)
                if part is roles.targets and (new := sorted(set(labels.names) - set(part[index][0].categories))):
                    table.notes.append(phrase("No training row has the class {names}", names=listed(new)))
            else:
                more = reader.convert(places[index], column)
            test_part[places[index]] = column, more
            part[index] = column, np.r_[values, more]
    rows = _rows_with_targets(table, tested)
    training.notes += table.named_notes()
    return rows


def _check_test_rows(dataset: Dataset) -> None:
    count = dataset.test_rows
    arrays = (dataset.inputs, dataset.targets)
    if count and all(np.array_equal(array[:-count], array[-count:], equal_nan=True) for array in arrays):
        raise InputError(
            "test_data holds the training rows again: give another file, or set test_sheet or test_variables"
        )


def _summary(dataset: Dataset, roles: Roles) -> list[str]:
    rows = phrase_count("{count:,} row", "{count:,} rows", len(dataset) - dataset.test_rows)
    if dataset.test_rows:
        rows = phrase_count(
            "{rows} and {count:,} test row", "{rows} and {count:,} test rows", dataset.test_rows, rows=rows
        )
    inputs = phrase_count("{count:,} input", "{count:,} inputs", len(dataset.columns))
    names = [column.name for column in dataset.target_columns]
    targets = phrase_count("target {names}", "targets {names}", len(names), names=listed(names))
    lines: list[str] = [
        phrase("{rows}, {inputs}; {targets}; {task}", rows=rows, inputs=inputs, targets=targets, task=_task(dataset))
    ]
    for kind, note in READ_AS.items():
        if found := [column.name for column in dataset.columns if column.kind == kind]:
            lines.append(phrase(note, names=listed(found)))
    for column, _ in roles.group.values():
        lines.append(
            phrase_count(
                "{count:,} group by {name}",
                "{count:,} groups by {name}",
                len(column.categories),
                name=repr(column.name),
            )
        )
    return lines


def _task(dataset: Dataset) -> str:
    if dataset.outlook:
        return phrase("forecast")
    if dataset.task == "regression":
        return phrase("regression")
    if len(dataset.target_columns) > 1:
        return phrase("classification")
    [target] = dataset.target_columns
    counts = np.bincount(dataset.targets[:, 0].astype(np.intp), minlength=len(target.categories))
    shown = zip(target.categories[:MOST_CLASSES_SHOWN], counts.tolist(), strict=False)
    sizes = series(f"{name!r}: {count:,}" for name, count in shown)
    if (more := len(counts) - MOST_CLASSES_SHOWN) > 0:
        sizes = phrase(
            "{sizes}, and {more:,} more, the rarest with {fewest:,}", sizes=sizes, more=more, fewest=counts.min()
        )
    return phrase("classification into {count:,} classes ({sizes})", count=len(counts), sizes=sizes)
