"""The inputs' importances over the repeats, and which of them are steady enough to rank.

More splits average out what differs between their models, but not the luck of the rows. That is measured within each
test set, and shrinks only as far as other splits test other rows. A steady input passes two tests: it tells more than
luck would give among so many inputs, and its interval, which allows for the models too, is above 0.
"""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtr

from gaelm_ray.methods.importances import MEASURED_SPLITS, Rises
from gaelm_ray.stored.entry import Entry
from gaelm_ray.stored.statistics import SIGNIFICANCE, margin_of
from gaelm_ray.stored.tables import TableInfo

IMPORTANCE_COLUMNS = ["data", "method", "input", "importance", "std", "ci_low", "ci_high", "n", "steady", "rank"]


def importances_of(entry: Entry) -> pd.DataFrame:
    """By falling importance. An input that no split measured, as its model hardly used it, has no row."""
    return pd.DataFrame(importance_rows(entry), columns=IMPORTANCE_COLUMNS)


def importance_rows(entry: Entry) -> list[tuple[Any, ...]]:
    table, stored = entry.table, entry.details("importances", entry.splits[entry.splits < MEASURED_SPLITS])
    if not (runs := [Rises.unpack(packed) for packed in stored if packed]):
        return []
    columns = np.unique(np.concatenate([run.columns for run in runs]))
    rises, row_errors = np.zeros((2, len(runs), 2, len(columns)))
    for run, own, errors in zip(runs, rises, row_errors, strict=True):
        places = columns.searchsorted(run.columns)
        own[:, places], errors[:, places] = run.means, run.errors
    with np.errstate(all="ignore"):
        means, damped = rises.mean(axis=0)
        deviations = rises[:, 0].std(axis=0, ddof=1) if len(runs) > 1 else np.full(len(columns), np.nan)
        test_sets = _distinct_test_sets(table, len(runs))
        within, damped_within = np.square(row_errors).mean(axis=0)
        freedom = (min(run.batches for run in runs) - 1) * test_sets
        between = (np.nan_to_num(np.square(deviations)) - within).clip(min=0)
        margins = _margins((within / test_sets, freedom), (between / len(runs), max(1, len(runs) - 1)))
        informs = _discovered(stdtr(freedom, -damped / np.sqrt(damped_within / test_sets)), len(table.columns))
    steady = informs & (means > margins)
    order = np.argsort(-means, kind="stable")
    ranks = np.where(steady[order], np.arange(1, len(order) + 1), np.nan)
    figures = np.column_stack([means, deviations, means - margins, means + margins])[order].tolist()
    return [
        (entry.data, entry.label, table.columns[columns[place]].name, *own, len(runs), bool(steady[place]), rank)
        for place, own, rank in zip(order.tolist(), figures, ranks.tolist(), strict=True)
    ]


def _distinct_test_sets(table: TableInfo, splits: int) -> float:
    """How many test sets' worth of different rows so many splits have tested."""
    if table.splitter.kind == "kfold":
        return min(splits, table.splitter.folds)
    share = table.test_rows / table.rows
    return 1 if table.fixed_test_set else (1 - (1 - share) ** splits) / share


def _margins(*parts: tuple[np.ndarray, float]) -> np.ndarray:
    """From the parts of a variance, each with its degrees of freedom, by Satterthwaite's rule."""
    variance = sum(part for part, _ in parts)
    doubt = sum(np.square(part) / freedom for part, freedom in parts)
    return margin_of(np.sqrt(variance), np.square(variance) / doubt)


def _discovered(p: np.ndarray, tests: int) -> np.ndarray:
    """Benjamini and Hochberg's rule, on one-sided p-values."""
    rising = np.sort(p)
    passing = rising[rising <= SIGNIFICANCE / 2 * np.arange(1, len(p) + 1) / tests]
    return p <= passing.max(initial=-1)
