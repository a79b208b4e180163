"""The rows of `predictions` and `history`, a chunk of an entry's runs at a time."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from gaelm_ray.stored.entry import Entry
from gaelm_ray.stored.tables import TableInfo

HISTORY_COLUMNS = ["data", "method", "repeat", "fold", "generation", "best_loss", "mean_loss"]
PROBABILITY = "probability_"


def prediction_columns(tables: Iterable[TableInfo]) -> tuple[str, ...]:
    """Of a folder. Tables share the column of a class's probability wherever they share its name."""
    tables = list(tables)
    step = ["step"] if any(table.horizon for table in tables) else []
    classes = (label for table in tables for column in table.target_columns for label in column.categories)
    shares = dict.fromkeys(PROBABILITY + label for label in classes)
    return ("data", "method", "repeat", "fold", "row", *step, "target", "actual", "prediction", *shares)


def history_frames(entry: Entry) -> Iterator[pd.DataFrame]:
    for runs, curves in entry.curves():
        counts = np.array([len(curve) for curve in curves])
        if counts.any():
            best, mean = np.concatenate(curves).T
            generation = np.arange(counts.sum()) - np.repeat(counts.cumsum() - counts, counts)
            yield _frame(entry, runs, counts, {"generation": generation, "best_loss": best, "mean_loss": mean})


def prediction_frames(entry: Entry) -> Iterator[pd.DataFrame]:
    """The selected runs' test rows."""
    names = [column.name for column in entry.table.target_columns]
    for runs, counts, tested in entry.tested_chunks(entry.selected):
        columns: dict[str, Any] = {"row": np.repeat(entry.dataset.rows[tested.places], len(names))}
        if "step" in entry.prediction_columns:
            steps = np.repeat(tested.steps, len(names))
            columns["step"] = pd.arrays.IntegerArray(steps, steps == 0)
        columns["target"] = pd.Categorical.from_codes(np.tile(np.arange(len(names)), len(tested.places)), names)
        columns["actual"] = _spelled(entry.table, entry.dataset.targets[tested.places])
        columns["prediction"] = _spelled(entry.table, tested.predicted)
        yield _frame(entry, runs, counts * len(names), columns | _probabilities(entry, runs, counts))


def _probabilities(entry: Entry, runs: pd.DataFrame, counts: np.ndarray) -> dict[str, np.ndarray]:
    """Each of the folder's columns. A cell is empty where its class is another target's, or its run has none."""
    targets = entry.table.target_columns
    empty = np.full(counts.sum() * len(targets), np.nan, np.float32)
    columns = {name: empty for name in entry.prediction_columns if name.startswith(PROBABILITY)}
    if entry.table.task == "classification":
        own = [(target, PROBABILITY + label) for target, column in enumerate(targets) for label in column.categories]
        stored = entry.probabilities(entry.run_splits[runs.index])
        unknown = np.full((counts.max(), len(own)), np.nan, np.float32)
        shares = np.concatenate([unknown[:n] if each is None else each for each, n in zip(stored, counts, strict=True)])
        columns |= {name: empty.copy() for name in {name for _, name in own}}
        for (target, name), values in zip(own, shares.T, strict=True):
            columns[name][target :: len(targets)] = values
    return columns


def _spelled(table: TableInfo, values: np.ndarray) -> Any:
    if table.task == "regression":
        return values.ravel()
    columns = table.target_columns
    labels = pd.Index(dict.fromkeys(label for column in columns for label in column.categories))
    codes = [labels.get_indexer(c.categories)[v.astype(np.intp)] for c, v in zip(columns, values.T, strict=True)]
    return pd.Categorical.from_codes(np.column_stack(codes).ravel(), labels)


def _frame(entry: Entry, runs: pd.DataFrame, counts: np.ndarray, columns: dict[str, Any]) -> pd.DataFrame:
    same = np.zeros(counts.sum(), np.int8)
    names = {"data": entry.data, "method": entry.label}
    names = {key: pd.Categorical.from_codes(same, [name]) for key, name in names.items()}
    places = {key: np.repeat(runs[key].to_numpy(), counts) for key in ("repeat", "fold")}
    return pd.DataFrame(names | places | columns, copy=False)


LONG_FRAMES = {"predictions": prediction_frames, "history": history_frames}
