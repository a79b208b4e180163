"""report.html, and the shorter view that a notebook shows."""

from base64 import b64encode
from collections.abc import Mapping
from functools import cache
from itertools import groupby
from typing import Any, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined

from gaelm_ray import __version__
from gaelm_ray.report.account import paragraphs
from gaelm_ray.report.cautions import cautions, ranking_sentence, unfinished
from gaelm_ray.report.charts import Exhibit
from gaelm_ray.report.fonts import embedded_font
from gaelm_ray.report.gallery import MOST_TABLES, Gallery
from gaelm_ray.report.tabulation import Grid, Tabulation
from gaelm_ray.report.verdict import Verdict
from gaelm_ray.report.wording import MISSING, counted, listed
from gaelm_ray.stored.results import StoredResults

PAGE_ROWS = 400  # in each kind of table, shared among the data's tables
NOTEBOOK_ROWS = 40
LISTED_ROWS = 60
PICTURE_BYTES = 3_600_000
FONT_MARK = "/*<font>*/"  # no user's text can hold it, since `<` is escaped


class Picture(NamedTuple):
    name: str
    exhibit: Exhibit
    source: str | None  # None where the page is full


@cache
def _templates() -> Environment:
    loader = PackageLoader(__package__)
    return Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)


def notebook_view(results: StoredResults) -> str:
    tabulation = Tabulation(Verdict(results))
    most = max(8, NOTEBOOK_ROWS // len(results.tables))
    scores = {data: tabulation.scores(data, most) for data in list(results.tables)[:MOST_TABLES]}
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
    tables = [_table(tabulation, gallery, view.data, pictures, most) for view in gallery.views]
    html = (
        _templates()
        .get_template("report.html")
        .render(
            title=listed(list(results.tables), 4),
            extent=" · ".join(
                [
                    counted(len(results.tables), "table"),
                    counted(len(results.methods), "variation"),
                    counted(results.protocol["repeats"], "repeat"),
                ]
            ),
            version=__version__,
            tables=tables,
            more_tables=len(results.tables) - len(tables),
            ranks=_ranks(verdict),
            rank_pictures=[pictures[name] for name in gallery.of_table[None]],
            paragraphs=paragraphs(verdict),
            **_opening(verdict),
            **_record(verdict),
        )
    )
    font = embedded_font(html)
    face = (
        f'@font-face{{font-family:"Report Hanzi";src:url(data:font/woff;base64,{b64encode(font).decode()})}}'
        if font
        else ""
    )
    return html.replace(FONT_MARK, face, 1)


def _opening(verdict: Verdict) -> dict[str, Any]:
    ranking = verdict.results.ranking
    return {
        "headline": verdict.headline(),
        "unfinished": unfinished(verdict.results),
        "cautions": list(cautions(verdict)),
        "ranking": ranking_sentence(ranking, verdict.names) if ranking else None,
    }


def _table(
    tabulation: Tabulation, gallery: Gallery, data: str, pictures: Mapping[str, Picture], most: int
) -> dict[str, Any]:
    table, own = tabulation.results.tables[data], [pictures[name] for name in gallery.of_table[data]]
    targets = [picture for picture in own if picture.exhibit.target is not None]
    waiting = [gallery.names[entry.label] for entry in tabulation.results.groups[data] if not len(entry.splits)]
    read = {
        "Source": table.source or "passed in memory",
        "Inputs": listed([c.name for c in table.columns], LISTED_ROWS),
    }
    read |= {
        name: listed(list(map(str, value)), 12) if isinstance(value, list) else value
        for name, value in table.settings.items()
    }
    return {
        "name": data,
        "about": f"{counted(table.rows, 'row')}, {counted(len(table.columns), 'input')}; {table.purpose} of "
        + listed([column.name for column in table.target_columns], 4),
        "findings": tabulation.verdict.findings(data)[:most],
        "waiting": listed(waiting),
        "scores": tabulation.scores(data, most),
        "comparisons": tabulation.comparisons(data, most),
        "intervals": tabulation.intervals(data, most),
        "budgets": tabulation.budgets(data, most),
        "pictures": [picture for picture in own if picture.exhibit.target is None],
        "targets": [
            (target, list(group)) for target, group in groupby(targets, lambda picture: picture.exhibit.target)
        ],
        "cut_short": data in gallery.cut_short,
        "notes": table.said_notes()[:LISTED_ROWS],
        "read": read | {"Fingerprint": table.fingerprint[:16]},
    }


def _ranks(verdict: Verdict) -> Grid:
    ranks = verdict.results.ranking.mean_ranks if verdict.results.ranking else {}
    return _listing(
        ["Method", "Mean rank"], [[verdict.names[label], f"{rank:.2f}"] for label, rank in ranks.items()], 1
    )


def _record(verdict: Verdict) -> dict[str, Any]:
    results, names = verdict.results, verdict.names
    settings = [
        [names[label], label, ", ".join(f"{name} = {value}" for name, value in settings.items())]
        for label, settings in results.methods.items()
    ]
    failures = [
        [
            row.data,
            names[row.method],
            f"repeat {row.repeat}, fold {row.fold}" if row.repeat else "refit",
            str(row.hidden or MISSING),
            row.cause[:300],
        ]
        for row in results.failures.head(LISTED_ROWS).itertuples()
    ]
    machines = [
        [str(row.pop("node")), str(row.pop("processor")), ", ".join(f"{name} {value}" for name, value in row.items())]
        for row in (machine.dropna().to_dict() for _, machine in results.machines.iterrows())
    ]
    return {
        "protocol": ", ".join(f"{name} = {value}" for name, value in results.protocol.items()),
        "settings": _listing(["Method", "Label", "Settings"], settings, 3),
        "failures": Grid(
            ["Table", "Method", "Run", "Hidden", "Cause"], failures, 5, len(results.failures) - len(failures)
        ),
        "machines": _listing(["Node", "Processor", "Versions"], machines, 3),
    }


def _listing(header: list[str], rows: list[list[str]], text_columns: int) -> Grid:
    return Grid(header, rows[:LISTED_ROWS], text_columns, max(0, len(rows) - LISTED_ROWS))
