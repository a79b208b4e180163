"""A job's table: read, with its splits planned, and with a few lines on both."""

import hashlib
import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np

from gaelm_ray.data.dataset import Dataset
from gaelm_ray.data.splits import Sides, Splitter, splitter_for
from gaelm_ray.data.twins import find_twins
from gaelm_ray.errors import InputError
from gaelm_ray.experiment.job import OTHER_TABLES, Source, is_builtin
from gaelm_ray.methods.forecast.scoring import origins_among
from gaelm_ray.methods.forecast.series import main_seasons, seasons_of
from gaelm_ray.settings.protocol import Protocol
from gaelm_ray.stored.tables import TableInfo, count_classes
from gaelm_ray.tables.names import counted, listed
from gaelm_ray.tables.sources import read_dataset


@dataclass(frozen=True, eq=False)
class JobTable:
    dataset: Dataset
    info: TableInfo


def load_table(name: str, source: Source, protocol: Protocol) -> JobTable:
    shuffled = protocol.split in ("random", "kfold") and source.settings.horizon is None
    reading = read_dataset(source.data, replace(source.settings, horizon=0) if shuffled else source.settings)
    dataset = reading.dataset
    if not reading.ungrouped and not dataset.outlook:
        dataset = replace(dataset, twins=find_twins(dataset))
    try:
        splitter = splitter_for(dataset, protocol)
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    settings = {key: value for key, value in asdict(source.settings).items() if value not in (None, ())}
    for key in settings.keys() & OTHER_TABLES:
        settings[key] = str(Path(settings[key]).resolve())
    if is_builtin(source.data):
        origin = source.data
    else:
        origin = str(Path(source.data).resolve()) if isinstance(source.data, str | Path) else None
    test_rows = splitter.test_count(dataset)
    train_rows = len(dataset) - test_rows
    notes = [*reading.notes, *_twin_notes(dataset)]
    if splitter.kind in ("ordered", "given"):
        sides = splitter.sides(dataset, 1, 1)
        train_rows, test_rows = (int(mask.sum()) for mask in sides)
        notes += _unseen_classes(dataset, sides) if splitter.kind == "ordered" else []
    elif dataset.ordered:
        notes.append(f"With split = {splitter.kind!r} the rows' times are ignored, which flatters the scores")
    seasons = _plan_forecasts(name, dataset, sides, notes) if dataset.outlook else []
    kept_whole = tuple(name for name in ("groups", "twins") if getattr(dataset, name) is not None)
    info = TableInfo(
        origin,
        json.loads(json.dumps(settings)),
        (*notes, _how_tested(splitter, len(dataset), train_rows, test_rows, kept_whole)),
        dataset.fingerprint(),
        len(dataset),
        test_rows,
        splitter,
        dataset.columns,
        dataset.target_columns,
        train_rows,
        count_classes(dataset.target_columns, dataset.targets),
        _arrangement_digest(dataset, splitter),
        kept_whole,
        tuple(seasons),
        bool(dataset.outlook and dataset.outlook.calendar.dated),
    )
    return JobTable(dataset, info)


def _plan_forecasts(name: str, dataset: Dataset, sides: Sides, notes: list[str]) -> list[int]:
    """Each target's season. It is said, with the origins, in `notes`."""
    training = dataset.take(sides.train)
    if np.isnan(training.targets).all(axis=0).any() or np.isnan(dataset.targets[sides.test]).all():
        raise InputError(f"{name}: the training rows or the test rows have no value: set another test_size")
    seasons = main_seasons(seasons_of(training))
    if not len(origins := origins_among(dataset, np.flatnonzero(sides.test), seasons)):
        raise InputError(
            f"{name}: the test rows hold no whole horizon = {dataset.horizon:,}: lower it, or raise test_size"
        )
    found = sorted(set(seasons) - {1})
    notes.append(f"Season: {', '.join(f'{season:,}' for season in found)} rows" if found else "No season")
    notes.append(f"Forecasts start from {counted(len(origins), 'origin')}, each from the values before it")
    return seasons


def _twin_notes(dataset: Dataset) -> Iterator[str]:
    if dataset.twins is not None:
        repeats = len(dataset) - len(np.unique(dataset.twins))
        yield f"Copies or replicates of another row, which stay on its side: {repeats:,}"


def _unseen_classes(dataset: Dataset, sides: Sides) -> Iterator[str]:
    for column, codes in zip(dataset.target_columns, dataset.targets.T, strict=True):
        if column.kind == "category" and len(unseen := np.setdiff1d(codes[sides.test], codes[sides.train])):
            yield f"No training row has the class {listed([column.categories[int(code)] for code in unseen])}"


def _how_tested(splitter: Splitter, rows: int, train_rows: int, test_rows: int, kept_whole: tuple[str, ...]) -> str:
    how = {
        "random": f"Each repeat tests on {test_rows:,} random rows",
        "ordered": f"Each repeat tests on the last {test_rows:,} rows",
        "kfold": f"Each repeat tests on every row once, in {splitter.folds} folds",
        "given": f"Each repeat tests on the {test_rows:,} rows of the test table",
    }[splitter.kind]
    if train_rows + test_rows == rows:
        return how + (", moved to keep groups whole." if "groups" in kept_whole and splitter.kind != "given" else ".")
    if splitter.kind == "given":
        return f"{how}, and trains on the {train_rows:,} that it does not repeat."
    if "groups" in kept_whole:
        return (
            f"Each repeat tests on about {test_rows:,} late rows of some groups, and trains on about {train_rows:,} "
            "earlier rows of the others."
        )
    return f"{how} that repeat no earlier one, and trains on the first {train_rows:,}."


def _arrangement_digest(dataset: Dataset, splitter: Splitter) -> str:
    """Of all that shapes the splits and is not in the dataset's fingerprint."""
    parts = {"twins": dataset.twins}
    if splitter.kind == "ordered" or (splitter.kind == "given" and dataset.ordered):
        ranks = None if dataset.times is None else np.unique(dataset.times, return_inverse=True)[1]
        parts |= {"times": ranks, "stations": dataset.stations, "groups": dataset.groups}
    found = [name.encode() + codes.astype("<i8").tobytes() for name, codes in parts.items() if codes is not None]
    return hashlib.sha256(b"".join(found)).hexdigest() if found else ""
