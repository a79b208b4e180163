"""What a job prints: messages and progress on stderr, and tables."""

import sys
from collections.abc import Iterable, Iterator
from time import monotonic

from tqdm import tqdm
from tqdm.utils import disp_len

from gaelm_ray.execution.backlog import Backlog
from gaelm_ray.execution.orders import Event

LINE_SECONDS = 10.0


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
