"""One member of the default forecaster: smoothing, corrected by an ELM with direct links from its inputs."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from gaelm_ray.forecast.design import Design, Smoothed, others_past, own_past, setting_of, smooth
from gaelm_ray.forecast.history import History, ahead
from gaelm_ray.model.layer import layer_inputs, respond

LEAST_SIZE = 1e-9  # of a series' errors, in the units of its transform
NODE_REACH = 5.0  # standard deviations, beyond which an input moves no node


def _empty() -> np.ndarray:
    return np.empty(0)


class Effects(NamedTuple):
    """What the known inputs and the calendar add to the target in their own row, by direct links and nodes."""

    centre: np.ndarray
    factor: np.ndarray
    layer: np.ndarray  # nodes × (inputs + 1)
    beta: np.ndarray  # inputs + nodes

    def terms(self, design: Design, history: History) -> np.ndarray:
        """Rows × (inputs + nodes)."""
        scaled = (drivers(design, history) - self.centre) * self.factor
        scaled = scaled.clip(-2 * NODE_REACH, 2 * NODE_REACH)
        return np.hstack([scaled, respond("tanh", self.layer, layer_inputs(scaled, np.float64)).T])


def drivers(design: Design, history: History) -> np.ndarray:
    return np.hstack([history.known, history.calendar]) if design.calendar else history.known


class Start(NamedTuple):
    """A forecast from each origin before its correction, in the units of the design's transform."""

    forecasts: np.ndarray  # origins × steps
    sizes: np.ndarray  # origins × 1: the recent errors' size, which is the unit of the inputs and the correction
    inputs: np.ndarray  # origins × inputs


def start_of(design: Design, effects: Effects | None, history: History, origins: np.ndarray, horizon: int) -> Start:
    values = design.transform(history.values[:, design.target])
    effect = np.zeros(len(values)) if effects is None else effects.terms(design, history) @ effects.beta
    smoothed = smooth(design, values - effect, origins, horizon)
    forecasts = smoothed.forecasts if effects is None else smoothed.forecasts + ahead(effect, origins, horizon)
    sizes = np.maximum(smoothed.error_size[origins - 1, None], LEAST_SIZE)
    return Start(forecasts, sizes, _inputs(design, history, smoothed, origins, sizes))


def finish(design: Design, start: Start, corrections: np.ndarray | float) -> tuple[np.ndarray, np.ndarray]:
    """The forecasts, and for each origin the recent errors' size at their level, in the target's own units."""
    forecasts = start.forecasts + start.sizes * corrections
    level = forecasts.mean(axis=1, keepdims=True)
    units = (design.restore(level + start.sizes) - design.restore(level - start.sizes)) / 2
    return design.restore(forecasts), np.maximum(units[:, 0], LEAST_SIZE * design.size)


def _inputs(design: Design, history: History, smoothed: Smoothed, origins: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    if not design.lags:
        return np.empty((len(origins), 0))
    parts = [own_past(design, smoothed, origins, smoothed.forecasts.shape[1]) / sizes]
    parts.append(setting_of(design, history, smoothed, origins))
    if design.others:
        parts.append(others_past(design, history, origins))
    return np.hstack(parts)


@dataclass(frozen=True, eq=False)
class Member:
    """The correction is `beta · [links × x, gain × tanh(layer · x)]`, where x = (inputs − centre) × factor."""

    design: Design
    effects: Effects | None = None
    centre: np.ndarray = field(default_factory=_empty)
    factor: np.ndarray = field(default_factory=_empty)
    links: np.ndarray = field(default_factory=_empty)
    layer: np.ndarray = field(default_factory=_empty)  # nodes × (inputs + 1)
    gain: float = 0.0
    beta: np.ndarray = field(default_factory=_empty)  # steps × (inputs + nodes)

    def forecast(self, history: History, origins: np.ndarray, horizon: int) -> tuple[np.ndarray, np.ndarray]:
        start = start_of(self.design, self.effects, history, origins, horizon)
        return finish(self.design, start, (self.beta @ self.values(start.inputs)).T if self.design.lags else 0.0)

    def values(self, inputs: np.ndarray) -> np.ndarray:
        """(Inputs + nodes) × origins."""
        scaled = (inputs - self.centre) * self.factor
        direct = (scaled.clip(-2 * NODE_REACH, 2 * NODE_REACH) * self.links).T
        if not len(self.layer):
            return np.ascontiguousarray(direct)
        nodes = respond("tanh", self.layer, layer_inputs(scaled.clip(-NODE_REACH, NODE_REACH), np.float64))
        return np.vstack([direct, self.gain * nodes])
