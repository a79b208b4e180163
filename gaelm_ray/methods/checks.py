"""What is refused before any work."""

from importlib.util import find_spec

import numpy as np

from gaelm_ray.catalog import METHODS
from gaelm_ray.data.dataset import Dataset
from gaelm_ray.errors import InputError
from gaelm_ray.evolution.differential import SMALLEST_POPULATION
from gaelm_ray.forecast.history import station_rows
from gaelm_ray.limits import MAX_CELLS, MAX_EVALUATIONS, MAX_GENES, MAX_POPULATION
from gaelm_ray.methods.dispatch import shape_of
from gaelm_ray.methods.weighting import check_class_weight
from gaelm_ray.settings.estimator import title_of
from gaelm_ray.settings.method import MethodSettings
from gaelm_ray.training.losses import check_loss

SPARE_VALUES = 8  # of a series, beside one horizon and its lags or season


def check_request(settings: MethodSettings, dataset: Dataset) -> None:
    """Refuse, before any work, settings that cannot be met on this table."""
    check_loss(settings.loss, dataset.task)
    method = METHODS[settings.method]
    if not method.code and not dataset.horizon:
        raise InputError(f"the method {settings.method} forecasts a series: set horizon, or leave it out")
    if method.needs and not find_spec(method.needs):
        raise InputError(f"the method {settings.method} needs {method.needs}: run pip install {method.needs}")
    if settings.select_inputs and dataset.horizon:
        raise InputError(
            "select_inputs = true cannot be used with horizon, since a forecast's inputs are past values and not "
            "columns: leave it out, and name the columns that you do not want in drop"
        )
    if settings.class_weight:
        check_class_weight(settings.class_weight, dataset)
    if settings.estimator:
        _check_estimator(settings, dataset)
    if settings.search == "de" and settings.population < SMALLEST_POPULATION:
        raise InputError(f"population = {settings.population} is too few for de: give {SMALLEST_POPULATION} or more")
    shape = shape_of(dataset, len(dataset))
    if shape.rows * max(shape.features, shape.outputs) > MAX_CELLS:
        raise InputError(
            f"with a column for each category the table has {shape.features:,} inputs and {shape.outputs:,} "
            f"outputs, over the limit of {MAX_CELLS:,} cells: drop the text columns with the most values"
        )
    for name, genomes in (("population", settings.population), ("offspring", settings.offspring or 0)):
        if genomes > MAX_POPULATION:
            raise InputError(f"{name} = {genomes:,} is over the limit of {MAX_POPULATION:,}: give fewer")
    _check_evaluations(settings)
    if method.code == "classic":
        genomes = 1 if method.role == "plain" else max(settings.population, settings.offspring or 0)
        if (genes := genomes * max(settings.hidden) * (shape.features + 1)) > MAX_GENES:
            raise InputError(
                f"a population would hold {genes:,} genes, over the limit of {MAX_GENES:,}: "
                "lower population, offspring or hidden"
            )


def _check_evaluations(settings: MethodSettings) -> None:
    budget = settings.max_evaluations
    if budget and budget < settings.population:
        raise InputError(
            f"max_evaluations = {budget:,} is less than the first population of {settings.population:,}: "
            "raise it, or lower population"
        )
    evaluations = budget or settings.generations * (settings.offspring or settings.population)
    if evaluations > MAX_EVALUATIONS and not settings.patience:
        raise InputError(
            f"a run would evaluate {evaluations:,} genomes, over the limit of {MAX_EVALUATIONS:,}: "
            f"lower {'max_evaluations' if budget else 'generations or population'}, or set patience"
        )


def _check_estimator(settings: MethodSettings, dataset: Dataset) -> None:
    from sklearn.base import is_classifier, is_regressor
    from sklearn.utils.validation import has_fit_parameter

    assert settings.estimator
    estimator, title = settings.estimator.call, title_of(settings.estimator)
    if dataset.task == "classification" and is_regressor(estimator):
        raise InputError(f"{title} is a regressor, and the target holds classes: give a classifier, or set task")
    if dataset.task == "regression" and is_classifier(estimator):
        raise InputError(f"{title} is a classifier, and the target holds numbers: give a regressor, or set task")
    if settings.class_weight and not has_fit_parameter(estimator, "sample_weight"):
        raise InputError(f"{title} takes no sample_weight, which class_weight needs: run it in a command without that")


def check_series(settings: MethodSettings, training: Dataset) -> None:
    """Refuse a series whose training rows are too few to fit a forecast on."""
    assert training.outlook
    values = max(int((~np.isnan(training.targets[rows])).sum(axis=0).min()) for rows in station_rows(training))
    asked = {"horizon": training.horizon, "lags": settings.lags or 0, "season": training.outlook.season or 0}
    if values < (needed := asked["horizon"] + max(asked["lags"], 2 * asked["season"]) + SPARE_VALUES):
        given = " and ".join(f"{name} = {value:,}" for name, value in asked.items() if value)
        raise InputError(
            f"with {given}, it takes {needed:,} values to train on, and there are {values:,}: ask for less"
        )
