"""The report's files: report.html, figures/, summary.tex and summary.xlsx."""

from collections.abc import Callable

from gaelm_ray.report.gallery import Gallery
from gaelm_ray.report.latex import latex_tables
from gaelm_ray.report.page import page
from gaelm_ray.report.painters import Painters
from gaelm_ray.report.tabulation import Tabulation
from gaelm_ray.report.verdict import Verdict
from gaelm_ray.report.workbook import sheets
from gaelm_ray.stored.results import StoredResults
from gaelm_ray.tables.writing import workbook_file

SUFFIXES = (".svg", ".png")


def report_files(
    results: StoredResults, painters: Painters, repeat: int | None, is_free: Callable[[str], bool]
) -> dict[str, bytes]:
    """Each file's content under its path from the results folder. A figure takes a name whose files are free."""
    gallery = Gallery(results, repeat, is_free=lambda name: all(is_free(f"figures/{name}{s}") for s in SUFFIXES))
    tabulation = Tabulation(Verdict(results))
    drawn = painters.draw([exhibit.chart for exhibit in gallery.exhibits.values()])
    figures = dict(zip(gallery.exhibits, drawn, strict=True))
    html = page(tabulation, gallery, {name: svg for name, (svg, _) in figures.items()})
    files = {"report.html": html.encode(errors="replace")}
    for name, pair in figures.items():
        files |= {f"figures/{name}{suffix}": file for suffix, file in zip(SUFFIXES, pair, strict=True)}
    return files | {"summary.tex": latex_tables(tabulation).encode(), "summary.xlsx": workbook_file(sheets(tabulation))}
