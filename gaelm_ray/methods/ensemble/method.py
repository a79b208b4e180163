"""One run of `ensemble`, from the islands to the model."""

from dataclasses import replace
from functools import partial

import numpy as np

from gaelm_ray.errors import InputError
from gaelm_ray.evolution.genetic import Genetic
from gaelm_ray.limits import MAX_GENES
from gaelm_ray.methods.completion import complete
from gaelm_ray.methods.ensemble import plan
from gaelm_ray.methods.ensemble.kinds import Kind, objective
from gaelm_ray.methods.ensemble.members import Draft, Member, final_sample, fit_members
from gaelm_ray.methods.ensemble.plan import Parts
from gaelm_ray.methods.ensemble.screening import FEWEST_SCREENED, screen
from gaelm_ray.methods.ensemble.smooth import SEARCH_NODES
from gaelm_ray.methods.ensemble.stacking import stack
from gaelm_ray.methods.ensemble.steering import Steering, steer
from gaelm_ray.methods.evolve import Island, breeding_of, evolve
from gaelm_ray.methods.tasks import Fit, Request, Shape, Steps, call
from gaelm_ray.methods.workspace import Training
from gaelm_ray.model.model import Model
from gaelm_ray.settings.method import MethodSettings
from gaelm_ray.training.validation import allows_leave_one_out

WHOLE = Parts()
TALL_MEMBERS = 2

Winner = tuple[Kind, np.ndarray]


def fit(request: Request, parts: Parts = WHOLE) -> Steps[Fit]:
    settings, rng = request.settings, request.rng
    shape, independent = yield from call(survey)
    kinds = plan.kinds_for(parts, settings, request.hidden, shape, independent, rng)
    scales = (yield from call(screen, settings, kinds[0].rows)) if shape.features >= FEWEST_SCREENED else None
    steerings: dict[Island, Steering] = {}
    for kind in kinds:
        genes = kind.genes()
        if (total := max(settings.population, settings.offspring or 0) * len(genes.start)) > MAX_GENES:
            raise InputError(
                f"an island would hold {total:,} genes, over the limit of {MAX_GENES:,}: lower population or offspring"
            )
        first, steering = genes.first_population(settings.population, rng, scales), Steering(genes)
        search = Genetic(genes.lower, genes.upper, len(first), rng, breeding_of(settings), steering, first)
        steerings[Island(search, objective, (settings, kind))] = steering
    islands, hook = list(steerings), partial(steer, steerings, settings.generations) if parts.steering else None
    history, evaluations = yield from evolve(islands, request, hook)
    if history[-1, 0] == np.inf:
        raise FloatingPointError("no genome had a finite loss: check the loss function")

    winners = [(kind, island.best) for kind, island in zip(kinds, islands, strict=True)]
    fixed = request.hidden if parts.widening else SEARCH_NODES
    widths = [fixed or kind.widest(shape, independent) for kind in kinds]
    if not fixed and plan.affordable(shape.rows, widths) != widths:
        # Too tall for every member: a pilot on fewer rows finds those that are worth the time.
        _, shares = yield from _stacked(settings, winners, [plan.PILOT_NODES] * len(winners), plan.PILOT_ROWS)
        best = [k for k in np.argsort(-shares, kind="stable")[:TALL_MEMBERS] if shares[k]]
        winners, widths = [winners[k] for k in best], plan.affordable(shape.rows, [widths[k] for k in best])
    members, shares = yield from _stacked(settings, winners, widths, shape.rows)
    if not parts.stacking:
        shares = np.full(len(members), 1 / len(members))
    model, validation = yield from call(assemble, settings, _merge(members, shares), request.complete)
    return Fit(model, history[-1, 0], validation, evaluations, history)


def survey(training: Training) -> tuple[Shape, bool]:
    """The shape after encoding, and whether the rows are independent: neither grouped nor a series."""
    dataset = training.dataset
    outputs = sum(len(column.categories) or 1 for column in dataset.target_columns)
    shape = Shape(len(dataset), training.features.shape[1], outputs)
    return shape, allows_leave_one_out(dataset)


def _stacked(
    settings: MethodSettings, winners: list[Winner], widths: list[int], rows: int
) -> Steps[tuple[list[Member], np.ndarray]]:
    drafts = [
        Draft(kind, genome, nodes, rows, kind.first_alpha(genome, rows, nodes))
        for (kind, genome), nodes in zip(winners, widths, strict=True)
    ]
    members = yield from fit_members(settings, drafts)
    return members, (yield from call(stack, settings, rows, [member.left_out for member in members]))


def _merge(members: list[Member], shares: np.ndarray) -> Member:
    kept = [(member, share) for member, share in zip(members, shares, strict=True) if share]
    networks = tuple(
        replace(network, beta=network.beta * share, intercept=network.intercept * share)
        for member, share in kept
        for network in member.networks
    )
    return Member(networks, np.sum([member.left_out * share for member, share in kept], axis=0))


def assemble(training: Training, settings: MethodSettings, whole: Member, completed: bool) -> tuple[Model, float]:
    """The model, and its loss on left-out rows."""
    sample = training.derive(final_sample, settings, len(training.dataset))
    model = Model(training.encoder, sample.coding, whole.networks)
    if completed:
        model = complete(model, training, sample.rows[sample.scored], whole.left_out.T)
    return model, sample.loss(whole.left_out)
