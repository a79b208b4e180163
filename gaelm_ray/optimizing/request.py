"""What the user asks of `optimize`, with each name found among the model's responses and the table's columns."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from gaelm_ray.data.dataset import Column
from gaelm_ray.data.sums import Sum
from gaelm_ray.errors import InputError, suggest
from gaelm_ray.subject import Subject, several
from gaelm_ray.tables.categories import fold
from gaelm_ray.tables.cells import spell
from gaelm_ray.tables.dates import days_of
from gaelm_ray.tables.names import find_names

Ends = tuple[float, float]


class Goal(NamedTuple):
    sign: int  # on the value that is to be lowered
    response: int | None = None
    place: int | None = None  # of an input, where it is no response


@dataclass
class Request:
    """Inputs are known by their places among the table's columns. An open end is infinite."""

    goals: list[Goal] = field(default_factory=list)
    choices: dict[int, list[float]] = field(default_factory=dict)
    bounds: dict[int, Ends] = field(default_factory=dict)
    response_bounds: dict[int, Ends] = field(default_factory=dict)
    sums: list[Sum] = field(default_factory=list)
    whole: dict[int, bool] = field(default_factory=dict)

    @property
    def places(self) -> set[int]:
        aimed = [goal.place for goal in self.goals if goal.place is not None]
        summed = [place for each in self.sums for place in each.columns]
        return {*aimed, *summed, *self.choices, *self.bounds, *self.whole}


def parse_request(subject: Subject, given: Mapping[str, Any]) -> Request:
    """`given` holds the arguments of `optimize` that name columns."""
    request = Request()
    for setting, sign in (("maximize", -1), ("minimize", 1)):
        for name in (name for text in several(given[setting]) for name in subject.split(text)):
            request.goals += _goals(subject, setting, sign, name)
    _check_goals(subject, request.goals)
    for name, values in _entries("fix", given["fix"]):
        for place in _inputs(subject, "fix", name):
            request.choices[place] = _choices(subject.column_at(place)[0], values)
    for name, ends in _entries("bound", given["bound"]):
        if (response := _response(subject, "bound", name)) is not None:
            request.response_bounds[response] = _ends("bound", Column(str(name)), ends)
            continue
        for place in _inputs(subject, "bound", name, kinds=("number", "date")):
            request.bounds[place] = _ends("bound", subject.column_at(place)[0], ends)
    for names, total in _entries("sum", given["sum"]):
        places = [place for name in several(names) for place in _inputs(subject, "sum", name, kinds=("number",))]
        ends = total if isinstance(total, tuple | list) or ":" in fold(str(total)) else (total, total)
        label = Column(",".join(map(str, several(names))))
        request.sums.append(Sum(tuple(sorted(set(places))), *_ends("sum", label, ends)))
    for setting in ("whole", "continuous"):
        for place in (p for name in several(given[setting]) for p in _inputs(subject, setting, name, ("number",))):
            if request.whole.setdefault(place, setting == "whole") != (setting == "whole"):
                raise InputError(f"{subject.table.names[place]!r} is in both whole and continuous: keep one")
    return request


def _entries(setting: str, given: Any) -> list[tuple[Any, Any]]:
    """From a mapping, or from texts such as `age=28` and `age=28,water=160`."""
    if isinstance(given, Mapping):
        return list(given.items())
    entries = []
    for text in (str(each).replace("＝", "=") for each in several(given)):
        parts = re.split("[,，]", text)
        for part in parts if all("=" in part for part in parts) else [text]:
            name, _, value = part.rpartition("=")
            if not name.strip() or not value.strip():
                form = {"fix": "age=28", "bound": "water=150:200", "sum": "sand,silt,clay=100"}[setting]
                raise InputError(f"{setting} = {text!r} is not valid: give a name and its value, as in {form}")
            entries.append((name.strip(), value.strip()))
    if twice := [name for index, (name, _) in enumerate(entries) if name in dict(entries[:index])]:
        raise InputError(f"{setting} names {twice[0]!r} twice: give it once")
    return entries


def _response(subject: Subject, setting: str, name: Any) -> int | None:
    """A class is named as `grade=A`, or by its label alone where no column has that name."""
    responses, name = subject.responses, str(name).replace("＝", "=")
    labelled = [index for index, response in enumerate(responses) if response.label == name]
    if len(labelled) == 1 and name not in subject.table.names:
        return labelled[0]
    if name.isdecimal() and name not in subject.table.names and int(name) - 1 in subject.target_places:
        name = subject.model.target_columns[subject.target_places.index(int(name) - 1)].name
    if (index := find_names([name], [response.name for response in responses])[0]) is not None:
        return index
    if subject.model.task == "regression":
        return None
    for target in subject.model.target_columns:
        if find_names([name.partition("=")[0]], [target.name]) == [0]:
            mend = suggest(name if "=" in name else "", (each.name for each in responses if each.target == target.name))
            raise InputError(f"{setting} = {name!r} names no class, whose probability it would take: {mend}")
    return None


def _goals(subject: Subject, setting: str, sign: int, name: str) -> list[Goal]:
    if (response := _response(subject, setting, name)) is not None:
        return [Goal(sign, response)]
    known = [*(each.name for each in subject.responses), *(column.name for column in subject.model.columns)]
    if find_names([name], [*known, *subject.table.names]) == [None] and not re.fullmatch("[0-9: ]+", name):
        raise InputError(f"{setting} = {name!r} is no target or input of the model: {suggest(name, known)}")
    return [Goal(sign, place=place) for place in _inputs(subject, setting, name, kinds=("number", "date"))]


def _check_goals(subject: Subject, goals: list[Goal]) -> None:
    if not goals:
        raise InputError(
            f"nothing to optimize: give maximize or minimize, as in --maximize {subject.responses[0].name}"
        )
    if len({(goal.response, goal.place) for goal in goals}) < len(goals):
        raise InputError("maximize and minimize name something twice: give each once")
    goals.sort(key=lambda goal: goal.response is None)


def _inputs(subject: Subject, setting: str, name: Any, kinds: tuple[str, ...] = ()) -> list[int]:
    name = str(name)
    if find_names([name], subject.table.names) == [None]:
        name = re.sub("[+，]", ",", name)
    places = subject.find(setting, name)
    for place in places:
        if place in subject.target_places:
            shown = subject.table.names[place]
            raise InputError(
                f"{setting} takes inputs here, and {shown!r} is a target: to limit it, use bound with its name"
            )
        column, values = subject.column_at(place)
        if kinds and column.kind not in kinds:
            raise InputError(f"{setting} does not apply to {column.name!r}, which holds a {column.kind}: use fix")
        if np.isnan(values).all():
            raise InputError(f"{setting} names {column.name!r}, which is empty in {subject.table.source}: leave it out")
    return places


def _choices(column: Column, given: Any) -> list[float]:
    if isinstance(given, str) and given not in column.categories:
        given = [part.strip() for part in re.split("[,，]", given)]
    if not (values := sorted({_value("fix", column, each) for each in several(given)})):
        raise InputError(f"fix gives {column.name!r} no value: give at least one")
    return values


def _ends(setting: str, column: Column, given: Any) -> Ends:
    ends = fold(given).split(":") if isinstance(given, str) else several(given)
    if len(ends) != 2:
        raise InputError(f"{setting} {column.name} = {given!r} is not valid: give two ends as in 150:200, 150: or :200")
    low, high = (
        side * math.inf if end is None or end in ("", side * math.inf) else _value(setting, column, end)
        for side, end in zip((-1, 1), ends, strict=True)
    )
    if low > high:
        raise InputError(f"{setting} {column.name} = {given!r} is not valid: give the lower end first")
    return low, high


def _value(setting: str, column: Column, given: Any) -> float:
    if column.kind == "category":
        word = spell(given) if isinstance(given, float) else str(given)
        if (code := find_names([word], column.categories)[0]) is None:
            raise InputError(
                f"{setting} {column.name} = {word!r} is not a category: {suggest(word, column.categories)}"
            )
        return code
    try:
        value = days_of(pd.Series([pd.Timestamp(str(given))]))[0] if column.kind == "date" else float(given)
    except (ValueError, TypeError, OverflowError):
        value = math.nan
    if not math.isfinite(value):
        mend = "a date such as 2024-03-31" if column.kind == "date" else "a number"
        raise InputError(f"{setting} {column.name} = {given!r} is not valid: give {mend}")
    return float(value)
