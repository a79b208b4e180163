"""One run of `ensemble`, from the islands to the model."""

import numpy as np

from gaelm_ray.errors import InputError
from gaelm_ray.limits import MAX_GENES
from gaelm_ray.methods.ensemble import plan
from gaelm_ray.methods.ensemble.assembly import assemble
from gaelm_ray.methods.ensemble.boxes import fit_boxes
from gaelm_ray.methods.ensemble.islands import Winner, islands_record, refine, search
from gaelm_ray.methods.ensemble.logs import fit_logs, is_skewed
from gaelm_ray.methods.ensemble.margins import fit_margins
from gaelm_ray.methods.ensemble.members import Fitted, Member, final_sample
from gaelm_ray.methods.ensemble.merging import distinct_rows
from gaelm_ray.methods.ensemble.plan import Parts
from gaelm_ray.methods.ensemble.rough import Rough
from gaelm_ray.methods.ensemble.screening import FEWEST_SCREENED, screen
from gaelm_ray.methods.ensemble.smooth import SEARCH_NODES, Smooth
from gaelm_ray.methods.ensemble.stacking import mix, stack
from gaelm_ray.methods.ensemble.views import level_gaps
from gaelm_ray.methods.ensemble.widening import at_widths, widen
from gaelm_ray.methods.searches import search_record
from gaelm_ray.methods.tasks import Call, Fit, Request, Shape, Steps, Task, call
from gaelm_ray.methods.workspace import Training
from gaelm_ray.settings.custom import Custom
from gaelm_ray.settings.method import MethodSettings
from gaelm_ray.training.validation import allows_leave_one_out

WHOLE = Parts()
PROMISING_SHARE = 0.15  # the rough member may find on more rows what would make it lead


def fit(request: Request, parts: Parts = WHOLE) -> Steps[Fit]:
    settings, rng = request.settings, request.rng
    shape, independent, classes = yield from call(survey)
    gaps = yield from call(level_gaps, settings.scale)
    kinds = plan.kinds_for(parts, settings, request.hidden, shape, independent, rng, classes, gaps)
    total = max(settings.population, settings.offspring or 0) * max(len(kind.genes().start) for kind in kinds)
    if total > MAX_GENES:
        raise InputError(
            f"an island would hold {total:,} genes, over the limit of {MAX_GENES:,}: lower population or offspring"
        )
    scales = (yield from call(screen, settings, kinds[0].rows)) if shape.features >= FEWEST_SCREENED else None
    firsts = [kind.genes().first_population(settings.population, rng, scales) for kind in kinds]
    winners, history, evaluations = yield from search(request, kinds, firsts, parts.steering)
    first_search = evaluations
    if history[-1, 0] == np.inf:
        raise FloatingPointError("no genome had a finite loss: check the loss function")

    if fixed := request.hidden if parts.widening else SEARCH_NODES:
        members = yield from at_widths(settings, winners, [fixed] * len(winners), shape.rows)
    else:
        rows, widths = plan.pilots_for(kinds, shape)
        pilots = yield from at_widths(settings, winners, widths, rows)
        shares = yield from call(stack, settings, rows, [pilot.left_out for pilot in pilots])
        for k, (kind, genome) in enumerate(winners):
            promising = k == shares.argmax() or (isinstance(kind, Rough) and shares[k] > PROMISING_SHARE)
            if promising and (closer := kind.closer(shape)):
                refined = yield from refine(request, Winner(closer, genome), parts.steering)
                [pilots[k]] = yield from at_widths(settings, refined.winners, [pilots[k].draft.nodes], rows)
                evaluations += refined.evaluations
        members = yield from widen(settings, pilots, shape)
    given = request.hidden or settings.activation or settings.alpha is not None  # the user has said what a member is
    more, further = ([], 0) if given else (yield from more_members(request, parts, members, classes))
    assembled, searched = yield [
        Call(assemble, (settings, [*members, *more], parts.stacking, request.complete)),
        Call(islands_record, (settings, kinds)),
    ]
    record = search_record(settings, history) | searched | assembled.record
    record |= {"screened": scales is not None, "widened": not fixed, "refined": evaluations + further > first_search}
    return assembled._replace(loss=history[-1, 0], evaluations=evaluations + further, history=history, record=record)


def more_members(
    request: Request, parts: Parts, members: list[Member], classes: bool
) -> Steps[tuple[list[Fitted], int]]:
    """Those of the kinds that have no island of their own, and the evaluations that they took."""
    settings, rows = request.settings, members[0].draft.rows
    others, losses, skewed = yield from call(review, settings, rows, [m.left_out for m in members])
    drafts = [members[k].draft for k in np.argsort(losses, kind="stable")]
    smooth = next((draft for draft in drafts if isinstance(draft.kind, Smooth)), None)
    tasks: list[Task] = [Call(fit_boxes, (settings, rows, others))] if parts.boxes else []
    if parts.margins and classes:
        leader = smooth or drafts[0]
        tasks.append(Call(fit_margins, (settings, rows, others, Winner(leader.kind, leader.genome))))
    fitted, evaluations = [each for each in ((yield tasks) if tasks else []) if each], 0
    if parts.logs and skewed and smooth and not isinstance(settings.loss, Custom):
        logged, evaluations = yield from fit_logs(request, smooth, parts.steering)
        fitted.append(logged)
    return fitted, evaluations


def survey(training: Training) -> tuple[Shape, bool, bool]:
    """The shape after encoding and merging, whether rows are independent, and whether targets are classes."""
    dataset = training.derive(distinct_rows).dataset
    outputs = sum(len(column.categories) or 1 for column in dataset.target_columns)
    shape = Shape(len(dataset), training.features.shape[1], outputs)
    return shape, allows_leave_one_out(dataset), dataset.task == "classification"


def review(
    training: Training, settings: MethodSettings, rows: int, left_out: list[np.ndarray]
) -> tuple[np.ndarray, list[float], bool]:
    """The members' best mix and their own losses, and whether the targets are skewed."""
    sample, shares = training.derive(final_sample, settings, rows), stack(training, settings, rows, left_out)
    return mix(left_out, shares), list(map(sample.loss, left_out)), is_skewed(training)
