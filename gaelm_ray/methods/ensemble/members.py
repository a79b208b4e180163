"""An island's winner, widened into a member of the ensemble."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from gaelm_ray.methods.ensemble.judging import LEAST_ENERGY, SOLVER, precision
from gaelm_ray.methods.ensemble.kinds import Kind, Layer
from gaelm_ray.methods.ensemble.sample import ScoredSample
from gaelm_ray.methods.ensemble.views import fit_views
from gaelm_ray.methods.sharing import Pass, share_passes
from gaelm_ray.methods.tasks import Call, Steps, Task
from gaelm_ray.methods.workspace import Training
from gaelm_ray.model.boxes import Boxes
from gaelm_ray.model.layer import layer_inputs, layer_of, respond
from gaelm_ray.model.network import Network
from gaelm_ray.settings.method import MethodSettings
from gaelm_ray.training.ridge import Hidden, ridge_for

LEAST_ALPHA = 1e-8
ALPHA_STEP = 5.0
WORTH_A_STEP = 0.005
DOUBLE_WORK = 2e10  # rows × nodes², past which the nodes' values are float32 at any α


class Draft(NamedTuple):
    """A member to be fitted: `nodes` new nodes under `genome`, on `rows` rows.

    Up to `tries` ridges are tried on left-out rows, from `alpha` on.
    """

    kind: Kind
    genome: np.ndarray
    nodes: int
    rows: int
    alpha: float
    tries: int = 1


class Member(NamedTuple):
    networks: tuple[Network, ...]
    left_out: np.ndarray  # outputs × scored rows
    draft: Draft  # with the ridge that was chosen

    @property
    def name(self) -> str:
        return self.draft.kind.name


class Fitted(NamedTuple):
    """A member of a kind that has no island of its own."""

    networks: tuple[Network | Boxes, ...]
    left_out: np.ndarray
    name: str  # of its kind, in a run's record


def final_sample(training: Training, settings: MethodSettings, rows: int) -> ScoredSample:
    return ScoredSample(training, rows, "loo", settings.loss)


def logged_sample(training: Training, settings: MethodSettings, rows: int) -> ScoredSample:
    """The same rows in the same order, with the logarithms of their targets."""
    return ScoredSample(training, rows, "loo", settings.loss, logged=True)


def fit_members(settings: MethodSettings, drafts: list[Draft]) -> Steps[list[Member]]:
    passes = [Pass(_hidden, (settings, draft), SOLVER, draft.rows, draft.nodes) for draft in drafts]
    summaries = yield from share_passes(passes)
    tasks: list[Task] = [Call(fit_member, (settings, *each)) for each in zip(drafts, summaries, strict=True)]
    return list((yield tasks)) if tasks else []


@np.errstate(all="ignore")
def fit_member(
    training: Training, settings: MethodSettings, draft: Draft, summaries: dict[int, np.ndarray] | None = None
) -> Member:
    """An α in the settings takes the place of the draft's."""
    hidden, sample = _hidden(training, settings, draft)
    ridge = ridge_for(hidden, sample, SOLVER, summaries)
    energy = max(ridge.energy[0], LEAST_ENERGY)
    left_out = cache(lambda alpha: ridge.outputs(alpha * energy)[0])
    alpha = max(draft.alpha if settings.alpha is None else settings.alpha / energy, LEAST_ALPHA)
    while not np.isfinite(left_out(alpha)).all() and alpha < 1e4:  # the solve cannot be trusted
        alpha *= ALPHA_STEP**2
    if settings.alpha is None and draft.tries > 1:
        alpha = _walk(lambda value: sample.loss(left_out(value)), alpha, draft.tries)
    [beta], [intercept] = ridge.readout(alpha * energy)
    layers = _layers(training, settings, draft)
    betas = np.split(beta.T, np.cumsum([len(layer.biases) for layer in layers[:-1]], dtype=int))
    networks = tuple(
        Network(scaling, activation, weights, biases, part * gain, intercept / len(layers))
        for (scaling, activation, weights, biases, gain), part in zip(layers, betas, strict=True)
    )
    return Member(networks, left_out(alpha), draft._replace(alpha=alpha))


def _layers(training: Training, settings: MethodSettings, draft: Draft) -> list[Layer]:
    return draft.kind.layers(training.derive(fit_views, settings.scale), draft.genome, draft.nodes)


def _hidden(training: Training, settings: MethodSettings, draft: Draft) -> tuple[Hidden, ScoredSample]:
    sample = training.derive(logged_sample if draft.kind.logged else final_sample, settings, draft.rows)
    layers = _layers(training, settings, draft)
    dtype = np.dtype(np.float32) if draft.rows * draft.nodes**2 > DOUBLE_WORK else precision(draft.alpha)
    matrices = [layer_of(layer.weights, layer.biases, dtype) for layer in layers]

    def values(rows: slice) -> np.ndarray:
        features = sample.features(rows)
        block, start = np.empty((1, draft.nodes, len(features)), dtype), 0
        for layer, matrix in zip(layers, matrices, strict=True):
            part, start = block[0, start : start + len(matrix)], start + len(matrix)
            respond(layer.activation, matrix, layer_inputs(layer.scaling.transform(features), dtype), part)
            if layer.gain != 1:
                part *= layer.gain
        return block

    return Hidden(values, draft.nodes, dtype), sample


def _walk(loss: Callable[[float], float], alpha: float, tries: int) -> float:
    """Steps α up or down while that pays."""
    step = ALPHA_STEP if loss(alpha * ALPHA_STEP) < loss(alpha) else 1 / ALPHA_STEP
    best = alpha * step if step > 1 else alpha
    for _ in range(tries - 2):
        before, after = loss(best), loss(best * step)
        if after < before:
            best *= step
        if not after < before - WORTH_A_STEP * abs(before):
            break
    return best
