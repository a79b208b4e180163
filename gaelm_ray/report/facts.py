"""What the runs of some labels did, and for which of them a sentence about it holds."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from gaelm_ray.catalog import GENETIC, METHODS
from gaelm_ray.language import tr
from gaelm_ray.report.findings import distinct, grouped
from gaelm_ray.report.wording import listed, own_name, span
from gaelm_ray.stored.entry import Entry

Facts = Mapping[str, Any]
FROM_SETTINGS = ("hidden", "activation", "alpha", "scale", "patience", "estimator", "method")
# Numbers that differ from run to run, with their formats. Facts give each as its span over a label's runs.
SPANNED = {
    **dict.fromkeys(("generations", "islands", "searched_rows", "blended", "lags", "landmarks"), ",.0f"),
    **dict.fromkeys(("ridge", "width"), ".3g"),
}
SPANNED_BY_TABLE = dict.fromkeys(("inputs", "input_candidates"), ",.0f")


class Alike(NamedTuple):
    """Runs of one label on one table that did the same."""

    name: str
    data: str
    facts: Facts
    runs: int


def runs_of(entries: Sequence[Entry], name: str) -> list[Alike]:
    """From the entries of one label."""
    records = {entry: [_essence(entry, each) or _certain(entry) for each in entry.records] for entry in entries}
    _span([record for own in records.values() for record in own], SPANNED)
    runs = []
    for entry, own in records.items():
        _span(own, SPANNED_BY_TABLE)
        runs += [Alike(name, entry.data, _facts(entry, same[0]), len(same)) for same in grouped(own, repr).values()]
    return runs


def _span(records: list[dict[str, Any]], forms: Mapping[str, str]) -> None:
    for key, form in forms.items():
        if found := [record for record in records if record.get(key)]:
            text = span((record[key] for record in found), form)
            for record in found:
                record[key] = text


def _essence(entry: Entry, record: Facts) -> dict[str, Any]:
    """The chosen inputs as a count, and no count of a sample or a screen that took everything."""
    kept = {key: value for key, value in record.items() if key not in ("input_errors", "input_evaluations", "spent")}
    if "inputs" in kept:
        kept["inputs"] = len(kept["inputs"])
    for part, whole in (("searched_rows", kept.pop("fitted_rows", 0)), ("input_candidates", len(entry.table.columns))):
        if part in kept and kept[part] >= whole:
            del kept[part]
    return kept


def _facts(entry: Entry, record: Facts) -> Facts:
    """A user's code has its full name, so that it is never taken for ours of the same name."""
    settings = entry.settings
    own = {key: settings[key] for key in ("search", "loss") if "@" in settings.get(key, "")}
    used = {key: value for key, value in own.items() if record.get(key) in (value, own_name(value))}
    given = {key: settings[key] for key in FROM_SETTINGS if key in settings}
    table = {"columns": len(entry.table.columns), "targets": len(entry.table.target_columns), "task": entry.table.task}
    return {**given, **table, **record, **used}


def _certain(entry: Entry) -> dict[str, Any]:
    """For a run that kept no record: what its settings leave in no doubt."""
    settings, method = entry.settings, METHODS[entry.settings["method"]]
    if method.role != "evolved":
        return {"lags": settings.get("lags")}
    facts: dict[str, Any] = {
        "search": settings.get("search", method.defaults.get("search", "ga")),
        "lags": settings.get("lags"),
    }
    if facts["search"] == "ga":
        facts["operators"] = {name: settings.get(name) for name in GENETIC}
    if method.code == "classic":
        automatic = "error" if entry.table.task == "classification" else "mse"
        facts |= {"population": settings["population"], "generations": settings["generations"]}
        facts["loss"] = automatic if settings["loss"] == "auto" else settings["loss"]
        facts["validation"] = {"train": "train", "loo": "left_out", "holdout": "held_out"}[settings["fitness"]]
    return facts


def having(runs: Sequence[Alike], key: str) -> list[Alike]:
    return [run for run in runs if run.facts.get(key)]


def names_of(runs: Sequence[Alike]) -> str:
    return listed(distinct(run.name for run in runs), 12)


def count_of(runs: Sequence[Alike]) -> int:
    return sum(run.runs for run in runs)


def say(runs: Sequence[Alike], topic: Callable[[Facts], str]) -> Iterator[str]:
    """Each sentence that `topic` makes of some run's facts. One that holds for only some `runs` says for which."""
    for sentence, some in grouped(runs, lambda run: topic(run.facts)).items():
        if sentence and len(some) == len(runs):
            yield sentence
        elif sentence:
            yield tr("{sentence} ({scope}).", sentence=sentence[:-1], scope=_scope(some, runs))


def say_if(runs: Sequence[Alike], sentences: Mapping[str, str]) -> Iterator[str]:
    """Each of `sentences` is of the runs that have the fact that it stands under."""

    def topic(key: str, facts: Facts) -> str:
        return tr(sentences[key], **facts) if facts.get(key) else ""

    for key in sentences:
        yield from say(runs, partial(topic, key))


def _scope(some: Sequence[Alike], runs: Sequence[Alike]) -> str:
    names, tables = {run.name for run in some}, distinct(run.data for run in some)
    of_names = [run for run in runs if run.name in names]
    of_both = [run for run in of_names if run.data in tables]
    parts = [tr("for {names}", names=names_of(some))] if len(of_names) < len(runs) else []
    if len(of_both) < len(of_names):
        parts.append(tr("on {tables}", tables=listed(tables, 6)))
    if len(some) < len(of_both):
        parts.append(share_of_runs(count_of(some), count_of(of_both)))
    return tr("; ").join(parts)


def share_of_runs(some: int, total: int) -> str:
    return tr("in {some:,} of {total:,} runs", some=some, total=total)
