"""Where every verdict starts: whether the methods beat the answer that needs no model."""

from collections.abc import Mapping
from itertools import chain
from typing import NamedTuple

from gaelm_ray.report.findings import Finding, Row, grouped, is_gain, kind_of
from gaelm_ray.report.wording import NBSP, counted, listed, metric_noun, number, number_format, shown_factor
from gaelm_ray.stored.results import StoredResults

MOST_TABLES = 3  # that get a finding each in the headline
MOST_NAMED = 5


class Standing(NamedTuple):
    """What is said of all the methods of a table, of its only one, and of some among others."""

    of_all: str
    of_one: str
    of_some: str
    caveat: str = ""


STANDINGS = {
    "better": Standing("Every method clearly beat", "clearly beat", "clearly beat it"),
    "lower": Standing(
        "Every method scored better than",
        "scored better than",
        "scored better, with no test of significance",
        "There was no test of significance.",
    ),
    "unclear": Standing(
        "No method clearly beat",
        "did not clearly beat",
        "scored better, but the test cannot rule out chance",
        "The score was better, but the test cannot rule out chance.",
    ),
    "behind": Standing("No method beat", "did not beat", "did not beat it"),
}
AHEAD = {"better", "lower"}


def opening(results: StoredResults, names: Mapping[str, str]) -> list[Finding]:
    """A finding for each table, or one for them all."""
    tables = rows_by_table(results)
    if len(tables) <= MOST_TABLES:
        return [finding(results, rows, names) for table in tables.values() for rows in table]
    short = [data for data, table in tables.items() if not set(map(_standing, chain(*table))) <= AHEAD]
    if not short:
        return [
            Finding("neutral", f"Every method scored better than the trivial answer on all {len(tables):,} tables.")
        ]
    lead = f"Some method did not clearly beat the trivial answer on {len(short):,} of {len(tables):,} tables."
    return [Finding("worse", lead, f"See {listed(short, 12)}.")]


def rows_by_table(results: StoredResults) -> dict[str, list[list[Row]]]:
    """A forecast has a list for each trivial answer, and any other table one list."""
    tables = {}
    for data, rows in grouped(results.trivial.itertuples(index=False), lambda row: row.data).items():
        tables[data] = (
            list(grouped(rows, lambda row: row.baseline).values()) if results.tables[data].horizon else [rows]
        )
    return tables


def finding(results: StoredResults, rows: list[Row], names: Mapping[str, str]) -> Finding:
    """Of one table, with the trivial answer's score and the classes' sizes."""
    first, table = rows[0], results.tables[rows[0].data]
    tone, lead, detail = sentences(rows, names)
    if len(table.target_columns) == 1:
        factor = shown_factor(first.metric)
        value = number(first.baseline_mean * factor, number_format(first.metric, [first.baseline_mean]))
        unit = f"{NBSP}%" if factor > 1 else ""
        detail = f"That answer's test {metric_noun(first.metric)} was {value}{unit}. {detail}".strip()
    if set(table.seasons) == {1}:
        detail += " The training rows show no season, so there is no last season to beat."
    if table.uneven:
        column, counts = table.target_columns[0], table.class_counts[0]
        sizes = sorted(zip(counts, column.categories, strict=True), reverse=True)
        ends = sizes if len(sizes) <= MOST_NAMED else [sizes[0], sizes[-1]]
        rows_of = listed([f"{counted(count, 'row')} of {name}" for count, name in ends])
        detail += (
            f" The classes are uneven, with {rows_of}, so methods are compared on balanced accuracy: the mean share "
            "found of each class."
        )
    return Finding(tone, lead, detail.strip())


def sentences(rows: list[Row], names: Mapping[str, str]) -> Finding:
    """Of one table, with no figures."""
    answers = " or ".join(dict.fromkeys(f"the {row.baseline}" for row in rows))
    answer = f"the trivial answer ({answers}) on {rows[0].data}"
    standings, targets = grouped(rows, _standing), len({row.target for row in rows})
    tone = "neutral" if standings.keys() <= AHEAD else "worse"
    methods = list(dict.fromkeys(row.method for row in rows))
    if len(standings) == 1:
        words = STANDINGS[next(iter(standings))]
        subject = words.of_all if len(methods) > 1 else f"{names[methods[0]]} {words.of_one}"
        return Finding(tone, f"{subject} {answer}.", words.caveat)
    if standings.keys() <= AHEAD:
        lead = STANDINGS["lower"].of_all
    else:
        lead = "Not every method beat" if standings.keys() & AHEAD else STANDINGS["unclear"].of_all
    parts = []
    for standing, words in STANDINGS.items():
        counts = {method: len(own) for method, own in grouped(standings.get(standing, []), lambda r: r.method).items()}
        who = [names[m] + (f" (on {n:,} of {targets:,} targets)" if n < targets else "") for m, n in counts.items()]
        if who:
            parts.append(f"{listed(who, MOST_NAMED)} {words.of_some}.")
    return Finding(tone, f"{lead} {answer}.", " ".join(parts))


def _standing(row: Row) -> str:
    kind = kind_of(row)
    return kind if kind in STANDINGS and is_gain(row) else "behind"
