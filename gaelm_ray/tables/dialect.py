"""What separates the cells of a text file."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from gaelm_ray.tables.cells import tidy
from gaelm_ray.tables.dates import is_date
from gaelm_ray.tables.numerals import is_number


@dataclass(frozen=True)
class Dialect:
    name: str
    delimiter: str
    gaps: str | None = None  # a pattern for the runs of spaces that count as one delimiter
    sign: str = ""  # a pattern that its lines show, if that is not the delimiter

    def without_gaps(self, lines: Iterable[str]) -> Iterable[str]:
        if not self.gaps:
            return lines
        gaps = re.compile(self.gaps)
        return (gaps.sub(self.delimiter, line.strip()) + "\n" * line.endswith("\n") for line in lines)

    def split(self, lines: Iterable[str]) -> Iterator[list[str]]:
        return csv.reader(self.without_gaps(lines), delimiter=self.delimiter, skipinitialspace=True)


DIALECTS = (  # the first wins a tie
    Dialect("tab", "\t"),
    Dialect("semicolon", ";"),
    Dialect("comma", ","),
    Dialect("bar", "|"),
    Dialect("tab", "\t", r"\t\s*", sign=r"\t\t+\S"),  # as many tabs as line the columns up
    Dialect("space", "\t", r"\s{2,}|\t", sign=r"[ \u3000]{2}"),  # aligned columns whose cells hold single spaces
    Dialect("space", " ", r"\s+", sign=r"[^\S\n]"),
)


def declared_dialect(line: str) -> Dialect | None:
    """The dialect that a first line such as `sep=;` states."""
    found = re.fullmatch(r'"?sep=([\t -~])"?[,;\t ]*', line.rstrip("\r\n"), re.IGNORECASE)
    if not found:
        return None
    return next((d for d in DIALECTS if d.delimiter == found[1]), Dialect(found[1], found[1]))


def detect_dialect(lines: Sequence[str], separator: str | None) -> Dialect:
    """The dialect that cuts the lines most evenly, and into the most numbers."""
    candidates = [dialect for dialect in DIALECTS if separator in (None, dialect.name)]
    shown = [d for d in candidates if re.search(d.sign or re.escape(d.delimiter), "".join(lines))]
    scores = [_score(dialect, lines) for dialect in shown]
    if not shown or (max(scores) <= 0 and separator is None):
        return candidates[0]  # a single column
    return shown[scores.index(max(scores))]


def _score(dialect: Dialect, lines: Sequence[str]) -> float:
    try:
        rows = [row for row in dialect.split(lines) if any(map(str.strip, row))]
    except csv.Error:  # a long line, left uncut
        return 0
    widths = Counter(len(row) for row in rows)
    width = max(widths, key=lambda width: (widths[width] * min(width, 3), width), default=0)
    if width < 2:
        return 0
    cells = [cell.strip() for row in rows if len(row) == width for cell in row[:50] if cell.strip()]
    texts = [cell for cell in cells if not is_number(cell) and ("\t" in cell or not is_number(tidy(cell)))]
    uncut = sum(bool(re.search("[,;\t]", text)) for text in texts)
    run_together = sum(sum(map(is_number, text.split())) > 1 and not is_date(text) for text in texts)
    # Spaces also cut numbers out of dates and names, so those numbers earn nothing.
    numbers = -0.01 * len(cells) if dialect.name == "space" else len(cells) - len(texts)
    return 2 * widths[width] / len(rows) + (numbers - uncut - 3 * run_together) / max(1, len(cells))
