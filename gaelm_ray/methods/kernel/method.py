"""One run of `kelm`: the pilot, the search, and the fit on all rows."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from gaelm_ray.methods.completion import calibrate, complete
from gaelm_ray.methods.ensemble.judging import SOLVER
from gaelm_ray.methods.ensemble.merging import distinct_rows, for_each_twin
from gaelm_ray.methods.ensemble.sample import ScoredSample
from gaelm_ray.methods.ensemble.trends import fit_trend
from gaelm_ray.methods.evolve import Island, evolve
from gaelm_ray.methods.intervals import independent_rows
from gaelm_ray.methods.kernel.genes import Genes, Tuning, penalty, untuned
from gaelm_ray.methods.kernel.pilot import pilot
from gaelm_ray.methods.kernel.plan import SETTLED_ROWS, count_landmarks, count_searched, is_stepped
from gaelm_ray.methods.kernel.solving import Landmarks, Solved, exact_solver, landmark_layer, settle
from gaelm_ray.methods.kernel.space import KernelRows
from gaelm_ray.methods.searches import build_search, loss_name, search_record
from gaelm_ray.methods.sharing import Pass, share_passes
from gaelm_ray.methods.tasks import Fit, Request, Steps, call
from gaelm_ray.methods.workspace import Training
from gaelm_ray.model.model import Model
from gaelm_ray.settings.custom import Custom
from gaelm_ray.settings.method import MethodSettings

# The independent rows that the search is taken to use up, as measured on tables of 30 to 400 rows: some for the ridge
# and the width, and some for each scale that has moved.
TUNED, TUNED_A_SCALE, MOST_TUNED = 4.0, 1.5, 25.0
MOVED = 0.35  # a log-scale of this size counts whole


def fit(request: Request) -> Steps[Fit]:
    settings = request.settings
    genes, rows, record = yield from call(_survey, settings)
    search = build_search(settings, *genes.bounds, request.rng, genes.first)
    island = Island(search, objective, (settings, genes, count_searched(rows)))
    history, evaluations = yield from evolve([island], request)
    if island.best_loss == np.inf:
        raise FloatingPointError("no genome had a finite loss: check the loss function")
    fitted = yield from _on_all_rows(request, genes.tuning(island.best), rows)
    record = {**record, **fitted.record, **search_record(settings, history, len(island.best)), "spent": island.spent}
    return fitted._replace(loss=island.best_loss, evaluations=evaluations, history=history, record=record)


def _survey(training: Training, settings: MethodSettings) -> tuple[Genes, int, dict[str, Any]]:
    """The genes, the count of distinct rows, and what is recorded of the search's loss."""
    dataset = training.derive(distinct_rows).dataset
    rows = training.derive(KernelRows, count_searched(len(dataset)), settings.fitness, settings.loss)
    hinge = settings.loss == "auto" and dataset.task == "classification"
    record = {
        **rows.sample.record,
        "loss": "hinge" if hinge else loss_name(settings.loss, dataset.task),
        "searched_rows": len(rows.sample),
        "fitted_rows": len(dataset),
        "merged": len(dataset) < len(training.dataset),
    }
    return _genes(training, settings, rows), len(dataset), record


def _genes(training: Training, settings: MethodSettings, rows: KernelRows) -> Genes:
    dataset = rows.sample.dataset
    plain = dataset.weights is None and dataset.groups is None and not dataset.ordered
    first = untuned(len(dataset.columns))
    worth = len(dataset) if plain else _worth(training, len(dataset), first)
    return Genes(pilot(rows, first, worth), plain and not isinstance(settings.loss, Custom), worth)


def _worth(training: Training, limit: int, tuning: Tuning) -> float:
    """How many independent rows the search's rows are worth, by their weights and how their residuals go together."""
    rows = training.derive(KernelRows, limit, "loo", "auto")
    sample = rows.sample
    residuals = np.nan_to_num(sample.wanted - rows.ridge(tuning).outputs(tuning.alpha))
    share = independent_rows(sample.dataset, sample.scored_rows, residuals.T) / len(sample.scored)
    return limit * share / np.mean(sample.roots**4)  # the weights average 1


def objective(
    training: Training, settings: MethodSettings, genes: Genes, limit: int
) -> Callable[[np.ndarray], np.ndarray]:
    """The error on left-out rows, raised by the scales' prior."""
    rows = training.derive(KernelRows, limit, settings.fitness, settings.loss)

    @np.errstate(all="ignore")
    def loss(tuning: Tuning) -> float:
        error = rows.sample.loss(rows.ridge(tuning).outputs(tuning.alpha))
        return error * np.exp(math.copysign(2 * penalty(tuning) / genes.worth, error))

    return lambda genomes: np.array([loss(genes.tuning(genome)) for genome in genomes])


def _on_all_rows(request: Request, tuning: Tuning, rows: int) -> Steps[Fit]:
    """What suits the search's rows may not suit many more, so the width and the ridge are stepped again."""
    settings = request.settings
    steps = ("width", "ridge") if is_stepped(settings, rows) else ()
    if steps and rows > SETTLED_ROWS:
        tuning, steps = (yield from call(_settled, settings, tuning, steps)), ()
    if not (landmarks := count_landmarks(rows)):
        return (yield from call(_fit_exactly, settings, tuning, rows, steps, request.complete))
    whole = Pass(landmark_layer, (tuning, rows, settings.loss), SOLVER, rows, landmarks)
    [summaries] = yield from share_passes([whole])
    return (yield from call(_fit_landmarks, settings, tuning, rows, summaries, request.complete))


def _settled(training: Training, settings: MethodSettings, tuning: Tuning, steps: tuple[str, ...]) -> Tuning:
    return settle(exact_solver(KernelRows(training, SETTLED_ROWS, "loo", settings.loss)), tuning, steps).tuning


def _fit_exactly(
    training: Training, settings: MethodSettings, tuning: Tuning, count: int, steps: tuple[str, ...], completed: bool
) -> Fit:
    rows = training.derive(KernelRows, count, "loo", settings.loss)
    return _finished(training, rows.sample, settle(exact_solver(rows), tuning, steps), completed)


def _fit_landmarks(
    training: Training,
    settings: MethodSettings,
    tuning: Tuning,
    rows: int,
    summaries: dict[int, np.ndarray],
    completed: bool,
) -> Fit:
    landmarks = training.derive(Landmarks, tuning, rows, settings.loss)
    solved = settle(landmarks.solver(summaries), tuning, ("ridge",) if settings.fitness == "loo" else ())
    return _finished(training, landmarks.sample, solved, completed)


def _finished(training: Training, sample: ScoredSample, solved: Solved, completed: bool) -> Fit:
    tuning, network, left_out, loss = solved
    model = Model(training.encoder, sample.coding, (network,), trend=fit_trend(training))
    if completed or model.task == "classification":
        rows, outputs = for_each_twin(training, model, sample.rows[sample.scored], left_out.T)
        moved = np.minimum(np.square(tuning.log_scales) / MOVED**2, 1).sum()
        tuned = min(TUNED + TUNED_A_SCALE * moved, MOST_TUNED)
        model = (complete if completed else calibrate)(model, training, rows, outputs, tuned=tuned)
    record = {
        "landmarks": count_landmarks(len(sample)),
        "ridge": tuning.alpha,
        "width": tuning.width,
        "trend": model.trend is not None,
    }
    return Fit(model, validation=loss, record=record)
