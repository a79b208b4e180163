"""GA-ELM on Ray. The exports load on first use, so that the command starts quickly."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gaelm_ray.errors import InputError
    from gaelm_ray.estimators.evolving import GAELMClassifier, GAELMRegressor
    from gaelm_ray.estimators.forecaster import GAELMForecaster
    from gaelm_ray.estimators.plain import ELMClassifier, ELMRegressor
    from gaelm_ray.estimators.saving import load_model, save_model
    from gaelm_ray.experiment.driver import run
    from gaelm_ray.experiment.results import load_results
    from gaelm_ray.explaining.explanation import explain
    from gaelm_ray.exporting.files import export_model
    from gaelm_ray.objective import make_objective
    from gaelm_ray.optimizing.answers import optimize

__version__ = "0.1.0"

__all__ = [
    "ELMClassifier",
    "ELMRegressor",
    "GAELMClassifier",
    "GAELMForecaster",
    "GAELMRegressor",
    "InputError",
    "explain",
    "export_model",
    "load_model",
    "load_results",
    "make_objective",
    "optimize",
    "run",
    "save_model",
]

_HOMES = {
    "ELMClassifier": "estimators.plain",
    "ELMRegressor": "estimators.plain",
    "GAELMClassifier": "estimators.evolving",
    "GAELMForecaster": "estimators.forecaster",
    "GAELMRegressor": "estimators.evolving",
    "InputError": "errors",
    "export_model": "exporting.files",
    "load_results": "experiment.results",
    "load_model": "estimators.saving",
    "explain": "explaining.explanation",
    "make_objective": "objective",
    "optimize": "optimizing.answers",
    "run": "experiment.driver",
    "save_model": "estimators.saving",
}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
