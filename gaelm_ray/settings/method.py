"""The Network and Evolution settings."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from gaelm_ray.catalog import METHODS, SEARCH_NAMES
from gaelm_ray.limits import MAX_HIDDEN, MAX_LAGS
from gaelm_ray.settings.class_weight import CLASS_WEIGHT
from gaelm_ray.settings.custom import Custom, or_custom
from gaelm_ray.settings.declaration import (
    SWITCH,
    Kind,
    choice,
    declared,
    real,
    require,
    setting,
    to_list,
    to_whole,
    whole,
)
from gaelm_ray.settings.estimator import ESTIMATOR


def _sizes(value: Any) -> tuple[int, ...]:
    sizes: set[int] = set()
    for item in to_list(value):
        parts = [to_whole(part) for part in (item.split(":") if isinstance(item, str) else [item])]
        require(len(parts) <= 3)
        first = parts[0]
        last = parts[1] if len(parts) > 1 else first
        step = parts[2] if len(parts) > 2 else 1
        require(1 <= first <= last <= MAX_HIDDEN and step >= 1)
        sizes.update(range(first, last + 1, step))
    require(bool(sizes))
    return tuple(sorted(sizes))


def spell_sizes(sizes: tuple[int, ...]) -> str:
    """The shortest text that parses to `sizes`."""
    step = sizes[1] - sizes[0] if len(sizes) > 2 else 0
    if step and sizes == tuple(range(sizes[0], sizes[-1] + 1, step)):
        return f"{sizes[0]}:{sizes[-1]}" + (f":{step}" if step > 1 else "")
    return ",".join(map(str, sizes))


SEARCHES = tuple(SEARCH_NAMES)
SIZES = Kind(f"sizes from 1 to {MAX_HIDDEN:,}, as in 30, 20:30, 20:100:10 or 20,50", _sizes)
ACTIVATION = choice(
    *("sigmoid", "tanh", "sine", "relu", "radial", "hard_limit"),
    **{"sig": "sigmoid", "sin": "sine", "radbas": "radial", "hardlim": "hard_limit"},
)


@dataclass(frozen=True)
class MethodSettings:
    """One point of a grid. The defaults here are `classic`'s; `METHODS` has the others' own.

    A Network setting is None, or `hidden` empty, only for a method that then finds it itself.
    """

    method: str = "classic"
    hidden: tuple[int, ...] = setting(
        (30,), SIZES, "Hidden nodes. Several sizes are a sweep, from which each repeat chooses one."
    )
    activation: str | None = setting("sigmoid", ACTIVATION, "The hidden nodes' function.")
    alpha: float | None = setting(1e-4, real(0), "The ridge penalty. 0 is the exact pseudo-inverse.")
    scale: str | None = setting(
        "minmax", choice("minmax", "standard", "none"), "How inputs are scaled, from the training rows."
    )
    lags: int | None = setting(
        None, whole(1, MAX_LAGS), "How many past values a forecast takes. By default evolved, or else about a season."
    )
    class_weight: str | None = setting(
        None,
        CLASS_WEIGHT,
        "How much each class counts in the fit. With `balanced`, rare classes count as much as common ones.",
    )
    estimator: Custom | None = setting(None, ESTIMATOR, "The rival that the method `estimator` fits.")
    population: int = setting(40, whole(2), "Genomes in the population.")
    generations: int = setting(50, whole(0), "Rounds of the search after the first population.")
    max_evaluations: int | None = setting(
        None, whole(1), "Search for this many evaluations, in place of `generations`: an equal budget for all searches."
    )
    crossover_rate: float = setting(0.4, real(0, 1), "The chance that a pair of parents is crossed.")
    mutation_rate: float = setting(0.1, real(0, 1), "The chance that a child is mutated.")
    selection: str = setting("roulette", choice("roulette", "tournament", "rank"), "How parents are chosen.")
    crossover: str = setting(
        "one_point", choice("one_point", "multi_point", "uniform", "blend"), "How a pair is crossed."
    )
    offspring: int | None = setting(None, whole(1), "Children in a generation. By default, `population`.")
    survival: str = setting(
        "elitist",
        choice("elitist", "roulette"),
        "Who stays of parents and children: the best, or by roulette.",
    )
    fitness: str = setting(
        "train",
        choice("train", "holdout", "loo"),
        "Where the loss is measured: on the rows that fit β, on those and a held-out part of the training "
        "rows, or on each training row when it is left out. Groups are left out whole, and a series' later rows.",
    )
    loss: str | Custom = setting(
        "auto",
        or_custom(choice("auto", "mse", "mae", "error"), "a function (actual, predicted) or its module:name"),
        "What the search lowers. For numbers, `auto` is `mse`. For classes it is `error`, the share misclassified, but "
        "in `ensemble` and `kelm` a squared error in which an output past its 0 or 1 on the right side is no error.",
    )
    patience: int | None = setting(None, whole(1), "Stop after this many generations without a better loss.")
    search: str | Custom | None = setting(
        None,
        or_custom(choice(*SEARCHES), "an ask/tell class or its module:name"),
        "Another search, or your own, in place of the GA.",
    )
    select_inputs: bool = setting(False, SWITCH, "Let a GA choose the columns to use, from the training rows alone.")

    @property
    def customs(self) -> list[Custom]:
        """The user's own code among the settings."""
        return [value for value in vars(self).values() if isinstance(value, Custom)]

    def resolved(self) -> dict[str, Any]:
        """The method and the settings that it uses, as a job file would give them."""
        values: dict[str, Any] = {"method": self.method}
        for name in METHODS[self.method].uses:
            value = getattr(self, name)
            if name == "hidden":
                value = spell_sizes(value)
            if value not in (None, "") and value is not False:
                values[name] = str(value) if isinstance(value, Custom) else value
        return values


METHOD_SETTINGS = declared(MethodSettings)


def method_settings(method: str, values: Mapping[str, Any]) -> MethodSettings:
    """The method's own defaults, under those of `values` that it uses. None means the default."""
    entry = METHODS[method]
    given = {k: METHOD_SETTINGS[k].parse(v) for k, v in values.items() if v is not None}
    return MethodSettings(method, **dict(entry.defaults) | {k: v for k, v in given.items() if k in entry.uses})
