"""One run of `kelm`: the pilot, the search, and the fit on all rows."""

from collections.abc import Callable
from functools import cache

import numpy as np

from gaelm_ray.methods.completion import calibrate, complete
from gaelm_ray.methods.ensemble.merging import distinct_rows, for_each_twin
from gaelm_ray.methods.ensemble.trends import fit_trend
from gaelm_ray.methods.evolve import Island, evolve
from gaelm_ray.methods.kernel.genes import Genes, Tuning, penalty
from gaelm_ray.methods.kernel.pilot import pilot
from gaelm_ray.methods.kernel.plan import searched_rows
from gaelm_ray.methods.kernel.solving import solve_exactly
from gaelm_ray.methods.kernel.space import Rows, alpha_of
from gaelm_ray.methods.searches import build_search, loss_name, search_record
from gaelm_ray.methods.tasks import Fit, Request, Steps, call
from gaelm_ray.methods.workspace import Training
from gaelm_ray.model.model import Model
from gaelm_ray.settings.method import MethodSettings
from gaelm_ray.training.kernel_ridge import KernelRidge

TUNED = 4.0
WALK = True


def fit(request: Request) -> Steps[Fit]:
    settings = request.settings
    genes, rows = yield from call(_survey)
    search = build_search(settings, *genes.bounds, request.rng, genes.first)
    island = Island(search, objective, (settings, genes, searched_rows(rows)))
    history, evaluations = yield from evolve([island], request)
    if island.best_loss == np.inf:
        raise FloatingPointError("no genome had a finite loss: check the loss function")
    fitted = yield from call(_finish, settings, genes.tuning(island.best), rows, request.complete)
    record = {**fitted.record, **search_record(settings, history)}
    return fitted._replace(loss=island.best_loss, evaluations=evaluations, history=history, record=record)


def _survey(training: Training) -> tuple[Genes, int]:
    rows = len(training.derive(distinct_rows).dataset)
    return Genes(pilot(Rows(training, searched_rows(rows)), len(training.dataset.columns))), rows


def objective(
    training: Training, settings: MethodSettings, genes: Genes, limit: int
) -> Callable[[np.ndarray], np.ndarray]:
    rows = training.derive(Rows, limit, settings.fitness, settings.loss)

    @np.errstate(all="ignore")
    def loss(genome: np.ndarray) -> float:
        tuning = genes.tuning(genome)
        error = rows.sample.loss(KernelRidge(rows.kernel(tuning), rows.sample, True).outputs(alpha_of(tuning)))
        return error * np.exp(2 * np.sign(error) * penalty(np.array(tuning.log_scales))[0] / len(rows.sample))

    return lambda genomes: np.array([loss(genome) for genome in genomes])


def _finish(training: Training, settings: MethodSettings, tuning: Tuning, count: int, completed: bool) -> Fit:
    rows = Rows(training, min(count, 3000), "loo", settings.loss)
    sample = rows.sample
    solve = cache(lambda t: solve_exactly(rows, t))

    def loss(tuning: Tuning) -> float:
        return sample.loss(solve(tuning).left_out)

    if WALK and count > searched_rows(count):
        for name, step in (("width", 0.75), ("ridge", 0.3)):
            for factor in (step, 1 / step):
                start = tuning
                for _ in range(3):
                    other = tuning._replace(**{name: getattr(tuning, name) * factor})
                    if not loss(other) < loss(tuning):
                        break
                    tuning = other
                if tuning != start:
                    break
    network, left_out = solve(tuning)
    model = Model(training.encoder, sample.coding, (network,), trend=fit_trend(training))
    if completed or model.task == "classification":
        scored, outputs = for_each_twin(training, model, sample.rows[sample.scored], left_out.T)
        model = (complete if completed else calibrate)(model, training, scored, outputs, tuned=TUNED)
    searched = training.derive(Rows, searched_rows(count), settings.fitness, settings.loss).sample
    hinge = settings.loss == "auto" and model.task == "classification"
    record = {
        **searched.record,
        "loss": "hinge" if hinge else loss_name(settings.loss, model.task),
        "searched_rows": len(searched),
        "landmarks": 0,
        "ridge": alpha_of(tuning),
        "width": tuning.width,
    }
    return Fit(model, validation=sample.loss(left_out), record=record)
