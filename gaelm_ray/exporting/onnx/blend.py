"""The default forecaster's members and their weights as a graph. Each forecasts from the origin and some before it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gaelm_ray.exporting.onnx.filters import Profile, States, filled_forward, follow_levels
from gaelm_ray.exporting.onnx.tables import nodes_of
from gaelm_ray.exporting.onnx.tensor import Value
from gaelm_ray.exporting.settled import fed_back
from gaelm_ray.forecast.blend import PRESSURE, Blend, looks_back
from gaelm_ray.forecast.design import Design, lag_blocks, other_lags, season_steps
from gaelm_ray.forecast.history import History, behind
from gaelm_ray.forecast.member import LEAST_SIZE, NODE_REACH, Member, Start, finish
from gaelm_ray.model.model import softmax


class View(NamedTuple):
    """A history as the members of one target see it."""

    history: History
    values: Value  # the target's, up to the origin, with each gap filled from before it
    seen: Value  # for each of those rows
    others: Value  # the other targets and the inputs whose past alone is known, or None
    origins: Value  # the origin, and then the earlier ones
    coming: Value  # origins × steps: the rows that are forecast
    horizon: int


class Deseasoned(NamedTuple):
    values: Value  # for each row
    seasonal: Value  # origins × steps
    effects: Value  # origins × steps


def blended(blend: Blend, history: History, origin: Value, horizon: int, targets: int) -> tuple[Value, Value]:
    """Steps × targets, and the unit of each target's errors."""
    distances, relevance = looks_back(horizon)
    usable = origin - distances >= blend.least_history
    origins = origin - np.concatenate([[0], usable * distances])
    coming = origins[:, None] + np.arange(horizon)
    filled, found = filled_forward(history.values[:origin], targets), []
    for target in range(targets):
        others = [filled[:, np.arange(targets) != target]] if targets > 1 else []
        others += [] if history.past is None else [history.past[:origin]]
        seen = ~np.isnan(history.values[:origin, target])
        view = View(history, filled[:, target], seen, np.hstack(others) if others else None, origins, coming, horizon)
        own = np.array([member.design.target == target for member in blend.members])
        members = [blend.members[index] for index in np.flatnonzero(own)]
        values, units = _of_members(members, view)
        actual = history.values[:, target][coming[1:]]
        misses = np.where(np.isnan(actual), 0, np.abs(values[:, 1:] - actual)) * (usable[:, None] * relevance)
        recent = misses.sum(axis=2).sum(axis=1) + 1e-12 * np.array([member.design.size for member in members])
        weights = softmax(blend.priors[own] - PRESSURE * np.log(recent))
        found.append((weights @ values[:, 0], weights @ units[:, :1]))
    return np.column_stack([values for values, _ in found]), np.concatenate([unit for _, unit in found])


def _of_members(members: Sequence[Member], view: View) -> tuple[Value, Value]:
    """Members × origins × steps, and the units as members × origins."""
    deseasoned = [_deseasoned(member, view) for member in members]
    designs = [member.design for member in members]
    states = follow_levels(designs, np.column_stack([each.values for each in deseasoned]), view.seen)
    found = [
        _forecast(member, view, deseasoned[index], States(*(state[:, index] for state in states)))
        for index, member in enumerate(members)
    ]
    return np.concatenate([values[None] for values, _ in found]), np.concatenate([units[None] for _, units in found])


def _deseasoned(member: Member, view: View) -> Deseasoned:
    design, history = member.design, view.history
    values: Value = design.transform(view.values)
    seasonal, effects = np.zeros(view.horizon), 0.0
    if member.effects:
        drivers = [history.known, history.calendar if design.calendar else None]
        scaled = np.hstack([part for part in drivers if part is not None])
        scaled = ((scaled - member.effects.centre) * member.effects.factor).clip(-2 * NODE_REACH, 2 * NODE_REACH)
        effect = _with_nodes(scaled, scaled, member.effects.layer, 1.0) @ member.effects.beta
        values, effects = values - effect[: values.rows], effect[view.coming]
    rows, latest = values.graph.arange(values.rows), view.seen.cumsum() - 1
    for season, rate, blur in zip(design.seasons, design.season_rates, design.blurs, strict=True):
        profile = Profile(values[view.seen][latest], view.seen, season, rate, blur)
        values = values - design.season_share * profile.at(rows, rows)
        seasonal = seasonal + design.season_share * profile.at(view.coming, view.origins[:, None])
    return Deseasoned(values, seasonal, effects)


def _forecast(member: Member, view: View, deseasoned: Deseasoned, states: States) -> tuple[Value, Value]:
    design, last, steps = member.design, view.origins[:, None] - 1, np.arange(view.horizon)
    season = fed_back(design)
    seasonal = deseasoned.seasonal + states.left[last + (1 + steps % season - season)]
    smoothed = seasonal + states.level[last] + states.slope[last] * np.cumsum(design.damping**steps)
    sizes, corrections = states.error_size[last].clip(min=LEAST_SIZE), 0.0
    if design.lags:
        scaled = (_inputs(design, view, states, seasonal, sizes) - member.centre) * member.factor
        direct = scaled.clip(-2 * NODE_REACH, 2 * NODE_REACH) * member.links
        values = _with_nodes(direct, scaled.clip(-NODE_REACH, NODE_REACH), member.layer, member.gain)
        corrections = values @ member.beta.T
    return finish(design, Start(smoothed + deseasoned.effects, sizes, np.empty(0)), corrections)


def _with_nodes(direct: Value, scaled: Value, layer: np.ndarray, gain: float) -> Value:
    return np.hstack([direct, gain * nodes_of("tanh", layer, scaled)]) if len(layer) else direct


def _inputs(design: Design, view: View, states: States, seasonal: Value, sizes: Value) -> Value:
    """Origins × what a member's correction takes."""
    last = view.origins[:, None] - 1
    means = _block_means(states.adjusted[:, None], view.origins, *np.array(lag_blocks(design, view.horizon)).T)
    parts = [(np.hstack([means[:, :, 0], states.mean[last]]) - states.level[last]) / sizes]
    if design.seasons:
        parts.append(seasonal[:, season_steps(design, view.horizon)])
    if design.calendar:
        parts.append(view.history.calendar[view.origins - 1])
    if design.others and view.others is not None:
        lags, reach = other_lags(design)
        usual = _block_means(view.others, view.origins, np.ones_like(reach), reach)
        parts.append((behind(view.others, view.origins, lags) - usual).reshape(0, -1))  # 0 keeps that axis
    return np.hstack(parts)


def _block_means(values: Value, origins: Value, nearest: np.ndarray, furthest: np.ndarray) -> Value:
    """Origins × blocks × the columns of `values`."""
    sums = np.concatenate([values[:1] * 0, values - values[0]]).cumsum()
    ends, starts = (origins[:, None] - nearest + 1).clip(min=1), (origins[:, None] - furthest).clip(min=0)
    return (sums[ends] - sums[starts]) / (ends - starts)[:, :, None] + values[0]
