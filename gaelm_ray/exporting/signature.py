"""What an exported model takes and gives, which is the same in both formats."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gaelm_ray.data.dataset import Column
from gaelm_ray.forecast.forecaster import Forecaster
from gaelm_ray.model.kernel import Kernel
from gaelm_ray.model.model import Model
from gaelm_ray.tables.cells import MISSING_WORDS, cells_of
from gaelm_ray.tables.matching import as_given
from gaelm_ray.tables.names import counted, listed

GAPS = sorted(MISSING_WORDS)


@dataclass(frozen=True, eq=False)
class Signature:
    model: Model | Forecaster
    interval: float | None  # the share of new rows that fall between the outputs `low` and `high`

    def __post_init__(self) -> None:
        if self.interval is not None and isinstance(self.model, Model):
            self.model.check_level(self.interval)

    @cached_property
    def columns(self) -> tuple[Column, ...]:
        """A history holds its time if it has one, the other inputs, and then the targets."""
        if isinstance(self.model, Model):
            return self.model.columns
        outlook = self.model.outlook
        name = outlook.time_columns[0] if len(outlook.time_columns) == 1 else "time"
        time = [Column(name, "date" if outlook.calendar.dated else "number")] if outlook.time_columns else []
        return (*time, *self.model.columns, *self.model.target_columns)

    @property
    def classifies(self) -> bool:
        return isinstance(self.model, Model) and self.model.task == "classification"

    @property
    def outputs(self) -> list[str]:
        names = ["prediction"]
        if self.classifies:
            names.append("probabilities")
        if self.interval is not None:
            names += ["low", "high"]
        if isinstance(self.model, Model) and self.model.ranges is not None:
            names.append("outside")
        return names

    @cached_property
    def labels(self) -> list[np.ndarray]:
        """Each target's classes: as numbers where `gaelm predict` gives all targets so, and otherwise as text."""
        targets = self.model.target_columns
        given = [as_given(cells_of(target.categories), "comma") for target in targets]
        kinds = {labels.dtype.kind for labels in given}
        if kinds <= {"i", "f"} and not any(labels.isna().any() for labels in given):
            return [labels.to_numpy(np.int64 if kinds == {"i"} else np.float64) for labels in given]
        return [np.array(target.categories, dtype=object) for target in targets]

    @property
    def tables_model(self) -> Model | None:
        """The model itself, or the one that maps a forecaster's window to its steps."""
        return self.model if isinstance(self.model, Model) else getattr(self.model.rule, "model", None)

    def summary(self) -> list[str]:
        names = [column.name for column in self.columns]
        subject = "rows" if isinstance(self.model, Model) else "one station's history"
        lines = [f"It takes {subject} of {counted(len(names), 'column')}: {listed(names)}."]
        lines.append(f"It gives {', '.join(self.outputs)}.")
        if self.tables_model and any(isinstance(network, Kernel) for network in self.tables_model.networks):
            lines.append("It holds training rows, as a kernel ELM does: share it as you would the table.")
        return lines


def spellings(column: Column) -> dict[str, float]:
    """The code of each text that a column of categories knows, with NaN for the words that mark a gap."""
    codes: dict[str, float] = dict.fromkeys(GAPS, np.nan)
    for code, label in enumerate(column.categories):
        if label in ("True", "False"):
            codes[label.lower()] = codes[label.upper()] = code
        elif label.removeprefix("-").isdigit():
            codes[f"{label}.0"] = code
    return codes | {label: code for code, label in enumerate(column.categories)}
