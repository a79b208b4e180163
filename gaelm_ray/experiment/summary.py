"""The table of scores that a job ends with."""

import math
from collections.abc import Iterator

import numpy as np

from gaelm_ray.experiment.terminal import align
from gaelm_ray.report.trivial import rows_by_table, sentences
from gaelm_ray.stored.entry import Entry
from gaelm_ray.stored.results import StoredResults

SHOWN = {
    "classification": ("accuracy", "balanced_accuracy", "macro_f1", "train_accuracy"),
    "regression": ("rmse", "mae", "mape", "r2"),
    "forecast": ("rmse", "mae", "mape", "mase"),
}
PERCENT = {"accuracy": "accuracy %", "balanced_accuracy": "balanced accuracy %", "train_accuracy": "train accuracy %"}


def summary_table(results: StoredResults) -> str:
    """Mean ± standard deviation over the selected runs, under the trivial answer's: a table for each kind of task."""
    blocks = []
    for purpose, metrics in SHOWN.items():
        groups = [group for group in results.groups.values() if group[0].table.purpose == purpose]
        if body := [row for group in groups for row in _summary_rows(group, metrics)]:
            header = ["data", "target", "method", *(PERCENT.get(metric, metric) for metric in metrics), "n"]
            blocks.append(align([header, *body], 3))
    labels = {label: label for label in results.methods}
    verdicts = [sentences(rows, labels) for table in rows_by_table(results).values() for rows in table]
    blocks.append("\n".join(f"{verdict.lead} {verdict.detail}".strip() for verdict in verdicts))
    return "\n\n".join(blocks) or "No repeat has finished."


def _summary_rows(group: list[Entry], metrics: tuple[str, ...]) -> Iterator[list[str]]:
    if not (finished := [entry for entry in group if len(entry.splits)]):
        return
    furthest = max(finished, key=lambda entry: len(entry.splits))
    for target, column in enumerate(furthest.table.target_columns):
        trivial = [(f"({name})", scores) for _, name, scores in furthest.trivial(target)]
        own = [(entry.label, entry.selected_scores[:, :, target]) for entry in finished]
        for name, scores in [*trivial, *own]:
            by_metric = dict(zip(furthest.metrics, scores.T, strict=False))  # a trivial answer is not trained
            cells = [_cell(metric, by_metric[metric]) if metric in by_metric else "" for metric in metrics]
            yield [furthest.data, column.name, name, *cells, str(len(scores))]


def _cell(metric: str, scores: np.ndarray) -> str:
    scores = scores * (100 if metric in PERCENT else 1)
    with np.errstate(all="ignore"):
        return _mean_and_deviation(scores.mean(), scores.std(ddof=1) if len(scores) > 1 else math.nan)


def _mean_and_deviation(mean: float, deviation: float) -> str:
    if not math.isfinite(mean):
        return "undefined"
    digits = 3 - math.floor(math.log10(abs(mean))) if mean else 3
    form = f".{max(0, min(digits, 3 if 0.1 <= abs(mean) < 1 else digits))}f" if -6 < digits < 8 else ".3e"
    return f"{mean:{form}}" + ("" if math.isnan(deviation) else f" ± {deviation:{form}}")
