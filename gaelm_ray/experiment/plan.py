"""What a job adds to its folder, and which runs are still to do."""

import json
from collections.abc import Callable, Iterator
from dataclasses import asdict
from itertools import islice, product
from pathlib import Path
from typing import NamedTuple

from gaelm_ray.catalog import METHODS
from gaelm_ray.errors import InputError
from gaelm_ray.execution.memory import check_memory
from gaelm_ray.execution.orders import Key, Order, Progress
from gaelm_ray.experiment.job import Job
from gaelm_ray.experiment.loading import JobTable
from gaelm_ray.limits import MAX_RUNS
from gaelm_ray.methods.checks import check_request, check_series
from gaelm_ray.methods.dispatch import cost_of, sizes_of
from gaelm_ray.methods.runs import Run
from gaelm_ray.methods.tasks import Cost
from gaelm_ray.methods.workspace import Split
from gaelm_ray.settings.execution import Execution
from gaelm_ray.settings.method import MethodSettings
from gaelm_ray.stored.labels import describe, place_labels
from gaelm_ray.stored.store import KEY, Store, put
from gaelm_ray.stored.tables import TableInfo, protocol_change, ties_of

RUN_BYTES = 1000  # that the driver holds for each run


def check_job(job: Job, tables: dict[str, JobTable]) -> None:
    for name, table in tables.items():
        for settings in job.methods.values():
            try:
                check_request(settings, table.dataset)
                if table.info.horizon:
                    check_series(settings, table.dataset.take(table.info.splitter.sides(table.dataset, 1, 1).train))
            except InputError as error:
                raise InputError(f"{name}: {error}") from None
    _refuse_lone_targets(job, tables)
    if (runs := count_runs(job, tables)) > MAX_RUNS:
        raise InputError(f"the job has {runs:,} runs, over the limit of {MAX_RUNS:,}: lower repeats, or vary less")
    check_memory(runs * RUN_BYTES, Execution(backend="inline"), f"a job of {runs:,} runs", "lower repeats")
    nearest = next(folder for folder in (job.out, *job.out.absolute().parents) if folder.exists())
    if not nearest.is_dir():
        raise InputError(f"out = {job.out} cannot be a folder, since {nearest.name} is a file: choose another")


def _refuse_lone_targets(job: Job, tables: dict[str, JobTable]) -> None:
    """One column beside a table of as many rows is more likely to be its targets than a series."""
    lengths = {table.info.rows: name for name, table in tables.items() if not table.info.horizon}
    for name, table in tables.items():
        outlook, asked = table.dataset.outlook, job.sources[name].settings.horizon
        if outlook and not outlook.time_columns and asked is None and table.info.rows in lengths:
            raise InputError(
                f"{name} has one column, and as many rows as {lengths[table.info.rows]}: give it as target_data if it "
                "holds that table's targets, or run it alone to forecast it"
            )


def count_runs(job: Job, tables: dict[str, JobTable]) -> int:
    splits = job.protocol.repeats * sum(table.info.splitter.folds for table in tables.values())
    return splits * sum(len(sizes_of(settings)) for settings in job.methods.values())


class Cell(NamedTuple):
    """One table under one label."""

    data: str
    label: str
    settings: MethodSettings
    table_id: int
    recipe_id: int


class Plan:
    """Made by reading the store alone. Nothing is written until `register`."""

    def __init__(self, job: Job, tables: dict[str, JobTable], folder: Path) -> None:
        self.job, self.tables, self.store = job, tables, Store(folder)
        self.resumed = self.store.exists()
        self._check_comparable()
        stored = {label: json.loads(text) for label, text in self._read("SELECT label, settings FROM labels")}
        self.methods = place_labels(job.methods, stored)
        table_ids = dict(self._read("SELECT name, id FROM tables"))
        self._recipe_ids = dict(self._read("SELECT settings, id FROM recipes"))
        self.cells = [
            Cell(name, label, settings, _id(table_ids, name), _id(self._recipe_ids, _recipe(settings)))
            for name in tables
            for label, settings in self.methods.items()
        ]
        self._done: set[Key] = {
            *self._read(f"SELECT {KEY} FROM runs"),
            *self._read(f"SELECT {KEY} FROM models"),
        }
        self.saved = {row[:5]: Progress(*row[5:]) for row in self._read("SELECT * FROM checkpoints")}
        self.found = 0
        self._asked = set(self._read("SELECT name, label FROM asked JOIN tables ON table_id = tables.id"))
        self.adds_labels = any((cell.data, cell.label) not in self._asked for cell in self.cells)

    @property
    def changes_language(self) -> bool:
        return self.resumed and self.job.execution.language not in (None, self.store.language())

    def models(self) -> set[tuple[str, str]]:
        """The tables and labels whose models the folder may come to hold."""
        return self._asked | {(cell.data, cell.label) for cell in self.cells if self._is_refitted(cell)}

    def register(self) -> None:
        if not self.resumed:
            self.store.create()
        self.store.upgrade()
        self.store.set_language(self.job.execution.language)
        with self.store.transaction() as connection:
            put(connection, "meta", [("protocol", json.dumps(asdict(self.job.protocol)))], "IGNORE")
            for name, table_id in {cell.data: cell.table_id for cell in self.cells}.items():
                dataset, info = self.tables[name].dataset, self.tables[name].info
                arrays = dataset.rows.astype("<i8").tobytes(), dataset.targets.astype("<f8").tobytes()
                connection.execute(
                    "INSERT INTO tables VALUES (?, ?, ?, ?, ?) ON CONFLICT (id) DO UPDATE "
                    "SET description = excluded.description WHERE description != excluded.description",
                    (table_id, name, info.to_json(), *arrays),
                )
                put(connection, "ties", [(table_id, *tie) for tie in ties_of(dataset)], "IGNORE")
            put(connection, "recipes", [(key, recipe) for recipe, key in self._recipe_ids.items()], "IGNORE")
            labels = [(cell.label, cell.recipe_id, json.dumps(describe(cell.settings))) for cell in self.cells]
            put(connection, "labels", labels, "IGNORE")
            # A sweep may now choose another size, and its failed refit would then never be tried again.
            refitted = [(cell.table_id, cell.recipe_id) for cell in self.cells]
            connection.executemany("DELETE FROM failures WHERE (table_id, recipe_id, repeat) = (?, ?, 0)", refitted)
            connection.executemany(
                "INSERT INTO asked VALUES (?, ?, ?) ON CONFLICT (table_id, label) DO UPDATE "
                "SET repeats = excluded.repeats WHERE repeats < excluded.repeats",
                [(cell.table_id, cell.label, self.job.protocol.repeats) for cell in self.cells],
            )

    def largest_run(self, cell: Cell) -> float | None:
        """The memory that the largest of its missing runs needs, if any is missing."""
        ids, sizes = (cell.table_id, cell.recipe_id), sizes_of(cell.settings)
        tested = (size for size in sizes[::-1] if any((*ids, *s, size) not in self._done for s in self._splits(cell)))
        needs = [self._cost(cell, size, refit=False).memory for size in islice(tested, 1)]
        if self._is_refitted(cell) and not any((*ids, 0, 0, size) in self._done for size in sizes):
            needs.append(self._cost(cell, sizes[-1], refit=True).memory)
        return max(needs, default=None)

    def runs(self) -> list[Order]:
        """The missing runs, and the refits that wait for no sweep: the heaviest kinds first."""
        kinds = []
        for cell in self.cells:
            splits, sizes = list(self._splits(cell)), sizes_of(cell.settings)
            kinds.append(list(self._orders(cell, splits, sizes[::-1])))
            self.found += len(splits) * len(sizes) - len(kinds[-1])
            if len(sizes) == 1 and self._is_refitted(cell):
                kinds.append(list(self._orders(cell, [(0, 0)], sizes)))
        kinds.sort(key=lambda orders: -max((order.cost.seconds for order in orders), default=0))
        return [order for orders in kinds for order in orders]

    def refits(self, chosen_size: Callable[[str, str], int | None]) -> list[Order]:
        """The missing refits of the sweeps."""
        cells = [cell for cell in self.cells if len(sizes_of(cell.settings)) > 1 and self._is_refitted(cell)]
        sizes = [(cell, chosen_size(cell.data, cell.label)) for cell in cells]
        return [order for cell, size in sizes if size for order in self._orders(cell, [(0, 0)], (size,))]

    def _is_refitted(self, cell: Cell) -> bool:
        return self.job.execution.saves("models") and METHODS[cell.settings.method].saves_model

    def _splits(self, cell: Cell) -> Iterator[tuple[int, int]]:
        folds = self.tables[cell.data].info.splitter.folds
        return product(range(1, self.job.protocol.repeats + 1), range(1, folds + 1))

    def _cost(self, cell: Cell, size: int, refit: bool) -> Cost:
        dataset, info = self.tables[cell.data].dataset, self.tables[cell.data].info
        return cost_of(cell.settings, size, dataset, info.rows - dataset.test_rows if refit else info.train_rows)

    def _orders(self, cell: Cell, splits: list[tuple[int, int]], sizes: tuple[int, ...]) -> Iterator[Order]:
        info = self.tables[cell.data].info
        costs = {size: self._cost(cell, size, refit=not splits[0][0]) for size in sizes}
        for repeat, fold in splits:
            split = Split(cell.data, info.splitter, repeat, fold)
            for size in sizes:
                key = (cell.table_id, cell.recipe_id, repeat, fold, size)
                if key not in self._done:
                    self._done.add(key)  # two labels may share a run
                    yield Order(key, Run(split, cell.settings, size), costs[size], self.saved.get(key))

    def _read(self, query: str) -> list[tuple]:
        return self.store.read(query) if self.resumed else []

    def _check_comparable(self) -> None:
        changes: list[str | None] = []
        if stored := self.resumed and self.store.meta("protocol"):
            asked = asdict(self.job.protocol)
            kfold = asked["split"] == "kfold"
            if kfold != (stored["split"] == "kfold"):
                changes.append(f"split changed from {stored['split']} to {asked['split']}")
            changes.append(protocol_change(stored, {k: asked[k] for k in ("seed", "folds" if kfold else "test_size")}))
        for name, description in self._read("SELECT name, description FROM tables"):
            if name in self.tables and (change := self.tables[name].info.change_from(TableInfo.from_json(description))):
                changes.append(f"for the table {name}, {change}")
        if change := next(filter(None, changes), None):
            raise InputError(f"{self.store.path.parent} holds another experiment: {change}; choose another --out")


def _id(ids: dict[str, int], name: str) -> int:
    return ids.setdefault(name, len(ids) + 1)


def _recipe(settings: MethodSettings) -> str:
    """All that decides a run's result besides its table, split and size."""
    return json.dumps({name: value for name, value in describe(settings).items() if name != "hidden"}, sort_keys=True)
