"""The report's tables as text, which the page and LaTeX then set in their own ways."""

import math
from collections import defaultdict
from typing import NamedTuple

import numpy as np

from gaelm_ray.report.findings import Row, kind_of
from gaelm_ray.report.verdict import Verdict
from gaelm_ray.report.wording import (
    MISSING,
    column_name,
    metric_name,
    metric_noun,
    number,
    number_format,
    p_value,
    shown_factor,
)
from gaelm_ray.stored.entry import Entry
from gaelm_ray.stored.results import StoredResults

MAIN_METRICS = {
    "classification": ("accuracy", "balanced_accuracy", "macro_f1", "train_accuracy", "train_macro_f1"),
    "regression": ("rmse", "mae", "mape", "r2", "train_rmse", "train_r2"),
    "forecast": ("rmse", "mae", "mape", "mase", "r2", "train_rmse"),
}
OUTCOMES = {"unclear": "not clear", "lower": "not tested", "higher": "not tested"}


class Grid(NamedTuple):
    """The first `text_columns` name a row; the others hold numbers."""

    header: list[str]
    rows: list[list[str]]
    text_columns: int = 1
    left_out: int = 0  # rows


class Budget(NamedTuple):
    """What a split cost on average, its whole sweep of hidden sizes included."""

    hidden: float
    evaluations: float
    seconds: float


def budget_of(entry: Entry) -> Budget:
    runs, finished = entry.runs, np.isin(entry.run_splits, entry.splits)
    hidden = np.sort(runs["hidden"].to_numpy()[runs["selected"].to_numpy()])[(len(entry.splits) - 1) // 2]
    evaluations, seconds = (runs[name].to_numpy()[finished].sum() / len(entry.splits) for name in Budget._fields[1:])
    return Budget(hidden or math.nan, evaluations if hidden else math.nan, seconds)


class Tabulation:
    """Each table has at most `most` rows, in the order of the labels."""

    def __init__(self, verdict: Verdict) -> None:
        self.verdict, self.names = verdict, verdict.names
        self.results: StoredResults = verdict.results
        # For each table, target and label: each metric's row of the summary.
        self.summary: dict[str, dict[str, dict[str, dict[str, Row]]]] = defaultdict(dict)
        summary = self.results.summary
        for row in summary.astype(dict.fromkeys(summary.columns[:4], object)).itertuples(index=False):
            self.summary[row.data].setdefault(row.target, {}).setdefault(row.method, {})[row.metric] = row

    def scores(self, data: str, most: int) -> Grid:
        """Mean ± standard deviation."""
        metrics = MAIN_METRICS[self.results.tables[data].purpose]
        rows: list[list[str]] = []
        for target, labels in self.summary[data].items():
            forms = [self._form(data, target, metric) for metric in metrics]
            for label, found in list(labels.items())[: max(0, most - len(rows))]:
                cells = [_mean_and_deviation(found[metric], form) for metric, form in zip(metrics, forms, strict=True)]
                rows.append([target, self.names[label], *cells, f"{found[metrics[0]].n:,}"])
        total = sum(map(len, self.summary[data].values()))
        return self._grid(data, ["Method", *map(column_name, metrics), "Splits"], rows, 1, total)

    def intervals(self, data: str, most: int) -> Grid:
        """Every test metric, with the interval of its mean, beside the same on the training rows."""
        rows: list[list[str]] = []
        total = 0
        for target, labels in self.summary[data].items():
            metrics = [metric for metric in next(iter(labels.values())) if not metric.startswith("train_")]
            total += len(metrics) * len(labels)
            for metric in metrics:
                form = self._form(data, target, metric)
                for label, found in list(labels.items())[: max(0, most - len(rows))]:
                    test, train = (_mean_and_deviation(found[side + metric], form) for side in ("", "train_"))
                    name = metric_name(metric)
                    rows.append(
                        [
                            target,
                            name[0].upper() + name[1:],
                            self.names[label],
                            test,
                            _interval(found[metric], form),
                            train,
                        ]
                    )
        return self._grid(data, ["Metric", "Method", "Test", "95 % interval", "Training"], rows, 2, total)

    def comparisons(self, data: str, most: int) -> Grid:
        found, rows = self.verdict.rows.get(data, []), []
        metric = self.results.tables[data].main_metric
        forms = {target: "+" + self._form(data, target, metric) for target in self.summary[data]}
        for row in found[:most]:
            form, kind = forms[row.target], kind_of(row)
            cells = [number(row.difference * shown_factor(metric), form), _interval(row, form), p_value(row.p_holm)]
            names = self.names[row.method], self.names[row.baseline]
            rows.append([row.target, *names, *cells, f"{row.wins:,} of {row.n:,}", OUTCOMES.get(kind, kind)])
        difference = f"Difference in {metric_noun(metric)}"
        header = ["Method", "Against", difference, "95 % interval", "p (Holm)", "Ahead in", "Result"]
        return self._grid(data, header, rows, 2, len(found))

    def budgets(self, data: str, most: int) -> Grid:
        finished, rows = [entry for entry in self.results.groups[data] if len(entry.splits)], []
        for entry in finished[:most]:
            hidden, evaluations, seconds = budget_of(entry)
            counts = [MISSING if math.isnan(value) else f"{value:,.0f}" for value in (hidden, evaluations)]
            rows.append([self.names[entry.label], *counts, number(seconds, number_format("seconds", [seconds * 10]))])
        return Grid(["Method", "Hidden nodes", "Evaluations", "Seconds"], rows, 1, len(finished) - len(rows))

    def _form(self, data: str, target: str, metric: str) -> str:
        return number_format(
            metric, (found[metric.removeprefix("train_")].mean for found in self.summary[data][target].values())
        )

    def _grid(self, data: str, header: list[str], rows: list[list[str]], text_columns: int, total: int) -> Grid:
        """Each row starts with its target, which is kept where there are several."""
        if len(self.results.tables[data].target_columns) > 1:
            return Grid(["Target", *header], rows, text_columns + 1, total - len(rows))
        return Grid(header, [row[1:] for row in rows], text_columns, total - len(rows))


def _mean_and_deviation(row: Row, form: str) -> str:
    mean, deviation = (number(value * shown_factor(row.metric), form) for value in (row.mean, row.std))
    return "undefined" if mean == MISSING else mean if deviation == MISSING else f"{mean} ± {deviation}"


def _interval(row: Row, form: str) -> str:
    low, high = (number(value * shown_factor(row.metric), form) for value in (row.ci_low, row.ci_high))
    return MISSING if low == MISSING else f"{low} to {high}"
