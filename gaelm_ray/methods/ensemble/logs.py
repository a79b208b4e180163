"""The member that is fitted to the logarithm of a skewed target, whose inputs multiply rather than add."""

from dataclasses import replace

import numpy as np

from gaelm_ray.data.targets import NumberCoding
from gaelm_ray.methods.ensemble.islands import Winner, refine
from gaelm_ray.methods.ensemble.members import Draft, Fitted, Member, final_sample, logged_sample
from gaelm_ray.methods.ensemble.sample import coding_of, log_shifts
from gaelm_ray.methods.ensemble.smooth import Smooth
from gaelm_ray.methods.ensemble.widening import at_widths
from gaelm_ray.methods.tasks import Request, Steps, call
from gaelm_ray.methods.workspace import Training
from gaelm_ray.settings.method import MethodSettings

LEAST_SKEW = 1.0
MOST_NODES = 500
HEADROOM = 0.5  # its logarithm rises no further than this above the largest in training


def is_skewed(training: Training) -> bool:
    """Whether every target is a number that is never negative, and has a long upper tail."""
    targets = training.dataset.targets
    if training.dataset.task != "regression" or targets.min() < 0:
        return False
    return bool((np.mean(training.derive(coding_of).encode(targets) ** 3, axis=0) > LEAST_SKEW).all())


def fit_logs(request: Request, start: Draft, steered: bool) -> Steps[tuple[Fitted, int]]:
    """A short search on the logarithm, from a smooth member's genome. Returns the evaluations too."""
    assert isinstance(start.kind, Smooth)
    found = yield from refine(request, Winner(replace(start.kind, logged=True), start.genome), steered)
    [member] = yield from at_widths(request.settings, found.winners, [min(start.nodes, MOST_NODES)], start.rows)
    return (yield from call(unlogged, request.settings, member)), found.evaluations


@np.errstate(all="ignore")
def unlogged(training: Training, settings: MethodSettings, member: Member) -> Fitted:
    """The exponential of a mean logarithm is too low, so it is raised until the left-out rows' mean is right."""
    plain, logged = (training.derive(each, settings, member.draft.rows) for each in (final_sample, logged_sample))
    assert isinstance(plain.coding, NumberCoding) and isinstance(logged.coding, NumberCoding)
    scaling, logs, [network] = plain.coding.scaling, logged.coding.scaling, member.networks
    shifts, ceiling = training.derive(log_shifts), logged.targets.max(axis=1) * logs.unit + HEADROOM
    values, weights = np.exp(np.minimum(member.left_out.T * logs.unit, ceiling)), np.square(plain.roots[plain.scored])
    gain = scaling.factor * (weights @ (plain.dataset.targets[plain.scored_rows] + shifts)) / (weights @ values)
    offset = -(scaling.center + shifts) * scaling.factor
    network = replace(
        network,
        beta=network.beta * logs.unit,
        intercept=network.intercept * logs.unit,
        exponential=np.array([ceiling, gain, offset]),
    )
    return Fitted((network,), (values * gain + offset).T, "logs")
