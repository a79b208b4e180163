"""The report's files: report.html, figures/, summary.tex and summary.xlsx."""

from collections.abc import Callable

from gaelm_ray.report.charts import SUFFIXES
from gaelm_ray.report.gallery import Gallery
from gaelm_ray.report.latex import latex_tables
from gaelm_ray.report.page import page
from gaelm_ray.report.painters import Painters
from gaelm_ray.report.tabulation import Tabulation
from gaelm_ray.report.verdict import Verdict
from gaelm_ray.report.workbook import sheets
from gaelm_ray.stored.results import StoredResults
from gaelm_ray.tables.writing import workbook_file


def report_files(
    results: StoredResults, painters: Painters, repeat: int | None, is_free: Callable[[str], bool]
) -> dict[str, bytes]:
    """Each file's content under its path from the results folder. A figure takes a name whose files are free."""
    gallery = Gallery(results, repeat, is_free=lambda name: all(is_free(f"figures/{name}{s}") for s in SUFFIXES))
    drawn = painters.draw([exhibit.chart for exhibit in gallery.exhibits.values()])
    tabulation = Tabulation(Verdict(results))
    tables = {"summary.tex": latex_tables(tabulation).encode(), "summary.xlsx": workbook_file(sheets(tabulation))}
    figures = dict(zip(gallery.exhibits, drawn, strict=True))
    html = page(tabulation, gallery, {name: files[".svg"] for name, files in figures.items()})
    pictures = {f"figures/{name}{suffix}": files[suffix] for name, files in figures.items() for suffix in SUFFIXES}
    return {"report.html": html.encode(errors="replace")} | pictures | tables
