"""The comparisons, and the sentences that are made of them."""

import re

import numpy as np
import pandas as pd
import pytest
from samples import make_frame, read_export
from scipy import stats

from gaelm_ray import load_results
from gaelm_ray.experiment.driver import rebuild
from gaelm_ray.report.cautions import cautions, ranking_sentence, unfinished
from gaelm_ray.report.tabulation import Tabulation
from gaelm_ray.report.verdict import Verdict
from gaelm_ray.tables.bundled import SAMPLES


def said(results):
    verdict = Verdict(results)
    findings = [*verdict.headline(), *(finding for data in results.tables for finding in verdict.findings(data))]
    sentences = [f"{finding.lead} {finding.detail}" for finding in findings]
    return " ".join([*sentences, *cautions(verdict)]).replace("\xa0", " ")


def pairs(results):
    return list(zip(results.comparisons.method, results.comparisons.baseline, strict=True))


def edited(results, statement, *parameters):
    with results.store.transaction() as connection:
        connection.execute(statement, parameters)
    return load_results(results.folder)


def with_rmse(results, **values):
    """The same job, had its methods scored these test RMSEs."""
    for label, rmses in values.items():
        entry = results.entry_of("t", label)
        for key, scores, rmse in zip(entry.runs["id"].tolist(), entry.scores.copy(), rmses, strict=True):
            scores[0] = rmse
            results = edited(results, "UPDATE runs SET scores = ? WHERE rowid = ?", scores.tobytes(), key)
    return results


def test_the_verdict_claims_the_gain_on_wine_and_none_on_iris(published):
    *_, finding = Verdict(published).headline()
    assert finding.lead == (
        "On wine, GA-ELM had a significantly lower test error than ELM. "
        "On iris, GA-ELM did not differ significantly in test error from ELM."
    )
    assert "2 variations of method and settings were tried in this folder, in 80 runs" in said(published)
    assert "too few data sets" in ranking_sentence(published.ranking, Verdict(published).names)


def test_comparisons_csv_follows_from_runs_csv(published):
    runs, found = (read_export(published.folder, f"{name}.csv") for name in ("runs", "comparisons"))
    accuracy = runs[runs.selected].pivot(index="repeat", columns=["data", "method"], values="accuracy")
    for row, ratio in zip(found.itertuples(), (45 / 105, 54 / 124), strict=True):
        gaps = accuracy[row.data, "classic"] - accuracy[row.data, "elm"]
        law = stats.t(9, gaps.mean(), np.sqrt(gaps.var() * (1 / 10 + ratio)))
        expected = [gaps.mean(), *law.interval(0.95), 2 * min(law.cdf(0), law.sf(0)), (gaps > 0).sum()]
        assert [row.difference, row.ci_low, row.ci_high, row.p, row.wins] == pytest.approx(expected)
    assert found.p_holm.tolist() == pytest.approx([found.p[0], 2 * found.p[1]])


@pytest.mark.parametrize(
    ("classic", "words"),
    [
        ([3.0, 3.1, 3.0, 3.2, 3.1], "significantly higher test error than ELM. The RMSE on the test rows was 3.080"),
        ([1.0, 1.1, 1.0, 1.2, 1.1], "significantly lower test error than ELM. The RMSE on the test rows was 1.080"),
        ([1.0, 3.0, 1.0, 3.0, 1.5], "GA-ELM did not differ significantly in test error"),
        ([2.0, 2.1, 1.9, 2.0, 2.0], "The two scored alike in all 5 runs"),
        ([1.0, 1.1, 0.9, 1.0, 1.0], "The difference was the same in every split"),
        ([1.0, np.inf, 0.9, 1.0, 1.0], "could not be compared with ELM, as a score is undefined"),
    ],
)
def test_the_verdict_follows_the_scores_whichever_way_they_fall(job, classic, words):
    results = with_rmse(job({"t": make_frame()}), elm=[2.0, 2.1, 1.9, 2.0, 2.0], classic=classic)
    assert words in said(results)
    rebuild(results.folder)


@pytest.mark.parametrize(
    ("calm", "wild", "words"), [("classic", "elm", "significantly less"), ("elm", "classic", "significantly more")]
)
def test_steadiness_is_judged_apart_from_the_mean(job, calm, wild, words):
    swing = np.array([-1, 1, -0.9, 0.9, -1.1, 1.1])
    text = said(with_rmse(job({"t": make_frame()}, repeats=6), **{calm: 2 + swing / 20, wild: 2 + swing}))
    assert f"GA-ELM varied {words} over the repeats" in text and "did not differ significantly in test error" in text


def test_a_loss_to_a_rival_is_in_the_headline(job):
    noise = np.array([0, 0.1, 0, 0.1, 0.05])
    results = job({"t": make_frame()}, method="elm,classic,pso")
    _, finding, _ = Verdict(with_rmse(results, elm=5 + noise, classic=3 - noise, pso=1 + noise)).headline()
    assert (
        "lower test error than ELM" in finding.lead and "significantly higher test error than PSO-ELM" in finding.detail
    )


@pytest.mark.parametrize(
    ("settings", "words"),
    [({"repeats": 1}, "There is one repeat, so no difference"), ({"test_data": "few.csv"}, "tests on the same rows")],
)
def test_one_repeat_or_one_test_set_gets_no_claim(job, settings, words, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    wine = pd.read_csv(SAMPLES["wine"])[::5]
    wine.assign(**{wine.columns[0]: wine.iloc[:, 0] + 0.005}).to_csv("few.csv", index=False)
    results = job("wine", scale="none", **settings)
    assert results.comparisons[["p", "p_holm", "ci_low"]].isna().all(axis=None)
    assert results.comparisons.outcome.tolist() == ["untested"]
    assert words in said(results) and "had a significantly" not in said(results)


def test_each_ga_meets_every_other_method_and_a_grid_meets_one_baseline(job):
    every = job("iris", method="elm,classic,ensemble,pso", repeats=1)
    assert pairs(every) == [
        *(("classic", "elm"), ("classic", "pso")),
        *(("ensemble", "elm"), ("ensemble", "pso"), ("ensemble", "classic")),
        ("pso", "elm"),
    ]
    grid = job("iris", population=[4, 6], activation=["sigmoid", "tanh"], repeats=2)
    assert pairs(grid) == [(label, "elm+activation=sigmoid") for label in list(grid.methods)[1:]]
    assert "only 2 repeats" in said(grid)
    assert "6 variations" in said(grid) and "in activation, so a difference in score is not the GA's" in said(grid)


@pytest.mark.parametrize(
    ("method", "words"),
    [
        ("svm,forest", "No GA-ELM was run"),
        ("classic,de", "cannot say whether the GA helped"),
        ("classic", "nothing to compare"),
    ],
)
def test_a_job_that_cannot_answer_the_question_says_so(job, method, words):
    results = job("iris", True, method=method, repeats=2)
    assert words in (results.folder / "report.html").read_text(encoding="utf-8")


def test_a_partial_job_pairs_the_splits_that_both_have_and_lists_its_failures(job):
    results = job({"t": make_frame()}, split="kfold", folds=2, repeats=3)
    elm, classic = (entry.recipe_id for entry in results.entries)
    edited(results, "DELETE FROM runs WHERE recipe_id = ? AND repeat = 1 AND fold = 2", elm)
    edited(results, "DELETE FROM runs WHERE recipe_id = ? AND repeat = 3", classic)
    failure = results.entries[0].table_id, classic, "<MemoryError>"
    results = edited(results, "INSERT INTO failures VALUES (?, ?, 3, 1, 6, ?)", *failure)
    rmse = results.runs.pivot(index=["repeat", "fold"], columns="method", values="rmse").dropna()
    [row] = results.comparisons.itertuples()
    assert (row.n, row.difference) == (3, pytest.approx((rmse.classic - rmse.elm).mean()))
    assert "9 of 12 runs have finished, and 1 failed" in unfinished(results)
    rebuild(results.folder)
    page = (results.folder / "report.html").read_text(encoding="utf-8")
    assert "&lt;MemoryError&gt;" in page and "Repeat 2." in page  # the only whole one


@pytest.mark.parametrize(
    ("lost", "words"),
    [
        ("1", "No repeat has finished"),
        ("evaluations > 1", "No split has finished for GA-ELM"),
        ("(evaluations > 1) = (repeat = 1)", "No method shares a finished split"),
    ],
)
def test_a_job_that_has_barely_begun_has_a_report(job, lost, words):
    results = edited(job({"a": make_frame(), "b": make_frame(classes=2)}, repeats=2), f"DELETE FROM runs WHERE {lost}")
    rebuild(results.folder)
    assert words in (results.folder / "report.html").read_text(encoding="utf-8")
    assert results.comparisons.empty and results.ranking is None


def test_undefined_mape_is_explained(job):
    frame = make_frame().assign(y0=lambda frame: frame.y0.where(frame.index % 3 > 0, 0))
    results = job({"t": frame})
    assert "MAPE is undefined for t" in said(results) and ">undefined<" in results._repr_html_()


def test_several_targets_are_tested_one_by_one_and_counted(twelve):
    found = twelve.comparisons
    assert found.target.tolist() == [f"y{t}" for t in range(12)]
    assert found.p_holm.min() == pytest.approx(min(1, 12 * found.p.min()))
    [finding] = Verdict(twelve).findings("wells")
    assert "Over all targets, the normalised RMSE" in finding.detail and "12 targets" in finding.detail


def test_tables_are_ranked_as_scipy_ranks_them(job):
    results = job({f"t{seed}": make_frame(seed=seed) for seed in range(6)}, method="elm,classic,pso", repeats=2)
    errors = results.runs.pivot_table("rmse", "data", "method")
    expected = errors.rank(axis=1).mean()
    pd.testing.assert_series_equal(pd.Series(results.ranking.mean_ranks)[expected.index], expected, check_names=False)
    assert results.ranking[2:] == pytest.approx(tuple(stats.friedmanchisquare(*errors.to_numpy().T)))


def test_a_comparison_of_unequal_sizes_or_budgets_says_so_in_the_headline(job):
    results = job({"t": make_frame()}, method="elm,classic,ensemble,pso", hidden=None, repeats=1, save="none")
    runs = results.runs.set_index("method")
    _, classic, ensemble, pso = Verdict(results).headline()
    assert f"hidden nodes was {runs.hidden.ensemble:,} for GA-ELM ensemble; 30 for ELM" in ensemble.detail
    assert f"evaluations was {runs.evaluations.classic} for GA-ELM and 24 for PSO-ELM" in classic.detail
    assert "sizes" not in classic.detail + pso.detail and "set max_evaluations" in said(results)
    [row] = [row for row in Tabulation(Verdict(results)).scores("t", 9).rows if row[0] == "GA-ELM ensemble"]
    assert row[1:3] == [f"{runs.hidden.ensemble:,}", str(runs.evaluations.ensemble)]


def test_a_bp_network_is_sized_like_the_elms(job):
    own = "sklearn.neural_network:MLPRegressor(hidden_layer_sizes=(8, 4), max_iter=5)"
    results = job({"t": make_frame()}, method=["classic", "mlp", "svm", own], hidden=30, repeats=2, save="none")
    sizes = results.runs.set_index("method").hidden
    assert sizes.dropna().to_dict() == {"classic": 30, "mlp": 100, "MLPRegressor": 12}
    unequal = Verdict(results).headline()[1].detail.partition("The sizes were unequal")[2]
    assert all(size in unequal for size in ("30 for GA-ELM", "100 for BP network", "12 for MLPRegressor"))


def test_equal_terms_are_not_called_unequal(job):
    results = job(make_frame(), method="elm,classic,pso", hidden="2,20", max_evaluations=20, save="none")
    assert "unequal" not in said(results) and "max_evaluations" not in said(results)


def test_an_interval_excludes_zero_exactly_where_its_p_is_significant(job):
    results = job({"t": make_frame()}, method="elm,classic,pso", save="none")
    noise = np.array([0.1, -0.1, 0.2, -0.2, 0])
    results = with_rmse(results, elm=np.full(5, 2.0), classic=1.6 + noise, pso=1.9 + 3 * noise[::-1])
    assert ((results.comparisons.p < 0.05) & (results.comparisons.p_holm > 0.05)).any()
    for *_, interval, p, _, _ in Tabulation(Verdict(results)).comparisons("t", 9).rows:
        low, high = map(float, interval.replace("−", "-").split(" to "))
        assert (low * high > 0) == (float(p.lstrip("<\xa0")) < 0.05)
    assert "would be significant, but not after Holm's correction" in said(results)


def test_a_gain_in_balanced_accuracy_is_not_called_a_lower_plain_error(rare):
    assert "balanced test error" in said(rare) and not re.search("(lower|higher|in|same) test error", said(rare))
    assert any("(class-weighted)" in finding.lead for finding in Verdict(rare).headline()[1:])


def test_among_many_methods_the_ga_and_each_other_kind_of_model_get_a_finding(job):
    methods = "elm,de,pso,gwo,woa,classic,linear"
    first = job(make_frame(), method=methods, repeats=2, save="none")
    results = job(make_frame(), method="kelm", search="pso", repeats=2, save="none", out=first.folder)
    _, classic, kernel, others = Verdict(load_results(results.folder)).headline()
    assert (
        classic.lead.startswith("GA-ELM ") and kernel.lead.startswith("PSO-KELM ") and "Linear model" in kernel.detail
    )
    assert all(f"{search}-ELM" in others.lead for search in ("DE", "PSO", "GWO", "WOA"))
