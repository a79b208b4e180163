"""The code behind each method's name: a module with `fit(request)` and `cost(settings, hidden, shape)`."""

from importlib.util import find_spec
from types import ModuleType

import numpy as np

from gaelm_ray.data.dataset import Dataset
from gaelm_ray.errors import InputError
from gaelm_ray.evolution.differential import SMALLEST_POPULATION
from gaelm_ray.forecast.history import station_rows
from gaelm_ray.limits import MAX_CELLS, MAX_EVALUATIONS, MAX_GENES, MAX_POPULATION
from gaelm_ray.methods import classic, ensemble, rivals
from gaelm_ray.methods.forecast import evolved, statistical, windowed
from gaelm_ray.methods.tasks import Cost, Fit, Request, Shape, Steps
from gaelm_ray.settings.method import FOR_SERIES, RIVALS, MethodSettings
from gaelm_ray.training.losses import check_loss

SPARE_VALUES = 8  # of a series, beside one horizon and its lags or season
_FORECASTING: dict[str, ModuleType] = {"ensemble": evolved} | dict.fromkeys(FOR_SERIES, statistical)


def implementation(method: str) -> ModuleType:
    return rivals if method in RIVALS else ensemble if method == "ensemble" else classic


def steps_of(request: Request, horizon: int) -> Steps[Fit]:
    """With a `horizon`, `ensemble` and the series' own rivals forecast, and any other method gets lag windows."""
    method = request.settings.method
    if horizon and method not in _FORECASTING:
        return windowed.fit(implementation(method), request)
    return (_FORECASTING[method] if horizon else implementation(method)).fit(request)


def cost_of(settings: MethodSettings, hidden: int, dataset: Dataset, rows: int) -> Cost:
    """Of a run on `rows` of the dataset's rows."""
    method, shape = settings.method, shape_of(dataset, rows)
    if not dataset.horizon:
        return implementation(method).cost(settings, hidden, shape)
    if method in _FORECASTING:
        return _FORECASTING[method].cost(settings, hidden, shape, dataset.horizon)
    return windowed.cost(implementation(method), settings, hidden, shape, dataset.horizon)


def sizes_of(settings: MethodSettings) -> tuple[int, ...]:
    """The hidden sizes to run. A method that has none, or finds its own, has one run, of size 0."""
    return (0,) if settings.method in RIVALS else settings.hidden or (0,)


def shape_of(dataset: Dataset, rows: int) -> Shape:
    features, outputs = (
        sum(len(column.categories) or 1 for column in columns) for columns in (dataset.columns, dataset.target_columns)
    )
    return Shape(rows, features, outputs)


def check_request(settings: MethodSettings, dataset: Dataset) -> None:
    """Refuse, before any work, settings that cannot be met on this table."""
    check_loss(settings.loss, dataset.task)
    if settings.method in FOR_SERIES and not dataset.horizon:
        raise InputError(f"the method {settings.method} forecasts a series: set horizon, or leave it out")
    if settings.method in ("ets", "arima") and not find_spec("statsmodels"):
        raise InputError(f"the method {settings.method} needs statsmodels: run pip install statsmodels")
    if settings.method == "de" and settings.population < SMALLEST_POPULATION:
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
    evaluations = settings.generations * (settings.offspring or settings.population)
    if evaluations > MAX_EVALUATIONS and not settings.patience:
        raise InputError(
            f"a run would evaluate {evaluations:,} genomes, over the limit of {MAX_EVALUATIONS:,}: "
            "lower generations or population, or set patience"
        )
    if implementation(settings.method) is classic:
        genomes = 1 if settings.method == "elm" else max(settings.population, settings.offspring or 0)
        if (genes := genomes * max(settings.hidden) * (shape.features + 1)) > MAX_GENES:
            raise InputError(
                f"a population would hold {genes:,} genes, over the limit of {MAX_GENES:,}: "
                "lower population, offspring or hidden"
            )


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
