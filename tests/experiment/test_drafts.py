"""Rows that are drafted while a job runs are those that an export afterwards would write."""

from functools import partial

import numpy as np
import pytest
from samples import make_frame

import gaelm_ray
from gaelm_ray.execution import backlog
from gaelm_ray.experiment import drafts

QUICK = {"population": 3, "generations": 2, "backend": "inline", "save": "predictions,history", "quiet": True}
FILES = ("predictions.csv", "history.csv")


def failing_at_times(actual, predicted):
    if int(actual.sum() * 1000) % 4 == 0:
        raise ArithmeticError
    return np.abs(actual - predicted).mean()


@pytest.mark.parametrize("protocol", [{}, {"split": "kfold", "folds": 2}])
def test_drafts_change_no_byte(tmp_path, monkeypatch, protocol):
    monkeypatch.setattr(drafts, "LEAST_RUNS", 1)
    monkeypatch.setattr(drafts, "PART_SPLITS", 4)
    monkeypatch.setattr(backlog, "BATCH_RUNS", 3)
    drafted, advance = set(), drafts.Drafts.advance
    monkeypatch.setattr(drafts.Drafts, "advance", lambda self: (advance(self), drafted.update(self._places)))
    tables = {"a, quoted": make_frame(classes=3), "b": make_frame()}
    run = partial(gaelm_ray.run, tables, out=tmp_path, **QUICK, **protocol)
    for settings in (
        {"method": "elm,classic", "hidden": 4, "repeats": 6},
        {"method": "classic", "hidden": "3:5", "repeats": 9},  # shares runs with the first
        {"method": "classic", "hidden": 4, "repeats": 11, "loss": failing_at_times},
    ):
        drafted.clear()
        results = run(**settings)
        assert len(drafted) > 6
        written = [(tmp_path / name).read_bytes() for name in FILES]
        (tmp_path / FILES[0]).unlink()
        with monkeypatch.context() as plain:
            plain.setattr(drafts, "LEAST_RUNS", np.inf)
            run(**settings)
        assert [(tmp_path / name).read_bytes() for name in FILES] == written
    assert len(results.failures) and len(results.runs)
