"""report.html, and the shorter view that a notebook shows."""

from base64 import b64encode
from collections.abc import Mapping
from functools import cache
from itertools import groupby
from typing import Any, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined

from gaelm_ray import __version__
from gaelm_ray.language import current_language, message, tr, tr_count
from gaelm_ray.report.account import paragraphs
from gaelm_ray.report.cautions import cautions, ranking_sentence, unfinished
from gaelm_ray.report.charts import Exhibit
from gaelm_ray.report.fonts import font_face
from gaelm_ray.report.gallery import MOST_TABLES, Gallery
from gaelm_ray.report.listings import Listings, main_listing
from gaelm_ray.report.record import LISTED_ROWS, first_rows, record, spelled
from gaelm_ray.report.tabulation import Grid, Tabulation
from gaelm_ray.report.verdict import Verdict
from gaelm_ray.report.wording import listed, more_rows
from gaelm_ray.stored.results import StoredResults
from gaelm_ray.stored.tables import TableInfo

PAGE_ROWS = 400  # in each kind of table, shared among the data's tables
NOTEBOOK_ROWS = 40
PICTURE_BYTES = 3_600_000
FONT_MARK = "/*<font>*/"  # no user's text can hold it, since `<` is escaped
PURPOSES = {
    "classification": message("classification of {targets}"),
    "regression": message("regression of {targets}"),
    "forecast": message("forecast of {targets}"),
}


class Picture(NamedTuple):
    name: str
    exhibit: Exhibit
    source: str | None  # None where the page is full


@cache
def _templates() -> Environment:
    loader = PackageLoader(__package__)
    made = Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    made.globals |= {"tr": tr, "tr_count": tr_count, "more_rows": more_rows, "language": current_language}
    return made


def notebook_view(results: StoredResults) -> str:
    tabulation = Tabulation(Verdict(results))
    most = max(8, NOTEBOOK_ROWS // len(results.tables))
    scores = [main_listing(tabulation, data, most) for data in list(results.tables)[:MOST_TABLES]]
    return _templates().get_template("notebook.html").render(scores=scores, **_opening(tabulation.verdict))


def page(tabulation: Tabulation, gallery: Gallery, drawings: Mapping[str, bytes]) -> str:
    """`drawings` has each exhibit's SVG."""
    verdict, results = tabulation.verdict, tabulation.results
    pictures, room = {}, PICTURE_BYTES
    for name, exhibit in gallery.exhibits.items():
        source = "data:image/svg+xml;base64," + b64encode(b" ".join(drawings[name].split())).decode()
        room -= len(source)
        pictures[name] = Picture(name, exhibit, source if room >= 0 else None)
    most = max(12, PAGE_ROWS // len(gallery.views))
    listings = Listings(tabulation)
    tables = [_table(listings, gallery, view.data, pictures, most) for view in gallery.views]
    html = (
        _templates()
        .get_template("report.html")
        .render(
            title=listed(list(results.tables), 4),
            extent=" · ".join(
                [
                    tr_count("{count:,} data set", "{count:,} data sets", len(results.tables)),
                    tr_count("{count:,} method", "{count:,} methods or variations", len(results.methods)),
                    tr_count("{count:,} repeat", "{count:,} repeats", results.protocol["repeats"]),
                ]
            ),
            version=__version__,
            tables=tables,
            more_tables=len(results.tables) - len(tables),
            ranks=_ranks(verdict),
            rank_pictures=[pictures[name] for name in gallery.of_table[None]],
            paragraphs=paragraphs(verdict),
            **_opening(verdict),
            **record(verdict),
        )
    )
    return html.replace(FONT_MARK, font_face(html), 1)


def _opening(verdict: Verdict) -> dict[str, Any]:
    ranking = verdict.results.ranking
    return {
        "headline": verdict.headline(),
        "unfinished": unfinished(verdict.results),
        "cautions": cautions(verdict),
        "ranking": ranking_sentence(ranking, verdict.names) if ranking else None,
    }


def _table(
    listings: Listings, gallery: Gallery, data: str, pictures: Mapping[str, Picture], most: int
) -> dict[str, Any]:
    results, verdict = listings.results, listings.tabulation.verdict
    table, own = results.tables[data], [pictures[name] for name in gallery.of_table[data]]
    targets = [picture for picture in own if picture.exhibit.target is not None]
    given = {name: value[:LISTED_ROWS] if isinstance(value, list) else value for name, value in table.settings.items()}
    return {
        "name": data,
        "about": _about(table),
        "findings": verdict.findings(data)[:most],
        "waiting": listed([verdict.names[entry.label] for entry in results.groups[data] if not len(entry.splits)]),
        "listings": listings.of(data, most),
        "pictures": [picture for picture in own if picture.exhibit.target is None],
        "targets": [
            (target, list(group)) for target, group in groupby(targets, lambda picture: picture.exhibit.target)
        ],
        "cut_short": data in gallery.cut_short,
        "notes": table.said_notes()[:LISTED_ROWS],
        "source": table.source,
        "inputs": listed([column.name for column in table.columns], LISTED_ROWS),
        "settings": spelled(given),
        "fingerprint": table.fingerprint[:16],
    }


def _about(table: TableInfo) -> str:
    rows = tr_count("{count:,} row", "{count:,} rows", table.rows)
    inputs = tr_count("{count:,} input", "{count:,} inputs", len(table.columns))
    purpose = tr(PURPOSES[table.purpose], targets=listed([column.name for column in table.target_columns], 4))
    return " · ".join([rows, inputs, purpose] if table.columns else [rows, purpose])


def _ranks(verdict: Verdict) -> Grid:
    ranks = verdict.results.ranking.mean_ranks if verdict.results.ranking else {}
    rows = [[verdict.names[label], f"{rank:.2f}"] for label, rank in ranks.items()]
    return first_rows([tr("Method"), tr("Mean rank")], rows, 1)
