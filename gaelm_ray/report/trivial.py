"""Where every verdict starts: whether the methods beat the answer that needs no model."""

from collections.abc import Iterator, Mapping
from itertools import chain
from typing import NamedTuple

from gaelm_ray.language import message, tr
from gaelm_ray.report.findings import Finding, Row, by_table, distinct, grouped, is_gain, kind_of
from gaelm_ray.report.wording import amounts, listed, metric_noun, number_format, prose, score
from gaelm_ray.stored.results import StoredResults
from gaelm_ray.stored.tables import TableInfo

MOST_TABLES = 3  # that get a finding each in the headline
MOST_NAMED = 5
ANSWERS = {
    "commonest class": message("the commonest class"),
    "mean": message("the mean"),
    "last value": message("the last value"),
    "last season": message("the last season"),
}


class Standing(NamedTuple):
    """What is said of all the methods of a table, of its only one, and of some among others."""

    of_all: str
    of_one: str
    of_some: str
    caveat: str = ""


STANDINGS = {
    "better": Standing(
        message("Every method clearly beat the trivial answer ({answer}) on {table}."),
        message("{name} clearly beat the trivial answer ({answer}) on {table}."),
        message("{name} clearly beat it."),
    ),
    "lower": Standing(
        message("Every method scored better than the trivial answer ({answer}) on {table}."),
        message("{name} scored better than the trivial answer ({answer}) on {table}."),
        message("{name} scored better, but the significance of this could not be tested."),
        message("The significance of this could not be tested."),
    ),
    "unclear": Standing(
        message("No method clearly beat the trivial answer ({answer}) on {table}."),
        message("{name} did not clearly beat the trivial answer ({answer}) on {table}."),
        message("{name} scored better, but the test cannot rule out chance."),
        message("The score was better, but the test cannot rule out chance."),
    ),
    "behind": Standing(
        message("No method beat the trivial answer ({answer}) on {table}."),
        message("{name} did not beat the trivial answer ({answer}) on {table}."),
        message("{name} did not beat it."),
    ),
}
AHEAD = {"better", "lower"}


def opening(results: StoredResults, names: Mapping[str, str]) -> list[Finding]:
    """A finding for each table, or one for them all."""
    tables = rows_by_table(results)
    if len(tables) <= MOST_TABLES:
        return [finding(results, rows, names) for table in tables.values() for rows in table]
    short = [data for data, table in tables.items() if not set(map(_standing, chain(*table))) <= AHEAD]
    if not short:
        lead = tr("Every method scored better than the trivial answer on all {count:,} data sets.", count=len(tables))
        return [Finding("neutral", lead)]
    lead = tr(
        "On {some:,} of the {total:,} data sets, at least one method did not clearly beat the trivial answer.",
        some=len(short),
        total=len(tables),
    )
    return [Finding("worse", lead, tr("See {tables}.", tables=listed(short, 12)))]


def rows_by_table(results: StoredResults) -> dict[str, list[list[Row]]]:
    """A forecast has a list for each trivial answer, and any other table one list. Several targets count as one."""
    tables = {}
    for data, rows in (by_table(results.trivial) | by_table(results.overall_trivial)).items():
        tables[data] = (
            list(grouped(rows, lambda row: row.baseline).values()) if results.tables[data].horizon else [rows]
        )
    return tables


def finding(results: StoredResults, rows: list[Row], names: Mapping[str, str]) -> Finding:
    """Of one table, with the trivial answer's score and the classes' sizes."""
    first, table = rows[0], results.tables[rows[0].data]
    tone, lead, detail = sentences(rows, names)
    if len(table.target_columns) > 1:
        sentence = message("Over all targets, the trivial answer's {metric} on the test rows was {value}.")
    else:
        sentence = message("The trivial answer's {metric} on the test rows was {value}.")
    value = score(first.metric, first.baseline_mean, number_format(first.metric, [first.baseline_mean]))
    own_score = tr(sentence, metric=metric_noun(first.metric), value=value)
    return Finding(tone, lead, prose([detail, own_score, *_remarks(table)]))


def _remarks(table: TableInfo) -> Iterator[str]:
    if set(table.seasons) == {1}:
        yield tr("The training rows show no season, so there is no last season to beat.")
    if table.uneven:
        pairs = zip(table.class_counts, table.target_columns, strict=True)
        counts, column = max(pairs, key=lambda pair: max(pair[0]) / min(filter(None, pair[0])))
        sizes = sorted(zip(counts, column.categories, strict=True), reverse=True)
        ends = sizes if len(sizes) <= MOST_NAMED else [sizes[0], sizes[-1]]
        yield tr(
            "The classes are imbalanced (the number of rows is {amounts}), so methods are compared on balanced "
            "accuracy, the mean of the classes' recalls. The balanced error is "
            "its shortfall from 100\N{NO-BREAK SPACE}%.",
            amounts=amounts({str(name): f"{count:,}" for count, name in ends}),
        )


def sentences(rows: list[Row], names: Mapping[str, str]) -> Finding:
    """Of one table, with no figures."""
    answers = distinct(tr(ANSWERS[answer]) for row in rows for answer in row.baseline.split(" or "))
    fields = {"answer": listed(answers, style="or"), "table": rows[0].data}
    standings = grouped(rows, _standing)
    tone = "neutral" if standings.keys() <= AHEAD else "worse"
    if len(standings) == 1:
        said = STANDINGS[next(iter(standings))]
        lead = tr(said.of_all if len(rows) > 1 else said.of_one, name=names[rows[0].method], **fields)
        return Finding(tone, lead, said.caveat and tr(said.caveat))
    if standings.keys() <= AHEAD:
        lead = STANDINGS["lower"].of_all
    elif standings.keys() == {"lower", "behind"}:
        lead = message("Not every method scored better than the trivial answer ({answer}) on {table}.")
    elif "better" in standings:
        lead = message("Not every method clearly beat the trivial answer ({answer}) on {table}.")
    else:
        lead = STANDINGS["unclear"].of_all
    parts = [
        tr(said.of_some, name=listed([names[row.method] for row in standings[standing]]))
        for standing, said in STANDINGS.items()
        if standing in standings
    ]
    return Finding(tone, tr(lead, **fields), prose(parts))


def _standing(row: Row) -> str:
    kind = kind_of(row)
    return kind if kind in STANDINGS and is_gain(row) else "behind"
