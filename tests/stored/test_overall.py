"""One score over several targets, the intervals beside p-values, and the terminal's tables."""

import re

import numpy as np
import pytest
from samples import make_dataset, make_frame, read_export
from tqdm.utils import disp_len

from gaelm_ray.stored.statistics import paired_test

BOTH = {"method": "elm,linear", "repeats": 5}


def several(targets, classes=0, rows=80):
    dataset = make_dataset(rows, targets=targets, classes=classes)
    return dataset.inputs, np.where(dataset.targets, "yes", "no") if classes else dataset.targets


def test_the_overall_error_follows_from_the_predictions_and_is_tested(job):
    X, y = several(3)
    results = job((X, y), **BOTH)
    rows = results.predictions
    scaled = (rows.prediction - rows.actual) / np.tile(y.std(axis=0), len(rows) // 3)
    errors = np.sqrt(np.square(scaled).groupby([rows.method, rows["repeat"]]).mean())
    np.testing.assert_allclose(results.runs.nrmse, errors)
    np.testing.assert_allclose(read_export(results.folder, "overall.csv")["mean"], errors.groupby("method").mean())
    expected = paired_test(errors["linear"].to_numpy(), errors["elm"].to_numpy(), 24 / 56)
    assert results.overall_comparisons.p.tolist() == pytest.approx([expected.p])
    assert results.overall_trivial.baseline_mean.tolist() == pytest.approx([1, 1], abs=0.1)


@pytest.mark.parametrize("split", ["random", "ordered"])
def test_the_targets_units_change_nothing(job, split):
    X, y = several(3)
    plain, rescaled = (job((X, y * units), split=split, **BOTH) for units in (1, [1e-6, 1, 1e6]))
    for name in ("overall_comparisons", "overall_trivial"):
        figures = [getattr(results, name)[["mean", "difference", "ci_low", "p"]] for results in (plain, rescaled)]
        np.testing.assert_allclose(*figures, rtol=1e-5, equal_nan=False)


def test_targets_of_classes_are_averaged_and_one_target_has_no_overall_score(job):
    results = job({"many": several(3, classes=2), "one": make_frame()}, repeats=3)
    each = results.summary.query("metric == 'accuracy'")["mean"]
    assert results.overall.data.tolist() == ["many"] and results.overall["mean"][0] == pytest.approx(each.mean())


@pytest.mark.parametrize("split", ["random", "ordered"])
def test_each_interval_agrees_with_its_p(job, split):
    rows = job(several(30, rows=150), split=split, **BOTH).trivial
    assert ((rows.p < 0.05) & (rows.p_holm >= 0.05)).any() and (rows.p_holm < 0.05).any()
    for suffix in ("", "_holm"):
        assert (rows[f"ci_low{suffix}"] * rows[f"ci_high{suffix}"] > 0).equals(rows[f"p{suffix}"] < 0.05)


def test_many_targets_print_a_few_lines(job):
    assert len(repr(job(several(351), method="elm", repeats=2)).splitlines()) < 10


def test_the_terminal_has_the_chosen_size_and_the_squared_errors(job):
    results = job(make_frame(), hidden="2,12", repeats=3)
    _, header, _, row, *_ = repr(results).splitlines()
    found = dict(zip(*(re.split(r"\s{2,}", line) for line in (header, row)), strict=True))
    chosen = results.runs.query("selected")
    assert int(found["nodes"]) == results.entries[0].chosen_size
    assert [float(found["MSE"]), float(found["SSE"])] == pytest.approx([chosen.mse.mean(), chosen.sse.mean()], rel=5e-3)


@pytest.mark.parametrize("language", ["en", "zh"])
@pytest.mark.parametrize("classes", [0, 3])
def test_the_table_is_aligned_within_a_console(job, language, classes):
    table = repr(job(make_frame(classes=classes), repeats=2, language=language)).split("\n\n")[0].splitlines()[1:]
    assert len(set(map(disp_len, table))) == 1 and disp_len(table[0]) <= 80
    assert ("method" in table[0]) == (language == "en")
