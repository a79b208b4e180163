"""What the comparisons allow one to say, in plain sentences."""

import math
from collections import Counter
from collections.abc import Callable

from gaelm_ray.report import trivial
from gaelm_ray.report.findings import Finding, Row, grouped, kind_of
from gaelm_ray.report.wording import (
    counted,
    listed,
    metric_noun,
    number,
    number_format,
    p_clause,
    paper_names,
    shown_factor,
)
from gaelm_ray.stored.comparisons import baseline_of, is_genetic, is_grid
from gaelm_ray.stored.results import StoredResults
from gaelm_ray.stored.statistics import FEWEST_FOR_SPREAD, SIGNIFICANCE

DID = {
    "better": "lowered the test error",
    "worse": "raised the test error",
    "unclear": "made no clear difference to the test error",
    "lower": "had a lower test error (not tested for significance)",
    "higher": "had a higher test error (not tested for significance)",
    "equal": "had the same test error",
    "undefined": "could not be compared, as a score is undefined",
}
WAS = {
    "better": "was clearly better than",
    "worse": "was clearly worse than",
    "unclear": "was not clearly different from",
    "lower": "scored better, untested, than",
    "higher": "scored worse, untested, than",
    "equal": "scored the same as",
    "undefined": "could not be compared with",
}
STEADY = {
    "better": "was steadier",
    "worse": "was less steady",
    "unclear": "was not clearly more or less steady",
    "untested": "could not be tested for steadiness",
}


class Verdict:
    def __init__(self, results: StoredResults) -> None:
        self.results, self.names = results, paper_names(results.methods)
        self.rows = grouped(results.comparisons.itertuples(index=False), lambda row: row.data)
        self.trivial = trivial.rows_by_table(results)
        self.tests = int(results.comparisons.p.notna().sum())
        self.baselines = {data: baseline_of(group).label for data, group in results.groups.items()}
        self.grid = any(map(is_grid, results.groups.values()))
        self.genetic = {entry.label for entry in results.entries if is_genetic(entry)}

    def headline(self) -> list[Finding]:
        return [*trivial.opening(self.results, self.names), *self._overall()]

    def findings(self, data: str) -> list[Finding]:
        """Of one table. Where the headline had no room for its trivial answer, that comes first."""
        if len(self.trivial) <= trivial.MOST_TABLES or data not in self.trivial:
            return self._of_table(data)
        return [trivial.finding(self.results, rows, self.names) for rows in self.trivial[data]] + self._of_table(data)

    def _overall(self) -> list[Finding]:
        """Each GA against the baseline, over all tables. In a grid, or with no GA, the labels are counted."""
        every = [row for rows in self.rows.values() for row in rows]
        rows = [row for row in every if row.baseline == self.baselines[row.data]]
        if not rows:
            if not any(len(entry.splits) for entry in self.results.entries):
                return [Finding("neutral", "No repeat has finished, so there is nothing to conclude yet.")]
            if all(len(group) == 1 for group in self.results.groups.values()):
                return [
                    Finding("neutral", "Only one method was run on a table, so there is nothing to compare it with.")
                ]
            return [Finding("neutral", "No method shares a finished split with the baseline, so none is compared.")]
        if self.grid or not self.genetic:
            return [self._counted(rows) for rows in grouped(rows, lambda row: row.baseline).values()]
        pairs, by_table = grouped(rows, lambda row: (row.method, row.baseline)), len(self.results.tables) > 1
        return [self._with_rivals(self._across(rows, by_table), label, every) for (label, _), rows in pairs.items()]

    def _of_table(self, data: str) -> list[Finding]:
        rows, findings = self.rows.get(data, []), []
        if rows and is_grid(self.results.groups[data]) and len({row.method for row in rows}) > 4:
            return [self._counted(rows)]
        several = len(self.results.tables[data].target_columns) > 1
        for own in grouped(rows, lambda row: row.method).values():
            pairs = grouped(own, lambda row: row.baseline)
            if several:
                findings += [self._across(pair, by_table=False) for pair in pairs.values()]
                continue
            findings += map(self._single, pairs.pop(self.baselines[data], []))
            if others := [row for pair in pairs.values() for row in pair]:
                kinds = grouped(others, kind_of)
                parts = [f"{WAS[k]} {listed([self.names[r.baseline] for r in kinds[k]])}" for k in WAS if k in kinds]
                lead = f"{self.names[own[0].method]} {_clauses(parts)}."
                findings.append(Finding(_tone(others), lead))
        return findings

    def _single(self, row: Row) -> Finding:
        name, baseline, kind = self.names[row.method], self.names[row.baseline], kind_of(row)
        lead = f"Compared with {baseline}, {name} {DID[kind]}."
        if kind == "undefined":
            return Finding("neutral", lead)
        form, factor = number_format(row.metric, (row.mean, row.baseline_mean)), shown_factor(row.metric)
        unit, step = ("\N{NO-BREAK SPACE}%", " points") if factor > 1 else ("", "")
        fixed = self.results.tables[row.data].fixed_test_set

        def spell(value: float, sign: str = "") -> str:
            return number(value * factor, sign + form)

        detail = (
            f"Its test {metric_noun(row.metric)} was {spell(row.mean)}{unit} against {spell(row.baseline_mean)}{unit}"
        )
        if math.isfinite(row.ci_low):
            detail += (
                f", a difference of {spell(row.difference, '+')}{step} (95\N{NO-BREAK SPACE}% interval "
                f"{spell(row.ci_low, '+')} to {spell(row.ci_high, '+')}; {p_clause(row.p_holm)})"
            )
        if row.n == 1 and row.outcome != "untested":
            return Finding(_tone([row]), lead, f"{detail}.")
        if row.n == 1:
            return Finding("neutral", lead, f"{detail}, on a single split, which may be luck.")
        units = counted(row.n, "repeat" if fixed else "split")
        if row.wins == row.losses == 0:
            return Finding("neutral", lead, f"{detail}: the two scored alike in each of {units}.")
        detail += f". It was ahead in {row.wins:,} of {units} and behind in {row.losses:,}."
        if kind == "unclear" and row.p < SIGNIFICANCE:
            detail += f" Alone this would be significant, but not among {counted(self.tests, 'comparison')}."
        elif kind in ("lower", "higher") and not fixed:
            detail += " The difference was the same in every split, which leaves the test no variance to judge by."
        deviations = f"standard deviation over the repeats was {spell(row.std)}{step} against {spell(row.baseline_std)}"
        if row.spread_outcome != "untested":
            detail += f" It {STEADY[row.spread_outcome]}: its {deviations} ({p_clause(row.spread_p_holm)})."
        elif row.repeats > 1:
            few = row.repeats < FEWEST_FOR_SPREAD
            why = f"takes {FEWEST_FOR_SPREAD} repeats or more" if few else "has no variance to judge by"
            detail += f" Its {deviations}, but a test of steadiness {why}."
        return Finding(_tone([row]), lead, detail)

    def _across(self, rows: list[Row], by_table: bool) -> Finding:
        """One pair of labels over several tables or targets."""
        targets = Counter(row.data for row in rows)

        def places(some: list[Row], key: str) -> str:
            if len(rows) == 1 and not by_table:
                return ""
            if len(some) == len(rows) > 2:
                noun = "tables" if len(targets) == len(rows) else "targets"
                return f" on {'any of the' if key == 'unclear' else 'all'} {len(rows):,} {noun}"
            if not by_table:
                return f" on {len(some):,} of {len(rows):,} targets ({listed([row.target for row in some], 4)})"
            counts = Counter(row.data for row in some)
            return " on " + listed(
                [
                    data + (f" ({n} of {targets[data]} targets)" if targets[data] > 1 else "")
                    for data, n in counts.items()
                ],
                6,
            )

        kinds, steadiness = grouped(rows, kind_of), grouped(rows, lambda row: row.spread_outcome)
        did = [DID[kind] + places(kinds[kind], kind) for kind in DID if kind in kinds]
        was = [STEADY[key] + places(steadiness[key], key) for key in STEADY if key in steadiness]
        lead = f"Compared with {self.names[rows[0].baseline]}, {self.names[rows[0].method]} {_clauses(did)}."
        return Finding(_tone(rows), lead, f"It {_clauses(was)}.")

    def _counted(self, rows: list[Row]) -> Finding:
        """Many labels against one baseline."""
        if len({row.method for row in rows}) == 1:
            return self._across(rows, by_table=len(self.results.tables) > 1)
        lead = f"Compared with {self.names[rows[0].baseline]}, the other variations {_tally(DID, rows, kind_of)}."
        detail = f"They {_tally(STEADY, rows, lambda row: row.spread_outcome).replace('was ', 'were ')}."
        if better := list(dict.fromkeys(self.names[row.method] for row in rows if row.outcome == "better")):
            detail = f"The gains came from {listed(better, 5)}. {detail}"
        return Finding(_tone(rows), lead, detail)

    def _with_rivals(self, finding: Finding, label: str, rows: list[Row]) -> Finding:
        """A win over the baseline must not hide a loss to another method."""
        rows = [row for row in rows if row.method == label and row.baseline not in self.genetic]
        if not (rows := [row for row in rows if row.baseline != self.baselines[row.data]]):
            return finding
        others = listed(list(dict.fromkeys(self.names[row.baseline] for row in rows)))
        words = {kind: phrase.rpartition(" ")[0].rstrip(",") for kind, phrase in WAS.items()}
        return finding._replace(detail=f"{finding.detail} Against {others}, it {_tally(words, rows, kind_of)}.")


def _tally(words: dict[str, str], rows: list[Row], key: Callable[[Row], str]) -> str:
    found = grouped(rows, key)
    if len(found) == 1:
        extent = f" in {'any of' if 'unclear' in found else 'all'} {len(rows):,} comparisons"
        return words[key(rows[0])] + (extent if len(rows) > 1 else "")
    first, *rest = (f"{words[kind]} in {len(found[kind]):,}" for kind in words if kind in found)
    return _clauses([f"{first} of {len(rows):,} comparisons", *rest])


def _clauses(parts: list[str]) -> str:
    parts = [parts[0], *(part.replace(DID["unclear"], "made no clear difference", 1) for part in parts[1:])]
    return ", and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))


def _tone(rows: list[Row]) -> str:
    clear = {row.outcome for row in rows} & {"better", "worse"}
    return clear.pop() if len(clear) == 1 else "neutral"
