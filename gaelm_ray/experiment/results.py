"""A folder's results, as tables."""

import io
import json
import os
from collections.abc import Iterable, Mapping
from functools import cached_property
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from gaelm_ray.errors import InputError, suggest
from gaelm_ray.experiment.comparisons import Ranking, compare, compare_with_trivial, rank
from gaelm_ray.experiment.labels import label_order, varied_settings
from gaelm_ray.experiment.series import Series
from gaelm_ray.experiment.store import Store
from gaelm_ray.experiment.tables import stored_tables
from gaelm_ray.forecast.forecaster import Forecaster
from gaelm_ray.methods.metrics import METRICS
from gaelm_ray.model.files import parse_model
from gaelm_ray.model.model import Model

if TYPE_CHECKING:
    from matplotlib.figure import Figure

RUN_COLUMNS = ["data", "method", "hidden", "repeat", "fold", "selected", "loss", "evaluations", "seconds"]
SUMMARY_COLUMNS = ["data", "method", "target", "metric", "mean", "std", "ci_low", "ci_high", "n"]
PREDICTION_COLUMNS = ["data", "method", "repeat", "fold", "row", "step", "target", "actual", "prediction"]
STEP_COLUMNS = ["data", "method", "target", "step", "rmse", "mae", "mase"]
HISTORY_COLUMNS = ["data", "method", "repeat", "fold", "generation", "best_loss", "mean_loss"]


def load_results(folder: str | os.PathLike[str]) -> "Results":
    """Everything in a results folder, also of a job that is unfinished or still running."""
    return Results(Path(folder).expanduser())


class Results:
    """`runs`, `summary`, `comparisons`, `predictions` and `history` are the CSV files' tables, read on first use."""

    def __init__(self, folder: Path, only: Mapping[tuple[str, str], int] | None = None) -> None:
        """`only` gives the repeats wanted for each table and label."""
        self.folder, self.store = folder, Store(folder.absolute())
        if not self.store.exists() or not (protocol := self.store.meta("protocol")):
            raise InputError(f"{folder} holds no results: give the folder that `gaelm run` wrote")
        stored = self.store.read(
            "SELECT name, label, settings, table_id, recipe_id, repeats "
            "FROM asked JOIN labels USING (label) JOIN tables ON table_id = tables.id"
        )
        infos = stored_tables(self.store)
        forecasts = any(table.horizon for table in infos.values())
        self.prediction_columns = [name for name in PREDICTION_COLUMNS if forecasts or name != "step"]
        self.series: list[Series] = []
        for data, label, text, table_id, recipe_id, repeats in stored:
            if repeats := repeats if only is None else only.get((data, label)):
                stored_as = infos[data], json.loads(text), table_id, recipe_id
                self.series.append(Series(self.store, data, label, *stored_as, repeats, with_steps=forecasts))
        self.series.sort(key=lambda series: label_order(series.method, series.settings))
        self.methods = {series.method: series.settings for series in self.series}
        self.series.sort(key=lambda series: series.data)
        self.tables = {series.data: series.table for series in self.series}
        self.groups = {data: list(group) for data, group in groupby(self.series, key=lambda series: series.data)}
        self.protocol: dict[str, Any] = protocol | {"repeats": max(series.repeats for series in self.series)}

    def __repr__(self) -> str:
        from gaelm_ray.experiment.terminal import summary_table

        return summary_table(self)

    def _repr_html_(self) -> str:
        from gaelm_ray.report.page import notebook_view

        return notebook_view(self)

    def figures(self, data: str | None = None, repeat: int | None = None) -> dict[str, "Figure"]:
        """The report's figures, under their files' names: of all tables, or of one. `repeat` is the one shown."""
        from gaelm_ray.report.drawing import draw
        from gaelm_ray.report.gallery import Gallery

        return {name: draw(exhibit.chart) for name, exhibit in Gallery(self, repeat, data).exhibits.items()}

    def group_of(self, data: str) -> list[Series]:
        if data not in self.groups:
            raise InputError(f"the results have no table {data!r}: {suggest(data, self.tables)}")
        return self.groups[data]

    def series_of(self, data: str, method: str) -> Series:
        for series in self.group_of(data):
            if series.method == method:
                return series
        labels = [series.method for series in self.groups[data]]
        raise InputError(f"the results have no method {method!r} for {data}: {suggest(method, labels)}")

    def model(self, data: str, method: str) -> Model | Forecaster | None:
        """The refit on all rows, if one was made."""
        file = self.series_of(data, method).model_file()
        return None if file is None else parse_model(io.BytesIO(file), f"the model of {method} for {data}")

    @cached_property
    def varied(self) -> dict[str, str]:
        """Each varied setting's column in `runs`."""
        return {name: "loss_function" if name == "loss" else name for name in varied_settings(self.methods)}

    @cached_property
    def runs(self) -> pd.DataFrame:
        """Where there are several targets, a metric is their mean."""
        frames = []
        for series in self.series:
            varied = {column: series.settings.get(name, float("nan")) for name, column in self.varied.items()}
            metrics = dict(zip(series.metrics, series.scores.mean(axis=2).T, strict=True))
            own = {column: series.runs[column] for column in [*RUN_COLUMNS[2:], "validation"]}
            frames.append(pd.DataFrame({"data": series.data, "method": series.method} | own | varied | metrics))
        purposes = [purpose for purpose in METRICS if any(table.purpose == purpose for table in self.tables.values())]
        metrics = dict.fromkeys(metric for purpose in purposes for metric in METRICS[purpose])
        names = [side + metric for side in ("", "train_") for metric in metrics]
        runs = pd.concat(frames, ignore_index=True)[[*RUN_COLUMNS, *names, "validation", *self.varied.values()]]
        return runs if runs.hidden.all() else runs.assign(hidden=runs.hidden.where(runs.hidden > 0))

    @cached_property
    def summary(self) -> pd.DataFrame:
        return pd.DataFrame([row for series in self.series for row in series.summary_rows()], columns=SUMMARY_COLUMNS)

    @cached_property
    def comparisons(self) -> pd.DataFrame:
        """Paired tests of each table's main metric. docs/report.md explains the columns."""
        return compare(self.groups)

    @cached_property
    def trivial(self) -> pd.DataFrame:
        """The same tests, of each label against the commonest class, the mean or the last value."""
        return compare_with_trivial(self.series)

    @cached_property
    def steps(self) -> pd.DataFrame:
        """Each forecast's test error by step ahead, as the mean over the repeats."""
        rows = []
        for series in filter(lambda series: series.table.horizon and len(series.splits), self.series):
            scores = dict(zip(series.metrics, series.selected_scores[0], strict=True))
            for target, column in enumerate(series.table.target_columns):
                per_unit = scores["mase"][target] / (scores["mae"][target] or 1)
                for step, (rmse, mae) in enumerate(series.step_errors[:, target].T.tolist(), 1):
                    rows.append((series.data, series.method, column.name, step, rmse, mae, mae * per_unit))
        return pd.DataFrame(rows, columns=STEP_COLUMNS)

    @cached_property
    def ranking(self) -> Ranking | None:
        """Friedman's ranks, where two tables or more share two labels or more."""
        return rank(self.groups)

    @cached_property
    def predictions(self) -> pd.DataFrame:
        return _joined((chunk for series in self.series for chunk in series.predictions()), self.prediction_columns)

    @cached_property
    def history(self) -> pd.DataFrame:
        return _joined((chunk for series in self.series for chunk in series.history()), HISTORY_COLUMNS)

    @cached_property
    def failures(self) -> pd.DataFrame:
        """The runs that raised or kept killing their worker. Repeat 0 is the refit on all rows."""
        rows = [(series.data, series.method, *failure) for series in self.series for failure in series.failures]
        return pd.DataFrame(rows, columns=["data", "method", "repeat", "fold", "hidden", "cause"])

    @cached_property
    def machines(self) -> pd.DataFrame:
        """Each node that did work, with its processor and versions."""
        return pd.DataFrame([json.loads(text) for (text,) in self.store.read("SELECT * FROM machines ORDER BY 1")])


def _joined(chunks: Iterable[pd.DataFrame], columns: list[str]) -> pd.DataFrame:
    plain = [chunk.astype(dict.fromkeys(chunk.select_dtypes("category"), "str")) for chunk in chunks]
    return pd.concat(plain, ignore_index=True) if plain else pd.DataFrame(columns=columns)
