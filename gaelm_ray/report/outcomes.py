"""How comparisons came out, in whole sentences."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from gaelm_ray.language import message, tr
from gaelm_ray.report.findings import Row, distinct, grouped, interval_of, kind_of
from gaelm_ray.report.wording import (
    ListStyle,
    listed,
    metric_noun,
    number,
    number_format,
    p_clause,
    score,
    shown_factor,
)
from gaelm_ray.stored.statistics import FEWEST_FOR_SPREAD, SIGNIFICANCE
from gaelm_ray.stored.tables import TableInfo

MOST_NAMED = 10
MOST_SENTENCES = 6  # for one outcome; more are summed up in one


class Said(NamedTuple):
    """A sentence, and the same with the tables, targets or comparisons that it holds for."""

    plain: str
    placed: str


ERROR = {
    "better": Said(
        message("{name} had a significantly lower {error} than {other}."),
        message("{where}, {name} had a significantly lower {error} than {other}."),
    ),
    "worse": Said(
        message("{name} had a significantly higher {error} than {other}."),
        message("{where}, {name} had a significantly higher {error} than {other}."),
    ),
    "unclear": Said(
        message("{name} did not differ significantly in {error} from {other}."),
        message("{where}, {name} did not differ significantly in {error} from {other}."),
    ),
    "lower": Said(
        message("{name} had a lower {error} than {other}, but its significance could not be tested."),
        message("{where}, {name} had a lower {error} than {other}, but its significance could not be tested."),
    ),
    "higher": Said(
        message("{name} had a higher {error} than {other}, but its significance could not be tested."),
        message("{where}, {name} had a higher {error} than {other}, but its significance could not be tested."),
    ),
    "equal": Said(
        message("{name} had the same {error} as {other}."),
        message("{where}, {name} had the same {error} as {other}."),
    ),
    "undefined": Said(
        message("{name} could not be compared with {other}, as a score is undefined."),
        message("{where}, {name} could not be compared with {other}, as a score is undefined."),
    ),
}
ERROR_NAMES = {  # by whether the comparisons are of balanced accuracy
    frozenset([False]): message("test error"),
    frozenset([True]): message("balanced test error"),
    frozenset([False, True]): message("test error (balanced, where the classes are imbalanced)"),
}
STEADINESS = {
    "better": Said(
        message("{name} varied significantly less over the repeats than {other}."),
        message("{where}, {name} varied significantly less over the repeats than {other}."),
    ),
    "worse": Said(
        message("{name} varied significantly more over the repeats than {other}."),
        message("{where}, {name} varied significantly more over the repeats than {other}."),
    ),
    "unclear": Said(
        message("{name} did not differ significantly in steadiness from {other}."),
        message("{where}, {name} did not differ significantly in steadiness from {other}."),
    ),
}


class Outcomes:
    def __init__(self, names: Mapping[str, str], tables: Mapping[str, TableInfo]) -> None:
        self.names, self.tables = names, tables

    def errors(self, rows: Sequence[Row], placed: bool = False) -> Iterator[str]:
        """A sentence for each outcome. With `placed`, it names its tables."""
        return self._sentences(ERROR, rows, kind_of, placed)

    def steadiness(self, rows: Sequence[Row], placed: bool = False) -> Iterator[str]:
        return self._sentences(STEADINESS, rows, lambda row: row.spread_outcome, placed)

    def _sentences(
        self, said: Mapping[str, Said], rows: Sequence[Row], key: Callable[[Row], str], placed: bool
    ) -> Iterator[str]:
        kinds = grouped(rows, key)
        for kind in filter(kinds.__contains__, said):
            some = kinds[kind]
            # Methods that came out alike against the same others, on the same tables, share a sentence.
            by_method = grouped(some, lambda row: row.method)
            alike = grouped(by_method.values(), lambda own: tuple((row.baseline, row.data) for row in own))
            blocks = [[row for own in same for row in own] for same in alike.values()]
            if len(blocks) > MOST_SENTENCES or not all(map(_is_whole, blocks)):
                where = tr("In {some:,} of {total:,} comparisons", some=len(some), total=len(rows))
                yield tr(said[kind].placed, where=where, **self._sides(some, "or"))
                continue
            for block in blocks:
                sides = self._sides(block, "standard")
                yield (
                    tr(said[kind].placed, where=self._where(block), **sides)
                    if placed
                    else tr(said[kind].plain, **sides)
                )

    def _sides(self, rows: Sequence[Row], style: ListStyle) -> dict[str, str]:
        own, others = (distinct(self.names[getattr(row, side)] for row in rows) for side in ("method", "baseline"))
        error = tr(ERROR_NAMES[frozenset(row.metric == "balanced_accuracy" for row in rows)])
        name = (
            listed(own, MOST_NAMED, style)
            if len(own) <= MOST_NAMED
            else tr("{count:,} of the variations", count=len(own))
        )
        return {"name": name, "other": listed(others, MOST_NAMED, style), "error": error}

    def _where(self, rows: Sequence[Row]) -> str:
        tables = distinct(row.data for row in rows)
        if len(tables) == len(self.tables) > 2:
            return tr("On each of the {count:,} data sets", count=len(tables))
        if len(tables) > MOST_NAMED:
            return tr("On {some:,} of the {total:,} data sets", some=len(tables), total=len(self.tables))
        return tr("On {tables}", tables=listed(tables))

    def by_target(self, rows: Sequence[Row]) -> Iterator[str]:
        """Of one pair on a table with several targets."""
        kinds, sides = grouped(rows, kind_of), self._sides(rows, "standard")
        for kind in filter(kinds.__contains__, ("better", "worse")):
            targets = [row.target for row in kinds[kind]]
            if len(targets) == len(rows):
                where = tr("On each of the {count:,} targets", count=len(rows))
            else:
                sentence = message("On {some:,} of the {total:,} targets ({names})")
                where = tr(sentence, some=len(targets), total=len(rows), names=listed(targets, 4))
            yield tr(ERROR[kind].placed, where=where, **sides)
        if "unclear" in kinds and not kinds.keys() & {"better", "worse"}:
            yield tr(
                "Taken one by one, none of the {count:,} targets showed a significant difference.", count=len(rows)
            )

    def figures(self, row: Row) -> Iterator[str]:
        """The numbers behind one comparison."""
        kind, fixed = kind_of(row), self.tables[row.data].fixed_test_set
        if kind == "undefined":
            return
        form, sides = number_format(row.metric, (row.mean, row.baseline_mean)), self._sides([row], "standard")
        means = {"own": score(row.metric, row.mean, form), "theirs": score(row.metric, row.baseline_mean, form)}
        if len(self.tables[row.data].target_columns) > 1:
            sentence = message(
                "Over all targets, the {metric} on the test rows was {own} for {name} and {theirs} for {other}."
            )
        else:
            sentence = message("The {metric} on the test rows was {own} for {name} and {theirs} for {other}.")
        yield tr(sentence, metric=metric_noun(row.metric), **means, **sides)
        if math.isfinite(row.ci_low_holm):
            yield _difference(row, form)
        if kind == "unclear" and row.p < SIGNIFICANCE:
            yield tr("Taken alone, this difference would be significant, but not after Holm's correction.")
        if kind in ("lower", "higher") and self.tables[row.data].tested_in_time:
            yield tr("The test period is too short for the Diebold-Mariano test, as its errors are not independent.")
        if row.n == 1:
            yield tr("This rests on a single split, and may be luck.") if row.outcome == "untested" else ""
        elif row.wins == row.losses == 0:
            yield tr("The two scored alike in all {count:,} runs.", count=row.n)
        else:
            if fixed:
                sentence = message("{name} was ahead in {wins:,} of the {count:,} repeats and behind in {losses:,}.")
            else:
                sentence = message("{name} was ahead in {wins:,} of the {count:,} splits and behind in {losses:,}.")
            yield tr(sentence, wins=row.wins, losses=row.losses, count=row.n, **sides)
            if kind in ("lower", "higher") and not fixed:
                yield tr("The difference was the same in every split, which leaves the test no variance to judge by.")
            yield from _deviations(row, form, sides)


def _is_whole(rows: Sequence[Row]) -> bool:
    """Whether they hold each of their methods against each of their baselines on each of their tables."""
    return len(rows) == math.prod(len({getattr(row, key) for row in rows}) for key in ("method", "baseline", "data"))


def _difference(row: Row, form: str) -> str:
    factor = shown_factor(row.metric)
    mean, low, high = (number(each * factor, "+" + form) for each in (row.difference, *interval_of(row)))
    if factor > 1:
        sentence = message(
            "The difference was {mean} percentage points (95\N{NO-BREAK SPACE}% CI {low} to {high}; {p})."
        )
    else:
        sentence = message("The difference was {mean} (95\N{NO-BREAK SPACE}% CI {low} to {high}; {p}).")
    return tr(sentence, mean=mean, low=low, high=high, p=p_clause(row.p_holm))


def _deviations(row: Row, form: str, sides: Mapping[str, str]) -> Iterator[str]:
    if row.repeats < 2:
        return
    own, theirs = (number(each * shown_factor(row.metric), form) for each in (row.std, row.baseline_std))
    if row.spread_outcome in ("better", "worse"):
        yield tr(STEADINESS[row.spread_outcome].plain, **sides)
        sentence = message("The standard deviations were {own} and {theirs} ({p}).")
    elif row.spread_outcome == "unclear":
        sentence = message(
            "The standard deviations over the repeats, {own} and {theirs}, did not differ significantly ({p})."
        )
    elif row.repeats < FEWEST_FOR_SPREAD:
        sentence = message(
            "The standard deviations over the repeats were {own} and {theirs}; comparing them takes at least "
            "{fewest} repeats."
        )
    else:
        sentence = message("The standard deviations over the repeats were {own} and {theirs}.")
    yield tr(sentence, own=own, theirs=theirs, p=p_clause(row.spread_p_holm), fewest=FEWEST_FOR_SPREAD)
