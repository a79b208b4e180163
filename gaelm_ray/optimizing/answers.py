"""`optimize`: from the user's wishes to the table of answers."""

import math
import os
from collections.abc import Iterator
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from gaelm_ray.execution.threads import one_thread
from gaelm_ray.optimizing.domains import Domains
from gaelm_ray.optimizing.nearness import PROBES, Nearness
from gaelm_ray.optimizing.problem import Problem
from gaelm_ray.optimizing.request import Request, parse_request
from gaelm_ray.optimizing.search import Search
from gaelm_ray.outputs import Outputs
from gaelm_ray.predicting import prediction_columns
from gaelm_ray.settings.declaration import Kind, Setting, real, whole
from gaelm_ray.settings.groups import SETTINGS
from gaelm_ray.subject import Subject, as_written, paths_among, read_subject, say
from gaelm_ray.tables.names import distinct_names, listed
from gaelm_ray.tables.writing import check_suffix, table_file

LEVEL = 0.9
STARTING_ROWS = 4000
ANSWERS = Setting("answers", 10, whole(1, 200), "The most answers to give.")
NEAR = Setting("near", 1, Kind("a distance of at least 0, or off", real(0).convert), "How far from a row one may lie.")


def optimize(
    model: Any,
    table: Any,
    y: Any = None,
    *,
    maximize: Any = None,
    minimize: Any = None,
    fix: Any = None,
    bound: Any = None,
    sum: Any = None,
    whole: Any = None,
    continuous: Any = None,
    near: float | str = 1,
    answers: int = 10,
    interval: float | None = None,
    seed: int = 0,
    out: str | os.PathLike[str] | None = None,
    overwrite: bool = False,
    **reading: Any,
) -> pd.DataFrame:
    """The inputs for which a model predicts the best, or the Pareto front of several goals. The best row is first.

    `model` is a fitted estimator or a model's path. `table` is a path, a DataFrame or an array, and `y` holds its
    measured targets if it lacks them. The others are the flags of `gaelm optimize`, as in `fix={"age": 28}`,
    `bound={"water": (150, None)}` and `sum={("sand", "silt", "clay"): 100}`. docs/optimize.md describes them.
    """
    count, limit = ANSWERS.parse(answers), math.inf if near in ("off", math.inf) else NEAR.parse(near)
    rng = np.random.default_rng(SETTINGS["seed"].parse(seed))
    outputs, path = Outputs("optimize", paths_among(model, table), overwrite), Path(out).expanduser() if out else None
    if path:
        outputs.check(path)
        check_suffix(path)
    subject = read_subject("optimize", model, table, y, reading)
    if interval is not None:
        subject.model.check_level(interval)
    wishes = {"fix": fix, "bound": bound, "sum": sum, "whole": whole, "continuous": continuous}
    request = parse_request(subject, {"maximize": maximize, "minimize": minimize, **wishes})
    with one_thread():
        search = _prepare(subject, request, limit, rng)
        found = search.best(count) if len(request.goals) == 1 else search.front(count)
        frame = _tabulate(search.problem, found.values, interval or LEVEL, rng)
    say(_cautions(search.problem, found.values))
    if path:
        outputs.write(path, table_file(frame, path.name))
    return frame


def _prepare(subject: Subject, request: Request, near: float, rng: np.random.Generator) -> Search:
    domains = Domains(subject, request)
    space = domains.space(request)
    domains.check_width(space)
    say([*subject.notes, *domains.notes(request, space)])
    importances = np.zeros(len(domains.places))
    importances[: len(subject.places)] = subject.model.importances
    for goal in request.goals:
        if goal.place is not None:
            importances[domains.places.index(goal.place)] = importances.max()
    scattered = rng.random((PROBES, len(domains.places)))
    usual = domains.space(Request())
    nearness = Nearness(domains.columns, domains.values, importances, usual.decode(scattered), rng)
    rows = domains.values[rng.permutation(len(domains.values))[:STARTING_ROWS]]
    deviations = subject.respond(rows[:, : len(subject.places)]).std(axis=0)
    nudges = [each.nudge * (own.choices is None) for each, own in zip(usual.variables, space.variables, strict=True)]
    nudge = np.multiply(nudges, rng.choice([-1, 1], len(nudges)))[: len(subject.places)]
    problem = Problem(domains, request, space, nearness, near, np.where(deviations > 0, deviations, 1), nudge)
    return Search(problem, importances, np.vstack([space.encode(rows), scattered]), rng)


def _tabulate(problem: Problem, values: np.ndarray, level: float, rng: np.random.Generator) -> pd.DataFrame:
    subject, model = problem.domains.subject, problem.domains.subject.model
    order = np.argsort(problem.domains.places)
    columns = [(problem.domains.columns[index], values[:, index]) for index in order]
    named = [(column.name, as_written(column, each)) for column, each in columns]
    inputs = values[:, : len(subject.places)]
    if model.task == "classification":
        named += prediction_columns(model, inputs, None)
    else:
        names = [name for name, _ in prediction_columns(model, inputs, level)]
        by_target = np.stack([model.predict(inputs), *problem.interval(inputs, level, rng)], axis=2)
        named += zip(names, by_target.reshape(len(inputs), -1).T, strict=True)
    rows, distances = problem.nearness.nearest(values)
    named += [("nearest_row", subject.rows[rows] + 1), ("nearest_distance", distances.round(2))]
    for target, measured in zip(model.target_columns, subject.targets.T, strict=True):
        if not np.isnan(measured).all():
            named.append((f"nearest_{target.name}", as_written(target, measured[rows])))
    headers, series = zip(*named, strict=True)
    return pd.DataFrame(dict(zip(distinct_names(headers), series, strict=True)))


def _cautions(problem: Problem, values: np.ndarray) -> Iterator[str]:
    subject = problem.domains.subject
    inputs = values[:, : len(subject.places)]
    if (outside := subject.model.outside(inputs)) is not None and outside.any():
        names = [column.name for column in compress(subject.model.columns, outside.sum(axis=0))]
        yield f"Outside the training range, and so less sure: {listed(names)}"
    if subject.model.task == "classification":
        return
    predicted = subject.respond(inputs)
    for sign, response, _ in problem.request.goals:
        if response is None:
            continue
        promised, measured = (sign * np.fmin.reduce(sign * each[:, response]) for each in (predicted, subject.targets))
        if sign * promised < sign * measured:
            name = subject.responses[response].name
            yield f"The best prediction of {name!r} is {promised:.4g}, past the best measured, {measured:.4g}: test it"
