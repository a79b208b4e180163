"""Writes the workers' outcomes to the store, a transaction at a time."""

import io
from collections.abc import Callable, Iterable
from time import monotonic
from typing import Any

from gaelm_ray.execution.orders import Done, Event, Failed, Key, Paused
from gaelm_ray.model.files import dump_model
from gaelm_ray.stored.store import KEY, Store, forget, put

COMMIT_SECONDS = 0.4


class Recorder:
    def __init__(self, store: Store, stored: Callable[[Iterable[Key]], None]) -> None:
        """`stored` is told the keys of the runs that have ended, once they are in the store."""
        self.store, self._stored = store, stored
        self._rows: dict[str, list[tuple[Any, ...]]] = {
            table: [] for table in ("runs", "models", "checkpoints", "failures", "machines")
        }
        self._open: set[Key] = set(store.read(f"SELECT {KEY} FROM checkpoints UNION SELECT {KEY} FROM failures"))
        self._closed: list[Key] = []
        self._committed = monotonic()

    def add(self, events: Iterable[Event]) -> None:
        due = monotonic() - self._committed > COMMIT_SECONDS
        for event in events:
            if isinstance(event, Done):
                if event.key in self._open:  # first, so that an interrupt can't leave a run both done and failed
                    self._closed.append(event.key)
                if isinstance(event.result, tuple):
                    self._rows["runs"].append((*event.key, event.seconds, *event.result))
                else:
                    dump_model(event.result, file := io.BytesIO())
                    self._rows["models"].append((*event.key, event.seconds, file.getvalue()))
            elif isinstance(event, Paused):
                self._open.add(event.key)
                self._rows["checkpoints"].append((*event.key, *event.progress))
            elif isinstance(event, Failed):
                self._rows["failures"].append((*event.key, event.cause))
            else:
                self._rows["machines"].append(event)
                due = True  # in-process this ends every call, and the next may be a single step of hours
        if due:
            self.commit()

    def commit(self) -> None:
        if any(self._rows.values()):
            with self.store.transaction() as connection:
                for table, rows in self._rows.items():
                    put(connection, table, rows)
                forget(connection, "checkpoints", self._closed)
                forget(connection, "failures", self._closed)
            ended = self._rows["runs"] + self._rows["failures"]
            self._rows, self._closed = {table: [] for table in self._rows}, []
            self._committed = monotonic()
            self._stored(row[:5] for row in ended)
