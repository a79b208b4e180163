"""The page's record: the settings, the failures and the versions."""

import re
from collections.abc import Mapping
from typing import Any

from gaelm_ray.language import tr
from gaelm_ray.report.tabulation import Grid
from gaelm_ray.report.verdict import Verdict
from gaelm_ray.report.wording import MISSING

LISTED_ROWS = 60


def record(verdict: Verdict) -> dict[str, Any]:
    results, names = verdict.results, verdict.names
    settings = [[names[label], _plain(label), spelled(own)] for label, own in results.methods.items()]
    failures = [
        [
            row.data,
            names[row.method],
            tr("repeat {repeat}, fold {fold}", repeat=row.repeat, fold=row.fold) if row.repeat else tr("refit"),
            str(row.hidden or MISSING),
            row.cause[:300],
        ]
        for row in results.failures.head(LISTED_ROWS).itertuples()
    ]
    machines = [
        [str(row.pop("node")), str(row.pop("processor")), ", ".join(f"{name} {value}" for name, value in row.items())]
        for row in (machine.dropna().to_dict() for _, machine in results.machines.iterrows())
    ]
    failed = [tr("Table"), tr("Method"), tr("Run"), tr("Hidden nodes"), tr("Cause")]
    return {
        "protocol": spelled(results.protocol),
        "settings": first_rows([tr("Method"), tr("Label"), tr("Settings")], settings, 3, (1, 2)),
        "failures": Grid(failed, failures, 5, len(results.failures) - len(failures), (4,)),
        "machines": first_rows([tr("Node"), tr("Processor"), tr("Versions")], machines, 3, (0, 1, 2)),
    }


def first_rows(header: list[str], rows: list[list[str]], text_columns: int, code: tuple[int, ...] = ()) -> Grid:
    return Grid(header, rows[:LISTED_ROWS], text_columns, max(0, len(rows) - LISTED_ROWS), code)


def spelled(settings: Mapping[str, Any]) -> str:
    return _plain(", ".join(f"{name} = {value}" for name, value in settings.items()))


def _plain(text: str) -> str:
    """Without the digests of a user's code."""
    return re.sub(r"@[0-9a-f]{8}\b", "", text)
