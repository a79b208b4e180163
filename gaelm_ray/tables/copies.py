"""Inputs that give the target away: the target again in other units or labels, or an old prediction of it."""

import re

import numpy as np

from gaelm_ray.data.persistence import share_one_way
from gaelm_ray.phrases import phrase
from gaelm_ray.tables.clocks import Read
from gaelm_ray.tables.names import plain_name

COPY = phrase("the target again")
PREDICTION = phrase("an old prediction of the target")
MOST_ROWS = 2000  # that are looked at, evenly spread
FEWEST_ROWS = 8
FEWEST_BENT_VALUES = 20  # distinct values, for two columns that rise together to be more than chance
PREDICTS = 0.7  # correlation, of a column whose name says that it is a prediction
ALL_BUT_EQUAL = 0.01  # of the target's variance, as the mean squared difference of any other

_PREDICTION = re.compile(
    r"\b(?:y ?)?(?:pred|preds|predict|predicted|predictions?|forecast|forecasted|fitted|fit|est|estimated?|hat"
    r"|simulated|modell?ed|calculated)\b|[预預][测測报報]|[拟擬]合|估[计計算]|仿真|模[拟擬]值|[计計]算值"
)


def names_a_prediction(name: str) -> bool:
    return bool(_PREDICTION.search(plain_name(re.sub(r"[()\[\]（）]", " ", name))))


def find_copies(inputs: dict[int, Read], targets: list[Read], order: np.ndarray | None) -> dict[int, str]:
    """Why each such input is left out. `order` lists the rows of a series in time. A table keeps some input."""
    rows = slice(None, None, len(targets[0][1]) // MOST_ROWS + 1)
    sample = {index: (column, values[rows]) for index, (column, values) in inputs.items()}
    found: dict[int, str] = {}
    for column, values in targets:
        target = column, values[rows]
        if column.kind == "category":
            found |= _class_copies(sample, target)
        else:
            found |= _number_copies(sample, target, np.inf if order is None else _mean_square_step(values[order]))
    return found if len(found) < len(inputs) else {}


def predicts(candidate: Read, target: Read) -> bool:
    """Whether a column follows the target as a prediction of it would."""
    known = ~np.isnan(candidate[1]) & ~np.isnan(target[1])
    if known.sum() < 3 or candidate[0].kind != target[0].kind:
        return False
    if target[0].kind == "category":
        return set(candidate[0].categories) <= set(target[0].categories)
    x, y = candidate[1][known], target[1][known]
    return _correlation(x, y) > PREDICTS and np.mean(np.square(x - y)) < 2 * y.var()


def _number_copies(inputs: dict[int, Read], target: Read, step: float) -> dict[int, str]:
    """In a series, an input must be nearer to the target than its last value is, or it may be that value."""
    numbers = {index: read for index, read in inputs.items() if read[0].kind == "number"}
    found = {}
    for index, (column, values) in numbers.items():
        known = ~np.isnan(values) & ~np.isnan(target[1])
        x, y = values[known], target[1][known]
        if len(x) < FEWEST_ROWS or abs(_correlation(x, y)) < 0.2:
            continue
        if _is_rescaled(x, y) or _is_bent(x, y, plain_name(target[0].name) in plain_name(column.name).split()):
            found[index] = COPY
        elif names_a_prediction(column.name) and predicts((column, values), target):
            found[index] = PREDICTION
        elif np.mean(np.square(x - y)) < min(ALL_BUT_EQUAL * y.var(), 0.1 * step):
            others = [other[known] for place, (_, other) in numbers.items() if place != index]
            if not _explains(others, y - x):
                found[index] = PREDICTION
    return found


def _is_rescaled(x: np.ndarray, y: np.ndarray) -> bool:
    """Whether the points are on a straight line, but for the rounding of each column."""
    if abs(_correlation(x, y)) < 0.999 or len(np.unique(y)) < 3:
        return False
    slope = np.cov(x, y)[0, 1] / x.var(ddof=1)
    misses = np.abs(y - y.mean() - slope * (x - x.mean()))
    return bool(misses.max() <= 0.75 * (_last_digit(y) + abs(slope) * _last_digit(x)) + 1e-6 * y.std())


def _is_bent(x: np.ndarray, y: np.ndarray, named_alike: bool) -> bool:
    """Whether x is a rising or falling function of y, as its logarithm is. In sorted rows, any two trends are."""
    if min(len(np.unique(x)), len(np.unique(y))) < FEWEST_BENT_VALUES or (share_one_way(y) == 1 and not named_alike):
        return False
    return any((np.diff(sign * x[np.lexsort((sign * x, y))]) >= 0).all() for sign in (1, -1))


def _explains(others: list[np.ndarray], gaps: np.ndarray) -> bool:
    """Whether another input accounts for the gap between an input and the target, which is then no error."""
    level = max(0.3, 3.5 / len(gaps) ** 0.5)
    return any(abs(_correlation(other[~np.isnan(other)], gaps[~np.isnan(other)])) > level for other in others)


def _class_copies(inputs: dict[int, Read], target: Read) -> dict[int, str]:
    names, found, indicators = target[0].categories, {}, {}
    for index, (column, values) in inputs.items():
        known = ~np.isnan(values) & ~np.isnan(target[1])
        distinct, codes = np.unique(values[known], return_inverse=True)
        classes = target[1][known].astype(np.intp)
        if column.name.removeprefix("probability_") in set(names) - {column.name}:
            found[index] = PREDICTION
        elif 1 < len(distinct) <= len(names) and len(classes) >= FEWEST_ROWS + 4 * len(distinct):
            together = np.zeros((len(distinct), len(names)), dtype=bool)
            together[codes, classes] = True
            if together.sum(axis=0).max() == 1 == together.sum(axis=1).max():
                found[index] = COPY
            elif names_a_prediction(column.name):
                found[index] = PREDICTION
            elif len(distinct) == 2 and together[1].sum() == 1 and not together.all(axis=0).any():
                indicators[int(together[1].argmax())] = index
    if len(indicators) == len(names):  # the target as a column of 0 and 1 for each class
        found |= dict.fromkeys(indicators.values(), COPY)
    return found


def _mean_square_step(values: np.ndarray) -> float:
    steps = np.diff(values[~np.isnan(values)])
    return float(np.median(np.square(steps[steps != 0]))) * 2 if steps.any() else 0.0


def _last_digit(values: np.ndarray) -> float:
    """The size of the last decimal that the values have."""
    return next((10.0**-digits for digits in range(10) if (np.round(values, digits) == values).all()), 0.0)


def _correlation(x: np.ndarray, y: np.ndarray) -> float:
    """0 where either is constant."""
    if len(x) < 2:
        return 0.0
    with np.errstate(all="ignore"):
        x, y = x - x.mean(), y - y.mean()
        return float(np.nan_to_num(x @ y / np.sqrt(x @ x) / np.sqrt(y @ y)))
