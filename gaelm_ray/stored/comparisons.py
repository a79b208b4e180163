"""Which labels are compared with which, and what comes of it. Pairs follow from the labels, never from scores."""

from collections.abc import Iterator, Mapping, Sequence
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from gaelm_ray.stored.entry import Entry
from gaelm_ray.stored.labels import base_of
from gaelm_ray.stored.statistics import (
    SIGNIFICANCE,
    Difference,
    diebold_mariano,
    differences,
    friedman,
    holm,
    paired_test,
    ranks,
    spread_test,
)
from gaelm_ray.stored.tested import period_losses, shared_periods, trivial_tested

GA_METHODS = ("classic", "ensemble")
TRIVIAL = ("naive", "seasonal")  # the methods that are trivial answers themselves
MOST_GA_LABELS = 4  # more are compared as a grid is
TRIVIAL_COLUMNS = [
    *("data", "target", "method", "baseline", "metric", "n", "mean", "baseline_mean", "difference", "ci_low"),
    *("ci_high", "wins", "losses", "p", "p_holm", "outcome"),
]
COLUMNS = [*TRIVIAL_COLUMNS, "repeats", "std", "baseline_std", "spread_p", "spread_p_holm", "spread_outcome"]


class Ranking(NamedTuple):
    """Friedman's ranks over the tables. `p` is NaN where they are too few for its χ² approximation."""

    tables: list[str]
    mean_ranks: dict[str, float]  # for each label; 1 is the least error
    statistic: float
    p: float


FEWEST_RANKED_TABLES = 6


def is_genetic(entry: Entry) -> bool:
    return entry.settings["method"] in GA_METHODS


def is_grid(group: Sequence[Entry]) -> bool:
    """`group`, here and below, is the entries of one table, in the order of their labels."""
    bases = {base_of(entry.label) for entry in group}
    return len(bases) < len(group) or sum(map(is_genetic, group)) > MOST_GA_LABELS


def baseline_of(group: Sequence[Entry]) -> Entry:
    """The first label that is not a GA, which is the plain ELM if there is one."""
    return next((entry for entry in group if not is_genetic(entry)), group[0])


def pairs_of(group: Sequence[Entry]) -> list[tuple[Entry, Entry]]:
    """Each GA against every other method. In a grid, or with no GA, each label against the baseline."""
    genetic, baseline = [entry for entry in group if is_genetic(entry)], baseline_of(group)
    if is_grid(group) or not genetic:
        return [(entry, baseline) for entry in group if entry is not baseline]
    others = [entry for entry in group if not is_genetic(entry)]
    return [(entry, other) for place, entry in enumerate(genetic) for other in others + genetic[:place]]


def common_splits(group: Sequence[Entry]) -> np.ndarray:
    return reduce(np.intersect1d, (entry.splits for entry in group))


def compare(groups: Mapping[str, Sequence[Entry]]) -> pd.DataFrame:
    """A row for each pair and target, over the splits that both have finished. Holm's family is all the rows."""
    rows = [row for group in groups.values() for pair in pairs_of(group) for row in _rows(*pair)]
    return _corrected(rows, COLUMNS)


def compare_with_trivial(every: Sequence[Entry]) -> pd.DataFrame:
    """A row for each label and target. These are a family of their own."""
    rows = []
    for entry in filter(lambda entry: len(entry.splits) and entry.settings["method"] not in TRIVIAL, every):
        for target, own in enumerate(entry.main_scores(entry.splits).T):
            for answer, name, scores in entry.trivial(target):
                losses = _trivial_losses(entry, answer)[:, target] if entry.table.tested_in_time else None
                rows.append(_difference(entry, target, name, own, scores[:, entry.main_index], losses))
    return _corrected(rows, TRIVIAL_COLUMNS)


def _trivial_losses(entry: Entry, answer: int) -> np.ndarray:
    tested = trivial_tested(entry.dataset, entry.table, entry.tested(entry.splits[:1]), answer)
    return period_losses(entry.dataset, entry.table, tested)


def _corrected(rows: list[dict[str, Any]], names: list[str]) -> pd.DataFrame:
    if not rows:
        return pd.DataFrame(columns=names)
    columns = {name: np.array([row[name] for row in rows]) for name in rows[0]}
    for prefix in [name.removesuffix("outcome") for name in names if name.endswith("outcome")]:
        adjusted = columns[f"{prefix}p_holm"] = holm(columns[f"{prefix}p"])
        cases = [np.isnan(adjusted), adjusted >= SIGNIFICANCE, columns[f"{prefix}gain"] > 0]
        columns[f"{prefix}outcome"] = np.select(cases, ["untested", "unclear", "better"], "worse")
    return pd.DataFrame({name: columns[name] for name in names})


def _rows(entry: Entry, baseline: Entry) -> Iterator[dict[str, Any]]:
    splits, folds = common_splits([entry, baseline]), entry.table.splitter.folds
    if not len(splits):
        return
    whole = np.bincount(splits // folds)[splits // folds] == folds  # the splits of the repeats that lack no fold
    pairs = zip(entry.main_scores(splits).T, baseline.main_scores(splits).T, strict=True)
    for target, (own, other) in enumerate(pairs):
        with np.errstate(all="ignore"):
            by_repeat = [scores[whole].reshape(-1, folds).mean(axis=1) for scores in (own, other)]
            spread = spread_test(*by_repeat)
            deviations = [scores.std(ddof=1) if len(scores) > 1 else np.nan for scores in by_repeat]
        losses = baseline.period_losses[:, target] if entry.table.tested_in_time else None
        yield _difference(entry, target, baseline.label, own, other, losses) | {
            "repeats": whole.sum() // folds,
            "std": deviations[0],
            "baseline_std": deviations[1],
            "spread_p": spread.p,
            "spread_gain": -spread.mean,
        }


def _difference(
    entry: Entry, target: int, baseline: str, own: np.ndarray, other: np.ndarray, losses: np.ndarray | None
) -> dict[str, Any]:
    """From each side's score in each split and, where the test is in time, the baseline's `losses` by period."""
    table = entry.table
    sign = 1 if table.task == "classification" else -1
    with np.errstate(all="ignore"):
        test = paired_test(own, other, table.test_over_train)
        test = Difference(test.mean) if table.fixed_test_set else test  # no repeat has seen other rows
        test = test if losses is None else _in_time(entry, target, losses, test.mean)
        gains = sign * differences(own, other)
        means = own.mean(), other.mean()
    return {
        "data": entry.data,
        "target": table.target_columns[target].name,
        "method": entry.label,
        "baseline": baseline,
        "metric": table.main_metric,
        "n": len(own),
        "mean": means[0],
        "baseline_mean": means[1],
        "difference": test.mean,
        "ci_low": test.low,
        "ci_high": test.high,
        "wins": (gains > 0).sum(),
        "losses": (gains < 0).sum(),
        "p": test.p,
        "gain": sign * test.mean,
    }


def _in_time(entry: Entry, target: int, losses: np.ndarray, difference: float) -> Difference:
    """The test is of squared errors or of misses. Its interval is carried over to the `difference` in the metric."""
    own, first = entry.period_losses[:, target], entry.tested(entry.splits[:1])
    test = diebold_mariano(differences(own, losses), shared_periods(entry.table, first))
    per_loss = 1 / (np.sqrt(own.mean()) + np.sqrt(losses.mean())) if entry.table.task == "regression" else 1
    margin = float((test.high - test.mean) * per_loss)
    return Difference(difference, difference - margin, difference + margin, test.p)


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
            errors = np.array([entry.errors(splits).mean(axis=0) for entry in group])
            rows[group[0].data] = np.mean([ranks(target) for target in errors.T], axis=0)
    if len(rows) < 2:
        return None
    means, statistic, p = friedman(np.array(list(rows.values())))
    p = p if len(rows) >= FEWEST_RANKED_TABLES else np.nan
    return Ranking(list(rows), dict(zip(labels, means.tolist(), strict=True)), statistic, p)
