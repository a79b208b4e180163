"""The summary as sheets of numbers."""

import pandas as pd

from gaelm_ray.language import current_language, message, tr
from gaelm_ray.report.tabulation import OUTCOMES, Summary, Tabulation
from gaelm_ray.report.wording import column_name, metric_noun, shown_factor
from gaelm_ray.stored.tables import OVERALL

# In English, a sheet that repeats a CSV file has that file's headers and values. These are for other languages.
HEADINGS = {
    "data": message("Table"),
    "target": message("Target"),
    "method": message("Method"),
    "baseline": message("Against"),
    "metric": message("Metric"),
    "n": message("Splits"),
    "mean": message("Mean"),
    "baseline_mean": message("The other's mean"),
    "difference": message("Difference"),
    "ci_low": message("Interval from"),
    "ci_high": message("Interval to"),
    "ci_low_holm": message("Interval from (Holm)"),
    "ci_high_holm": message("Interval to (Holm)"),
    "wins": message("Wins"),
    "losses": message("Losses"),
    "p_holm": message("p (Holm)"),
    "outcome": message("Result"),
    "repeats": message("Repeats"),
    "std": message("Standard deviation"),
    "baseline_std": message("The other's standard deviation"),
    "spread_p": message("Steadiness: p"),
    "spread_p_holm": message("Steadiness: p (Holm)"),
    "spread_outcome": message("Steadiness: result"),
    "step": message("Step ahead"),
    "class": message("Class"),
    "tested": message("Test rows"),
    "predicted": message("Rows predicted as the class"),
    "correct": message("Rows predicted rightly"),
    "input": message("Input"),
    "importance": message("Importance"),
    "steady": message("Significant"),
    "rank": message("Rank"),
    "chosen": message("Times chosen"),
    "share": message("Share of splits"),
    "inputs": message("Number of inputs"),
    "error": message("Relative validation error"),
}


def sheets(tabulation: Tabulation) -> dict[str, pd.DataFrame]:
    results, names = tabulation.results, tabulation.names
    made = {tr("Summary"): _scores(tabulation, tabulation.summary)}
    made[tr("Comparisons")] = _translated(results.comparisons, names)
    if len(results.overall):
        made[tr("Overall")] = _scores(tabulation, tabulation.overall).drop(columns=tr("Target"))
    more = {
        tr("Overall comparisons"): results.overall_comparisons,
        tr("Steps"): results.steps,
        tr("Classes"): results.classes,
        tr("Importances"): results.importances,
        tr("Chosen inputs"): results.chosen_inputs,
        tr("Error by number of inputs"): results.input_errors,
    }
    made |= {name: _translated(frame, names) for name, frame in more.items() if len(frame)}
    if ranking := results.ranking:
        ranks = [(names[label], label, rank) for label, rank in ranking.mean_ranks.items()]
        made[tr("Ranks")] = pd.DataFrame(ranks, columns=[tr("Method"), tr("Label"), tr("Mean rank")])
    return made


def _scores(tabulation: Tabulation, summary: Summary) -> pd.DataFrame:
    """A row for each table, target and label."""
    rows, metrics = [], dict[str, None]()
    for data, targets in summary.items():
        for target, labels in targets.items():
            for label, found in labels.items():
                first = (data, target, tabulation.names[label], label, next(iter(found.values())).n)
                rows.append(((*first, *tabulation.verdict.budgets.of[data, label]), found))
                metrics |= dict.fromkeys(found)
    header = [tr("Table"), tr("Target"), tr("Method"), tr("Label"), tr("Splits")]
    header += [tr("Hidden nodes"), tr("Evaluations"), tr("Seconds")]
    frame = pd.DataFrame([first for first, _ in rows], columns=header)
    for metric in metrics:
        scores, factor, name = [found.get(metric) for _, found in rows], shown_factor(metric), column_name(metric)
        frame[name] = [score.mean * factor if score else None for score in scores]
        frame[tr("{name} SD", name=name)] = [score.std * factor if score else None for score in scores]
    return frame


def _translated(frame: pd.DataFrame, names: dict[str, str]) -> pd.DataFrame:
    if current_language() == "en":
        return frame
    outcomes = {outcome: tr(text) for outcome, text in OUTCOMES.items()}
    spellings = {
        **dict.fromkeys(("method", "baseline"), names.get),
        **dict.fromkeys(("outcome", "spread_outcome"), outcomes.get),
        "metric": metric_noun,
        "target": lambda target: tr("All targets") if target == OVERALL else target,
    }
    spelled = frame.assign(**{name: frame[name].map(spellings[name]) for name in frame if name in spellings})
    return spelled.rename(columns=lambda name: tr(HEADINGS[name]) if name in HEADINGS else _metric_heading(name))


def _metric_heading(name: str) -> str:
    return name if name == "p" else metric_noun(name)
