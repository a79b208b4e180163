"""The methods whose genome is a whole hidden layer: `elm`, `classic`, and `classic` under each other search."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from gaelm_ray.data.scaling import Scaling
from gaelm_ray.data.targets import Coding, fit_coding
from gaelm_ray.data.units import units_of
from gaelm_ray.evolution.search import draw
from gaelm_ray.methods.calibration import CALIBRATION_ROWS
from gaelm_ray.methods.completion import calibrate, complete
from gaelm_ray.methods.evolve import Island, evolve
from gaelm_ray.methods.searches import build_search, fresh_share, loss_name, planned_generations, search_record
from gaelm_ray.methods.sharing import Pass, count_stretches, share_passes
from gaelm_ray.methods.starving import Losses, sparing_the_starving
from gaelm_ray.methods.tasks import Cost, Fit, Request, Shape, Steps, call
from gaelm_ray.methods.workspace import Training
from gaelm_ray.model.layer import layer_inputs, respond
from gaelm_ray.model.model import Model
from gaelm_ray.model.network import Network
from gaelm_ray.settings.method import MethodSettings
from gaelm_ray.training.evaluator import Evaluator, solvers_for
from gaelm_ray.training.losses import make_loss
from gaelm_ray.training.ridge import BLOCK_ROWS, KEEP_BYTES, Hidden, is_wide, ridge_for
from gaelm_ray.training.sample import Sample
from gaelm_ray.training.validation import scheme_for

MOST_FLATTERED = 3000  # units; a search flatters the left-out error of more by about 1 % or less
TUNED = 8.0  # rows; a layer that was tuned to few rows does worse than a random one, by about this over their count
FEW_UNITS = 100  # on fewer, one random layer says too little
PROBES = 2  # genomes on which float32 is tried against float64


def fit(request: Request) -> Steps[Fit]:
    settings = request.settings
    (lower, upper), rows = yield from call(_survey, request.hidden)
    if settings.method == "elm":
        genome = draw(lower, upper, 1, request.rng)[0]
        return (yield from _decoded(request, genome, rows))
    island = Island(build_search(settings, lower, upper, request.rng), objective, (settings, request.hidden))
    history, evaluations = yield from evolve([island], request)
    if island.best_loss == np.inf:
        raise FloatingPointError("no genome had a finite loss: check the loss function, and the inputs' scale")
    decoded = yield from _decoded(request, island.best, rows)
    record = {**decoded.record, **search_record(settings, history, len(lower)), "spent": island.spent}
    return decoded._replace(loss=island.best_loss, evaluations=evaluations, history=history, record=record)


def _survey(training: Training, hidden: int) -> tuple[tuple[np.ndarray, np.ndarray], int]:
    return gene_bounds(training, hidden), len(training.dataset)


def _decoded(request: Request, genome: np.ndarray, rows: int) -> Steps[Fit]:
    settings, nodes = request.settings, request.hidden
    assert settings.alpha is not None
    whole = Pass(_final_layer, (settings, genome), solvers_for(nodes, settings.alpha)[0], rows, nodes)
    [summaries] = yield from share_passes([whole])
    return (yield from call(decode, settings, genome, request.complete, summaries))


def gene_bounds(training: Training, hidden: int) -> tuple[np.ndarray, np.ndarray]:
    """Node after node: weights in [-1, 1], then a bias in [0, 1]."""
    lower = np.full((hidden, training.features.shape[1] + 1), -1.0)
    lower[:, -1] = 0
    return lower.ravel(), np.ones(lower.size)


def objective(
    training: Training, settings: MethodSettings, hidden: int, exact: bool = False
) -> Callable[[np.ndarray], np.ndarray]:
    """Unless it must be `exact`, it uses float32 and other short cuts where they are sound."""
    assert settings.activation and settings.alpha is not None
    sample, inputs = training.derive(_laid_out, settings.scale, settings.fitness)
    evaluator = Evaluator(sample, inputs, settings.activation, hidden, settings.alpha)
    shape = (hidden, len(inputs))
    if not exact:
        probes = draw(*gene_bounds(training, hidden), PROBES, training.rng()).reshape(PROBES, *shape)
        evaluator.try_cheaper_ways(training.derive(_single_inputs, settings.scale, settings.fitness), probes)
    loss = make_loss(settings.loss, sample)
    losses: Losses = partial(evaluator.losses, loss=loss)
    if settings.search == "ssa":
        careful = Evaluator(sample, inputs, settings.activation, hidden, settings.alpha)
        corners = np.reshape(gene_bounds(training, hidden), (2, *shape))
        losses = sparing_the_starving(losses, partial(careful.losses, loss=loss), corners)
    return lambda genomes: losses(genomes.reshape(len(genomes), *shape))


def decode(
    training: Training,
    settings: MethodSettings,
    genome: np.ndarray,
    completed: bool,
    summaries: dict[int, np.ndarray] | None = None,
) -> Fit:
    """Solve β on all training rows, in float64. The fit's loss is its training error, in `settings.loss`."""
    assert settings.activation and settings.alpha is not None
    hidden, sample = _final_layer(training, settings, genome)
    beta = left_out = np.array([np.nan])
    with np.errstate(all="ignore"):
        for solver in solvers_for(hidden.nodes, settings.alpha):
            ridge, summaries = ridge_for(hidden, sample, solver, summaries), None
            [left_out], [beta] = ridge.outputs(settings.alpha), ridge.readout(settings.alpha).beta
            if np.isfinite(beta).all() and np.isfinite(left_out).all():
                break
        if not np.isfinite(beta).all():
            raise FloatingPointError("the hidden layer overflows on these inputs: set scale = 'minmax'")
        scaling, coding = training.derive(_scalings, settings.scale)
        layer = genome.reshape(hidden.nodes, -1)
        network = Network(scaling, settings.activation, layer[:, :-1], layer[:, -1], beta.T, np.zeros(len(beta)))
        model = Model(training.encoder, coding, (network,))
        fitted = model.outputs(training.dataset.inputs).T
        [loss] = make_loss(settings.loss, training.derive(_sample, settings.scale, "train"))(fitted[None])
        [validation] = make_loss("hinge" if model.task == "classification" else "mse", sample)(left_out[None])
    if completed or model.task == "classification":
        versions = [left_out, *_unsearched(training, settings, hidden.nodes)]
        if model.task == "classification":  # so that one wild left-out row does not flatten every probability
            versions = [outputs.clip(-1, 2) for outputs in versions]
        tuned = TUNED if model.task == "regression" and settings.method != "elm" else 0
        finish = complete if completed else calibrate
        model = finish(model, training, sample.scored_rows, versions[0].T, [each.T for each in versions[1:]], tuned)
    record: dict[str, Any] = {"chosen_by": sample.record["validation"]}
    if settings.method != "elm":
        searched = training.derive(_sample, settings.scale, settings.fitness)
        record |= {**searched.record, "loss": loss_name(settings.loss, model.task)}
    return Fit(model, float(loss), float(validation), 1, record=record)


@np.errstate(all="ignore")
def _unsearched(training: Training, settings: MethodSettings, nodes: int) -> list[np.ndarray]:
    """The left-out outputs of random layers. The search has seen every row, so its own layer's are too good."""
    assert settings.alpha is not None
    units, found = len(units_of(training.dataset).first_rows), []
    if settings.method == "elm" or units > MOST_FLATTERED:
        return []
    for genome in draw(*gene_bounds(training, nodes), 3 if units < FEW_UNITS else 1, training.rng()):
        ridge = ridge_for(*_final_layer(training, settings, genome), solvers_for(nodes, settings.alpha)[0])
        found.append(ridge.outputs(settings.alpha)[0])
    return [outputs for outputs in found if np.isfinite(outputs).all()]


def _final_layer(training: Training, settings: MethodSettings, genome: np.ndarray) -> tuple[Hidden, Sample]:
    activation, features = settings.activation, training.features
    assert activation
    scaling = training.derive(_scalings, settings.scale)[0]
    sample = training.derive(_sample, settings.scale, "loo", CALIBRATION_ROWS)
    layers = genome.reshape(1, -1, features.shape[1] + 1)

    def values(rows: slice) -> np.ndarray:
        return respond(activation, layers, layer_inputs(scaling.transform(features[sample.order[rows]]), np.float64))

    return Hidden(values, layers.shape[1], np.dtype(float)), sample


def _scalings(training: Training, scale: str) -> tuple[Scaling, Coding]:
    return Scaling.fit(scale, training.features, training.dataset.weights), fit_coding(training.dataset, scale)


def _sample(training: Training, scale: str, fitness: str, most_scored: int = 0) -> Sample:
    dataset, rng = training.dataset, training.rng()
    scheme = scheme_for(dataset, fitness, rng)
    return Sample(dataset, training.derive(_scalings, scale)[1], scheme, most_scored or len(dataset), rng)


def _laid_out(training: Training, scale: str, fitness: str) -> tuple[Sample, np.ndarray]:
    sample, scaling = training.derive(_sample, scale, fitness), training.derive(_scalings, scale)[0]
    return sample, layer_inputs(scaling.transform(training.features[sample.order]), np.float64)


def _single_inputs(training: Training, scale: str, fitness: str) -> np.ndarray:
    with np.errstate(over="ignore"):
        return training.derive(_laid_out, scale, fitness)[1].astype(np.float32)


def cost(settings: MethodSettings, hidden: int, shape: Shape) -> Cost:
    rows, features, outputs = shape
    genes, side = hidden * (features + 1), rows if is_wide(hidden, rows) else hidden
    solve = rows * hidden * (side * (2 if settings.fitness == "loo" else 1) + 4 * outputs) + side**3 / 2
    single = bool(settings.alpha) and side == hidden
    work = 2 * rows * genes + solve * (1 if settings.alpha else 8) + 50 * rows * hidden
    evaluation = 1e-6 + work / (90e9 if single else 45e9)
    seconds = 6e-4 + 3 * work / 45e9 + rows * features * 3e-8
    if side == hidden:  # the values that are kept, a block and its copy, and the summaries and their factor
        values = min(12 * rows * hidden, KEEP_BYTES) + 24 * min(rows, BLOCK_ROWS) * (hidden + outputs)
        matrices = 8 * (3 + count_stretches(rows, hidden)) * hidden * (hidden + outputs)
    else:
        values, matrices = 16 * rows * hidden, 24 * rows**2
    memory = 44 * rows * (features + outputs) + 40 * genes + (values + matrices) * (1 if settings.alpha else 3)
    if settings.method == "elm":
        return Cost(seconds, memory, int(count_stretches(rows, hidden) > 1))
    children = settings.offspring or settings.population
    generation = 6e-5 + children * (fresh_share(settings) * evaluation + genes * 1e-9)
    generations = planned_generations(settings)
    seconds += settings.population * evaluation + generations * generation
    return Cost(seconds, memory + 40 * (settings.population + children) * genes, generations + 1)
