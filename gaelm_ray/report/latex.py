"""The summary and the comparisons as LaTeX tables."""

import re
from collections.abc import Iterator

from gaelm_ray.language import tr
from gaelm_ray.report.listings import Listing, Listings
from gaelm_ray.report.tabulation import Tabulation
from gaelm_ray.report.wording import NBSP, more_rows, one_line, prose

FLOAT_ROWS = 40  # what a page holds
MOST_ROWS = 400
MOST_NUMBERS = 5  # columns of them, side by side
PACKAGES, CHINESE = r"\usepackage{booktabs,graphicx}", r"\usepackage{ctex}"
SPELLINGS = str.maketrans(
    {character: "\\" + character for character in "#$%&_{}"}
    | {character: "{" + character + "}" for character in "[]*`"}  # these would join the command or mark before them
    | {"\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", '"': r"{\ttfamily\char34}"}
    | {"±": r"$\pm$", "−": "$-$", "–": r"\textendash{}", "²": r"\textsuperscript{2}", NBSP: "~"}
)


def escape(text: str) -> str:
    return re.sub(r"([-',])(?=\1)", r"\1{}", one_line(text).translate(SPELLINGS))


def latex_tables(tabulation: Tabulation) -> str:
    listings = Listings(tabulation)
    found = [listing for data in tabulation.results.tables for listing in listings.of(data, MOST_ROWS)]
    advice = [
        tr("Tables to {command} or to copy. They need {packages}.", command=r"\input", packages=PACKAGES),
        tr("For Chinese text, add {package} and compile with XeLaTeX.", package=CHINESE),
        tr("Other scripts need XeLaTeX and a font that has them."),
    ]
    preamble = "".join(f"% {line}\n" for line in advice)
    return "\n".join([preamble, *(each for listing in found if listing.for_paper for each in _floats(listing))])


def _floats(listing: Listing) -> Iterator[str]:
    grid, caption = listing.grid, listing.caption
    if grid.left_out:
        caption = prose([caption, more_rows(grid.left_out, listing.rest)])
    for start in range(0, len(grid.rows), FLOAT_ROWS):
        title = prose([caption, tr("Continued.")]) if start else caption
        rows = [grid.header, *grid.rows[start : start + FLOAT_ROWS]]
        lines = [r"\begin{table}[htbp]", r"  \centering\small", rf"  \caption{{{escape(title)}}}"]
        for part in _halves(rows, grid.text_columns):
            lines += _tabular(part, grid.text_columns)
        yield "\n".join([*lines, r"\end{table}"]) + "\n"


def _halves(rows: list[list[str]], text_columns: int) -> list[list[list[str]]]:
    """A wide table is set as two, one under the other, where the page has room: shrunk to fit, it could not be read."""
    numbers = len(rows[0]) - text_columns
    if numbers <= MOST_NUMBERS or 2 * len(rows) > FLOAT_ROWS:
        return [rows]
    middle = text_columns + (numbers + 1) // 2
    return [[row[:middle] for row in rows], [row[:text_columns] + row[middle:] for row in rows]]


def _tabular(rows: list[list[str]], text_columns: int) -> list[str]:
    header, *body = ("    " + " & ".join(map(escape, row)) + r" \\" for row in rows)
    columns = "l" * text_columns + "r" * (len(rows[0]) - text_columns)
    return [
        r"  \par\smallskip",
        r"  \resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"  \begin{{tabular}}{{{columns}}}",
        *(r"    \toprule", header, r"    \midrule", *body, r"    \bottomrule"),
        r"  \end{tabular}}",
    ]
