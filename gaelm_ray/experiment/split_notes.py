"""A few lines on how a table is tested."""

from collections.abc import Iterator

import numpy as np

from gaelm_ray.data.dataset import Dataset
from gaelm_ray.data.splits import Sides, Splitter
from gaelm_ray.language import message
from gaelm_ray.phrases import phrase, phrase_count, series
from gaelm_ray.tables.names import listed

ALL_ROWS_USED = {
    "random": message("Each repeat tests on {test:,} random rows."),
    "ordered": message("Each repeat tests on the last {test:,} rows."),
    "kfold": message("Each repeat tests on every row once, in {folds} folds."),
    "given": message("Each repeat tests on the {test:,} rows of the test table."),
}
GROUPS_WHOLE = ALL_ROWS_USED | {
    "random": message("Each repeat tests on {test:,} random rows, moved to keep groups whole."),
    "ordered": message("Each repeat tests on the last {test:,} rows, moved to keep groups whole."),
    "kfold": message("Each repeat tests on every row once, in {folds} folds, moved to keep groups whole."),
}


def twin_notes(dataset: Dataset) -> Iterator[str]:
    if dataset.twins is not None:
        repeats = len(dataset) - len(np.unique(dataset.twins))
        yield phrase("Copies or replicates of another row, which stay on its side: {count:,}", count=repeats)


def order_notes(dataset: Dataset, splitter: Splitter, sides: Sides | None) -> Iterator[str]:
    """`sides` are those of a split that every repeat shares."""
    if sides is None and dataset.ordered:
        yield phrase(
            "With split = {split} the rows' times are ignored, which flatters the scores", split=repr(splitter.kind)
        )
    if sides is not None and splitter.kind == "ordered":
        for column, codes in zip(dataset.target_columns, dataset.targets.T, strict=True):
            if column.kind == "category" and len(unseen := np.setdiff1d(codes[sides.test], codes[sides.train])):
                yield phrase(
                    "No training row has the class {names}",
                    names=listed([column.categories[int(code)] for code in unseen]),
                )


def forecast_notes(seasons: list[int], origins: int) -> Iterator[str]:
    found = [f"{season:,}" for season in sorted(set(seasons) - {1})]
    yield phrase("Season: {lengths} rows", lengths=series(found)) if found else phrase("No season")
    yield phrase_count(
        "Forecasts start from {count:,} origin, each from the values before it",
        "Forecasts start from {count:,} origins, each from the values before it",
        origins,
    )


def how_tested(dataset: Dataset, splitter: Splitter, train_rows: int, test_rows: int) -> str:
    if train_rows + test_rows == len(dataset):
        text = (ALL_ROWS_USED if dataset.groups is None else GROUPS_WHOLE)[splitter.kind]
    elif splitter.kind == "given":
        text = message(
            "Each repeat tests on the {test:,} rows of the test table, and trains on the {train:,} that it does not "
            "repeat."
        )
    elif dataset.groups is not None:
        text = message(
            "Each repeat tests on about {test:,} late rows of some groups, and trains on about {train:,} "
            "earlier rows of the others."
        )
    else:
        text = message(
            "Each repeat tests on the last {test:,} rows that repeat no earlier one, and trains on the first {train:,}."
        )
    return phrase(text, test=test_rows, train=train_rows, folds=splitter.folds)
