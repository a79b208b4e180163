"""One run with `select_inputs`."""

from collections.abc import Callable

from gaelm_ray.data.dataset import Column
from gaelm_ray.methods.derived import on_rows
from gaelm_ray.methods.selection.choosing import choose
from gaelm_ray.methods.selection.columns import only
from gaelm_ray.methods.tasks import Cost, Fit, Request, Shape, Steps, call
from gaelm_ray.methods.workspace import Training
from gaelm_ray.model.model import Model


def fit(fit_table: Callable[[Request], Steps[Fit]], request: Request) -> Steps[Fit]:
    """The model takes the chosen columns alone, and the record has their places in the table."""
    columns = yield from call(_columns)
    choice = yield from choose()
    fitted = yield from on_rows(only(choice.places), fit_table(request))
    assert isinstance(fitted.model, Model)
    record = {
        **fitted.record,
        "inputs": list(choice.places),
        "input_errors": [list(pair) for pair in sorted(choice.errors.items())],
        "input_candidates": choice.candidates,
        "input_validation": choice.validation,
        "input_evaluations": choice.evaluations,
    }
    if not request.complete:
        return fitted._replace(record=record)
    return fitted._replace(record=record | {"table_columns": [column.name for column in columns]})


def _columns(training: Training) -> tuple[Column, ...]:
    return training.dataset.columns


def cost(table_cost: Callable[[Shape], Cost], shape: Shape) -> Cost:
    own = table_cost(shape)
    return Cost(own.seconds + 0.1 + min(shape.rows, 4000) * 7e-4, own.memory, own.rounds + 50)
