"""What the results cannot show, and what could mislead a reader."""

import math
from collections.abc import Iterator

from gaelm_ray.catalog import NETWORK
from gaelm_ray.report.verdict import Verdict
from gaelm_ray.report.wording import counted, listed, p_clause
from gaelm_ray.stored.comparisons import FEWEST_RANKED_TABLES, Ranking
from gaelm_ray.stored.results import StoredResults
from gaelm_ray.stored.statistics import FEWEST_FOR_SPREAD, SIGNIFICANCE


def unfinished(results: StoredResults) -> str | None:
    done, planned = sum(len(s.runs) for s in results.entries), sum(s.planned for s in results.entries)
    failed = len(results.failures)
    if done == planned:
        return f"{counted(failed, 'refit')} on all rows failed; the scores do not depend on that." if failed else None
    return (
        f"This job is incomplete: {done:,} of {counted(planned, 'run')} have finished"
        + (f", and {failed:,} failed" if failed else "")
        + ". Each comparison uses the splits that both methods have finished, and may change. "
        + ("Leaving out failed runs can flatter a method. " if failed else "")
        + "The same command carries on from here."
    )


def cautions(verdict: Verdict) -> Iterator[str]:
    results = verdict.results
    yield _variations(results)
    if verdict.tests:
        yield (
            f"A difference is called clear when p is below 0.05 in {tests_used(results)}"
            + (f", after Holm's correction for {verdict.tests:,} comparisons" if verdict.tests > 1 else "")
            + ". No clear difference does not show that two methods are equal."
        )
    if timed := [data for data, table in results.tables.items() if table.tested_in_time]:
        yield (
            f"Every repeat of {listed(timed)} tests on the same rows, so the repeats show only how much a method's own "
            "randomness matters. Differences are tested over the periods of that stretch, if it is long enough."
        )
    if fixed := [data for data, table in results.tables.items() if table.fixed_test_set and data not in timed]:
        yield (
            f"Every repeat of {listed(fixed)} tests on the same rows or period. The repeats show how much a method's "
            "own randomness matters, but not how it would score on other rows, so its error gets no interval and no p."
        )
    if results.protocol["repeats"] == 1 and len(timed) < len(results.tables):
        folded = any(table.splitter.folds > 1 for table in results.tables.values())
        yield (
            "There is one repeat, so the tests rest on one division into folds: more repeats would firm them up."
            if folded
            else "There is one repeat, so no difference can be told from luck, and steadiness is unknown: run 10."
        )
    elif 1 < results.protocol["repeats"] < FEWEST_FOR_SPREAD:
        yield f"There are only {results.protocol['repeats']} repeats, so these findings are fragile: run 10."
    elif results.comparisons.spread_p.notna().any():
        yield (
            "Steadier means that the test score varies less from repeat to repeat. That holds for these rows only, "
            "and a small change in it takes many repeats to show."
        )
    yield from _attribution(verdict)
    mape = results.summary[results.summary.metric == "mape"]
    if len(undefined := mape.data[mape["mean"].isna()].unique()):
        yield f"MAPE is undefined for {listed(list(undefined))}, where a measured value is zero."


def tests_used(results: StoredResults, cited: bool = False) -> str:
    resampled, in_time = "the corrected resampled t-test", "the Diebold-Mariano test"
    if cited:
        resampled += " of Nadeau and Bengio (2003)"
        in_time += ", with the small-sample correction of Harvey, Leybourne and Newbold (1997)"
    kinds = {table.tested_in_time for table in results.tables.values()}
    if len(kinds) == 2:
        return f"{resampled} or, for a series, {in_time}"
    return in_time if True in kinds else resampled


def _variations(results: StoredResults) -> str:
    labels, runs = len(results.methods), sum(len(entry.runs) for entry in results.entries)
    text = (
        f"{counted(labels, 'variation')} of method and settings {'was' if labels == 1 else 'were'} tried in this folder"
    )
    text += f", in {counted(runs, 'run')}."
    if (sizes := max(len(entry.sizes) for entry in results.entries)) > 1:
        text += f" Each split chose among up to {sizes:,} hidden sizes from its training rows alone."
    if labels > 1:
        text += " The best of many test scores flatters: report them all, or confirm your choice on new rows."
    return text


def _attribution(verdict: Verdict) -> Iterator[str]:
    """Whether a difference from the baseline can be put down to the GA."""
    methods, names = verdict.results.methods, verdict.names
    plain = [methods[label] for label in verdict.baselines.values() if methods[label]["method"] == "elm"]
    if not verdict.genetic:
        yield "No GA-ELM was run, so these results say nothing of the GA: add the method classic or ensemble."
        return
    if not plain:
        yield "No plain ELM was run, so these results cannot say whether the GA helped: add the method elm."
        return
    classic = [label for label in verdict.genetic if methods[label]["method"] == "classic"]
    if differing := [
        name for name in (*NETWORK, "lags") if any(methods[label].get(name) != plain[0].get(name) for label in classic)
    ]:
        who = names[classic[0]] if len(classic) == 1 else "Some GA variation"
        yield f"{who} also differs from the plain ELM in {listed(differing)}, so its result is not the GA's alone."
    if len(classic) < len(verdict.genetic):
        yield "The ensemble also widens and averages its networks, so its result is not the GA's alone."


def ranking_sentence(ranking: Ranking, names: dict[str, str]) -> str:
    least, tables = min(ranking.mean_ranks.values()), len(ranking.tables)
    best = [names[label] for label, rank in ranking.mean_ranks.items() if math.isclose(rank, least)]
    text = f"Over {tables:,} tables, {listed(best, 4)} had the best mean rank, {least:.2f}. "
    if math.isnan(ranking.p):
        return f"{text}That is too few tables for Friedman's test, which takes {FEWEST_RANKED_TABLES} or more."
    result = f"(χ² = {ranking.statistic:.2f}, {p_clause(ranking.p)})"
    if ranking.p < SIGNIFICANCE:
        return f"{text}By Friedman's test the methods differ {result}; it does not say which of them do."
    return f"{text}By Friedman's test the differences in rank could be chance {result}."
