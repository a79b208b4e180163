"""The target where none is named: the last column, unless the table shows that it may be another."""

import re
from itertools import pairwise

import numpy as np

from gaelm_ray.errors import InputError
from gaelm_ray.tables.cells import Table
from gaelm_ray.tables.clocks import Read
from gaelm_ray.tables.columns import ColumnReader
from gaelm_ray.tables.copies import names_a_prediction, predicts
from gaelm_ray.tables.names import plain_name

MOST_ROWS = 2000  # that are looked at
MOST_BEHIND = 20  # columns of old predictions, and of their errors, that may follow the target
SHORTEST_BLOCK = 3
MOST_LABELS = 10

_TARGET = re.compile(r"target|label|output|response|目[标標].?|[标標][签籤]|[输輸]出.?")
_CLASS = re.compile(r"class|y|[类類][别別]")
_NUMBERED_INPUT = re.compile(r"(?:x|v|f|var|feat|feature|attr|attribute|pixel|input|特征|特徵) ?\d+")
_ERROR = re.compile(r"\b(?:error|err|residual|resid|probability)\b|[误誤残殘]差")


def last_measured(reader: ColumnReader, free: list[int]) -> int:
    """The last of the `free` columns, or the one that the last columns are old predictions of."""
    table, behind = reader.table, []
    for index in free[::-1][:MOST_BEHIND]:
        name = table.names[index]
        if names_a_prediction(name) or _ERROR.search(plain_name(name)):
            behind.append(index)
            continue
        predictions = [reader.infer(other) for other in behind if names_a_prediction(table.names[other])]
        for candidate in [other for other in free[::-1] if other <= index] if predictions else []:
            if any(predicts(prediction, reader.infer(candidate)) for prediction in predictions):
                return candidate
        break
    return free[-1]


def refuse_doubts(table: Table, inputs: dict[int, Read], index: int, target: Read) -> None:
    """Ask where the column at `index` is the target only because it is the last."""
    name = plain_name(target[0].name)
    if _TARGET.fullmatch(name) or _CLASS.fullmatch(name):
        return
    mend = f"set target to the column to predict, which is {index + 1} if it is the last"
    for place, (column, _) in inputs.items():
        other = plain_name(column.name)
        if _TARGET.fullmatch(other) or (_CLASS.fullmatch(other) and _NUMBERED_INPUT.fullmatch(name)):
            raise InputError(f"{table.source}: column {place + 1} is called {column.name!r}, but is not last: {mend}")
    if not table.headed and _starts_with_labels(list(inputs.values()), target):
        raise InputError(
            f"{table.source} has no header, and column {min(inputs) + 1} holds classes while the last holds "
            f"measurements: {mend}"
        )
    if (first := _start_of_block(inputs, index, target)) is not None:
        raise InputError(
            f"{table.source}: each of the columns {first + 1}:{index + 1} nearly equals the next, so they may all be "
            f"outputs: set target to them all, as in {first + 1}:{index + 1}, or to {index + 1} for the last alone"
        )


def _starts_with_labels(inputs: list[Read], target: Read) -> bool:
    """Whether the first column is classes, and the others are not the few levels of a design."""
    (column, values), *others = inputs
    if target[0].kind != "number" or not others or _distinct(target[1]) <= MOST_LABELS:
        return False
    if column.kind == "number":
        labels = np.unique(values[~np.isnan(values)])
        numbered = labels[0] in (-1, 0, 1) and not (labels % 1).any() and labels[-1] <= MOST_LABELS
        if len(labels) < 2 or not numbered:
            return False
    measured = [other.kind == "number" and _distinct(numbers) > MOST_LABELS for other, numbers in others]
    return column.kind != "date" and 2 * sum(measured) > len(others)


def _start_of_block(inputs: dict[int, Read], index: int, target: Read) -> int | None:
    """Where the run of near-equal columns starts that ends in the target, if it is long and leaves other inputs."""
    columns, first = inputs | {index: target}, index
    for later, earlier in pairwise(sorted(columns, reverse=True)):
        if later - earlier > 1 or not _nearly_equal(columns[earlier], columns[later]):
            break
        first = earlier
    return first if index - first + 1 >= SHORTEST_BLOCK and first > min(inputs) else None


def _nearly_equal(earlier: Read, later: Read) -> bool:
    """Whether two columns are like neighbouring points of a curve. A series beside its own lag is not."""
    if earlier[0].kind != "number" or later[0].kind != "number":
        return False
    x, y = earlier[1][:MOST_ROWS], later[1][:MOST_ROWS]
    known = ~np.isnan(x + y)
    if known.sum() < 8 or np.mean(x[1:] == y[:-1]) > 0.9 or np.mean(x[:-1] == y[1:]) > 0.9:
        return False
    return np.var(x[known] - y[known]) < 0.2 * y[known].var()


def _distinct(values: np.ndarray) -> int:
    return len(np.unique(values[:: len(values) // MOST_ROWS + 1]))
