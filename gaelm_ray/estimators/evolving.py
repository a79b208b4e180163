"""The evolving estimators. docs/settings.md describes their parameters; None means the method's own default."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from gaelm_ray.catalog import METHODS
from gaelm_ray.errors import InputError
from gaelm_ray.estimators.tasks import Classifier, Estimator, Regressor, say
from gaelm_ray.execution.machine import cores
from gaelm_ray.methods.tasks import Generation, Monitor
from gaelm_ray.model.support import support_of
from gaelm_ray.settings.declaration import parse_group
from gaelm_ray.settings.execution import Execution


@dataclass(kw_only=True, repr=False, eq=False)
class Evolving(Estimator):
    method: str = "ensemble"
    population: int | None = None
    generations: int | None = None
    max_evaluations: int | None = None
    crossover_rate: float | None = None
    mutation_rate: float | None = None
    selection: str | None = None
    crossover: str | None = None
    offspring: int | None = None
    survival: str | None = None
    fitness: str | None = None
    loss: Any = None
    patience: int | None = None
    search: Any = None
    n_jobs: int | None = None
    address: str | None = None
    backend: str = "auto"
    verbose: int = 0
    callback: Monitor | None = None

    def _how(self) -> tuple[str, Execution, Monitor | None]:
        if self.method not in (methods := [name for name, method in METHODS.items() if method.saves_model]):
            raise InputError(f"method = {self.method!r} is not valid: give one of {', '.join(methods)}")
        if self.n_jobs is not None and (not isinstance(self.n_jobs, int) or self.n_jobs == 0):
            raise InputError(f"n_jobs = {self.n_jobs!r} is not valid: give a number of workers, or -1 for all cores")
        watched = (self.verbose or self.callback) and METHODS[self.method].role == "evolved"
        alone = self.backend == "auto" and self.n_jobs in (None, 1) and not self.address
        values = {
            "backend": "inline" if alone else self.backend,
            "address": self.address,
            "workers": max(1, cores() + 1 + self.n_jobs) if self.n_jobs and self.n_jobs < -1 else self.n_jobs,
            "grain": "shards" if watched else "auto",  # the search then stays in this process, with the callback
        }
        return self.method, parse_group(Execution, values), self._watch if watched else None

    def _watch(self, state: Generation) -> bool | None:
        if self.verbose:
            say(f"generation {state.generation}: best loss {state.best_loss:.5g}, mean {state.mean_loss:.5g}")
        return self.callback(state) if self.callback else None


@dataclass(kw_only=True, repr=False, eq=False)
class Selecting(Evolving):
    """An evolving estimator for tables, which can choose among their columns."""

    select_inputs: bool = False

    def get_support(self, indices: bool = False) -> np.ndarray:
        """A mask of the columns of `X` that the model uses, or their places. Without `select_inputs` it uses all."""
        check_is_fitted(self, "model_")
        places = np.array(support_of(self.model_).places)
        return places if indices else np.isin(np.arange(self.n_features_in_), places)


@dataclass(kw_only=True, repr=False, eq=False)
class GAELMClassifier(Classifier, Selecting):
    """A classifier of evolved extreme learning machines.

    `method` is `ensemble`, `kelm`, `classic`, or a search such as `pso`. `select_inputs=True` first lets a GA choose
    among the columns: `get_support()` says which. `n_jobs` or `address` spread the fit over Ray where that
    is faster, and `backend="ray"` does so always. `callback` gets each generation's `generation`, `best_loss`,
    `mean_loss` and `evaluations` as one object, and stops the search by returning True.
    """


@dataclass(kw_only=True, repr=False, eq=False)
class GAELMRegressor(Regressor, Selecting):
    """A regressor of evolved extreme learning machines, with the parameters of `GAELMClassifier`."""
