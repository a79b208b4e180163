"""A job's table: read, with its splits planned, and with a few lines on both."""

import hashlib
import json
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from gaelm_ray.data.dataset import Dataset
from gaelm_ray.data.splits import Sides, Splitter, splitter_for
from gaelm_ray.data.twins import find_twins
from gaelm_ray.errors import InputError
from gaelm_ray.experiment.job import OTHER_TABLES, Source, is_builtin
from gaelm_ray.experiment.split_notes import forecast_notes, how_tested, order_notes, twin_notes
from gaelm_ray.methods.forecast.scoring import origins_among
from gaelm_ray.methods.forecast.series import main_seasons, seasons_of
from gaelm_ray.phrases import parts_of
from gaelm_ray.settings.protocol import Protocol
from gaelm_ray.stored.tables import TableInfo, count_classes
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
    sides = splitter.sides(dataset, 1, 1) if splitter.kind in ("ordered", "given") else None
    test_rows = int(sides.test.sum()) if sides else splitter.test_count(dataset)
    train_rows = int(sides.train.sum()) if sides else len(dataset) - test_rows
    notes = [*reading.notes, *twin_notes(dataset), *order_notes(dataset, splitter, sides)]
    seasons: list[int] = []
    if sides and dataset.outlook:
        seasons, origins = _plan_forecasts(name, dataset, sides)
        notes += forecast_notes(seasons, origins)
    notes.append(how_tested(dataset, splitter, train_rows, test_rows))
    info = TableInfo(
        source=_origin(source),
        settings=_given_settings(source),
        notes=tuple(map(parts_of, notes)),
        fingerprint=dataset.fingerprint(),
        rows=len(dataset),
        test_rows=test_rows,
        splitter=splitter,
        columns=dataset.columns,
        target_columns=dataset.target_columns,
        train_rows=train_rows,
        class_counts=count_classes(dataset.target_columns, dataset.targets),
        arrangement=_arrangement_digest(dataset, splitter),
        kept_whole=tuple(name for name in ("groups", "twins") if getattr(dataset, name) is not None),
        seasons=tuple(seasons),
        dated=bool(dataset.outlook and dataset.outlook.calendar.dated),
        group_columns=reading.group_columns,
        groups=0 if dataset.groups is None else len(np.unique(dataset.groups[: len(dataset) - dataset.test_rows])),
    )
    return JobTable(dataset, info)


def _origin(source: Source) -> str | None:
    if is_builtin(source.data):
        return source.data
    return str(Path(source.data).resolve()) if isinstance(source.data, str | Path) else None


def _given_settings(source: Source) -> dict[str, Any]:
    """As JSON holds them, and with whole paths."""
    settings = {key: value for key, value in asdict(source.settings).items() if value not in (None, ())}
    for key in settings.keys() & OTHER_TABLES:
        settings[key] = str(Path(settings[key]).resolve())
    return json.loads(json.dumps(settings))


def _plan_forecasts(name: str, dataset: Dataset, sides: Sides) -> tuple[list[int], int]:
    """Each target's season, and the count of origins."""
    training = dataset.take(sides.train)
    if np.isnan(training.targets).all(axis=0).any() or np.isnan(dataset.targets[sides.test]).all():
        raise InputError(f"{name}: the training rows or the test rows have no value: set another test_size")
    seasons = main_seasons(seasons_of(training))
    if not len(origins := origins_among(dataset, np.flatnonzero(sides.test), seasons)):
        raise InputError(
            f"{name}: the test rows hold no whole horizon = {dataset.horizon:,}: lower it, or raise test_size"
        )
    return seasons, len(origins)


def _arrangement_digest(dataset: Dataset, splitter: Splitter) -> str:
    """Of all that shapes the splits and is not in the dataset's fingerprint."""
    parts = {"twins": dataset.twins}
    if splitter.kind == "ordered" or (splitter.kind == "given" and dataset.ordered):
        ranks = None if dataset.times is None else np.unique(dataset.times, return_inverse=True)[1]
        parts |= {"times": ranks, "stations": dataset.stations, "groups": dataset.groups}
    found = [name.encode() + codes.astype("<i8").tobytes() for name, codes in parts.items() if codes is not None]
    return hashlib.sha256(b"".join(found)).hexdigest() if found else ""
