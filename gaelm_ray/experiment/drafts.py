"""The rows of predictions.csv and history.csv, turned into text while the workers are still busy.

They are most of an export's cost. A label's repeats are cut into parts, and a part whose runs are all stored is
written to a scratch file. The export copies those, and does the other parts itself.
"""

from collections import Counter, deque
from collections.abc import Collection, Iterable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import replace
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryFile
from time import monotonic
from typing import IO

from gaelm_ray.atomic import writing_to
from gaelm_ray.execution.orders import Key
from gaelm_ray.stored.entry import Entry
from gaelm_ray.stored.long_tables import LONG_FRAMES
from gaelm_ray.tables.writing import csv_rows

TURN_SECONDS = 0.05  # workers that finish meanwhile must wait for the driver
PART_SPLITS = 500
PART_ROWS = 200_000
LEAST_RUNS = 1000  # with fewer, the export is soon done anyway


class Drafts(ExitStack):
    """`tables` are among `predictions` and `history`. Until `begin`, there are no drafts."""

    def __init__(self) -> None:
        super().__init__()
        self._tables: Collection[str] = ()
        self._steps: dict[int, int] = {}  # the repeats in a part, for each table's id
        self._missing: Counter[Key] = Counter()  # runs, for each table's id, recipe's id and part
        self._waiting: dict[Key, list[Entry]] = {}
        self._ready: deque[Entry] = deque()
        self._places: dict[tuple[str, str, str, int], list[tuple[int, int]]] = {}  # each block's start and length
        self._scratch: IO[bytes] = BytesIO()

    def begin(self, folder: Path, entries: list[Entry], tables: Collection[str], to_do: list[Key]) -> None:
        """`to_do` are the keys of every run that this job will add."""
        if not tables or len(to_do) < LEAST_RUNS:
            return
        with writing_to(folder):
            self._scratch = self.enter_context(TemporaryFile(buffering=0, dir=folder))  # noqa: SIM115
        self._tables = tables
        self._steps = {entry.table_id: _repeats_in_a_part(entry) for entry in entries}
        self._missing.update(self._parts_of(to_do))
        for entry in entries:
            for number, part in enumerate(_parts(entry)):
                key = (entry.table_id, entry.recipe_id, number)
                (self._waiting.setdefault(key, []) if self._missing[key] else self._ready).append(part)

    def stored(self, keys: Iterable[Key]) -> None:
        """These runs are now in the store, as done or as failed."""
        for key, count in Counter(self._parts_of(keys) if self._waiting else ()).items():
            self._missing[key] -= count
            if not self._missing[key]:
                self._ready += self._waiting.pop(key, [])

    def advance(self) -> None:
        """Draft what is ready, for a moment. If the disk is full, the export will say so."""
        started = monotonic()
        while self._ready and monotonic() - started < TURN_SECONDS:
            with suppress(OSError):
                self._draft(self._ready.popleft())

    def rows(self, table: str, entry: Entry) -> Iterator[bytes]:
        if not self._places:
            yield from _rows(table, entry)
            return
        for part in _parts(entry):
            places = self._places.get((table, part.data, part.label, part.first_repeat))
            if places is None:
                yield from _rows(table, part)
            for start, length in places or ():
                self._scratch.seek(start)
                yield self._scratch.read(length)

    def _draft(self, part: Entry) -> None:
        for table in self._tables:
            places = []
            for block in _rows(table, part):
                places.append((self._scratch.tell(), len(block)))
                if self._scratch.write(block) != len(block):
                    return
            self._places[table, part.data, part.label, part.first_repeat] = places

    def _parts_of(self, keys: Iterable[Key]) -> Iterator[Key]:
        steps = self._steps
        return ((key[0], key[1], (key[2] - 1) // steps[key[0]]) for key in keys)


def _repeats_in_a_part(entry: Entry) -> int:
    rows = entry.table.test_rows * len(entry.table.target_columns)
    return max(1, min(PART_SPLITS, PART_ROWS // rows) // entry.table.splitter.folds)


def _parts(entry: Entry) -> Iterator[Entry]:
    step = _repeats_in_a_part(entry)
    for first in range(1, entry.repeats + 1, step):
        yield replace(entry, first_repeat=first, repeats=min(first + step - 1, entry.repeats))


def _rows(table: str, entry: Entry) -> Iterator[bytes]:
    for frame in LONG_FRAMES[table](entry):
        yield from csv_rows(frame)
