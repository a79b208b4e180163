"""The inputs' importances over the repeats, and which of them are steady enough to rank."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtr

from gaelm_ray.methods.importances import MEASURED_SPLITS, Rises
from gaelm_ray.stored.entry import Entry
from gaelm_ray.stored.statistics import SIGNIFICANCE, corrected_error, margin_of

IMPORTANCE_COLUMNS = ["data", "method", "input", "importance", "std", "ci_low", "ci_high", "n", "steady", "rank"]
FEWEST_SPLITS = 5  # whose scatter can stand for that of the rows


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
        by_rows = np.sqrt(np.square(row_errors).mean(axis=0))
        if table.fixed_test_set or len(runs) < FEWEST_SPLITS:
            errors = np.hypot(by_rows, np.nan_to_num(deviations) / np.sqrt(len(runs)))
            freedom = min(run.batches for run in runs) - 1
        else:
            errors, freedom = corrected_error(rises, table.test_over_train), len(runs) - 1
        steady = _discovered(stdtr(freedom, -means / errors), len(table.columns))
        margins = margin_of(errors, freedom)
    order = np.argsort(-means, kind="stable")
    ranks = np.where(steady[order], steady[order].cumsum(), np.nan)
    figures = np.column_stack([means, deviations, means - margins, means + margins])[order].tolist()
    return [
        (entry.data, entry.label, table.columns[columns[place]].name, *own, len(runs), bool(steady[place]), rank)
        for place, own, rank in zip(order.tolist(), figures, ranks.tolist(), strict=True)
    ]


def _discovered(p: np.ndarray, tests: int) -> np.ndarray:
    """Benjamini and Hochberg's rule, on one-sided p-values. What it finds has an interval above 0."""
    rising = np.sort(p)
    passing = rising[rising <= SIGNIFICANCE / 2 * np.arange(1, len(p) + 1) / tests]
    return p <= passing.max(initial=-1)
