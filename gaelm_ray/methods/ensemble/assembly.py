"""From the members to the model."""

from collections.abc import Sequence

import numpy as np

from gaelm_ray.methods.completion import calibrate, complete
from gaelm_ray.methods.ensemble.members import Fitted, Member, final_sample
from gaelm_ray.methods.ensemble.merging import distinct_rows, for_each_twin
from gaelm_ray.methods.ensemble.smooth import Smooth
from gaelm_ray.methods.ensemble.stacking import class_weights, mix, stack
from gaelm_ray.methods.ensemble.trends import fit_trend
from gaelm_ray.methods.tasks import Fit
from gaelm_ray.methods.workspace import Training
from gaelm_ray.model.model import Model
from gaelm_ray.settings.method import MethodSettings

TUNED = 8.0  # the independent rows that the search is taken to use up; measured on tables of few rows and few groups


def assemble(
    training: Training, settings: MethodSettings, members: Sequence[Member | Fitted], stacked: bool, completed: bool
) -> Fit:
    """The model, its loss on left-out rows, and the record of its members."""
    rows, left_out = len(training.derive(distinct_rows).dataset), [member.left_out for member in members]
    sample, by_log_loss = training.derive(final_sample, settings, rows), training.dataset.task == "classification"
    if not stacked:
        weights = np.full(len(members), 1 / len(members))
    elif by_log_loss:
        weights = class_weights(sample, left_out, np.array([1.0 if _is_smooth(m) else 2.0 for m in members]))
    else:
        weights = stack(training, settings, rows, left_out)
    networks = tuple(
        network.times(weight)
        for member, weight in zip(members, weights, strict=True)
        for network in member.networks
        if weight
    )
    model, outputs = Model(training.encoder, sample.coding, networks, trend=fit_trend(training)), mix(left_out, weights)
    if completed or by_log_loss:
        scored, for_scored = for_each_twin(training, model, sample.rows[sample.scored], outputs.T)
        finish = complete if completed else calibrate
        model = finish(model, training, scored, for_scored, tuned=TUNED)
    validation = sample.loss(np.exp(sample.log_shares(outputs)) if stacked and by_log_loss else outputs)
    record = {
        "members": [member.name for member, weight in zip(members, weights, strict=True) if weight],
        "chosen_by": sample.record["validation"],
        "fitted_rows": rows,
        "merged": rows < len(training.dataset),
        "trend": model.trend is not None,
    }
    return Fit(model, validation=validation, record=record)


def _is_smooth(member: Member | Fitted) -> bool:
    """The smooth members are much alike, so each starts with half the share of a member of another kind."""
    return isinstance(member, Member) and isinstance(member.draft.kind, Smooth)
