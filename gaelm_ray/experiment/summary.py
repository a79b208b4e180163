"""The tables of scores that a job ends with."""

import math
from collections.abc import Iterator
from itertools import chain

import numpy as np

from gaelm_ray.experiment.terminal import align
from gaelm_ray.language import message, tr
from gaelm_ray.report.cautions import few_repeats
from gaelm_ray.report.trivial import rows_by_table, sentences
from gaelm_ray.report.wording import prose, shown_factor
from gaelm_ray.stored.entry import Entry
from gaelm_ray.stored.results import StoredResults
from gaelm_ray.stored.statistics import defined_mean
from gaelm_ray.stored.summaries import counted

SHOWN = {
    "classification": ("accuracy", "balanced_accuracy", "macro_f1", "auc", "train_accuracy"),
    "regression": ("rmse", "mae", "mse", "sse", "mape", "r2"),
    "forecast": ("rmse", "mae", "mse", "sse", "mape", "mase"),
}
SHOWN_OVERALL = SHOWN | {"regression": ("nrmse", "r2"), "forecast": ("nrmse", "mase")}  # those that have no unit
HEADERS = {
    "accuracy": message("accuracy %"),
    "balanced_accuracy": message("balanced %"),
    "train_accuracy": message("train %"),
    "macro_f1": "F1",
    "mape": "MAPE %",
}
ANSWERS = {
    "commonest class": message("(commonest class)"),
    "mean": message("(mean)"),
    "last value": message("(last value)"),
    "last season": message("(last season)"),
}
MOST_TARGETS = 3  # that get a table each
WIDTH, LABEL_WIDTH = 100, 20  # in a wider table, a longer label gets a line of its own


def summary_table(results: StoredResults) -> str:
    """The means over the selected runs, under the trivial answer's. The main metric has its standard deviation."""
    groups = ([entry for entry in group if len(entry.splits)] for group in results.groups.values())
    blocks = [block for group in groups if group for block in _blocks(group)]
    labels = {label: label for label in results.methods}
    trivial = [rows for table in rows_by_table(results).values() for rows in table]
    verdicts = [sentences(rows, labels) for rows in trivial]
    lines = [prose([verdict.lead, verdict.detail]) for verdict in verdicts]
    if any(row.outcome == "unclear" and not results.tables[row.data].tested_in_time for row in chain(*trivial)):
        lines.append(few_repeats(results))
    blocks.append("\n".join(filter(None, lines)))
    return "\n\n".join(filter(None, blocks)) or tr("No repeat has finished.")


def _blocks(group: list[Entry]) -> Iterator[str]:
    data, targets = group[0].data, group[0].table.target_columns
    if len(targets) <= MOST_TARGETS:
        for target, column in enumerate(targets):
            yield tr("{data}: {target}", data=data, target=column.name) + "\n" + _table(group, target)
    if len(targets) > 1:
        heading = tr("{data}: all {count:,} targets together (summary.csv has each)", data=data, count=len(targets))
        yield f"{heading}\n{_table(group, None)}"


def _table(group: list[Entry], target: int | None) -> str:
    """Of one target, or of all."""
    furthest = max(group, key=lambda entry: len(entry.splits))
    table = furthest.table
    metrics = (SHOWN_OVERALL if target is None else SHOWN)[table.purpose]
    main = table.overall_metric if target is None else table.main_metric
    lines = [(tr(ANSWERS[name]), "", scores) for _, name, scores in furthest.trivial(target)]
    for entry in group:
        scores = entry.selected_scores if target is None else entry.selected_scores[..., target]
        lines.append((entry.label, _size(entry), scores))
    rows = [[tr("method"), tr("nodes"), *(tr(HEADERS.get(metric, metric.upper())) for metric in metrics), "n"]]
    for name, size, scores in lines:
        found = _by_metric(furthest, scores)
        cells = [_cell(metric, found[metric], metric == main) if metric in found else "" for metric in metrics]
        rows.append([name, size, *cells, str(len(counted(main, found[main])))])
    return _fitted(rows)


def _by_metric(entry: Entry, scores: np.ndarray) -> dict[str, np.ndarray]:
    """From splits × metrics, or those × targets. A trivial answer has no training scores."""
    if scores.ndim == 2:
        return dict(zip(entry.metrics, scores.T, strict=False))
    overall = entry.combined(scores[:, entry.main_index])
    return _by_metric(entry, defined_mean(scores, axis=2)) | {entry.table.overall_metric: overall}


def _size(entry: Entry) -> str:
    """The median of the hidden sizes that were chosen."""
    sizes = np.sort(entry.selected["hidden"])
    return str(sizes[(len(sizes) - 1) // 2] or "")


def _fitted(rows: list[list[str]]) -> str:
    text = align(rows, 1)
    if max(map(len, text.splitlines())) <= WIDTH:
        return text
    long = [len(name) > LABEL_WIDTH for name, *_ in rows]
    short = align([["", *row[1:]] if is_long else row for row, is_long in zip(rows, long, strict=True)], 1)
    lines = zip(rows, long, short.split("\n"), strict=True)
    return "\n".join(f"{row[0]}\n{line}" if is_long else line for row, is_long, line in lines)


def _cell(metric: str, scores: np.ndarray, with_deviation: bool) -> str:
    if not len(scores := counted(metric, scores) * shown_factor(metric)):
        return "-"
    with np.errstate(all="ignore"):
        deviation = scores.std(ddof=1) if with_deviation and len(scores) > 1 else math.nan
        return _mean_and_deviation(scores.mean(), deviation)


def _mean_and_deviation(mean: float, deviation: float) -> str:
    if not math.isfinite(mean):
        return "-"
    digits = 3 - math.floor(math.log10(abs(mean))) if mean else 3
    form = f".{max(0, min(digits, 3 if 0.1 <= abs(mean) < 1 else digits))}f" if -6 < digits < 8 else ".3e"
    return f"{mean:{form}}" + ("" if math.isnan(deviation) else f" ± {deviation:{form}}")
