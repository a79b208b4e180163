"""A folder's results, as tables."""

import io
import json
from collections.abc import Callable, Iterable, Mapping, Sequence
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
from gaelm_ray.stored.classes import CLASS_COLUMNS, class_rows
from gaelm_ray.stored.comparisons import Ranking, compare, compare_with_trivial, rank
from gaelm_ray.stored.entry import Entry
from gaelm_ray.stored.importances import IMPORTANCE_COLUMNS, importance_rows
from gaelm_ray.stored.labels import label_order, varied_settings
from gaelm_ray.stored.long_tables import HISTORY_COLUMNS, history_frames, prediction_columns, prediction_frames
from gaelm_ray.stored.selection import CHOSEN_COLUMNS, ERROR_COLUMNS, chosen_rows, error_rows
from gaelm_ray.stored.statistics import defined_mean
from gaelm_ray.stored.store import Store
from gaelm_ray.stored.summaries import SUMMARY_COLUMNS, overall_rows, summary_rows
from gaelm_ray.stored.tables import stored_tables

RUN_COLUMNS = ["data", "method", "hidden", "repeat", "fold", "selected", "loss", "evaluations", "seconds"]
STEP_COLUMNS = ["data", "method", "target", "step", "rmse", "mae", "mase"]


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
        self.prediction_columns = prediction_columns(infos[name] for name in sorted(infos))
        of_folder: dict[str, Any] = {
            "prediction_columns": self.prediction_columns,
            "has_details": self.store.is_current(),
        }
        self.entries: list[Entry] = []
        for data, label, text, table_id, recipe_id, repeats in stored:
            if repeats := repeats if only is None else only.get((data, label)):
                stored_as = infos[data], json.loads(text), table_id, recipe_id
                self.entries.append(Entry(self.store, data, label, *stored_as, repeats, **of_folder))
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
            means = defined_mean(entry.scores, 2) if entry.table.task == "classification" else entry.scores.mean(axis=2)
            metrics = dict(zip(entry.metrics, means.T, strict=True))
            if entry.table.task == "regression" and len(entry.table.target_columns) > 1:
                metrics[entry.table.overall_metric] = entry.combined(entry.scores[:, entry.main_index])
            own = {column: entry.runs[column] for column in [*RUN_COLUMNS[2:], "validation"]}
            frames.append(pd.DataFrame({"data": entry.data, "method": entry.label} | own | varied | metrics))
        purposes = [purpose for purpose in METRICS if any(table.purpose == purpose for table in self.tables.values())]
        metrics = dict.fromkeys(metric for purpose in purposes for metric in METRICS[purpose])
        names = [side + metric for side in ("", "train_") for metric in metrics]
        runs = pd.concat(frames, ignore_index=True)
        runs = runs[[*RUN_COLUMNS, *names, *runs.columns.intersection(["nrmse"]), "validation", *self.varied.values()]]
        return runs if runs.hidden.all() else runs.assign(hidden=runs.hidden.where(runs.hidden > 0))

    @cached_property
    def summary(self) -> pd.DataFrame:
        return self._table(summary_rows, SUMMARY_COLUMNS)

    @cached_property
    def comparisons(self) -> pd.DataFrame:
        """Paired tests of each table's main metric. docs/report.md explains the columns."""
        return compare(self.groups)

    @cached_property
    def trivial(self) -> pd.DataFrame:
        """The same tests, of each label against the commonest class, the mean or the last value."""
        return compare_with_trivial(self.entries)

    @cached_property
    def overall(self) -> pd.DataFrame:
        """As `summary`, for one score over all the targets of each table that has several."""
        return self._table(overall_rows, SUMMARY_COLUMNS)

    @cached_property
    def overall_comparisons(self) -> pd.DataFrame:
        return compare(self.groups, overall=True)

    @cached_property
    def overall_trivial(self) -> pd.DataFrame:
        return compare_with_trivial(self.entries, overall=True)

    @cached_property
    def classes(self) -> pd.DataFrame:
        """Each class's precision, recall, F1 and AUC."""
        return self._table(class_rows, CLASS_COLUMNS)

    @cached_property
    def importances(self) -> pd.DataFrame:
        """How much the test error rises when an input is shuffled. Only the steady ones have a rank."""
        return self._table(importance_rows, IMPORTANCE_COLUMNS)

    @cached_property
    def chosen_inputs(self) -> pd.DataFrame:
        """How often `select_inputs` chose each input."""
        return self._table(chosen_rows, CHOSEN_COLUMNS)

    @cached_property
    def input_errors(self) -> pd.DataFrame:
        """Its left-out error on the training rows, against the number of inputs."""
        return self._table(error_rows, ERROR_COLUMNS)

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
        return _joined((chunk for entry in self.entries for chunk in prediction_frames(entry)), self.prediction_columns)

    @cached_property
    def history(self) -> pd.DataFrame:
        return _joined((chunk for entry in self.entries for chunk in history_frames(entry)), HISTORY_COLUMNS)

    @cached_property
    def failures(self) -> pd.DataFrame:
        """The runs that raised or kept killing their worker. Repeat 0 is the refit on all rows."""
        rows = [(entry.data, entry.label, *failure) for entry in self.entries for failure in entry.failures]
        return pd.DataFrame(rows, columns=["data", "method", "repeat", "fold", "hidden", "cause"])

    @cached_property
    def machines(self) -> pd.DataFrame:
        """Each node that did work, with its processor and versions."""
        return pd.DataFrame([json.loads(text) for (text,) in self.store.read("SELECT * FROM machines ORDER BY 1")])

    def _table(self, rows_of: Callable[[Entry], Iterable[tuple[Any, ...]]], columns: list[str]) -> pd.DataFrame:
        return pd.DataFrame([row for entry in self.entries for row in rows_of(entry)], columns=columns)


def _joined(chunks: Iterable[pd.DataFrame], columns: Sequence[str]) -> pd.DataFrame:
    plain = [chunk.astype(dict.fromkeys(chunk.select_dtypes("category"), "str")) for chunk in chunks]
    return pd.concat(plain, ignore_index=True) if plain else pd.DataFrame(columns=columns)
