"""One run of `ensemble`, from the islands to the model."""

from dataclasses import replace

import numpy as np

from gaelm_ray.errors import InputError
from gaelm_ray.limits import MAX_GENES
from gaelm_ray.methods.completion import complete
from gaelm_ray.methods.ensemble import plan
from gaelm_ray.methods.ensemble.islands import refine, search
from gaelm_ray.methods.ensemble.members import Member, final_sample
from gaelm_ray.methods.ensemble.plan import Parts
from gaelm_ray.methods.ensemble.screening import FEWEST_SCREENED, screen
from gaelm_ray.methods.ensemble.smooth import SEARCH_NODES
from gaelm_ray.methods.ensemble.stacking import mix, stack
from gaelm_ray.methods.ensemble.widening import at_widths, widen
from gaelm_ray.methods.tasks import Fit, Request, Shape, Steps, call
from gaelm_ray.methods.workspace import Training
from gaelm_ray.model.model import Model
from gaelm_ray.settings.method import MethodSettings
from gaelm_ray.training.validation import allows_leave_one_out

WHOLE = Parts()


def fit(request: Request, parts: Parts = WHOLE) -> Steps[Fit]:
    settings, rng = request.settings, request.rng
    shape, independent = yield from call(survey)
    kinds = plan.kinds_for(parts, settings, request.hidden, shape, independent, rng)
    total = max(settings.population, settings.offspring or 0) * max(len(kind.genes().start) for kind in kinds)
    if total > MAX_GENES:
        raise InputError(
            f"an island would hold {total:,} genes, over the limit of {MAX_GENES:,}: lower population or offspring"
        )
    scales = (yield from call(screen, settings, kinds[0].rows)) if shape.features >= FEWEST_SCREENED else None
    firsts = [kind.genes().first_population(settings.population, rng, scales) for kind in kinds]
    winners, history, evaluations = yield from search(request, kinds, firsts, parts.steering)
    if history[-1, 0] == np.inf:
        raise FloatingPointError("no genome had a finite loss: check the loss function")

    if fixed := request.hidden if parts.widening else SEARCH_NODES:
        members = yield from at_widths(settings, winners, [fixed] * len(winners), shape.rows)
    else:
        rows, widths = plan.pilots_for(kinds, shape)
        pilots = yield from at_widths(settings, winners, widths, rows)
        shares = yield from call(stack, settings, rows, [pilot.left_out for pilot in pilots])
        leader = int(shares.argmax())
        if closer := kinds[leader].closer(shape):
            refined = yield from refine(request, winners[leader]._replace(kind=closer), parts.steering)
            [pilot] = yield from at_widths(settings, refined.winners, [pilots[leader].draft.nodes], rows)
            pilots[leader], evaluations = pilot, evaluations + refined.evaluations
        members = yield from widen(settings, pilots, shape)
    model, validation = yield from call(assemble, settings, members, parts.stacking, request.complete)
    return Fit(model, history[-1, 0], validation, evaluations, history)


def survey(training: Training) -> tuple[Shape, bool]:
    """The shape after encoding, and whether the rows are independent: neither grouped nor a series."""
    dataset = training.dataset
    outputs = sum(len(column.categories) or 1 for column in dataset.target_columns)
    shape = Shape(len(dataset), training.features.shape[1], outputs)
    return shape, allows_leave_one_out(dataset)


def assemble(
    training: Training, settings: MethodSettings, members: list[Member], stacked: bool, completed: bool
) -> tuple[Model, float]:
    """The model, and its loss on left-out rows."""
    rows, left_out = len(training.dataset), [member.left_out for member in members]
    shares = stack(training, settings, rows, left_out) if stacked else np.full(len(members), 1 / len(members))
    networks = tuple(
        replace(network, beta=network.beta * share, intercept=network.intercept * share)
        for member, share in zip(members, shares, strict=True)
        for network in member.networks
        if share
    )
    sample, outputs = training.derive(final_sample, settings, rows), mix(left_out, shares)
    model = Model(training.encoder, sample.coding, networks)
    if completed:
        model = complete(model, training, sample.rows[sample.scored], outputs.T)
    return model, sample.loss(outputs)
