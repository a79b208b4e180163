"""From the islands' winners to the members of the model, each as wide as it earns.

A pilot of each member, at a quarter of its greatest width, finds its ridge. What a finite layer loses falls about
as one over its width, so what the pilot gains over its own first half tells what each further doubling would gain.
"""

import numpy as np

from gaelm_ray.methods.ensemble import plan
from gaelm_ray.methods.ensemble.islands import Winner
from gaelm_ray.methods.ensemble.members import Draft, Member, final_sample, fit_members
from gaelm_ray.methods.ensemble.sample import SCORED_ROWS
from gaelm_ray.methods.ensemble.stacking import mix, stack
from gaelm_ray.methods.tasks import Shape, Steps, call
from gaelm_ray.methods.workspace import Training
from gaelm_ray.settings.method import MethodSettings

ALPHA_TRIES = 4
WORTH_DOUBLING = 5e-4  # of the stacked loss
CHEAP_WORK = 7e9  # rows × nodes²; a doubling from more than this must gain more, in proportion
LEADING_SHARE = 0.4
TALL_MEMBERS = 2


def at_widths(settings: MethodSettings, winners: list[Winner], widths: list[int], rows: int) -> Steps[list[Member]]:
    drafts = [
        Draft(kind, genome, nodes, rows, kind.first_alpha(genome, rows, nodes), ALPHA_TRIES)
        for (kind, genome), nodes in zip(winners, widths, strict=True)
    ]
    return (yield from fit_members(settings, drafts))


def widen(settings: MethodSettings, pilots: list[Member], shape: Shape) -> Steps[list[Member]]:
    widest = [pilot.draft.kind.widest(shape) for pilot in pilots]
    if pilots[0].draft.rows < shape.rows:  # the table is too tall for every member, so the best few get the time
        shares = yield from call(stack, settings, pilots[0].draft.rows, [pilot.left_out for pilot in pilots])
        best = [k for k in np.argsort(-shares, kind="stable")[:TALL_MEMBERS] if shares[k]]
        winners = [Winner(pilots[k].draft.kind, pilots[k].draft.genome) for k in best]
        widths = plan.affordable(shape.rows, [widest[k] for k in best])
        return (yield from at_widths(settings, winners, widths, shape.rows))

    members = pilots.copy()
    halves = yield from fit_members(settings, [_resized(pilot, pilot.draft.nodes // 2, 1) for pilot in pilots])
    left_out = [[member.left_out for member in each] for each in (pilots, halves)]
    shares, gains = yield from call(weigh, settings, shape.rows, *left_out)
    drafts = {}
    for k, pilot in enumerate(pilots):
        nodes, gain = pilot.draft.nodes, gains[k] / 2
        while nodes < widest[k] and gain > WORTH_DOUBLING * max(1, shape.rows * nodes**2 / CHEAP_WORK):
            nodes, gain = min(2 * nodes, widest[k]), gain / 2
        if nodes > pilot.draft.nodes:
            # A second ridge is tried where it costs little beside the pass over the rows, and counts for much.
            drafts[k] = _resized(pilot, nodes, 2 if shape.rows > SCORED_ROWS and shares[k] > LEADING_SHARE else 1)
    for k, member in zip(drafts, (yield from fit_members(settings, list(drafts.values()))), strict=True):
        members[k] = member
    return members


def _resized(member: Member, nodes: int, tries: int) -> Draft:
    """The ridge keeps its ratio to the one that the kind expects at each width."""
    kind, genome, old_nodes, rows, alpha, _ = member.draft
    alpha *= kind.first_alpha(genome, rows, nodes) / kind.first_alpha(genome, rows, old_nodes)
    return Draft(kind, genome, nodes, rows, alpha, tries)


def weigh(
    training: Training, settings: MethodSettings, rows: int, pilots: list[np.ndarray], halves: list[np.ndarray]
) -> tuple[np.ndarray, np.ndarray]:
    """The pilots' shares, and for each, how much higher the stacked loss is with its half in its place."""
    sample = training.derive(final_sample, settings, rows)

    def loss(left_out: list[np.ndarray]) -> float:
        return sample.loss(mix(left_out, stack(training, settings, rows, left_out)))

    whole = loss(pilots)
    losses = np.array([loss([*pilots[:k], half, *pilots[k + 1 :]]) for k, half in enumerate(halves)])
    with np.errstate(all="ignore"):
        return stack(training, settings, rows, pilots), (losses - whole) / abs(whole)
