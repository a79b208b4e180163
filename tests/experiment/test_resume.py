"""A folder is one experiment, and commands only add to it."""

import sqlite3
from contextlib import closing
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from every_method import OF_SERIES, OF_TABLES
from samples import assert_same_results, make_frame, read_export, write_table

import gaelm_ray
from gaelm_ray.catalog import METHODS
from gaelm_ray.execution import worker

QUICK = {"method": "classic", "population": 6, "generations": 3, "repeats": 2, "hidden": 5}


@pytest.fixture
def run(tmp_path):
    fixed = {"out": tmp_path / "out", "backend": "inline", "save": "predictions,history,models"}
    return partial(gaelm_ray.run, write_table(tmp_path / "crops.csv"), **fixed, **QUICK)


def contents(folder):
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in folder.rglob("[!.]*.*")}


def test_extending_a_folder_does_only_what_is_missing_and_equals_one_job(run, tmp_path, capsys):
    first = run().runs
    second = run(repeats=3, method="elm,classic").runs
    assert "Found 2 of 6 runs" in capsys.readouterr().err
    assert second.query("method == 'classic'").seconds[:2].tolist() == first.seconds.tolist()
    run(repeats=3, method="classic,elm", out=tmp_path / "whole")
    assert_same_results(tmp_path / "out", tmp_path / "whole")


def test_asking_for_less_returns_less_and_changes_no_file(run, tmp_path):
    run(repeats=3, method="elm,classic")
    before = contents(tmp_path / "out")
    assert run(repeats=1, save="none").runs[["method", "repeat"]].to_numpy().tolist() == [["classic", 1]]
    assert contents(tmp_path / "out") == before
    assert len(gaelm_ray.load_results(tmp_path / "out").runs) == 6


def test_a_deleted_export_is_written_again(run, tmp_path):
    run()
    before = {path: path.read_bytes() for path in (tmp_path / "out" / "history.csv", *tmp_path.glob("out/models/*"))}
    for path in before:
        path.unlink()
        run()
        assert path.read_bytes() == before[path]


def test_what_a_killed_export_left_is_removed(run, tmp_path):
    run()
    (left := tmp_path / "out" / "models" / ".partial-12-crops.classic.npz").touch()
    run()
    assert not left.exists()


def test_a_changed_setting_adds_a_label_beside_the_first(run, tmp_path):
    first = run().runs
    for _ in range(2):
        assert set(run(population=8).runs.method) == {"classic+population=8"}
    swept = run(hidden="5:7").runs
    assert swept.query("hidden == 5").seconds.tolist() == first.seconds.tolist()  # shared, not run again
    labels = read_export(tmp_path / "out", "runs.csv").groupby("method").population.first().to_dict()
    assert labels == {"classic": 6, "classic+hidden=5:7": 6, "classic+population=8": 8}
    assert (tmp_path / "out" / "models" / "crops.classic+hidden=5-7.npz").exists()


def test_runs_of_another_version_of_the_algorithm_are_not_reused(run, monkeypatch):
    first = run().runs
    monkeypatch.setitem(METHODS, "classic", replace(METHODS["classic"], version=99))
    second = run().runs
    assert set(second.method) == {"classic+version=99"} and not set(second.seconds) & set(first.seconds)


def test_runs_of_an_edited_loss_are_not_reused(run):
    def power(exponent):
        return lambda actual, predicted: np.mean(np.abs(actual - predicted) ** exponent)

    labels = [run(loss=power(exponent)).runs.method[0] for exponent in (1, 3, 1)]
    assert labels[0] == labels[2] == "classic" != labels[1]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"seed": 1}, "seed changed from 0 to 1"),
        ({"test_size": 0.2}, "test_size changed from 0.3 to 0.2"),
        ({"split": "kfold"}, "split changed"),
        ({"split": "ordered"}, "split changed from random to ordered"),
        ({"target": "x0"}, r"target changed \(y0, x0\)"),
        ({"drop": "x2"}, r"inputs changed \(x2\)"),
        ({}, "crops, its content changed"),
    ],
)
def test_another_experiment_is_refused_and_the_folder_left_as_it_was(run, tmp_path, change, cause):
    run()
    before = contents(tmp_path / "out")
    if not change:
        frame = make_frame()
        frame.loc[7, "x1"] += 1e-9
        frame.to_csv(tmp_path / "crops.csv", index=False)
    with pytest.raises(gaelm_ray.InputError, match=f"{cause}.*--out"):
        run(**change)
    assert contents(tmp_path / "out") == before


EVERY_METHOD = OF_TABLES | {f"series-{name}": own | {"horizon": 2, "repeats": None} for name, own in OF_SERIES.items()}


@pytest.mark.parametrize("settings", EVERY_METHOD.values(), ids=EVERY_METHOD)
def test_a_run_restored_from_its_saved_search_again_and_again_ends_the_same(run, tmp_path, monkeypatch, settings):
    run = partial(run, **{"repeats": 1} | settings)
    run(out=tmp_path / "whole")
    advance, reached = worker.Worker.advance, set()

    def stop_at_new_journals(self, orders):
        key, _, _, progress = orders[0]
        if (step := (key, progress.journal if progress else b"")) not in reached:
            reached.add(step)
            if len(reached) in (1, 2, 3, 4, 5, 8, 16, 32):
                raise KeyboardInterrupt
        return advance(self, orders)

    monkeypatch.setattr(worker, "SLICE_SECONDS", 0)
    monkeypatch.setattr(worker.Worker, "advance", stop_at_new_journals)
    for _ in range(200):
        try:
            run()
            break
        except KeyboardInterrupt:
            continue
    searches = METHODS[settings["method"]].role == "evolved"
    assert reached and sum(bool(journal) for _, journal in reached) >= 4 * searches
    assert_same_results(tmp_path / "out", tmp_path / "whole")


def test_a_newer_or_damaged_store_is_named(run, tmp_path):
    run()
    path = tmp_path / "out" / "store.sqlite"
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("PRAGMA user_version = 99")
    with pytest.raises(gaelm_ray.InputError, match=r"format 99.*upgrade"):
        run()
    path.write_bytes(b"not a database, though long enough to pass for one" * 9)
    with pytest.raises(gaelm_ray.InputError, match="damaged"):
        gaelm_ray.load_results(tmp_path / "out")
