"""Stores of earlier formats are read as they are, and brought up to date when a job adds to them."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest

from gaelm_ray import load_results, run
from gaelm_ray.errors import StorageError
from gaelm_ray.stored.store import Store

FIXTURES = Path(__file__).parents[1] / "fixtures"
QUIET = {"backend": "inline", "save": "none", "quiet": True}


@pytest.fixture(params=["format_1", "format_2"])
def folder(request, tmp_path):
    shutil.copy(FIXTURES / request.param / "store.sqlite", tmp_path)
    return tmp_path


def columns_of(store):
    return store.read("SELECT t.name, c.name FROM sqlite_master t, pragma_table_info(t.name) c ORDER BY t.name, c.cid")


def test_reading_an_older_store_leaves_it_as_it_is(folder):
    before = (folder / "store.sqlite").read_bytes()
    for entry in load_results(folder).entries:
        assert entry.records == [{}] * len(entry.splits)
    assert (folder / "store.sqlite").read_bytes() == before


def test_an_upgraded_store_has_the_columns_of_a_new_one(folder, tmp_path_factory):
    old, new = Store(folder), Store(tmp_path_factory.mktemp("new"))
    old.upgrade()
    new.create()
    assert old.is_current() and columns_of(old) == columns_of(new)


def test_an_upgrade_that_fails_half_way_changes_nothing(folder):
    with closing(sqlite3.connect(folder / "store.sqlite")) as connection:
        connection.execute("ALTER TABLE runs ADD COLUMN fitted")
    store = Store(folder)
    before = columns_of(store)
    with pytest.raises(StorageError):
        store.upgrade()
    assert columns_of(store) == before and not store.is_current()


def test_a_job_adds_to_an_older_store_and_keeps_its_results(folder):
    before = load_results(folder)
    summary, protocol = before.summary, {name: before.protocol[name] for name in ("seed", "test_size")}
    run("wine", method="elm", repeats=2, out=folder, **protocol, **QUIET)
    after = load_results(folder)
    pd.testing.assert_frame_equal(after.summary.query("data != 'wine'").reset_index(drop=True), summary)
    assert len(after.group_of("wine")[0].records) == 2
