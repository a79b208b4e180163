"""Losses, each from outputs of shape genomes × outputs × scored rows to a value for each genome."""

from collections.abc import Callable

import numpy as np

from gaelm_ray.compiling import kernel
from gaelm_ray.data.targets import ClassCoding
from gaelm_ray.errors import InputError
from gaelm_ray.settings.custom import Custom
from gaelm_ray.training.sample import Sample


def check_loss(loss: str | Custom, task: str) -> None:
    if loss == "error" and task == "regression":
        raise InputError("loss = 'error' counts wrong classes, and the target is a number: use 'mse' or 'mae'")


def make_loss(loss: str | Custom, sample: Sample) -> Callable[[np.ndarray], np.ndarray]:
    """`mse` and `mae` are in scaled units. A custom loss sees the targets' own units, or class indices."""
    training, coding, wanted = sample.dataset, sample.coding, sample.wanted
    check_loss(loss, training.task)
    weights = None if training.weights is None else training.weights[sample.scored_rows]
    total = len(sample.scored) if weights is None else weights.sum()

    def mean(errors: np.ndarray) -> np.ndarray:
        flat = (errors if weights is None else errors * weights).reshape(len(errors), -1)
        return flat.sum(axis=1) / (total * errors.shape[1])

    if isinstance(loss, Custom):
        call, which = loss.call, 0 if len(coding.columns) == 1 else slice(None)
        actual = training.targets[sample.scored_rows][:, which]
        actual = actual.astype(np.int64) if isinstance(coding, ClassCoding) else actual
        actual.flags.writeable = False
        return lambda outputs: np.array(
            [float(call(actual, coding.decode(o.T)[:, which])) if np.isfinite(o).all() else np.nan for o in outputs]
        )
    if isinstance(coding, ClassCoding) and loss in ("auto", "error"):
        ends = np.array([0] + [block.stop for block in coding.blocks], np.intp)
        truths = np.array([wanted[block].argmax(axis=0) + block.start for block in coding.blocks], np.int32)

        def share_wrong(outputs: np.ndarray) -> np.ndarray:
            wrong = np.empty((len(outputs), *truths.shape), bool)
            _mark_wrong(np.ascontiguousarray(outputs), ends, truths, wrong)
            return mean(wrong)

        return share_wrong
    if loss == "hinge":  # an output beyond its 0 or 1, on the right side, is no error
        return lambda outputs: mean(np.square(np.maximum((wanted - outputs) * (2 * wanted - 1), 0)))
    size = np.abs if loss == "mae" else np.square
    return lambda outputs: mean(size(outputs - wanted))


@kernel("{0}[:, :, ::1], intp[::1], int32[:, ::1], boolean[:, :, ::1]")
def _mark_wrong(outputs: np.ndarray, ends: np.ndarray, truths: np.ndarray, wrong: np.ndarray) -> None:
    """Whether the first of the largest of each target's outputs, which lie between its `ends`, is not the true one."""
    count, targets, rows = wrong.shape
    largest, winner = np.empty(rows, outputs.dtype), np.empty(rows, np.int32)
    for g in range(count):
        for t in range(targets):
            for r in range(rows):
                largest[r], winner[r] = -np.inf, ends[t]
            for k in range(ends[t], ends[t + 1]):
                values = outputs[g, k]
                for r in range(rows):
                    better = values[r] > largest[r]
                    winner[r] = np.int32(k) if better else winner[r]
                    largest[r] = values[r] if better else largest[r]
            for r in range(rows):
                wrong[g, t, r] = winner[r] != truths[t, r]
