"""The summary as sheets of numbers, with a row for each table, target and label."""

import pandas as pd

from gaelm_ray.report.tabulation import Tabulation, budget_of
from gaelm_ray.report.wording import column_name, shown_factor


def sheets(tabulation: Tabulation) -> dict[str, pd.DataFrame]:
    results, names, rows = tabulation.results, tabulation.names, []
    budgets = {(s.data, s.label): budget_of(s) for s in results.entries if len(s.splits)}
    for data, targets in tabulation.summary.items():
        for target, labels in targets.items():
            for label, found in labels.items():
                budget = budgets[data, label]
                row: dict[str, object] = {"Table": data, "Target": target, "Method": names[label], "Label": label}
                row |= {"Splits": next(iter(found.values())).n, "Hidden nodes": budget.hidden}
                row |= {"Evaluations": budget.evaluations, "Seconds": budget.seconds}
                for metric, score in found.items():
                    name, factor = column_name(metric), shown_factor(metric)
                    row |= {name: score.mean * factor, f"{name} SD": score.std * factor}
                rows.append(row)
    made = {"Summary": pd.DataFrame(rows), "Comparisons": results.comparisons}
    if len(results.steps):
        made["Steps"] = results.steps
    if ranking := results.ranking:
        ranks = [(names[label], label, rank) for label, rank in ranking.mean_ranks.items()]
        made["Ranks"] = pd.DataFrame(ranks, columns=["Method", "Label", "Mean rank"])
    return made
