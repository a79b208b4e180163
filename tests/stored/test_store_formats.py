"""Stores of earlier formats are read as they are, and brought up to date when a job adds to them."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from gaelm_ray import load_results, run
from gaelm_ray.errors import StorageError
from gaelm_ray.stored.store import DETAILS, Store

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


def test_older_runs_and_new_ones_share_a_label(tmp_path):
    """The first two runs are made as format 2 stored them."""
    run("iris", method="elm", repeats=2, out=tmp_path, **QUIET)
    with closing(sqlite3.connect(tmp_path / "store.sqlite")) as connection, connection:
        for run_id, scores in connection.execute("SELECT rowid, scores FROM runs").fetchall():
            without_auc = np.frombuffer(scores).reshape(4, 4)[:, :3].tobytes()
            connection.execute("UPDATE runs SET scores = ? WHERE rowid = ?", (without_auc, run_id))
        for column in DETAILS:
            connection.execute(f"ALTER TABLE runs DROP COLUMN {column}")
        connection.execute("PRAGMA user_version = 2")
    results = run("iris", method="elm", repeats=5, out=tmp_path, **QUIET | {"save": "predictions,report"})
    [entry], counts = results.entries, results.summary.set_index("metric").n
    assert list(map(bool, entry.records)) == [False] * 2 + [True] * 3 and entry.fitted(0) is None
    assert (counts["accuracy"], counts["auc"], results.importances.n.max()) == (5, 3, 3)
    assert results.predictions.probability_setosa.isna().equals(results.predictions["repeat"] <= 2)
