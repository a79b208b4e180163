"""The store: one SQLite file, from which every other result file is made. docs/results.md has the format."""

import json
import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from gaelm_ray.errors import InputError, StorageError
from gaelm_ray.stored.uploads import link_outside_upload, place_outside_upload

FILE_NAME = "store.sqlite"
FORMAT_VERSION = 3
APPLICATION_ID = 0x67656C6D  # "gelm"
KEY = "table_id, recipe_id, repeat, fold, hidden"
TIES = "CREATE TABLE IF NOT EXISTS ties (table_id INTEGER, name TEXT, codes BLOB, PRIMARY KEY (table_id, name))"
DETAILS = ("record", "probabilities", "fitted", "importances")  # the columns of `runs` that format 3 added
PAGE_BYTES = 16_384  # a light run would leave up to half of a smaller page empty
SCHEMA = f"""
PRAGMA page_size = {PAGE_BYTES};
BEGIN;
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {FORMAT_VERSION};
CREATE TABLE meta (name TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE tables (id INTEGER PRIMARY KEY, name TEXT UNIQUE, description TEXT, rows BLOB, targets BLOB);
CREATE TABLE recipes (id INTEGER PRIMARY KEY, settings TEXT UNIQUE);
CREATE TABLE labels (label TEXT PRIMARY KEY, recipe_id INTEGER, settings TEXT);
CREATE TABLE asked (table_id INTEGER, label TEXT, repeats INTEGER, PRIMARY KEY (table_id, label));
CREATE TABLE runs (
    {KEY}, seconds, nodes, loss, validation, evaluations, scores, history, test_index, predicted,
    {", ".join(DETAILS)}, PRIMARY KEY ({KEY})
);
CREATE TABLE models ({KEY}, seconds, file, PRIMARY KEY ({KEY}));
CREATE TABLE checkpoints ({KEY}, journal, seconds, rounds, PRIMARY KEY ({KEY}));
CREATE TABLE failures ({KEY}, cause, PRIMARY KEY ({KEY}));
CREATE TABLE machines (description TEXT PRIMARY KEY);
{TIES};
COMMIT;
"""


class Store:
    """Each method opens the file for its own duration, so nothing holds it between calls."""

    def __init__(self, folder: Path) -> None:
        kept = place_outside_upload(folder)
        self.path = (kept if kept and kept.exists() else folder) / FILE_NAME

    def exists(self) -> bool:
        """Whether there is a store. A file that this release cannot read is an error."""
        if not self.path.is_file():
            return False
        query = "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_application_id, pragma_user_version"
        [(application, version, tables)] = self.read(query)
        if tables and application != APPLICATION_ID:
            raise InputError(f"{self.path} is not a gaelm store: move it, or use another folder")
        if version > FORMAT_VERSION:
            raise InputError(
                f"{self.path} has format {version}, and this release reads up to {FORMAT_VERSION}: upgrade gaelm_ray"
            )
        return bool(tables)

    def create(self) -> None:
        with self._connect() as connection:
            connection.executescript(SCHEMA)

    def read(self, query: str, *parameters: Any) -> list[Any]:
        with self._connect() as connection:
            return connection.execute(query, parameters).fetchall()

    def meta(self, name: str) -> Any:
        found = self.read("SELECT value FROM meta WHERE name = ?", name)
        return json.loads(found[0][0]) if found else None

    def language(self) -> str:
        """Of the folder's report."""
        return self.meta("language") or "en"

    def set_language(self, language: str | None) -> None:
        if language and language != self.language():
            with self.transaction() as connection:
                put(connection, "meta", [("language", json.dumps(language))])

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """All of it is stored or none. Any change marks the exported files as out of date."""
        with self._connect() as connection, connection:
            yield connection
            if connection.total_changes:
                connection.execute("DELETE FROM meta WHERE name = 'exported'")

    def upgrade(self) -> None:
        """Before runs of this release are added, which an earlier one would misread. It is done whole or not at all."""
        if not self.is_current():
            added = "".join(f"ALTER TABLE runs ADD COLUMN {column};" for column in DETAILS)
            with self._connect() as connection:
                connection.executescript(f"BEGIN; {TIES}; {added} PRAGMA user_version = {FORMAT_VERSION}; COMMIT;")

    def is_current(self) -> bool:
        """Whether it has this release's format. Reading never changes that."""
        return self.read("PRAGMA user_version") == [(FORMAT_VERSION,)]

    def update_stamps(self, changes: Mapping[str, list[str]]) -> dict[str, list[str]]:
        """Returns the stamps of all files, which `gaelm report` may be changing too. With none, a file is forgotten."""
        with self._connect() as connection, connection:
            connection.execute("BEGIN IMMEDIATE")
            found = connection.execute("SELECT value FROM meta WHERE name = 'files'").fetchone()
            stored = json.loads(found[0]) if found else None
            stamps = {name: kept for name, kept in {**(stored or {}), **changes}.items() if kept}
            if stamps != stored:
                put(connection, "meta", [("files", json.dumps(stamps))])
        return stamps

    def mark_exported(self, made: dict[str, Any]) -> None:
        with self._connect() as connection, connection:
            put(connection, "meta", [("exported", json.dumps(made))])

    @contextmanager
    def _connect(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self.path, timeout=60)) as connection:
                yield connection
        except sqlite3.OperationalError as error:
            raise StorageError(
                f"cannot use {self.path}: {error}; what was stored is intact, so make room or mend that, "
                "then run the same command again"
            ) from error
        except sqlite3.DatabaseError as error:
            raise InputError(
                f"{self.path} is damaged ({error}): restore it, or run the job in another folder"
            ) from error


def put(connection: sqlite3.Connection, table: str, rows: Sequence[Sequence[Any]], clash: str = "REPLACE") -> None:
    if rows:
        connection.executemany(f"INSERT OR {clash} INTO {table} VALUES ({', '.join('?' * len(rows[0]))})", rows)


def forget(connection: sqlite3.Connection, table: str, keys: Iterable[Sequence[int]]) -> None:
    connection.executemany(f"DELETE FROM {table} WHERE ({KEY}) = (?, ?, ?, ?, ?)", keys)


class FolderInUse(InputError):
    """Another driver holds the folder."""


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """The system holds the lock for this process, so it ends when the process does, however that happens."""
    path = folder / ".lock"
    lock = FileLock(path, timeout=0)
    try:
        link_outside_upload(folder, FILE_NAME)
        if path.is_symlink() or (path.exists() and path.stat().st_size):  # locking may empty it, or remove it
            raise InputError(f"{folder} holds a .lock that would be overwritten: move it")
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except Timeout:
        raise FolderInUse(f"another gaelm is working in {folder}: wait for it, or choose another --out") from None
    except OSError as error:
        raise InputError(f"cannot write in {folder}: {error.strerror}; use a folder that can be written") from None
    try:
        yield
    finally:
        lock.release()
