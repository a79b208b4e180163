"""What the figures show."""

import re
import shutil

import numpy as np
import pandas as pd
import pytest
from matplotlib.text import Text
from samples import make_frame
from sklearn.metrics import average_precision_score, r2_score, roc_auc_score

from gaelm_ray import GAELMRegressor, InputError
from gaelm_ray.cli import main
from gaelm_ray.evolution.swarm import ParticleSwarm
from gaelm_ray.language import speaking
from gaelm_ray.report.drawing import draw
from gaelm_ray.report.gallery import MOST_FIGURES, Gallery


class Bats(ParticleSwarm):
    pass


class Ants(ParticleSwarm):
    pass


def lines_of(figure):
    """Under their names in the legend, less the score in brackets."""
    names = [text.get_text().partition(" (")[0] for text in figure.legends[0].get_texts()]
    return {name: line.get_xydata() for name, line in zip(names, figure.axes[0].lines, strict=False)}


def traces_of(exhibit):
    return {trace.name: trace for trace in exhibit.chart.traces}


def test_the_plots_hold_the_median_repeats_predictions(numbers):
    rmse = numbers.runs.query("method == 'classic'").set_index("repeat").rmse
    [median] = rmse.index[rmse == rmse.median()]
    for wished, shown in [(None, median), (median % 5 + 1, median % 5 + 1)]:
        lines = {name: lines_of(figure) for name, figure in numbers.figures(repeat=wished).items() if figure.legends}
        rows = numbers.predictions.query(f"method == 'classic' and repeat == {shown}").sort_values("row")
        errors, rising = rows.prediction - rows.actual, rows.sort_values("actual")
        np.testing.assert_array_equal(lines["crop_parity"]["GA-ELM"], rising[["actual", "prediction"]])
        np.testing.assert_array_equal(lines["crop_values"]["Measured"][:, 1], rising.actual)
        np.testing.assert_array_equal(lines["crop_samples"]["GA-ELM"].T, [range(1, 19), rows.prediction])
        np.testing.assert_array_equal(lines["crop_errors"]["GA-ELM"][:, 1], errors)
        np.testing.assert_allclose(lines["crop_relative-errors"]["GA-ELM"][:, 1], 100 * errors / rows.actual)


def test_a_parity_plot_has_the_r2_of_its_own_rows(numbers):
    exhibits = Gallery(numbers, repeat=2).exhibits
    [run] = numbers.runs.query("method == 'classic' and repeat == 2").itertuples()
    for name, r2, rows in ("crop_parity", run.r2, 18), ("crop_training-parity", run.train_r2, 42):
        trace = traces_of(exhibits[name])[f"GA-ELM (R² = {r2:.3f})".replace("= -", "= −")]
        assert len(trace.x) == rows and r2_score(trace.x, trace.y) == pytest.approx(r2, abs=1e-3)


def test_a_measured_zero_has_no_relative_error(job):
    frame = make_frame().assign(y0=lambda frame: (frame.y0 - 5).clip(lower=0))
    exhibits = Gallery(job({"t": frame}, repeats=1)).exhibits
    zeros, relative = exhibits["t_samples"].chart.traces[0].y == 0, exhibits["t_relative-errors"]
    np.testing.assert_array_equal(~np.isfinite(relative.chart.traces[0].y), zeros)
    assert f"{zeros.sum()} rows have no relative error" in relative.caption


def test_roc_and_precision_recall_are_of_the_rarer_class(job):
    frame = make_frame(200, classes=5).replace({"y0": {"c0": "fault", **{f"c{k}": "fine" for k in range(1, 5)}}})
    results = job({"t": frame}, method="elm", repeats=1)
    exhibits, rows = Gallery(results).exhibits, results.predictions
    [shares] = results.entries[0].probabilities(np.arange(1))
    faults, shares = rows.actual == "fault", shares[:, 0]
    [roc], [precision] = exhibits["t_roc"].chart.traces, exhibits["t_precision-recall"].chart.traces
    assert roc.name == f"ELM (AUC = {roc_auc_score(faults, shares):.3f})" and "is fault" in exhibits["t_roc"].caption
    assert np.trapezoid(roc.y, roc.x) == pytest.approx(roc_auc_score(faults, shares), abs=0.005)
    assert precision.name == f"ELM (AP = {average_precision_score(faults, shares):.3f})"
    assert exhibits["t_precision-recall"].chart.guide == pytest.approx(faults.mean())


def test_a_rare_class_is_not_thinned_away(job):
    frame = make_frame(2000).assign(y0=["fault" if row % 200 == 1 else "fine" for row in range(2000)])
    exhibit = Gallery(job({"t": frame}, method="elm", split="random", repeats=1)).exhibits["t_samples"]
    measured, predicted = exhibit.chart.traces
    assert (measured.y == 0).sum() == 3 and len(measured.y) < 130 and "balanced accuracy" in predicted.name


@pytest.mark.parametrize("generations", [12, 300])
def test_a_record_has_the_evaluations_that_were_made_by_each_generation(generations):
    frame, made = make_frame(), []
    settings = {"method": "classic", "hidden": 4, "population": 8, "generations": generations, "random_state": 0}
    model = GAELMRegressor(**settings, callback=lambda state: made.append(state.evaluations))
    spent = model.fit(frame.iloc[:, :-1], frame.y0).model_.about["record"]["spent"]
    assert spent == made[:: max(1, generations // 100)]


def test_the_loss_by_evaluations_is_the_best_that_so_many_had_found(job):
    results = job({"t": make_frame()}, method="classic,pso", population=20, generations=15, repeats=1)
    exhibit, [record] = Gallery(results).exhibits["t_evaluations"], results.entries[0].records
    trace, best = traces_of(exhibit)["GA-ELM"], results.history.query("method == 'classic'").best_loss
    assert trace.y.tolist() == [best[np.array(record["spent"]) <= count].min() for count in trace.x]
    assert "evenly" not in exhibit.caption


def test_a_large_confusion_matrix_has_every_class_and_a_colour_bar(job):
    figure = draw(Gallery(job({"t": make_frame(520, classes=26)}, repeats=1)).exhibits["t_confusion_elm"].chart)
    matrix, bar = figure.axes
    assert len(matrix.get_yticklabels()) == 26 and bar.get_xlabel() == "Share of the measured class (%)"


def test_searches_of_ones_own_leave_ga_elm_in_every_figure(job):
    exhibits = Gallery(job({"t": make_frame()}, search=[Bats, Ants, "ga"], repeats=2)).exhibits
    searches = {"GA-ELM", "Bats-ELM", "Ants-ELM"}
    assert traces_of(exhibits["t_errors"]).keys() == {"ELM", *searches}
    assert traces_of(exhibits["t_evaluations"]).keys() == searches
    assert "the median one for GA-ELM." in exhibits["t_errors"].caption


def test_many_methods_keep_each_kind_of_elm_and_end_at_their_own_evaluations(job):
    results = job({"t": make_frame()}, method="elm,classic,de,pso,gwo,woa,ssa,kelm,linear,pls", repeats=2)
    exhibits = Gallery(results).exhibits
    assert list(traces_of(exhibits["t_errors"])) == ["ELM", "GA-ELM", "GA-KELM"]
    assert len(exhibits["t_spread"].chart.names) == 10
    traces = traces_of(exhibits["t_evaluations"])
    assert len(traces) == 6 and "GA-KELM" not in traces  # whose loss is of another kind
    for name, label in ("GA-ELM", "classic"), ("PSO-ELM", "pso"):
        runs = results.runs[results.runs.method == label]
        assert (traces[name].x[0], traces[name].x[-1]) == (6, runs.evaluations.max())
        assert traces[name].y[-1] == pytest.approx(runs.loss.mean())


@pytest.mark.parametrize(
    ("settings", "title"),
    [
        ({"scale": "none", "loss": "mae"}, "MAE (training rows)"),
        ({"fitness": "loo"}, "Scaled MSE (leave-one-out)"),
        ({"fitness": "loo", "group": "site"}, "Scaled MSE (grouped cross-validation)"),
        ({"fitness": "loo", "split": "ordered"}, "Scaled MSE (later periods)"),
        ({"fitness": "holdout", "split": "ordered"}, "Scaled MSE (with the latest rows held out)"),
    ],
)
def test_a_loss_title_says_how_the_loss_was_measured(job, settings, title):
    frame = make_frame()
    frame = frame.assign(site=np.arange(60) // 3) if "group" in settings else frame
    results = job({"t": frame}, method="classic", target="y0", repeats=1, **settings)
    assert Gallery(results).exhibits["t_convergence_classic"].chart.y.title == title


def test_only_steady_importances_are_ranked_and_the_chosen_inputs_are_counted(job):
    noise = np.random.default_rng(1).normal(size=200)
    frame = make_frame(200, inputs=5).assign(y0=lambda frame: frame.x1 + 2 * frame.x3 + 0.3 * noise)
    results = job({"t": frame}, method="classic", hidden=12, select_inputs=[False, True], repeats=10)
    exhibits = Gallery(results).exhibits
    bars, chosen = exhibits["t_importances"].chart, exhibits["t_chosen-inputs"].chart
    assert bars.names == ["1. x3", "2. x1", "x0", "x2", "x4"] and bars.hollow.tolist() == [0, 0, 1, 1, 1]
    assert (bars.ends[0] < bars.values).all() and (bars.values < bars.ends[1]).all()
    kept = [f"x{place}" for record in results.entries[1].records for place in record["inputs"]]
    assert chosen.values.tolist() == pytest.approx([10 * kept.count(name) for name in chosen.names])
    [errors] = exhibits["t_input-errors"].chart.traces
    assert errors.x[:2].tolist() == [1, 2] and errors.y[1] < errors.y[0] / 2


def test_many_targets_have_an_overall_figure_and_each_has_a_few(job):
    twelve = job({"wells": make_frame(targets=12)}, target="5:16", repeats=2)
    exhibits = Gallery(twelve).exhibits
    overall = twelve.overall.query("metric == 'nrmse'")["mean"]
    np.testing.assert_allclose(np.mean(exhibits["wells_overall"].chart.values, axis=1), overall)
    r2 = twelve.summary.query("method == 'classic' and metric == 'r2'")["mean"]
    np.testing.assert_allclose(traces_of(exhibits["wells_targets"])["GA-ELM"].y, r2)
    assert "wells_parity_y11" in exhibits and "wells_training_y11" not in exhibits


def test_no_english_is_left_in_chinese_figures(published, numbers):
    for results in published, numbers:
        own = {column.name for table in results.tables.values() for column in table.columns + table.target_columns}
        own |= {*results.tables["iris"].target_columns[0].categories} if "iris" in results.tables else set()
        with speaking("zh"):
            for exhibit in Gallery(results).exhibits.values():
                drawn = [text.get_text().replace("\n", " ") for text in draw(exhibit.chart).findobj(Text)]
                words = re.findall("[a-z]{3,}", " ".join([exhibit.title, exhibit.caption, *drawn]))
                assert [word for word in words if not any(word in name for name in own)] == []


def test_the_curves_and_counts_follow_from_the_result_tables(published):
    figures = published.figures("wine", repeat=3)
    history = published.history.query("data == 'wine'").groupby("generation")[["best_loss", "mean_loss"]].mean()
    curves = lines_of(figures["wine_convergence_classic"])
    np.testing.assert_allclose(np.column_stack([curves["Best"][:, 1], curves["Population mean"][:, 1]]), history)
    accuracy = published.runs.query("data == 'wine' and method == 'elm'").groupby("hidden").accuracy.mean()
    np.testing.assert_allclose(lines_of(figures["wine_hidden"])["ELM"], (100 - 100 * accuracy).reset_index())
    rows = published.predictions.query("data == 'wine' and method == 'classic' and repeat == 3")
    counts = [int(text.get_text()) for text in figures["wine_confusion_classic"].axes[0].texts]
    assert counts == pd.crosstab(rows.actual, rows.prediction).to_numpy().ravel().tolist()


def test_a_grid_has_a_figure_for_each_varied_setting(job):
    results = job({"t": make_frame()}, population=[4, 10], selection=["rank", "roulette"], patience=1, repeats=2)
    figures = results.figures()
    for name in ("population", "selection"):
        expected = results.runs.groupby(name).rmse.mean()
        figure = figures[f"t_setting_{name}"]
        np.testing.assert_allclose(lines_of(figure)["GA-ELM"][:, 1], expected)
    assert [text.get_text() for text in figure.axes[0].get_xticklabels()] == ["rank", "roulette"]


def test_traces_differ_without_their_colours(job):
    for figure in job({"t": make_frame()}, method="elm,classic,de,pso", hidden="3,4", repeats=2).figures().values():
        for legend in figure.legends:
            looks = [(line.get_marker(), line.get_linestyle(), line.get_linewidth()) for line in legend.legend_handles]
            assert len(set(looks)) == len(looks)


def test_the_command_shows_the_repeat_asked_for_and_refuses_one_that_is_not_there(numbers, tmp_path, capsys):
    folder = shutil.copytree(numbers.folder, tmp_path / "copy")
    assert main(["report", str(folder), "--repeat", "4"]) == 0
    assert "Repeat 4, as asked." in (folder / "report.html").read_text(encoding="utf-8")
    assert main(["report", str(folder), "--repeat", "6"]) == 2
    assert "give a finished one, from 1 to 5" in capsys.readouterr().err
    with pytest.raises(InputError, match="did you mean 'crop'"):
        numbers.figures("crops")


def test_large_tables_are_thinned_and_the_caption_says_so(job):
    results = job(
        {"big": make_frame(5000, targets=30), "many": make_frame(600, classes=50, targets=30)}, target="5:34", repeats=1
    )
    gallery = Gallery(results)
    assert "big_parity_y2" in gallery.exhibits and "big_parity_y3" not in gallery.exhibits
    assert gallery.cut_short == {"big", "many"}
    parity, matrix = gallery.exhibits["big_parity_y0"], gallery.exhibits["many_confusion_y0_elm"]
    assert len(parity.chart.traces[0].x) == 250 and "250 of the 1,500 test rows" in parity.caption
    assert matrix.chart.counts.shape == (40, 40) and matrix.chart.counts.sum() == 180 and "11 rarest" in matrix.caption
    assert "big_parity_y29" in Gallery(results, only="big").exhibits


def test_many_tables_share_the_figures(job):
    gallery = Gallery(job({f"t{n}": make_frame(seed=n) for n in range(12)}, repeats=1))
    assert len(gallery.exhibits) == MOST_FIGURES and len(gallery.cut_short) == 12
