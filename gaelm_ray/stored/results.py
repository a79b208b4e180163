"""A folder's results, as tables."""

import io
import json
from collections.abc import Iterable, Mapping
from functools import cached_property
from itertools import groupby
from pathlib import Path
from typing import Any

import pandas as pd

from gaelm_ray.errors import InputError, suggest
from gaelm_ray.forecast.forecaster import Forecaster
from gaelm_ray.methods.metrics import METRICS
from gaelm_ray.model.files import parse_model
from gaelm_ray.model.model import Model
from gaelm_ray.stored.comparisons import Ranking, compare, compare_with_trivial, rank
from gaelm_ray.stored.entry import Entry
from gaelm_ray.stored.labels import label_order, varied_settings
from gaelm_ray.stored.store import Store
from gaelm_ray.stored.tables import stored_tables

RUN_COLUMNS = ["data", "method", "hidden", "repeat", "fold", "selected", "loss", "evaluations", "seconds"]
SUMMARY_COLUMNS = ["data", "method", "target", "metric", "mean", "std", "ci_low", "ci_high", "n"]
PREDICTION_COLUMNS = ["data", "method", "repeat", "fold", "row", "step", "target", "actual", "prediction"]
STEP_COLUMNS = ["data", "method", "target", "step", "rmse", "mae", "mase"]
HISTORY_COLUMNS = ["data", "method", "repeat", "fold", "generation", "best_loss", "mean_loss"]


class StoredResults:
    def __init__(self, folder: Path, only: Mapping[tuple[str, str], int] | None = None) -> None:
        """`only` gives the repeats wanted for each table and label."""
        self.folder, self.store = folder, Store(folder.absolute())
        if not self.store.exists() or not (protocol := self.store.meta("protocol")):
            raise InputError(f"{folder} holds no results: give the folder that `gaelm run` wrote")
        stored = self.store.read(
            "SELECT name, label, settings, table_id, recipe_id, repeats "
            "FROM asked JOIN labels USING (label) JOIN tables ON table_id = tables.id"
        )
        self.language = self.store.language()
        infos = stored_tables(self.store)
        forecasts = any(table.horizon for table in infos.values())
        self.prediction_columns = [name for name in PREDICTION_COLUMNS if forecasts or name != "step"]
        self.entries: list[Entry] = []
        for data, label, text, table_id, recipe_id, repeats in stored:
            if repeats := repeats if only is None else only.get((data, label)):
                stored_as = infos[data], json.loads(text), table_id, recipe_id
                self.entries.append(Entry(self.store, data, label, *stored_as, repeats, with_steps=forecasts))
        self.entries.sort(key=lambda entry: label_order(entry.label, entry.settings))
        self.methods = {entry.label: entry.settings for entry in self.entries}
        self.entries.sort(key=lambda entry: entry.data)
        self.tables = {entry.data: entry.table for entry in self.entries}
        self.groups = {data: list(group) for data, group in groupby(self.entries, key=lambda entry: entry.data)}
        self.protocol: dict[str, Any] = protocol | {"repeats": max(entry.repeats for entry in self.entries)}

    def group_of(self, data: str) -> list[Entry]:
        if data not in self.groups:
            raise InputError(f"the results have no table {data!r}: {suggest(data, self.tables)}")
        return self.groups[data]

    def entry_of(self, data: str, method: str) -> Entry:
        for entry in self.group_of(data):
            if entry.label == method:
                return entry
        labels = [entry.label for entry in self.groups[data]]
        raise InputError(f"the results have no method {method!r} for {data}: {suggest(method, labels)}")

    def model(self, data: str, method: str) -> Model | Forecaster | None:
        """The refit on all rows, if one was made."""
        file = self.entry_of(data, method).model_file()
        return None if file is None else parse_model(io.BytesIO(file), f"the model of {method} for {data}")

    @cached_property
    def varied(self) -> dict[str, str]:
        """Each varied setting's column in `runs`."""
        return {name: "loss_function" if name == "loss" else name for name in varied_settings(self.methods)}

    @cached_property
    def runs(self) -> pd.DataFrame:
        """Where there are several targets, a metric is their mean."""
        frames = []
        for entry in self.entries:
            varied = {column: entry.settings.get(name, float("nan")) for name, column in self.varied.items()}
            metrics = dict(zip(entry.metrics, entry.scores.mean(axis=2).T, strict=True))
            own = {column: entry.runs[column] for column in [*RUN_COLUMNS[2:], "validation"]}
            frames.append(pd.DataFrame({"data": entry.data, "method": entry.label} | own | varied | metrics))
        purposes = [purpose for purpose in METRICS if any(table.purpose == purpose for table in self.tables.values())]
        metrics = dict.fromkeys(metric for purpose in purposes for metric in METRICS[purpose])
        names = [side + metric for side in ("", "train_") for metric in metrics]
        runs = pd.concat(frames, ignore_index=True)[[*RUN_COLUMNS, *names, "validation", *self.varied.values()]]
        return runs if runs.hidden.all() else runs.assign(hidden=runs.hidden.where(runs.hidden > 0))

    @cached_property
    def summary(self) -> pd.DataFrame:
        return pd.DataFrame([row for entry in self.entries for row in entry.summary_rows()], columns=SUMMARY_COLUMNS)

    @cached_property
    def comparisons(self) -> pd.DataFrame:
        """Paired tests of each table's main metric. docs/report.md explains the columns."""
        return compare(self.groups)

    @cached_property
    def trivial(self) -> pd.DataFrame:
        """The same tests, of each label against the commonest class, the mean or the last value."""
        return compare_with_trivial(self.entries)

    @cached_property
    def steps(self) -> pd.DataFrame:
        """Each forecast's test error by step ahead, as the mean over the repeats."""
        rows = []
        for entry in filter(lambda entry: entry.table.horizon and len(entry.splits), self.entries):
            scores = dict(zip(entry.metrics, entry.selected_scores[0], strict=True))
            for target, column in enumerate(entry.table.target_columns):
                per_unit = scores["mase"][target] / (scores["mae"][target] or 1)
                for step, (rmse, mae) in enumerate(entry.step_errors[:, target].T.tolist(), 1):
                    rows.append((entry.data, entry.label, column.name, step, rmse, mae, mae * per_unit))
        return pd.DataFrame(rows, columns=STEP_COLUMNS)

    @cached_property
    def ranking(self) -> Ranking | None:
        """Friedman's ranks, where two tables or more share two labels or more."""
        return rank(self.groups)

    @cached_property
    def predictions(self) -> pd.DataFrame:
        return _joined((chunk for entry in self.entries for chunk in entry.predictions()), self.prediction_columns)

    @cached_property
    def history(self) -> pd.DataFrame:
        return _joined((chunk for entry in self.entries for chunk in entry.history()), HISTORY_COLUMNS)

    @cached_property
    def failures(self) -> pd.DataFrame:
        """The runs that raised or kept killing their worker. Repeat 0 is the refit on all rows."""
        rows = [(entry.data, entry.label, *failure) for entry in self.entries for failure in entry.failures]
        return pd.DataFrame(rows, columns=["data", "method", "repeat", "fold", "hidden", "cause"])

    @cached_property
    def machines(self) -> pd.DataFrame:
        """Each node that did work, with its processor and versions."""
        return pd.DataFrame([json.loads(text) for (text,) in self.store.read("SELECT * FROM machines ORDER BY 1")])


def _joined(chunks: Iterable[pd.DataFrame], columns: list[str]) -> pd.DataFrame:
    plain = [chunk.astype(dict.fromkeys(chunk.select_dtypes("category"), "str")) for chunk in chunks]
    return pd.concat(plain, ignore_index=True) if plain else pd.DataFrame(columns=columns)
