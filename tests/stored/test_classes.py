"""Probabilities, the AUC, each class's scores and its curves, against scikit-learn."""

from dataclasses import replace

import numpy as np
import pytest
from samples import make_dataset, make_frame, read_export, training_of
from sklearn import metrics

from gaelm_ray.data.splits import Splitter
from gaelm_ray.execution.stepper import Stepper
from gaelm_ray.methods.dispatch import steps_of
from gaelm_ray.methods.runs import Run
from gaelm_ray.methods.tasks import Request
from gaelm_ray.methods.workspace import Split, Workspace
from gaelm_ray.settings.method import method_settings
from gaelm_ray.stored.classes import curves_of

SHORT = {"population": 4, "generations": 2}


@pytest.fixture(scope="module")
def three(job):
    return job(make_frame(120, classes=3), method="elm,classic,linear", repeats=3, save="predictions", **SHORT)


@pytest.fixture(scope="module")
def rare(job):
    """Two rows of 100 are ill, so three folds of five have none."""
    frame = make_frame(100)
    frame["y0"] = np.where(frame.x0 >= frame.x0.nlargest(2).min(), "ill", "well")
    return job(frame, split="kfold", repeats=2, class_weight="none,balanced", save="report")


def test_the_exported_probabilities_give_the_stored_auc(three):
    rows, runs = read_export(three.folder, "predictions.csv"), three.runs.set_index(["method", "repeat"])
    assert list(rows)[-4:] == ["prediction", "probability_c0", "probability_c1", "probability_c2"]
    for key, own in rows.groupby(["method", "repeat"]):
        shares = own.filter(like="probability_")
        assert ("probability_" + own.prediction == shares.idxmax(axis=1)).all()
        assert runs.auc[key] == pytest.approx(metrics.roc_auc_score(own.actual, shares, multi_class="ovr"))


def test_each_class_has_the_scores_of_scikit_learn(three):
    table = read_export(three.folder, "classes.csv")
    for method, rows in three.predictions.groupby("method"):
        found = table[table.method == method]
        expected = metrics.precision_recall_fscore_support(rows.actual, rows.prediction)
        np.testing.assert_allclose(found[["precision", "recall", "f1", "tested"]].T, expected)
        assert found.auc.mean() == pytest.approx(three.runs[three.runs.method == method].auc.mean())


@pytest.mark.parametrize("method", ["elm", "forest"])
def test_the_curves_are_those_of_scikit_learn(job, method):
    results = job(make_frame(150, classes=2), method=method, repeats=1)
    positive, shares = results.predictions.actual == "c1", results.predictions.probability_c1
    _, curves = curves_of(results.entries[0], 0)
    alarms, found, _ = metrics.roc_curve(positive, shares)
    np.testing.assert_allclose(curves.true_positive_rate, np.interp(curves.grid, alarms, found))
    precision, recall, _ = metrics.precision_recall_curve(positive, shares)
    np.testing.assert_allclose(curves.precision[1:], [precision[recall >= least][-1] for least in curves.grid[1:]])
    assert curves.average_precision == pytest.approx(metrics.average_precision_score(positive, shares))
    assert (curves.auc, curves.share) == pytest.approx((metrics.roc_auc_score(positive, shares), positive.mean()))


def test_a_test_set_without_the_rare_class_gives_no_figure_for_it(rare):
    counts = rare.summary.groupby("metric").n.max()
    assert counts[["accuracy", "balanced_accuracy", "macro_f1", "auc"]].tolist() == [10, 4, 4, 4]
    assert rare.summary["mean"].notna().all() and rare.comparisons.n.tolist() == [4]
    assert rare.trivial.baseline_mean.tolist() == [0.5, 0.5]
    assert rare.classes.tested.tolist() == [4, 196] * 2 and curves_of(rare.entries[0], 0)[0].splits == 4


def test_leaving_out_one_patient_at_a_time_is_compared_on_accuracy(job):
    frame = make_frame(48).assign(patient=np.arange(48) // 4, y0=["ill"] * 8 + ["well"] * 40)
    results = job(frame, target="y0", group="patient", time="none", split="kfold", folds=12, repeats=1)
    assert results.trivial[["metric", "n"]].to_numpy().tolist() == [["accuracy", 12]]
    assert results.classes.tested.tolist() == [8, 40] and results.classes.recall.notna().all()


def test_a_class_that_is_never_tested_has_no_scores(job):
    frame = make_frame(90, classes=2)
    frame.loc[0, "y0"] = "lone"
    lone = job(frame, repeats=2).classes.set_index("class").loc["lone"]
    assert lone.tested == 0 and lone[["precision", "recall", "f1", "auc"]].isna().all()


def test_each_table_and_target_fills_only_the_columns_of_its_own_classes(job):
    two = make_frame(classes=2, targets=2).replace({"y1": {"c1": "other"}})
    tables = {"both": (two.iloc[:, :4], two.iloc[:, 4:]), "numbers": make_frame()}
    results = job(tables, repeats=2, save="predictions")
    filled = results.predictions.groupby(["data", "target"]).count().filter(like="probability_") > 0
    assert list(filled) == ["probability_c0", "probability_c1", "probability_other"]
    assert filled.to_numpy().tolist() == [[True, True, False], [True, False, True], [False] * 3]
    sums = results.predictions.query("data == 'both'").filter(like="probability_").sum(axis=1)
    np.testing.assert_allclose(sums, 1, rtol=1e-6)


def test_a_search_that_fits_noise_is_not_sure_of_it(job):
    rng = np.random.default_rng(0)
    results = job((rng.normal(size=(120, 6)), rng.choice(["a", "b"], 120)), method="classic", hidden=30, repeats=3)
    assert results.runs.train_accuracy.mean() > 0.8
    assert results.predictions.filter(like="probability_").max(axis=1).mean() < 0.6


def fitted(method, training, complete):
    request = Request(method_settings(method, SHORT), 8 * (method == "classic"), np.random.default_rng(0), complete)
    steps, results, workspace = steps_of(request, 0), None, type("Rows", (), {"training": training})
    try:
        while True:
            results = [task.perform(workspace) for task in steps.send(results)]
    except StopIteration as end:
        return end.value.model


@pytest.mark.parametrize("method", ["classic", "ensemble", "kelm"])
@pytest.mark.parametrize("groups", [None, np.arange(60) // 4])
def test_a_scored_run_is_calibrated_as_a_saved_model_is(method, groups):
    training = training_of(make_dataset(classes=3, groups=groups))
    np.testing.assert_allclose(fitted(method, training, False).sharpness, fitted(method, training, True).sharpness)


def test_probabilities_do_not_depend_on_the_test_rows_classes():
    dataset, split = make_dataset(classes=2, test_rows=20), Split("data", Splitter("given", 0), 1, 1)
    flipped, found = np.vstack([dataset.targets[:40], 1 - dataset.targets[40:]]), []
    for table in (dataset, replace(dataset, targets=flipped)):
        stepper, workspace = Stepper(Run(split, method_settings("classic", SHORT), 8)), Workspace(table, split)
        while stepper.tasks:
            stepper.tell([task.perform(workspace) for task in stepper.tasks])
        found.append(stepper.result)
    assert found[0].probabilities == found[1].probabilities != b"" and found[0].scores != found[1].scores
