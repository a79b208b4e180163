"""What a job prints: messages and progress on stderr, and tables."""

import math
import sys
from collections.abc import Iterable, Iterator
from time import monotonic

import numpy as np
from tqdm import tqdm
from tqdm.utils import disp_len

from gaelm_ray.execution.backlog import Backlog
from gaelm_ray.execution.orders import Event
from gaelm_ray.experiment.entry import Entry
from gaelm_ray.experiment.results import Results
from gaelm_ray.report.trivial import rows_by_table, sentences

LINE_SECONDS = 10.0
SHOWN = {
    "classification": ("accuracy", "balanced_accuracy", "macro_f1", "train_accuracy"),
    "regression": ("rmse", "mae", "mape", "r2"),
    "forecast": ("rmse", "mae", "mape", "mase"),
}
PERCENT = {"accuracy": "accuracy %", "balanced_accuracy": "balanced accuracy %", "train_accuracy": "train accuracy %"}


class Terminal:
    def __init__(self, quiet: bool) -> None:
        self.quiet = quiet

    def say(self, message: str) -> None:
        if not self.quiet:
            tqdm.write(message, file=sys.stderr)

    def track(self, backlog: Backlog, batches: Iterable[list[Event]], noun: str) -> Iterator[list[Event]]:
        """Pass the events on, with a bar on a terminal and a plain line now and then elsewhere."""
        total, work, live = backlog.unfinished, backlog.work_left(), sys.stderr.isatty()
        started = printed = drawn = monotonic()
        layout = "{percentage:3.0f}%|{bar}| {desc}"
        with tqdm(total=1, bar_format=layout, leave=False, disable=self.quiet or not live or not total) as bar:
            for events in batches:
                yield events
                if (now := monotonic()) - drawn < 0.1:
                    continue
                drawn, share = now, min(1.0, max(0.0, 1 - backlog.work_left() / work))
                spent = backlog.seconds_spent()
                left = f", {duration(backlog.seconds_left() * (now - started) / spent)} left" if spent > 0 else ""
                status = f"{total - backlog.unfinished:,} of {total:,} {noun}{left}"
                bar.n = share
                bar.set_description_str(status)
                if not live and now - printed > max(LINE_SECONDS, (now - started) / 10):
                    printed = now
                    self.say(f"{share:.0%}: {status}")


def duration(seconds: float) -> str:
    for unit, size in (("days", 86400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * size:
            return f"{seconds / size:.0f} {unit}"
    return f"{max(0, seconds):.{0 if seconds > 2 else 1}f} s"


def align(rows: list[list[str]], text_columns: int) -> str:
    """Wide characters, such as Chinese, take two cells."""
    widths = [max(map(disp_len, column)) for column in zip(*rows, strict=True)]
    lines = []
    for row in rows:
        padding = [" " * (width - disp_len(cell)) for width, cell in zip(widths, row, strict=True)]
        cells = [c + p if i < text_columns else p + c for i, (c, p) in enumerate(zip(row, padding, strict=True))]
        lines.append("  ".join(cells).rstrip())
    return "\n".join(lines)


def summary_table(results: Results) -> str:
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
