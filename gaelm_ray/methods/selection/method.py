"""One run with `select_inputs`."""

from collections.abc import Callable
from functools import partial

from gaelm_ray.methods.derived import on_rows
from gaelm_ray.methods.selection.choosing import FOR_SCALES, Choice, choose
from gaelm_ray.methods.selection.columns import only
from gaelm_ray.methods.selection.prices import luck
from gaelm_ray.methods.selection.rehearsal import recalibrate
from gaelm_ray.methods.selection.shortlist import MOST_ROWS, count_candidates
from gaelm_ray.methods.tasks import Cost, Fit, Request, Shape, Steps, call
from gaelm_ray.methods.workspace import Training
from gaelm_ray.model.model import Model
from gaelm_ray.training.validation import FOLDS

FitTable = Callable[[Request], Steps[Fit]]

SLIGHT_FLATTERY = 0.15  # up to this, what the methods allow for their own searches covers it
USUAL_CHOICE = 3  # columns, for the estimate of a run's cost


def fit(fit_table: FitTable, request: Request) -> Steps[Fit]:
    """The model takes the chosen columns alone, and the record has their places in the table."""
    choice = yield from choose()
    fitted = yield from _fit_to(choice, fit_table, request)
    model, record = fitted.model, dict(fitted.record)
    assert isinstance(model, Model)
    if choice.flattery > SLIGHT_FLATTERY and (request.complete or model.task == "classification"):
        quiet = request._replace(complete=False, monitor=None)
        model = yield from recalibrate(model, choice.places, partial(_choose_and_fit, fit_table, quiet))
        record["input_recalibrated"] = True
    if request.complete:
        record["table_columns"] = yield from call(_names)
    return fitted._replace(model=model, record=record)


def _choose_and_fit(fit_table: FitTable, request: Request) -> Steps[Fit]:
    return (yield from _fit_to((yield from choose()), fit_table, request))


def _fit_to(choice: Choice, fit_table: FitTable, request: Request) -> Steps[Fit]:
    fitted = yield from on_rows(only(choice.places), fit_table(request))
    return fitted._replace(record={**fitted.record, **choice.record})


def _names(training: Training) -> list[str]:
    return [column.name for column in training.dataset.columns]


def cost(table_cost: Callable[[Shape], Cost], shape: Shape) -> Cost:
    rows, candidates = min(shape.rows, MOST_ROWS), min(shape.features, count_candidates(shape.rows))
    own = table_cost(shape._replace(features=candidates))
    seconds = 0.03 + rows * (2.5e-4 + candidates * 1e-6) + (rows + 200) * shape.features * 1e-7
    memory = 24 * shape.rows * shape.features + (50 * rows + 20_000) * shape.features + 20_000 * rows
    fits = 1 + FOLDS * (luck(USUAL_CHOICE, shape.features) / shape.rows > SLIGHT_FLATTERY)
    return Cost(fits * (seconds + own.seconds), memory + own.memory, fits * (own.rounds + 3 * FOR_SCALES.generations))
