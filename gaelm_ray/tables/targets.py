"""The target columns, and the task that they call for."""

import re

import numpy as np

from gaelm_ray.data.dataset import Column
from gaelm_ray.errors import InputError
from gaelm_ray.tables.cells import spell
from gaelm_ray.tables.columns import ColumnReader

_CLASS_NAME = re.compile(
    r"\b(?:class|classes|category|type|kind|species|variety|cultivar|group|cluster|digit|diagnosis|fault|klasse)\b"
    r"|[类類]|品[种種]"
)
_LABEL_NAME = re.compile(r"\blabels?\b|[标標][签籤]")  # some call any target a label
_MEASURE_NAME = re.compile(
    r"\b(?:count|counts|number|num|total|amount|quantity|age|years|days|hours|minutes|price|cost|sales|yield|rings"
    r"|weight|height|length|temperature|children|visits|goals)\b|[数數量率]|[价價]格|年[龄齡]|[温溫]度"
)


def read_targets(reader: ColumnReader, indices: list[int], categorical: list[int]) -> list[tuple[Column, np.ndarray]]:
    """The targets, all as classes or all as numbers, with NaN where one is missing."""
    table, task = reader.table, reader.settings.task
    found = {}
    for index in indices:
        if task == "regression":
            found[index] = reader.as_numbers(index, mend=", or choose another task")
        elif task == "classification" or index in categorical:
            found[index] = reader.as_categories(index)
        elif table.cells[index].declared == "number":
            found[index] = reader.as_numbers(index)
        else:
            found[index] = reader.infer(index, mend=", or set task to 'classification'")
        column, values = found[index]
        where = f"{table.source}: the target {column.name!r}"
        if np.isnan(values).all():
            raise InputError(f"{where} is empty: set target to the column to predict")
        if column.kind == "date":
            raise InputError(f"{where} holds dates: set target to the column to predict")
    declared = all(table.cells[index].declared == "number" for index in indices)
    if (task or _task(table.source, list(found.values()), declared)) == "regression":
        return list(found.values())
    classes = []
    for index, (column, values) in found.items():
        column, values = (column, values) if column.kind == "category" else reader.as_categories(index)
        if len(column.categories) > max(10, 0.9 * np.count_nonzero(~np.isnan(values))):
            raise InputError(
                f"{table.source}: the target {column.name!r} has another value in almost every row, so it holds "
                "no classes: set target to the column to predict, or task to 'regression' if it holds numbers"
            )
        classes.append(reader.settle(index, column, values))
    return classes


def _task(source: str, targets: list[tuple[Column, np.ndarray]], declared: bool) -> str:
    votes = [_vote(column, values, declared) for column, values in targets]
    texts = [column.name for column, _ in targets if column.kind == "category"]
    if texts and "regression" in votes:
        other = targets[votes.index("regression")][0].name
        raise InputError(
            f"{source}: the target {texts[0]!r} holds classes and {other!r} holds numbers: run them one at a time"
        )
    if "regression" in votes:
        return "regression"
    if None in votes and not texts:
        column, values = targets[votes.index(None)]
        distinct = np.unique(values[~np.isnan(values)]).tolist()
        raise InputError(
            f"{source}: the target {column.name!r} holds {len(distinct)} whole numbers from {spell(distinct[0])} to "
            f"{spell(distinct[-1])}, which may be classes or measurements: set task to 'classification' or 'regression'"
        )
    return "classification"


def _vote(column: Column, values: np.ndarray, declared: bool) -> str | None:
    """The task that one column calls for, or None where its values fit both. Its format may declare it numeric."""
    if column.kind == "category":
        return "classification"
    if (values[:100] % 1 > 0).any() or (values > np.floor(values)).any():
        return "regression"
    values = values[~np.isnan(values)]
    distinct, counts = np.unique(values, return_counts=True)
    name = re.sub("(?<=[a-z])(?=[A-Z])|_", " ", column.name).lower()
    repeats = len(values) / len(distinct)
    unbroken = distinct[-1] - distinct[0] + 1 == len(distinct)
    numbered = unbroken and distinct[0] in (-1, 0, 1)
    if len(distinct) == 1 or (len(distinct) == 2 and (repeats > 1 or numbered)):
        return "classification"
    if declared:
        return "regression"
    called_classes = _CLASS_NAME.search(name) and (unbroken or len(distinct) <= 20 or repeats >= 10)
    called_labels = _LABEL_NAME.search(name) and (numbered or len(distinct) <= 10)
    if repeats >= 2 and (called_classes or called_labels):
        return None if _MEASURE_NAME.search(name) else "classification"
    if _MEASURE_NAME.search(name):
        return "regression"
    even = 3 * counts.min() >= counts.max()
    if numbered and repeats >= 2 and (len(distinct) == 3 or (even and len(distinct) <= 10)):
        return "classification"
    if repeats < 2 or (len(distinct) > 10 and repeats < 4):
        return "regression"
    if len(distinct) > 20:
        return None if numbered and even and len(distinct) <= 100 else "regression"
    # A measurement is rare at both ends of its range, and does not start where the numbering of classes does.
    peak = int(counts.argmax())
    hill = (np.diff(counts[: peak + 1]) >= 0).all() and (np.diff(counts[peak:]) <= 0).all()
    tapers = len(distinct) > 4 and 4 * max(counts[0], counts[-1]) <= counts[peak] and (hill or len(distinct) > 10)
    return "regression" if tapers and distinct[0] > 1 else None
