"""Files written in each released format, which every later release must open whole. Never write them again."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from samples import read_export

from gaelm_ray import load_model, load_results, run
from gaelm_ray.cli import main

FORMAT_1 = Path(__file__).parent / "fixtures" / "format_1"
FORMAT_2 = FORMAT_1.with_name("format_2")
FORMAT_3 = FORMAT_1.with_name("format_3")


@pytest.fixture
def folder(tmp_path):
    shutil.copy(FORMAT_1 / "store.sqlite", tmp_path)
    return tmp_path


def test_a_model_of_format_1_for_numbers_answers_as_it_did():
    rows, model = pd.read_csv(FORMAT_1 / "rows.csv", parse_dates=["sown"]), load_model(FORMAT_1 / "numbers.npz")
    answers = np.column_stack([model.predict(rows), *model.predict_interval(rows, 0.8)])
    np.testing.assert_allclose(answers, rows[["prediction", "low", "high"]], rtol=1e-7)
    assert len(model.history_) == 3 and model.feature_importances_.sum() == pytest.approx(1)


def test_a_model_of_format_1_for_classes_answers_as_it_did():
    rows, model = pd.read_csv(FORMAT_1 / "rows.csv", parse_dates=["sown"]), load_model(FORMAT_1 / "classes.npz")
    assert model.predict(rows).tolist() == rows.grade.tolist()
    np.testing.assert_allclose(model.predict_proba(rows)[:, 0], rows.first_probability, rtol=1e-7)


def test_a_model_of_format_2_for_numbers_answers_as_it_did():
    """It has boxes, a logarithm and a trend, and some rows lie outside its range."""
    rows, model = pd.read_csv(FORMAT_2 / "rows.csv"), load_model(FORMAT_2 / "numbers.npz")
    answers = np.column_stack([model.predict(rows), *model.predict_interval(rows, 0.8)])
    np.testing.assert_allclose(answers, rows[["prediction", "low", "high"]], rtol=1e-7)
    assert model.outside_range(rows).any(axis=1).tolist() == rows.outside.tolist()


def test_a_model_of_format_2_for_classes_answers_as_it_did():
    rows, model = pd.read_csv(FORMAT_2 / "rows.csv"), load_model(FORMAT_2 / "classes.npz")
    assert model.predict(rows).tolist() == rows.grade.tolist()
    np.testing.assert_allclose(model.predict_proba(rows)[:, 0], rows.first_probability, rtol=1e-7)


def test_a_store_of_format_1_gives_the_files_that_it_gave(folder):
    assert main(["report", str(folder)]) == 0
    results = load_results(folder)
    for name in ("runs", "summary", "predictions", "history"):
        expected = read_export(FORMAT_1, f"{name}.csv")
        found = getattr(results, name)[expected.columns]
        if name == "summary":
            found = found[~found.metric.str.endswith(("balanced_accuracy", "auc"))].reset_index(drop=True)
        pd.testing.assert_frame_equal(found, expected, check_dtype=False)
    assert results.model("iris", "classic").nodes in (4, 5) and len(results.machines) == 1


def test_a_store_of_format_1_is_extended_and_keeps_its_runs(folder):
    before = load_results(folder).runs
    run("iris", method="elm", hidden="4:5", repeats=3, test_size=6, out=folder, backend="inline", save="none")
    after = load_results(folder).runs
    assert after["repeat"].max() == 3 and set(before.seconds) < set(after.seconds)


def test_runs_of_format_1_gain_balanced_accuracy_and_the_trivial_answer(folder):
    results = load_results(folder)
    assert np.allclose(results.runs.balanced_accuracy, results.runs.accuracy)  # the classes are even
    assert results.runs.train_balanced_accuracy.isna().all()
    assert results.trivial.baseline_mean.tolist() == pytest.approx([1 / 3, 1 / 3])


def test_a_store_of_format_2_gives_the_files_that_it_gave(tmp_path):
    shutil.copy(FORMAT_2 / "store.sqlite", tmp_path)
    (tmp_path / "predictions.csv").touch()  # a report writes this file only where it is there
    assert main(["report", str(tmp_path), "--overwrite"]) == 0
    for name in ("summary.csv", "predictions.csv", "steps.csv"):
        expected, found = read_export(FORMAT_2, name), read_export(tmp_path, name)
        if name == "summary.csv":
            found = found[~found.metric.str.endswith("auc")].reset_index(drop=True)
        pd.testing.assert_frame_equal(found[expected.columns], expected)


@pytest.mark.parametrize("method", ["ensemble", "elm"])
def test_a_forecaster_of_format_2_answers_as_it_did(method):
    history = pd.read_csv(FORMAT_2 / "history.csv", index_col="day", parse_dates=True)
    model, sales = load_model(FORMAT_2 / f"forecaster_{method}.npz"), history.sales.dropna()
    answers = [model.forecast(sales, history[["price"]]), *model.forecast_interval(sales, 0.8, history[["price"]])]
    expected = pd.read_csv(FORMAT_2 / "forecasts.csv").query("method == @method")
    np.testing.assert_allclose(np.transpose(answers), expected[["prediction", "low", "high"]], rtol=1e-7)


def test_a_kernel_model_of_format_3_answers_as_it_did():
    """One row lies between a column's few values, and one outside its range."""
    rows, model = pd.read_csv(FORMAT_3 / "rows.csv"), load_model(FORMAT_3 / "numbers.npz")
    answers = np.column_stack([model.predict(rows), *model.predict_interval(rows, 0.8)])
    np.testing.assert_allclose(answers, rows[["prediction", "low", "high"]], rtol=1e-7)


def test_a_model_of_format_3_with_chosen_inputs_answers_as_it_did():
    rows, model = pd.read_csv(FORMAT_3 / "rows.csv"), load_model(FORMAT_3 / "classes.npz")
    chosen = rows[model.feature_names_in_[model.get_support()]]
    assert "idle" not in chosen and model.predict(chosen).tolist() == rows.grade.tolist()
    np.testing.assert_allclose(model.predict_proba(chosen)[:, 0], rows.first_probability, rtol=1e-7)


def test_a_stream_of_format_3_goes_on_as_it_did():
    rows, model = pd.read_csv(FORMAT_3 / "rows.csv"), load_model(FORMAT_3 / "stream.npz")
    model.partial_fit(rows, rows.amount)
    np.testing.assert_allclose(model.predict(rows), rows.after_learning_these, rtol=1e-6)


def test_a_store_of_format_3_gives_the_files_that_it_gave(tmp_path):
    shutil.copy(FORMAT_3 / "store.sqlite", tmp_path)
    (tmp_path / "predictions.csv").touch()
    assert main(["report", str(tmp_path), "--overwrite"]) == 0
    for name in ("summary.csv", "predictions.csv", "classes.csv", "chosen_inputs.csv", "importances.csv"):
        expected = read_export(FORMAT_3, name)
        pd.testing.assert_frame_equal(read_export(tmp_path, name)[expected.columns], expected)
    assert "每次重复随机抽取 8 行作为测试集" in (tmp_path / "report.html").read_text(encoding="utf-8")
