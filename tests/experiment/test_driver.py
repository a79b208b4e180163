"""Whole jobs, in-process."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from samples import assert_same_results, make_frame, read_export, write_table

import gaelm_ray
from gaelm_ray.catalog import METHODS

JOBS = Path(__file__).parents[2] / "jobs"
QUICK = {"population": 6, "generations": 3, "repeats": 2}


def run(source, out, **settings):
    return gaelm_ray.run(source, **{"out": out, "backend": "inline", "save": "predictions,history,models"} | settings)


def test_the_published_experiment_reproduces_the_gain_on_wine(tmp_path):
    runs = run(JOBS / "iris_wine.toml", tmp_path, method="elm,classic").runs
    accuracy = runs.groupby(["data", "method"]).accuracy.mean()
    assert len(runs) == 2 * 2 * 11 * 10
    assert accuracy["iris", "classic"] >= 0.945
    assert accuracy["wine", "classic"] >= max(0.76, accuracy["wine", "elm"] + 0.15)


def test_every_method_for_tables_learns_iris_and_wine_on_the_same_splits(tmp_path):
    results = run(JOBS / "compare.toml", tmp_path, repeats=1)
    methods = [name for name, method in METHODS.items() if method.code and "estimator" not in method.uses]
    assert list(results.methods) == methods and len(results.runs) == 2 * len(methods)
    least = results.runs.groupby("method").accuracy.min()
    assert (least.drop("pls") > 0.85).all() and least["pls"] > 0.7  # a line cannot put Iris's middle class first
    assert (results.predictions.groupby(["data", "row"]).size() == len(methods)).all()
    assert len(list(tmp_path.glob("models/*.npz"))) == 2 * sum(method.saves_model for method in METHODS.values())


@pytest.mark.parametrize("classes", [0, 3])
def test_the_files_agree_with_one_another_and_with_the_table(tmp_path, classes):
    frame = make_frame(classes=classes, targets=2)
    run(frame, tmp_path, target=["y0", "y1"], method="classic,svm", hidden="3:6", split="kfold", folds=3, **QUICK)
    runs, summary, predictions, history = (
        read_export(tmp_path, f"{name}.csv") for name in ("runs", "summary", "predictions", "history")
    )
    keys = ["method", "repeat", "fold"]
    chosen = runs[runs.selected].set_index(keys).sort_index()
    assert len(runs) == 6 * 5 and len(chosen) == 12 and len(predictions) == 2 * 2 * 2 * len(frame)
    pd.testing.assert_series_equal(chosen.validation, runs.groupby(keys).validation.min())
    assert predictions.actual.tolist() == [frame[t][r - 1] for t, r in predictions[["target", "row"]].to_numpy()]
    actual, predicted = predictions.actual, predictions.prediction
    metric, each = ("accuracy", actual == predicted) if classes else ("mae", (actual - predicted).abs())
    scores = predictions.assign(each=each).groupby([*keys, "target"]).each.mean()
    np.testing.assert_allclose(chosen[metric], scores.groupby(keys).mean())
    stated = summary[summary.metric == metric].set_index(["method", "target"])[["mean", "std", "n"]]
    np.testing.assert_allclose(stated, scores.groupby(["method", "target"]).agg(["mean", "std", "size"]))
    assert history.groupby(keys).best_loss.last().tolist() == chosen.loss["classic"].tolist()
    assert history.generation.tolist() == [0, 1, 2, 3] * 6


@pytest.mark.parametrize("how", ["random", "ordered", "test_data"])
@pytest.mark.parametrize("fitness", ["train", "holdout", "loo"])
def test_changing_the_test_rows_changes_nothing_that_was_learned(tmp_path, how, fitness):
    frame = make_frame(80)
    frame["soil"] = np.resize(["clay", "sand", "silt"], 80)
    frame.loc[::9, "x1"] = np.nan
    settings = QUICK | {"repeats": 1, "target": "y0", "hidden": "4:9", "fitness": fitness}

    def trial(name):
        own = {"split": how}
        frame[: 60 if how == "test_data" else 80].to_csv(tmp_path / "table.csv", index=False)
        if how == "test_data":
            frame[60:].to_csv(tmp_path / "test.csv", index=False)
            own = {"test_data": tmp_path / "test.csv"}
        return run(tmp_path / "table.csv", tmp_path / name, **settings, **own)

    first = trial("first")
    tested = first.predictions.row.unique() - 1 + (60 if how == "test_data" else 0)
    frame.loc[tested, ["x0", "x1", "y0"]] = frame.loc[tested, ["x0", "x1", "y0"]] * 50 - 7
    frame.loc[tested, "soil"] = "acid"
    second = trial("second")
    learned = ["hidden", "selected", "loss", "validation", "evaluations", "train_rmse", "train_mae"]
    pd.testing.assert_frame_equal(first.runs[learned], second.runs[learned], check_exact=True)
    pd.testing.assert_frame_equal(first.history, second.history, check_exact=True)
    assert (first.runs.rmse != second.runs.rmse).all()


def test_a_result_depends_on_its_repeat_and_seed_but_not_on_its_label_path_or_neighbours(tmp_path):
    alone = run(write_table(tmp_path / "a.csv"), tmp_path / "alone", method="classic", hidden=5, **QUICK).runs
    write_table(tmp_path / "b.csv")
    (tmp_path / "job.toml").write_text(
        'data = ["b.csv", "iris"]\n[methods.de]\n[methods.mine]\nmethod = "classic"', encoding="utf-8"
    )
    among = run(tmp_path / "job.toml", tmp_path / "among", hidden="4:6", **QUICK).runs
    assert among.query("data == 'b' and method == 'mine' and hidden == 5").rmse.tolist() == alone.rmse.tolist()
    other = run(tmp_path / "a.csv", tmp_path / "seed", method="classic", hidden=5, seed=1, **QUICK).runs
    assert len({*alone.rmse, *other.rmse}) == 4


def test_the_written_job_repeats_the_experiment(tmp_path):
    table = write_table(tmp_path / "产量.csv", targets=2)
    settings = QUICK | {"population": [4, 6], "target": "y0", "drop": "y1", "test_size": 11, "seed": 3}
    results = run(table, tmp_path / "first", hidden="4,6", **settings)
    assert results.runs.query("method == 'classic+population=4'").population.tolist() == [4] * 4
    run(table, tmp_path / "first", method="ensemble", **settings | {"population": 3, "offspring": 3})
    run(tmp_path / "first" / "job.toml", tmp_path / "second")
    assert_same_results(tmp_path / "second", tmp_path / "first")


def largest_error(actual, predicted):
    return np.abs(actual - predicted).max()


class RandomSearch:
    def __init__(self, lower, upper, population, rng):
        self.draw = lambda: rng.uniform(lower, upper, (population, len(lower)))

    def ask(self):
        return self.draw()

    def tell(self, losses):
        pass


def test_a_users_own_search_lowers_their_own_loss_in_the_targets_units(tmp_path):
    frame = make_frame()
    results = run(frame, tmp_path, method="classic", hidden=5, search=RandomSearch, loss=largest_error, **QUICK)
    assert results.runs.evaluations.tolist() == [6 * 4] * 2
    model = results.model("data", "classic")
    predicted = model.predict(frame.drop(columns="y0").to_numpy())[:, 0]
    assert model.history[-1, 0] == pytest.approx(largest_error(frame.y0, predicted))


def test_a_dry_run_prints_the_plan_and_writes_nothing(tmp_path, capsys):
    assert run(JOBS / "iris_wine.toml", tmp_path / "out", method="elm,classic", dry_run=True) is None
    printed = capsys.readouterr().out
    assert all(part in printed for part in ("440 runs", "Backend: inline", "Estimated time", "Estimated memory"))
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"loss": "error"}, "counts wrong classes"),
        ({"method": "de", "population": 3}, "too few for de"),
        ({"hidden": 20_000, "population": 10**5}, "genes, over the limit"),
        ({"hidden": "1:1000", "repeats": 10**5}, "runs, over the limit"),
    ],
)
def test_what_cannot_be_done_is_refused_before_any_work(tmp_path, settings, cause):
    with pytest.raises(gaelm_ray.InputError, match=cause):
        run(make_frame(), tmp_path / "out", **settings)
    assert not (tmp_path / "out").exists()
