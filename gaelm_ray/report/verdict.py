"""What the comparisons allow one to say, and in which order. No score has a say in which methods come first."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from gaelm_ray.catalog import METHODS
from gaelm_ray.language import tr
from gaelm_ray.report import trivial
from gaelm_ray.report.budgets import Budgets
from gaelm_ray.report.findings import Finding, Row, by_table, distinct, grouped, tone_of, turned
from gaelm_ray.report.outcomes import Outcomes
from gaelm_ray.report.wording import paper_names, prose
from gaelm_ray.stored.entry import Entry
from gaelm_ray.stored.pairs import SWITCHES, baseline_of, is_evolved, is_genetic, switch_between
from gaelm_ray.stored.results import StoredResults

MOST_FEATURED = 3


class Verdict:
    """`rows` has a comparison for each table and pair: of its one target, or of its overall score."""

    def __init__(self, results: StoredResults) -> None:
        self.results, self.names = results, paper_names(results.methods)
        self.target_rows = by_table(results.comparisons)
        self.rows = self.target_rows | by_table(results.overall_comparisons)
        self.trivial = trivial.rows_by_table(results)
        self.baselines = {data: baseline_of(group).label for data, group in results.groups.items()}
        self.genetic = distinct(entry.label for entry in results.entries if is_genetic(entry))
        self.budgets, self._outcomes = Budgets(results, self.names), Outcomes(self.names, results.tables)
        self._entries = {(entry.data, entry.label): entry for entry in results.entries}
        self.tests = int(results.comparisons.p.notna().sum())
        in_time = {results.tables[data].tested_in_time for data in results.comparisons.dropna(subset="p").data.unique()}
        self.tested_in_time, self.tested_over_splits = True in in_time, False in in_time

    def correction(self) -> str:
        if overall := int(self.results.overall_comparisons.p.notna().sum()):
            return tr(
                "The p-values and confidence intervals were adjusted by Holm's method, separately for the comparisons "
                "of single targets ({count:,}) and for those of overall scores ({overall:,}).",
                count=self.tests,
                overall=overall,
            )
        if self.tests < 2:
            return ""
        return tr(
            "The p-values and confidence intervals were adjusted by Holm's method for {count:,} comparisons.",
            count=self.tests,
        )

    def headline(self) -> list[Finding]:
        return [*trivial.opening(self.results, self.names), *(self._across_tables() or [self._nothing_compared()])]

    def findings(self, data: str) -> list[Finding]:
        """Of one table. Where the headline had no room for its trivial answer, that comes first."""
        answers = self.trivial.get(data, []) if len(self.trivial) > trivial.MOST_TABLES else []
        found = [trivial.finding(self.results, rows, self.names) for rows in answers]
        every = self.rows.get(data, [])
        featured, others = self._featured(every)
        told = len(self.results.tables) == 1  # the headline has all that has no figures
        for label, rows in featured.items():
            found += map(self._in_figures, rows)
            if not told and (rivals := self._with_rivals(label, every, featured)):
                found.append(self._in_brief(rivals, placed=False))
        found += [self._in_brief(others, placed=False)] if others and not told else []
        return found + [self._in_figures(row) for row in self._switched(every)[: 2 * MOST_FEATURED]]

    def _across_tables(self) -> list[Finding]:
        """A win over the baseline must not hide a loss to another method."""
        every, placed = list(chain(*self.rows.values())), len(self.results.tables) > 1
        featured, others = self._featured(every)
        found = []
        for label, rows in featured.items():
            rivals = self._with_rivals(label, every, featured)
            more = chain(self._outcomes.steadiness(rows, placed), self._outcomes.errors(rivals, placed))
            found.append(self._in_brief(rows, placed, more, rivals))
        return found + [self._in_brief(rows, placed) for rows in (others, self._switched(every)) if rows]

    def _nothing_compared(self) -> Finding:
        if not any(len(entry.splits) for entry in self.results.entries):
            return Finding("neutral", tr("No repeat has finished, so there is nothing to conclude yet."))
        if all(len(group) == 1 for group in self.results.groups.values()):
            return Finding("neutral", tr("Only one method was run, so there is nothing to compare it with."))
        return Finding("neutral", tr("No method shares a finished split with the baseline, so none is compared."))

    def _featured(self, every: Sequence[Row]) -> tuple[dict[str, list[Row]], list[Row]]:
        """Of the comparisons with a table's baseline: those of each label that gets a finding of its own, and the rest.

        Of many labels, those are the plainest of each kind of evolved model.
        """
        rows = [row for row in every if self._meets_baseline(row) and not self._is_switch(row)]
        by_label = grouped(rows, lambda row: row.method)
        labels = list(by_label)
        if len(labels) > MOST_FEATURED:
            entries = [self._entries[own[0].data, label] for label, own in by_label.items()]
            kinds = grouped(filter(is_evolved, entries), lambda entry: METHODS[entry.settings["method"]].code)
            labels = [min(kind, key=_additions).label for kind in kinds.values()]
        return {label: by_label[label] for label in labels}, [row for row in rows if row.method not in labels]

    def _with_rivals(self, label: str, every: Sequence[Row], featured: Iterable[str]) -> list[Row]:
        """The label's other comparisons, from its side. That of two featured labels is told once."""
        own = [row for row in every if row.method == label and not self._meets_baseline(row)]
        met = [row for row in every if row.baseline == label and row.method not in featured]
        return [row for row in own if not self._is_switch(row)] + [turned(r) for r in met if not self._is_switch(r)]

    def _meets_baseline(self, row: Row) -> bool:
        """With or without its switches, as a method is met in its most alike form."""
        met, baseline = (self.results.methods[label] for label in (row.baseline, self.baselines[row.data]))
        return met is baseline or all(
            met.get(key) == baseline.get(key) for key in met | baseline if key not in SWITCHES
        )

    def _is_switch(self, row: Row) -> bool:
        """Whether it is of one method with and without a setting, such as `select_inputs`."""
        return bool(switch_between(self._entries[row.data, row.method], self._entries[row.data, row.baseline]))

    def _switched(self, every: Sequence[Row]) -> list[Row]:
        return list(filter(self._is_switch, every))

    def _in_brief(self, rows: list[Row], placed: bool, more: Iterable[str] = (), rivals: Sequence[Row] = ()) -> Finding:
        detail = prose(chain(more, self.budgets.unevenness([*rows, *rivals])))
        return Finding(tone_of(rows), prose(self._outcomes.errors(rows, placed)), detail)

    def _in_figures(self, row: Row) -> Finding:
        return self._in_brief([row], False, chain(self._outcomes.figures(row), self._by_target(row)))

    def _by_target(self, row: Row) -> Iterator[str]:
        if len(self.results.tables[row.data].target_columns) > 1:
            pair = row.method, row.baseline
            yield from self._outcomes.by_target(
                [r for r in self.target_rows[row.data] if (r.method, r.baseline) == pair]
            )


def _additions(entry: Entry) -> tuple[bool, int]:
    """Another search than the GA, and switches."""
    return not is_genetic(entry), len(entry.settings.keys() & SWITCHES)
