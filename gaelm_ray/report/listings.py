"""The tables of one data set, each under its caption, in the order in which the page and LaTeX set them."""

from collections.abc import Iterator
from typing import NamedTuple

from gaelm_ray.catalog import METHODS
from gaelm_ray.language import message, tr
from gaelm_ray.report.findings import Row, by_table, distinct, grouped
from gaelm_ray.report.tabulation import Grid, Tabulation, ci_heading, interval
from gaelm_ray.report.wording import MISSING, capitalised, listed, metric_name, number, prose

MOST_DETAILED = 60  # rows of single targets, classes or inputs
MOST_RANKED = 10  # inputs of one label
NODES = {
    "ensemble": message("An ensemble's nodes are those of all its members."),
    "kernel": message("A kernel ELM has a node for each centre of its kernel."),
}


class Listing(NamedTuple):
    title: str
    caption: str
    grid: Grid
    rest: str  # the file that has the rows that were left out
    is_open: bool = False  # on the page
    for_paper: bool = True


def main_listing(tabulation: Tabulation, data: str, most: int) -> Listing:
    grid = tabulation.scores(data, most)
    caption = prose(_main_caption(tabulation, data, grid.header))
    return Listing(tr("Mean ± standard deviation"), caption, grid, "summary.xlsx", is_open=True)


def _main_caption(tabulation: Tabulation, data: str, header: list[str]) -> Iterator[str]:
    table = tabulation.results.tables[data]
    if table.fixed_test_set:
        yield tr("Scores on {table}, as mean ± standard deviation over the repeats on one test set.", table=data)
    else:
        yield tr("Scores on {table}, as mean ± standard deviation over the splits.", table=data)
    if tabulation.has_several(data) and table.task == "classification":
        yield tr("Each score is the mean over the {count:,} targets.", count=len(table.target_columns))
    elif tabulation.has_several(data):
        yield tr(
            "The normalised RMSE is the root mean square, over the {count:,} targets, of each one's RMSE divided "
            "by its standard deviation.",
            count=len(table.target_columns),
        )
    if tr("Hidden nodes") in header:
        yield tr("The number of hidden nodes is the median over the runs.")
        codes = {METHODS[entry.settings["method"]].code for entry in tabulation.results.groups[data]}
        yield from (tr(sentence) for code, sentence in NODES.items() if code in codes)
    if tr("Evaluations") in header:
        yield tr("Evaluations are those of the fitness function in one split, on average.")


class Listings:
    def __init__(self, tabulation: Tabulation) -> None:
        self.tabulation, self.results, self.names = tabulation, tabulation.results, tabulation.names
        self.classes, self.importances = by_table(self.results.classes), by_table(self.results.importances)
        self.chosen = by_table(self.results.chosen_inputs)

    def of(self, data: str, most: int) -> list[Listing]:
        """The main table comes first, if any split has finished. A listing with no rows has only its caption."""
        tabulation, few = self.tabulation, min(most, MOST_DETAILED)
        scores = main_listing(tabulation, data, most)
        found = [
            Listing(tr("Paired differences"), self._tests(data), tabulation.comparisons(data, most), "summary.xlsx"),
            Listing(
                tr("Scores by target"),
                tr("Scores on {table} for each target, as mean ± standard deviation.", table=data),
                tabulation.target_scores(data, few),
                "summary.xlsx",
            ),
            Listing(
                tr("Paired differences by target"),
                self._tests(data),
                tabulation.target_comparisons(data, few),
                "comparisons.csv",
            ),
            self._classes(data, few),
            self._chosen(data, few),
            Listing(
                tr("Every metric, with intervals"),
                tr("Mean ± standard deviation, and the confidence interval of the mean test score."),
                tabulation.intervals(data, few if tabulation.has_several(data) else most),
                "summary.csv",
                for_paper=False,
            ),
            Listing(
                tr("Time taken"),
                tr("The mean time of one split, over all the hidden sizes that it tried."),
                tabulation.seconds(data, most),
                "summary.xlsx",
                for_paper=False,
            ),
        ]
        return [listing for listing in [scores, *found] if listing.grid.rows] + list(self._importances(data, few))

    def _tests(self, data: str) -> str:
        table = self.results.tables[data]
        if table.tested_in_time:
            test = message("Intervals and p are from the Diebold-Mariano test, with Holm's correction.")
        elif table.fixed_test_set:
            test = message("With one fixed test set, no significance test applies.")
        else:
            test = message("Intervals and p are from the corrected resampled t-test, with Holm's correction.")
        return prose([tr("Paired differences in test score on {table}.", table=data), tr(test)])

    def _classes(self, data: str, most: int) -> Listing:
        """A class's rows stand together, the rarest class first."""
        found = self.classes.get(data, [])
        alike = grouped(found, lambda row: (row.target, row[3])).values()  # `class` is no name for a field
        rows = [
            [row.target, str(row[3]), self.names[row.method], f"{row.tested:,}"]
            + [number(value, ".3f") for value in (row.precision, row.recall, row.f1, row.auc)]
            for row in [row for own in sorted(alike, key=lambda own: own[0].tested) for row in own][:most]
        ]
        header = [tr("Target"), tr("Class"), tr("Method"), tr("Test rows")]
        header += [capitalised(metric_name(metric)) for metric in ("precision", "recall", "f1", "auc")]
        grid = Grid(header, rows, 3, len(found) - len(rows))
        caption = tr("Scores on {table} for each class, from the test rows of all runs together.", table=data)
        several, uneven = self.tabulation.has_several(data), self.results.tables[data].uneven
        shown = grid if several else grid.without(0)
        return Listing(tr("Scores by class"), caption, shown, "classes.csv", is_open=uneven and not several)

    def _chosen(self, data: str, most: int) -> Listing:
        """Every method of a split gets the same inputs, so the label that has gone furthest speaks for all."""
        labels = grouped(self.chosen.get(data, []), lambda row: row.method).values()
        found = max(labels, key=lambda own: own[0].n, default=[])
        chosen = [row for row in found if row.chosen]
        rows = [[row.input, f"{row.chosen:,}/{row.n:,}"] for row in chosen[:most]]
        caption = tr("How often each input of {table} was chosen, from the training rows alone.", table=data)
        if never := [row.input for row in found if not row.chosen]:
            caption = prose([caption, tr("Never chosen: {names}.", names=listed(never))])
        grid = Grid([tr("Input"), tr("Times chosen")], rows, 1, len(chosen) - len(rows))
        return Listing(tr("Chosen inputs"), caption, grid, "summary.xlsx", is_open=len(rows) <= MOST_RANKED)

    def _importances(self, data: str, most: int) -> Iterator[Listing]:
        if not (found := self.importances.get(data)):
            return
        steady = grouped((row for row in found if row.steady), lambda row: row.method)
        shown = [row for own in steady.values() for row in own[:MOST_RANKED]][:most]
        header = [tr("Method"), tr("Input"), tr("Rank"), tr("Importance"), ci_heading()]
        grid = Grid(header, list(map(self._importance, shown)), 2, sum(map(len, steady.values())) - len(shown))
        if self.results.tables[data].task == "classification":
            meaning = message(
                "The importance of an input of {table} is the rise in the Brier score on the test rows when it is "
                "shuffled, as a share of the target's variance (mean ± standard deviation)."
            )
        else:
            meaning = message(
                "The importance of an input of {table} is the fall in R² on the test rows when it is shuffled "
                "(mean ± standard deviation)."
            )
        ranked = tr("Only inputs whose importance was significantly above zero, allowing for their number, are ranked.")
        caption = prose([tr(meaning, table=data), ranked])
        if unranked := distinct(self.names[row.method] for row in found if row.method not in steady):
            caption = prose([caption, tr("For {names}, there was no such input.", names=listed(unranked))])
        yield Listing(tr("Importance of the inputs"), caption, grid, "importances.csv")

    def _importance(self, row: Row) -> list[str]:
        mean, deviation = number(row.importance, ".3f"), number(row.std, ".3f")
        spread = mean if deviation == MISSING else f"{mean} ± {deviation}"
        return [self.names[row.method], row.input, f"{row.rank:.0f}", spread, interval(row.ci_low, row.ci_high, ".3f")]
