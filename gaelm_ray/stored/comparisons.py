"""What comes of comparing labels: with each other, with the trivial answers, and over several tables."""

from collections.abc import Mapping, Sequence
from functools import cache, partial, reduce
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from gaelm_ray.catalog import METHODS
from gaelm_ray.methods.metrics import BETWEEN_CLASSES
from gaelm_ray.stored.entry import Entry
from gaelm_ray.stored.pairs import pairs_of
from gaelm_ray.stored.statistics import (
    SIGNIFICANCE,
    Difference,
    Luck,
    defined_mean,
    diebold_mariano,
    differences,
    friedman,
    holm,
    holm_levels,
    margin_of,
    paired_test,
    ranks,
    spread_test,
)
from gaelm_ray.stored.tables import OVERALL, TableInfo
from gaelm_ray.stored.tested import period_losses, trivial_tested

TESTED_COLUMNS = [
    *("data", "target", "method", "baseline", "metric", "n", "mean", "baseline_mean", "difference", "ci_low"),
    *("ci_high", "wins", "losses", "p", "p_holm", "outcome"),
]
SPREAD_COLUMNS = ["repeats", "std", "baseline_std", "spread_p", "spread_p_holm", "spread_outcome"]
HOLM_COLUMNS = ["ci_low_holm", "ci_high_holm"]


class Side(NamedTuple):
    """One of the two that are compared, on one target or over all."""

    name: str
    scores: np.ndarray  # in each split
    losses: np.ndarray | None  # in each period, where the test is in time


class Ranking(NamedTuple):
    """Friedman's ranks over the tables. `p` is NaN where they are too few for its χ² approximation."""

    tables: list[str]
    mean_ranks: dict[str, float]  # for each label; 1 is the least error
    statistic: float
    p: float


FEWEST_RANKED_TABLES = 6


def common_splits(group: Sequence[Entry]) -> np.ndarray:
    return reduce(np.intersect1d, (entry.splits for entry in group))


def compare(groups: Mapping[str, Sequence[Entry]], overall: bool = False) -> pd.DataFrame:
    """A row for each pair and target, over the splits that both have finished. Holm's family is all the rows.

    With `overall`, here and below, a table with several targets has one row for them all, and the others none.
    """
    rows = []
    for entry, other in (pair for group in groups.values() if _targets(group[0], overall) for pair in pairs_of(group)):
        if len(splits := common_splits([entry, other])):
            both = _sides(entry, splits, overall), _sides(other, splits, overall)
            for target, *sides in zip(_targets(entry, overall), *both, strict=True):
                rows.append(_difference(entry, target, *sides) | _steadiness(entry, target, splits, *sides))
    return _corrected(rows, [*TESTED_COLUMNS, *SPREAD_COLUMNS, *HOLM_COLUMNS])


def compare_with_trivial(every: Sequence[Entry], overall: bool = False) -> pd.DataFrame:
    """A row for each label and target. These are a family of their own."""
    rows = []
    for entry in every:
        if len(entry.splits) and _targets(entry, overall) and METHODS[entry.settings["method"]].role != "trivial":
            trivial = cache(partial(_trivial_sides, entry, overall))
            for place, own in enumerate(_sides(entry, entry.splits, overall)):
                target = _targets(entry, overall)[place]
                for answer, name, _ in entry.trivial(target):
                    rows.append(_difference(entry, target, own, trivial(answer, name)[place]))
    return _corrected(rows, [*TESTED_COLUMNS, *HOLM_COLUMNS])


def _targets(entry: Entry, overall: bool) -> Sequence[int | None]:
    """The targets that get a row each. None stands for them all."""
    count = len(entry.table.target_columns)
    return [None] * (count > 1) if overall else range(count)


def _sides(entry: Entry, splits: np.ndarray, overall: bool) -> list[Side]:
    losses = entry.period_losses if entry.table.tested_in_time else None
    return _by_target(entry, Side(entry.label, entry.main_scores(splits), losses), overall)


def _trivial_sides(entry: Entry, overall: bool, answer: int, name: str) -> list[Side]:
    losses = None
    if entry.table.tested_in_time:
        tested = trivial_tested(entry.dataset, entry.table, entry.tested(entry.splits[:1]), answer)
        losses = period_losses(entry.dataset, entry.table, tested)
    return _by_target(entry, Side(name, entry.trivial_scores[answer, :, entry.main_index], losses), overall)


def _by_target(entry: Entry, side: Side, overall: bool) -> list[Side]:
    """From arrays that have a column for each target."""
    name, scores, losses = side
    if overall:
        return [Side(name, entry.combined(scores), None if losses is None else losses @ entry.target_weights)]
    return [Side(name, own, None if losses is None else losses[:, target]) for target, own in enumerate(scores.T)]


def _corrected(rows: list[dict[str, Any]], names: list[str]) -> pd.DataFrame:
    if not rows:
        return pd.DataFrame(columns=names)
    columns = {name: np.array([row[name] for row in rows]) for name in rows[0]}
    for prefix in [name.removesuffix("outcome") for name in names if name.endswith("outcome")]:
        adjusted = columns[f"{prefix}p_holm"] = holm(columns[f"{prefix}p"])
        cases = [np.isnan(adjusted), adjusted >= SIGNIFICANCE, columns[f"{prefix}gain"] > 0]
        columns[f"{prefix}outcome"] = np.select(cases, ["untested", "unclear", "better"], "worse")
    for suffix, significance in (("", SIGNIFICANCE), ("_holm", holm_levels(columns["p"]))):
        margins = margin_of(columns["error"], columns["freedom"], significance)
        columns[f"ci_low{suffix}"] = columns["difference"] - margins
        columns[f"ci_high{suffix}"] = columns["difference"] + margins
    return pd.DataFrame({name: columns[name] for name in names})


@np.errstate(all="ignore")
def _steadiness(entry: Entry, target: int | None, splits: np.ndarray, own: Side, other: Side) -> dict[str, Any]:
    folds = entry.table.splitter.folds
    whole = np.bincount(splits // folds)[splits // folds] == folds  # the splits of the repeats that lack no fold
    by_repeat = _mean(entry, np.array([own.scores, other.scores])[:, whole].reshape(2, -1, folds), axis=2)
    first, second = _comparable(entry, *by_repeat)
    spread = spread_test(first, second, _luck(entry.table, target))
    deviations = [scores.std(ddof=1) if len(scores) > 1 else np.nan for scores in (first, second)]
    return {
        "repeats": len(first),
        "std": deviations[0],
        "baseline_std": deviations[1],
        "spread_p": spread.p,
        "spread_gain": -spread.mean,
    }


def _luck(table: TableInfo, target: int | None) -> Luck:
    tested = 1 if table.splitter.kind == "kfold" else table.test_rows / table.rows  # the share of the rows, in a repeat
    units = max(1, round((table.groups or table.rows) * (tested if table.fixed_test_set else 1)))
    squares = []  # for each target of classes, the mean square of what one row is worth in the score
    for counts in table.class_counts if target is None else table.class_counts[target : target + 1]:
        sizes = np.array([count for count in counts if count])
        squares.append(np.mean(1 / sizes) / (len(sizes) * table.rows) if table.uneven else 1 / table.rows**2)
    return Luck.of(units, table.fixed_test_set, sum(squares) ** 0.5 / (max(1, len(squares)) * tested))


@np.errstate(all="ignore")
def _difference(entry: Entry, target: int | None, own: Side, other: Side) -> dict[str, Any]:
    table = entry.table
    sign = 1 if table.task == "classification" else -1
    first, second = _comparable(entry, own.scores, other.scores)
    test = paired_test(first, second, table.test_over_train)
    if own.losses is not None and other.losses is not None and len(first):
        test = _in_time(entry, own.losses, other.losses, test.mean)
    elif table.fixed_test_set:  # no repeat has seen other rows
        test = Difference(test.mean)
    gains = sign * differences(first, second)
    return {
        "data": entry.data,
        "target": OVERALL if target is None else table.target_columns[target].name,
        "method": own.name,
        "baseline": other.name,
        "metric": table.overall_metric if target is None else table.main_metric,
        "n": len(first),
        "mean": first.sum() / len(first),
        "baseline_mean": second.sum() / len(second),
        "difference": test.mean,
        "error": test.error,
        "freedom": test.freedom,
        "wins": (gains > 0).sum(),
        "losses": (gains < 0).sum(),
        "p": test.p,
        "gain": sign * test.mean,
    }


def _comparable(entry: Entry, first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Without the splits whose test rows are all of one class, where the metric needs two."""
    if entry.table.main_metric not in BETWEEN_CLASSES:
        return first, second
    defined = ~np.isnan(first + second)
    return first[defined], second[defined]


def _mean(entry: Entry, scores: np.ndarray, axis: int) -> np.ndarray:
    """Likewise."""
    return defined_mean(scores, axis) if entry.table.main_metric in BETWEEN_CLASSES else scores.mean(axis=axis)


def _in_time(entry: Entry, own: np.ndarray, other: np.ndarray, difference: float) -> Difference:
    """The test is of squared errors or of misses. Its error is carried over to the `difference` in the metric."""
    test = diebold_mariano(differences(own, other), entry.shared_periods)
    if difference * test.mean * (-1 if entry.table.task == "classification" else 1) > 0:
        return test._replace(mean=difference, error=test.error * abs(difference / test.mean))
    # The mean of the repeats' RMSEs and their mean squared error point different ways, or nowhere.
    return Difference(difference, p=1.0 if np.isfinite(test.p) else np.nan)


def rank(groups: Mapping[str, Sequence[Entry]]) -> Ranking | None:
    """Over the labels that have runs on every table. A table counts once, however many targets it has."""
    begun = [{entry.label: entry for entry in group if len(entry.splits)} for group in groups.values()]
    begun = [labels for labels in begun if len(labels) > 1]
    labels = [label for label in begun[0] if all(label in other for other in begun)] if begun else []
    if len(labels) < 2:
        return None
    rows = {}
    for group in ([found[label] for label in labels] for found in begun):
        if len(splits := common_splits(group)):
            errors = np.array([_mean(entry, entry.errors(splits), axis=0) for entry in group])
            rows[group[0].data] = np.mean([ranks(target) for target in errors.T], axis=0)
    if len(rows) < 2:
        return None
    means, statistic, p = friedman(np.array(list(rows.values())))
    p = p if len(rows) >= FEWEST_RANKED_TABLES else np.nan
    return Ranking(list(rows), dict(zip(labels, means.tolist(), strict=True)), statistic, p)
