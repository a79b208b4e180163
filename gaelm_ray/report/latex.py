"""The summary and the comparisons as LaTeX tables."""

import re
from collections.abc import Iterator

from gaelm_ray.language import tr
from gaelm_ray.report.listings import Listing, Listings
from gaelm_ray.report.tabulation import Tabulation
from gaelm_ray.report.wording import NBSP, more_rows, one_line, prose

FLOAT_ROWS = 40  # what a page holds
MOST_ROWS = 400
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
    columns = "l" * grid.text_columns + "r" * (len(grid.header) - grid.text_columns)
    for start in range(0, len(grid.rows), FLOAT_ROWS):
        header, *rows = (
            "    " + " & ".join(map(escape, row)) + r" \\"
            for row in [grid.header, *grid.rows[start : start + FLOAT_ROWS]]
        )
        title = prose([caption, tr("Continued.")]) if start else caption
        lines = [
            r"\begin{table}[htbp]",
            r"  \centering\small",
            rf"  \caption{{{escape(title)}}}",
            r"  \resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            rf"  \begin{{tabular}}{{{columns}}}",
            *(r"    \toprule", header, r"    \midrule", *rows, r"    \bottomrule"),
            r"  \end{tabular}}",
            r"\end{table}",
        ]
        yield "\n".join(lines) + "\n"
