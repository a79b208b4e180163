"""The inputs' importances over the repeats, and which of them are steady enough to rank."""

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
    rises, row_errors = np.zeros((2, len(runs), len(columns)))
    for run, own, errors in zip(runs, rises, row_errors, strict=True):
        places = columns.searchsorted(run.columns)
        own[places], errors[places] = run.means, run.errors
    with np.errstate(all="ignore"):
        means = rises.mean(axis=0)
        deviations = rises.std(axis=0, ddof=1) if len(runs) > 1 else np.full(len(columns), np.nan)
        errors, freedom = _errors(table, np.nan_to_num(deviations), row_errors, min(run.batches for run in runs))
        steady = _discovered(stdtr(freedom, -means / errors), len(table.columns))
        margins = margin_of(errors, freedom)
    order = np.argsort(-means, kind="stable")
    ranks = np.where(steady[order], np.arange(1, len(order) + 1), np.nan)
    figures = np.column_stack([means, deviations, means - margins, means + margins])[order].tolist()
    return [
        (entry.data, entry.label, table.columns[columns[place]].name, *own, len(runs), bool(steady[place]), rank)
        for place, own, rank in zip(order.tolist(), figures, ranks.tolist(), strict=True)
    ]


def _errors(table: TableInfo, deviations: np.ndarray, row_errors: np.ndarray, batches: int) -> tuple[Any, Any]:
    """The standard errors of the means over the splits, and their degrees of freedom, by Satterthwaite's rule.

    More splits average out what differs between their models, but not the luck of the rows. That is measured within
    each test set, and shrinks only as far as other splits test other rows.
    """
    splits, share = len(row_errors), table.test_rows / table.rows
    if table.splitter.kind == "kfold":
        test_sets: float = min(splits, table.splitter.folds)  # what the rows that were tested amount to
    else:
        test_sets = 1 if table.fixed_test_set else (1 - (1 - share) ** splits) / share
    within = np.square(row_errors).mean(axis=0)
    of_rows, of_splits = within / test_sets, (np.square(deviations) - within).clip(min=0) / splits
    doubt = np.square(of_rows) / ((batches - 1) * test_sets) + np.square(of_splits) / max(1, splits - 1)
    return np.sqrt(of_rows + of_splits), np.square(of_rows + of_splits) / doubt


def _discovered(p: np.ndarray, tests: int) -> np.ndarray:
    """Benjamini and Hochberg's rule, on one-sided p-values. What it finds has an interval above 0."""
    rising = np.sort(p)
    passing = rising[rising <= SIGNIFICANCE / 2 * np.arange(1, len(p) + 1) / tests]
    return p <= passing.max(initial=-1)
