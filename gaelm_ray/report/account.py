"""The method in prose, from what the runs recorded, for a user to adapt for a paper."""

from collections.abc import Iterator, Sequence

from gaelm_ray import __version__
from gaelm_ray.language import message, tr, tr_count
from gaelm_ray.report.facts import runs_of
from gaelm_ray.report.findings import distinct, grouped
from gaelm_ray.report.model_account import model_paragraphs
from gaelm_ray.report.verdict import Verdict
from gaelm_ray.report.wording import listed, prose, span
from gaelm_ray.stored.entry import Entry
from gaelm_ray.stored.labels import base_of
from gaelm_ray.stored.tables import TableInfo

MOST_TABLES = 6
MOST_MODELS = 32
OWN_MODEL = ("search", "estimator", "loss", "select_inputs", "class_weight")  # a change in one makes another model


def paragraphs(verdict: Verdict) -> list[str]:
    """Of the labels in a grid, the first of each model is described."""
    results = verdict.results
    by_label = grouped((entry for entry in results.entries if len(entry.splits)), lambda entry: entry.label)
    begun = [label for label in results.methods if label in by_label]
    models = grouped(begun, lambda label: (base_of(label), *map(results.methods[label].get, OWN_MODEL)))
    described = [labels[0] for labels in models.values()][:MOST_MODELS]
    runs = [run for label in described for run in runs_of(by_label[label], verdict.names[label])]
    *found, last = model_paragraphs(runs, {data for data, table in results.tables.items() if table.horizon})
    if len(described) < len(begun):
        last = prose([last, tr("In all, {count:,} variations of method and settings were run.", count=len(begun))])
        if results.varied:
            last = prose([last, tr("The settings that were varied were {names}.", names=listed(list(results.varied)))])
    return list(filter(None, [*found, last, prose(_protocol(verdict))]))


def _protocol(verdict: Verdict) -> Iterator[str]:
    results = verdict.results
    for data, table in list(results.tables.items())[:MOST_TABLES]:
        yield _split(data, table)
        yield from _kept_whole(table)
        yield _repeats(table, results.groups[data])
    if len(results.tables) > MOST_TABLES:
        yield tr("In all, there were {count:,} data sets.", count=len(results.tables))
    yield tr("Every method saw the same splits, and no test row was used to fit a model or to choose its settings.")
    if uneven := [data for data, table in results.tables.items() if table.uneven]:
        sentence = message(
            "As the classes of {tables} are imbalanced, methods were compared there on balanced accuracy."
        )
        yield tr(sentence, tables=listed(uneven))
    if verdict.tests:
        yield from _tests(verdict)
    if results.ranking and results.ranking.p >= 0:
        yield tr("The methods' ranks over the data sets were compared by Friedman's test.")
    sentence = message("The software was gaelm_ray {version}, with the random seed {seed}.")
    versions = distinct(str(version).partition("+")[0] for version in results.machines.get("gaelm_ray", [__version__]))
    yield tr(sentence, version=listed(versions), seed=results.protocol["seed"])


def _split(data: str, table: TableInfo) -> str:
    kind, fields = table.splitter.kind, {"table": data, "train": table.train_rows, "test": table.test_rows}
    if table.horizon:
        return tr_count(
            "The first {train:,} rows of {table} were used for training. From origins in the last {test:,} rows, "
            "forecasts were made {count:,} step ahead, each from the values before its origin and with no refit.",
            "The first {train:,} rows of {table} were used for training. From origins in the last {test:,} rows, "
            "forecasts were made up to {count:,} steps ahead, each from the values before its origin and with no "
            "refit.",
            table.horizon,
            **fields,
        )
    if kind == "kfold":
        sentence = message("The {rows:,} rows of {table} were divided at random for {folds}-fold cross-validation.")
    elif kind == "given":
        sentence = message(
            "For {table}, {train:,} rows were used for training and a separate set of {test:,} for testing."
        )
    elif kind == "random" and table.kept_whole:
        sentence = message(
            "The {rows:,} rows of {table} were split at random into about {train:,} training and {test:,} test rows."
        )
    elif kind == "random":
        sentence = message(
            "The {rows:,} rows of {table} were split at random into {train:,} training and {test:,} test rows."
        )
    elif table.kept_whole:
        sentence = message(
            "The rows of {table} were kept in order: about {train:,} earlier ones were used for training and about "
            "{test:,} later ones for testing."
        )
    else:
        sentence = message(
            "The rows of {table} were kept in order: the first {train:,} were used for training and the last {test:,} "
            "for testing."
        )
    return tr(sentence, rows=table.rows, folds=table.splitter.folds, **fields)


def _kept_whole(table: TableInfo) -> Iterator[str]:
    """Nothing checks the groups of a separate test table against those of the training rows."""
    if table.horizon:
        return
    by_rows = not table.fixed_test_set and "groups" not in table.kept_whole
    if by_rows and table.task == "classification" and len(table.target_columns) == 1:
        yield tr("The division was stratified by class.")
    if "groups" in table.kept_whole and table.splitter.kind != "given":
        if table.group_columns:
            sentence = message(
                "The rows formed {count:,} groups by {columns}, and no group was in both the training and the test set."
            )
            yield tr(sentence, count=table.groups, columns=listed(table.group_columns))
        else:
            yield tr("The rows formed groups, and no group was in both the training and the test set.")
    if "twins" in table.kept_whole:
        yield tr("No test row had a copy or a replicate among the training rows.")


def _repeats(table: TableInfo, group: Sequence[Entry]) -> str:
    """Those that have finished."""
    repeats = [len(entry.splits) // table.splitter.folds for entry in group if len(entry.splits)]
    if max(repeats, default=0) < 2:
        return ""
    if table.fixed_test_set:
        return tr("Each method was run {count} times, with different random seeds.", count=span(repeats))
    return tr("This was repeated {count} times.", count=span(repeats))


def _tests(verdict: Verdict) -> Iterator[str]:
    if verdict.tested_over_splits:
        yield tr(
            "Paired differences in test score were assessed by the corrected resampled t-test of Nadeau and Bengio "
            "(2003), two-sided and at the 5\N{NO-BREAK SPACE}% level."
        )
    if verdict.tested_in_time:
        yield tr(
            "Differences on a series were assessed by the Diebold-Mariano test, with the small-sample correction of "
            "Harvey, Leybourne and Newbold (1997), two-sided and at the 5\N{NO-BREAK SPACE}% level."
        )
    yield verdict.correction()
