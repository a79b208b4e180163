"""What the results cannot show, and what could mislead a reader."""

import math
from collections.abc import Iterator, Mapping
from itertools import chain

from gaelm_ray.catalog import EVERY, METHODS, NETWORK
from gaelm_ray.language import message, tr, tr_count
from gaelm_ray.report.findings import distinct, grouped
from gaelm_ray.report.verdict import Verdict
from gaelm_ray.report.wording import listed, p_clause, prose
from gaelm_ray.stored.comparisons import FEWEST_RANKED_TABLES, Ranking
from gaelm_ray.stored.results import StoredResults
from gaelm_ray.stored.statistics import FEWEST_FOR_SPREAD, SIGNIFICANCE


def unfinished(results: StoredResults) -> str:
    done, planned = sum(len(s.runs) for s in results.entries), sum(s.planned for s in results.entries)
    failed = len(results.failures)
    if done == planned and not failed:
        return ""
    if done == planned:
        return tr_count(
            "{count:,} refit on all rows failed; the scores do not depend on it.",
            "{count:,} refits on all rows failed; the scores do not depend on them.",
            failed,
        )
    if failed:
        sentence = message(
            "This job is incomplete: {done:,} of {planned:,} runs have finished, and {failed:,} failed. Leaving out "
            "failed runs can flatter a method."
        )
    else:
        sentence = message("This job is incomplete: {done:,} of {planned:,} runs have finished.")
    outlook = tr(
        "Each comparison uses the splits that both methods have finished, and may change. The same command carries "
        "on from here."
    )
    return prose([tr(sentence, done=done, planned=planned, failed=failed), outlook])


def cautions(verdict: Verdict) -> list[str]:
    results = verdict.results
    found = chain(
        [prose(_variations(results)), prose(_tests(verdict))],
        _repeats(results),
        _attribution(verdict),
        _undefined(results),
    )
    return list(filter(None, found))


def _variations(results: StoredResults) -> Iterator[str]:
    labels, runs = len(results.methods), sum(len(entry.runs) for entry in results.entries)
    if labels > 1:
        yield tr(
            "{count:,} variations of method and settings were tried in this folder, in {runs:,} runs. The best of many "
            "test scores flatters: report them all, or confirm your choice on new rows.",
            count=labels,
            runs=runs,
        )
    if (sizes := max(len(entry.sizes) for entry in results.entries)) > 1:
        yield tr("Each split chose among up to {count:,} hidden sizes from its training rows alone.", count=sizes)


def _tests(verdict: Verdict) -> Iterator[str]:
    if not verdict.tests:
        return
    yield tr("A difference is called significant, or clear, when p is below 0.05.")
    if verdict.tested_over_splits:
        yield tr("Over random splits, the test is the corrected resampled t-test.")
    if verdict.tested_in_time:
        yield tr("On a series, the test is the Diebold-Mariano test.")
    yield verdict.correction()
    yield tr("The lack of a significant difference does not show that two methods are equal.")


def few_repeats(results: StoredResults) -> str:
    repeats = results.protocol["repeats"]
    if 1 < repeats < FEWEST_FOR_SPREAD:
        return tr("There are only {count} repeats, so these findings are fragile: run 10.", count=repeats)
    return ""


def _repeats(results: StoredResults) -> Iterator[str]:
    repeats = results.protocol["repeats"]
    if timed := [data for data, table in results.tables.items() if table.tested_in_time]:
        yield tr(
            "Every repeat of {tables} tests on the same rows, so the repeats show only how much a method's own "
            "randomness matters. Differences are tested over the periods of that stretch, if it is long enough.",
            tables=listed(timed),
        )
    if fixed := [data for data, table in results.tables.items() if table.fixed_test_set and data not in timed]:
        yield tr(
            "Every repeat of {tables} tests on the same rows or period. The repeats show how much a method's own "
            "randomness matters, but not how it would score on other rows, so its error gets no interval and no p.",
            tables=listed(fixed),
        )
    if repeats == 1 and any(table.splitter.folds > 1 for table in results.tables.values()):
        yield tr("There is one repeat, so the tests rest on one division into folds: more repeats would firm them up.")
    elif repeats == 1 and len(timed) < len(results.tables):
        yield tr("There is one repeat, so no difference can be told from luck, and steadiness is unknown: run 10.")
    elif few := few_repeats(results):
        yield few
    elif results.comparisons.spread_p.notna().any():
        yield tr(
            "Steadiness is how little the test score varies from repeat to repeat. A small change in it takes many "
            "repeats to show."
        )


def _attribution(verdict: Verdict) -> Iterator[str]:
    """Whether a difference can be put down to the GA."""
    if any(map(verdict.budgets.uneven_evaluations, verdict.rows.values())):
        yield tr("To give every search the same budget, set max_evaluations.")
    methods = verdict.results.methods
    if not verdict.genetic:
        yield tr("No GA-ELM was run, so these results say nothing of the GA.")
        return
    plain = {label for label, settings in methods.items() if METHODS[settings["method"]].role == "plain"}
    if not plain:
        yield tr("No plain ELM was run, so these results cannot say whether the GA helped: add the method elm.")
        return
    genetic = set(verdict.genetic)
    pairs = distinct((row.method, row.baseline) for rows in verdict.rows.values() for row in rows)
    pairs = [(label, other) for label, other in pairs if label in genetic and other in plain]
    same_model = grouped(pairs, lambda pair: len({METHODS[methods[label]["method"]].code for label in pair}) == 1)
    differing = [
        (verdict.names[label], name)
        for label, other in same_model.get(True, [])
        for name in (*NETWORK, *EVERY, "select_inputs")
        if methods[label].get(name) != methods[other].get(name)
    ]
    if differing:
        names, settings = (listed(distinct(column), 4) for column in zip(*differing, strict=True))
        yield tr(
            "The plain ELM also differs from {names} in {settings}, so a difference in score is not the GA's alone.",
            names=names,
            settings=settings,
        )
    if others := distinct(verdict.names[label] for label, _ in same_model.get(False, [])):
        yield tr(
            "The plain ELM is a different kind of model from {names}, so a difference in score is not the GA's alone.",
            names=listed(others, 4),
        )


def _undefined(results: StoredResults) -> Iterator[str]:
    mape = results.summary[results.summary.metric == "mape"]
    if len(tables := mape.data[mape["mean"].isna()].unique()):
        yield tr("MAPE is undefined for {tables}, where a measured value is zero.", tables=listed(list(tables)))


def ranking_sentence(ranking: Ranking, names: Mapping[str, str]) -> str:
    least = min(ranking.mean_ranks.values())
    best = [names[label] for label, rank in ranking.mean_ranks.items() if math.isclose(rank, least)]
    first = tr(
        "Over the {count:,} data sets, {names} had the best mean rank, {rank:.2f}.",
        count=len(ranking.tables),
        names=listed(best, 4),
        rank=least,
    )
    if math.isnan(ranking.p):
        sentence = message("That is too few data sets for Friedman's test, which takes {fewest} or more.")
    elif ranking.p < SIGNIFICANCE:
        sentence = message(
            "By Friedman's test, the methods differed significantly (χ² = {statistic:.2f}, {p}); the test does not say "
            "which of them did."
        )
    else:
        sentence = message("By Friedman's test, the ranks did not differ significantly (χ² = {statistic:.2f}, {p}).")
    return prose([first, tr(sentence, fewest=FEWEST_RANKED_TABLES, statistic=ranking.statistic, p=p_clause(ranking.p))])
