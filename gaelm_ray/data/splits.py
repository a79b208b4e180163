"""Which rows train and which test. A unit's rows stay on one side, and classes keep their shares."""

import math
from typing import NamedTuple

import numpy as np

from gaelm_ray.data.dataset import Dataset
from gaelm_ray.data.units import units_of
from gaelm_ray.errors import InputError
from gaelm_ray.settings.protocol import Protocol

CROSSING_SHARE = 1 / 3  # of the groups that span a cut in time, those that are tested


class Sides(NamedTuple):
    """Masks of the rows. A row that would leak from either side is on neither."""

    train: np.ndarray
    test: np.ndarray


class Splitter(NamedTuple):
    """A protocol as it applies to one table. `kind` is random, ordered, kfold, or given by a test table."""

    kind: str
    seed: int
    test_size: float = 0
    folds: int = 1
    horizon: int = 0  # the rows ahead, for a series that is forecast

    def sides(self, dataset: Dataset, repeat: int, fold: int) -> Sides:
        """Repeats and folds count from 1."""
        if self.kind == "given":
            return _given_sides(dataset)
        rng = np.random.default_rng([self.seed, repeat])
        if self.kind == "kfold":
            test = deal_folds(dataset, self.folds, rng) == fold - 1
            return Sides(~test, test)
        return hold_out(dataset, self.test_count(dataset), rng, last=self.kind == "ordered")

    def test_count(self, dataset: Dataset) -> int:
        if self.kind == "given":
            return dataset.test_rows
        if self.kind == "kfold":
            return math.ceil(len(dataset) / self.folds)
        return int(self.test_size) if self.test_size >= 1 else math.ceil(self.test_size * len(dataset) - 1e-9)


def splitter_for(dataset: Dataset, protocol: Protocol) -> Splitter:
    if dataset.outlook and protocol.split in ("random", "kfold"):
        raise InputError(f"split = {protocol.split!r} would let a forecast see its future: leave it out")
    if dataset.test_rows:
        if protocol.split == "kfold":
            raise InputError("split = 'kfold' cannot be used with test_data: leave one of them out")
        if _given_sides(dataset).train.sum() < 2:
            raise InputError("test_data repeats the inputs of the training rows: give other rows to test on")
        return Splitter("given", protocol.seed)
    units = len(units_of(dataset).first_rows)
    if dataset.groups is not None and units < 2:
        raise InputError("group has one value in every row, so no rows are left to test on: choose another")
    if protocol.split == "kfold":
        splitter = Splitter("kfold", protocol.seed, folds=protocol.folds)
        if protocol.folds > units:
            noun = "groups" if dataset.groups is not None else "rows" if dataset.twins is None else "distinct rows"
            raise InputError(f"folds = {protocol.folds} is more than the {units} {noun}: give {units} or fewer")
    else:
        kind = protocol.split if protocol.split != "auto" else "ordered" if dataset.ordered else "random"
        splitter = Splitter(kind, protocol.seed, protocol.test_size, horizon=dataset.horizon)
    if len(dataset) - splitter.test_count(dataset) < 2:
        given = f"folds = {protocol.folds}" if splitter.kind == "kfold" else f"test_size = {protocol.test_size}"
        raise InputError(f"{given} leaves fewer than 2 of the {len(dataset)} rows to train on: test on fewer")
    if splitter.kind == "ordered":
        train, test = splitter.sides(dataset, 1, 1)
        if train.sum() < 2 or not test.any():
            raise InputError("the rows have too few distinct times to test on the latest: set time, or split")
    return splitter


def hold_out(dataset: Dataset, count: int, rng: np.random.Generator, last: bool = False) -> Sides:
    """Tests on `count` rows, or on the whole units that come nearest to it: random, or the latest."""
    if last:
        return sides_at(dataset, cut_before(dataset, count), np.inf, rng)
    unit_of_row, first_rows = units_of(dataset)
    order = rng.permutation(len(first_rows))
    if dataset.task == "classification":
        order = order[_interleave(dataset.targets[first_rows[order], 0].astype(np.intp))]
    rows_so_far = np.cumsum(np.bincount(unit_of_row)[order])[:-1]
    chosen = np.zeros(len(order), dtype=bool)
    if len(rows_so_far):
        chosen[order[: np.abs(rows_so_far - count).argmin() + 1]] = True
    return Sides(~chosen[unit_of_row], chosen[unit_of_row])


def deal_folds(dataset: Dataset, folds: int, rng: np.random.Generator) -> np.ndarray:
    """Each row's fold, from 0."""
    unit_of_row, first_rows = units_of(dataset)
    order = rng.permutation(len(first_rows))
    if dataset.task == "classification":
        order = order[np.argsort(dataset.targets[first_rows[order], 0], kind="stable")]
    fold_of_unit = np.empty(len(order), dtype=np.intp)
    fold_of_unit[order] = np.arange(len(order)) % folds
    return fold_of_unit[unit_of_row]


def cut_before(dataset: Dataset, count: int) -> float:
    """The time from which the rows come nearest to `count`. A time that cuts no group is preferred."""
    first_seen = _first_seen(dataset)
    known = np.flatnonzero(~np.isnan(first_seen))
    order = known[np.argsort(first_seen[known], kind="stable")]
    rising = first_seen[order]
    places = np.flatnonzero(np.diff(rising))[::-1] + 1  # latest first, so that a tie tests on fewer
    if not len(places):
        return np.inf
    misses = np.abs(len(rising) - places - count)
    if dataset.groups is not None:
        groups_end = np.maximum.accumulate(_over_codes(np.fmax, first_seen, dataset.groups)[order])
        clean = (groups_end[places - 1] < rising[places]) & (misses <= count / 2)
        if clean.any():
            places, misses = places[clean], misses[clean]
    return float(rising[places[misses.argmin()]])


def sides_at(dataset: Dataset, start: float, end: float, rng: np.random.Generator) -> Sides:
    """Trains on the rows before `start`, and tests on those from then until `end` that repeat none of them.

    A group with rows on both sides keeps only one: its later rows to test on, or its earlier rows to train on.
    """
    first_seen = _first_seen(dataset)
    train, test = dataset.moments < start, (start <= first_seen) & (first_seen < end)
    if dataset.groups is not None:
        crossing = rng.permutation(np.intersect1d(dataset.groups[train], dataset.groups[test]))
        tested = math.ceil(CROSSING_SHARE * len(crossing))
        if tested == len(np.unique(dataset.groups[train])):
            tested -= 1
        train &= ~np.isin(dataset.groups, crossing[:tested])
        test &= ~np.isin(dataset.groups, crossing[tested:])
    return Sides(train, test)


def _given_sides(dataset: Dataset) -> Sides:
    test = np.arange(len(dataset)) >= len(dataset) - dataset.test_rows
    repeated = test if dataset.twins is None else np.isin(dataset.twins, dataset.twins[test])
    return Sides(~repeated, test)


def _first_seen(dataset: Dataset) -> np.ndarray:
    """For each row, the earliest time of it and its twins."""
    return dataset.moments if dataset.twins is None else _over_codes(np.fmin, dataset.moments, dataset.twins)


def _over_codes(reduction: np.ufunc, values: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """For each row, the least or the greatest of the values that share its code."""
    reduced = np.full(codes.max() + 1, np.nan)
    reduction.at(reduced, codes, values)
    return reduced[codes]


def _interleave(classes: np.ndarray) -> np.ndarray:
    """An order whose every prefix has the classes' shares. One member of each class is kept to the end."""
    counts = np.bincount(classes)
    by_class = np.argsort(classes, kind="stable")
    rank = np.empty(len(classes))
    rank[by_class] = np.arange(len(classes)) - np.repeat(np.cumsum(counts) - counts, counts)
    size = counts[classes]
    return np.argsort(np.where(rank == size - 1, np.inf, (rank + 0.5) / size), kind="stable")
