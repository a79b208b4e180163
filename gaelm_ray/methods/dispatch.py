"""From a method's entry to its code."""

from functools import cache, partial
from pkgutil import resolve_name
from typing import Any

from gaelm_ray.catalog import METHODS
from gaelm_ray.data.dataset import Dataset
from gaelm_ray.methods import weighting
from gaelm_ray.methods.forecast import windowed
from gaelm_ray.methods.tasks import Cost, Fit, Request, Shape, Steps
from gaelm_ray.settings.method import MethodSettings


def steps_of(request: Request, horizon: int) -> Steps[Fit]:
    method = METHODS[request.settings.method]
    if request.settings.class_weight:
        return weighting.fit(fit_table, request)
    if not horizon:
        return fit_table(request)
    if method.forecasts_by:
        return _code(method.forecasts_by).fit(request)
    return windowed.fit(fit_table, request)


def cost_of(settings: MethodSettings, hidden: int, dataset: Dataset, rows: int) -> Cost:
    """Of a run on `rows` of the dataset's rows."""
    method, shape = METHODS[settings.method], shape_of(dataset, rows)
    if not dataset.horizon:
        return table_cost(settings, hidden, shape)
    if method.forecasts_by:
        return _code(method.forecasts_by).cost(settings, hidden, shape, dataset.horizon)
    return table_cost(settings, hidden, windowed.shape_of_windows(settings, shape, dataset.horizon))


def fit_table(request: Request) -> Steps[Fit]:
    fit = _code(METHODS[request.settings.method].code).fit
    return _code("selection").fit(fit, request) if request.settings.select_inputs else fit(request)


def table_cost(settings: MethodSettings, hidden: int, shape: Shape) -> Cost:
    cost = partial(_code(METHODS[settings.method].code).cost, settings, hidden)
    return _code("selection").cost(cost, shape) if settings.select_inputs else cost(shape)


@cache
def _code(name: str | None) -> Any:
    return resolve_name(f"gaelm_ray.methods.{name}")


def sizes_of(settings: MethodSettings) -> tuple[int, ...]:
    """The hidden sizes to run. A method that has none, or finds its own, has one run, of size 0."""
    return settings.hidden if "hidden" in METHODS[settings.method].uses and settings.hidden else (0,)


def shape_of(dataset: Dataset, rows: int) -> Shape:
    features, outputs = (
        sum(len(column.categories) or 1 for column in columns) for columns in (dataset.columns, dataset.target_columns)
    )
    return Shape(rows, features, outputs)
