"""The report's tables of scores as text, which the page and LaTeX then set in their own ways."""

from collections import defaultdict
from typing import NamedTuple

import pandas as pd

from gaelm_ray.language import message, tr
from gaelm_ray.report.findings import Row, interval_of, kind_of
from gaelm_ray.report.verdict import Verdict
from gaelm_ray.report.wording import (
    MISSING,
    capitalised,
    column_name,
    metric_name,
    number,
    number_format,
    p_value,
    shown_factor,
)

MAIN_METRICS = {
    "classification": ("accuracy", "balanced_accuracy", "macro_f1", "auc", "train_accuracy"),
    "regression": ("rmse", "mae", "mape", "r2", "train_rmse", "train_r2"),
    "forecast": ("rmse", "mae", "mape", "mase", "r2", "train_rmse"),
}
OUTCOMES = {
    "better": message("better"),
    "worse": message("worse"),
    "unclear": message("not significant"),
    "untested": message("not tested"),
    "equal": message("equal"),
    "undefined": message("undefined"),
}
Summary = dict[str, dict[str, dict[str, dict[str, Row]]]]  # for each table, target and label: each metric's row


class Grid(NamedTuple):
    """The first `text_columns` name a row; the others hold numbers."""

    header: list[str]
    rows: list[list[str]]
    text_columns: int = 1
    left_out: int = 0  # rows
    code_columns: tuple[int, ...] = ()  # their text is the program's or the user's own, in any language

    def without(self, column: int) -> "Grid":
        header, *rows = (row[:column] + row[column + 1 :] for row in [self.header, *self.rows])
        return self._replace(header=header, rows=rows, text_columns=self.text_columns - (column < self.text_columns))


class Tabulation:
    """Each table has at most `most` rows, in the order of the labels."""

    def __init__(self, verdict: Verdict) -> None:
        self.verdict, self.names, self.results = verdict, verdict.names, verdict.results
        self.summary, self.overall = _nested(self.results.summary), _nested(self.results.overall)

    def scores(self, data: str, most: int) -> Grid:
        """The main table: each label's size and budget beside its scores, or its overall score of several targets."""
        table = self.results.tables[data]
        metrics = (table.overall_metric,) if self.has_several(data) else MAIN_METRICS[table.purpose]
        summary = self.overall if self.has_several(data) else self.summary
        labels = next(iter(summary[data].values()), {})
        rows = []
        for label, cells in _score_cells(labels, metrics, most).items():
            hidden, evaluations, _ = self.verdict.budgets.of[data, label]
            rows.append([self.names[label], number(hidden, ",.0f"), number(evaluations, ",.0f"), *cells])
        header = [tr("Method"), tr("Hidden nodes"), tr("Evaluations"), *map(column_name, metrics), self._count(data)]
        grid = Grid(header, rows, 1, len(labels) - len(rows))
        for column in (2, 1):
            grid = grid.without(column) if all(row[column] == MISSING for row in rows) else grid
        return grid

    def target_scores(self, data: str, most: int) -> Grid:
        """Empty where there is one target."""
        metrics, targets = MAIN_METRICS[self.results.tables[data].purpose], self.summary[data]
        rows: list[list[str]] = []
        for target, labels in targets.items() if self.has_several(data) else ():
            if rows and len(rows) + len(labels) > most:
                break
            rows += [
                [target, self.names[label], *cells] for label, cells in _score_cells(labels, metrics, most).items()
            ]
        header = [tr("Target"), tr("Method"), *map(column_name, metrics), self._count(data)]
        return Grid(header, rows, 2, sum(map(len, targets.values())) - len(rows))

    def intervals(self, data: str, most: int) -> Grid:
        """Every test metric, with the interval of its mean, beside the same on the training rows."""
        rows: list[list[str]] = []
        total = 0
        for target, labels in self.summary[data].items():
            metrics = [metric for metric in next(iter(labels.values())) if not metric.startswith("train_")]
            total += len(metrics) * len(labels)
            for metric in metrics if len(rows) < most else ():
                form, name = _form(labels, metric), capitalised(metric_name(metric))
                for label, found in list(labels.items())[: max(0, most - len(rows))]:
                    test, train = (_mean_and_deviation(found[side + metric], form) for side in ("", "train_"))
                    ends = interval(found[metric].ci_low, found[metric].ci_high, form, shown_factor(metric))
                    rows.append([target, name, self.names[label], test, ends, train])
        header = [tr("Target"), tr("Metric"), tr("Method"), tr("Test set"), ci_heading(), tr("Training set")]
        grid = Grid(header, rows, 3, total - len(rows))
        return grid if self.has_several(data) else grid.without(0)

    def comparisons(self, data: str, most: int) -> Grid:
        """Of the one target, or of the overall score."""
        summary = self.overall if self.has_several(data) else self.summary
        return self._compared(self.verdict.rows.get(data, []), summary[data], most).without(0)

    def target_comparisons(self, data: str, most: int) -> Grid:
        """Empty where there is one target."""
        found = self.verdict.target_rows.get(data, []) if self.has_several(data) else []
        return self._compared(found, self.summary[data], most)

    def seconds(self, data: str, most: int) -> Grid:
        finished = [entry.label for entry in self.results.groups[data] if len(entry.splits)]
        spent = {self.names[label]: self.verdict.budgets.of[data, label].seconds for label in finished[:most]}
        rows = [[name, number(each, number_format("seconds", [each * 10]))] for name, each in spent.items()]
        return Grid([tr("Method"), tr("Seconds")], rows, 1, len(finished) - len(rows))

    def has_several(self, data: str) -> bool:
        return len(self.results.tables[data].target_columns) > 1

    def _count(self, data: str) -> str:
        return tr("Repeats") if self.results.tables[data].fixed_test_set else tr("Splits")

    def _compared(self, found: list[Row], targets: dict[str, dict[str, dict[str, Row]]], most: int) -> Grid:
        rows, metric = [], found[0].metric if found else ""
        forms = {target: "+" + _form(targets[target], metric) for target in {row.target for row in found[:most]}}
        for row in found[:most]:
            form, factor, kind = forms[row.target], shown_factor(metric), kind_of(row)
            cells = [number(row.difference * factor, form), interval(*interval_of(row), form, factor)]
            cells += [p_value(row.p_holm), f"{row.wins:,}/{row.n:,}", tr(OUTCOMES.get(kind, OUTCOMES["untested"]))]
            rows.append([row.target, self.names[row.method], self.names[row.baseline], *cells])
        header = [tr("Target"), tr("Method"), tr("Against"), tr("Difference in {metric}", metric=metric_name(metric))]
        header += [ci_heading(), tr("p (Holm)"), tr("Wins"), tr("Result")]
        return Grid(header, rows, 3, len(found) - len(rows))


def ci_heading() -> str:
    return tr("95\N{NO-BREAK SPACE}% CI")


def interval(low: float, high: float, form: str, factor: int = 1) -> str:
    least, most = number(low * factor, form), number(high * factor, form)
    return MISSING if least == MISSING else tr("{least} to {most}", least=least, most=most)


def _nested(summary: pd.DataFrame) -> Summary:
    nested: Summary = defaultdict(dict)
    for row in summary.astype(dict.fromkeys(summary.columns[:4], object)).itertuples(index=False):
        nested[row.data].setdefault(row.target, {}).setdefault(row.method, {})[row.metric] = row
    return nested


def _score_cells(labels: dict[str, dict[str, Row]], metrics: tuple[str, ...], most: int) -> dict[str, list[str]]:
    """For each label, each metric's mean ± standard deviation, and the count of splits."""
    forms = {metric: _form(labels, metric) for metric in metrics}
    return {
        label: [*(_mean_and_deviation(found[metric], forms[metric]) for metric in metrics), f"{found[metrics[0]].n:,}"]
        for label, found in list(labels.items())[:most]
    }


def _form(labels: dict[str, dict[str, Row]], metric: str) -> str:
    return number_format(metric, (found[metric.removeprefix("train_")].mean for found in labels.values()))


def _mean_and_deviation(row: Row, form: str) -> str:
    mean, deviation = (number(value * shown_factor(row.metric), form) for value in (row.mean, row.std))
    if mean == MISSING:
        return tr("undefined") if row.n else MISSING
    return mean if deviation == MISSING else f"{mean} ± {deviation}"
