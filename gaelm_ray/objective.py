"""The fast evaluator, for use with any optimiser."""

from dataclasses import replace
from typing import Any

import numpy as np

from gaelm_ray.catalog import NETWORK
from gaelm_ray.data.dataset import Dataset
from gaelm_ray.errors import InputError
from gaelm_ray.execution.fitting import whole_table
from gaelm_ray.execution.threads import one_thread
from gaelm_ray.methods import classic
from gaelm_ray.methods.checks import check_request
from gaelm_ray.methods.workspace import Workspace
from gaelm_ray.settings.data import DataSettings
from gaelm_ray.settings.declaration import parse_group, reject_unknown
from gaelm_ray.settings.groups import GROUPS, SETTINGS
from gaelm_ray.settings.method import MethodSettings, method_settings

OWN_SETTINGS = (*NETWORK, "fitness", "loss")


class Objective:
    """A function from a population, one genome in each row, to its losses. A failed genome's is infinite.

    A genome lists the hidden nodes one after another, each as its weights and then its bias. `lower` and
    `upper` are the genes' usual bounds. It works in float64, since an optimiser may take differences of losses.
    """

    def __init__(self, dataset: Dataset, settings: MethodSettings, seed: int) -> None:
        self._training = Workspace(dataset, whole_table(dataset, seed)).training
        self._settings, self._seed = settings, seed
        self.lower, self.upper = classic.gene_bounds(self._training, settings.hidden[0])

    def __call__(self, population: Any) -> Any:
        """One genome alone gives one number."""
        genomes = self._checked(population)
        with one_thread():
            evaluate = self._training.derive(classic.objective, self._settings, self._settings.hidden[0], True)
            losses = evaluate(np.atleast_2d(genomes))
        losses[~np.isfinite(losses)] = np.inf
        return losses if genomes.ndim == 2 else float(losses[0])

    def __getstate__(self) -> tuple[Any, ...]:
        return self._training.dataset, self._settings, self._seed

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        Objective.__init__(self, *state)

    def model(self, genome: Any) -> Any:
        """The fitted estimator that a genome decodes to."""
        from gaelm_ray.estimators.saving import as_estimator

        with one_thread():
            fit: Any = classic.decode(self._training, self._settings, self._checked(np.ravel(genome)), True)
        about = {"settings": replace(self._settings, method="elm").resolved(), "seed": self._seed, "evaluations": 1}
        named = not all(column.name.startswith("column ") for column in fit.model.columns)
        return as_estimator(replace(fit.model, history=fit.history, about=about | {"named_columns": named}))

    def _checked(self, genomes: Any) -> np.ndarray:
        genomes = np.array(genomes, dtype=float, order="C")
        if genomes.ndim not in (1, 2) or genomes.shape[-1] != len(self.lower):
            raise InputError(f"the shape {genomes.shape} is not valid: give {len(self.lower)} genes in each row")
        return genomes


def make_objective(source: Any, **settings: Any) -> Objective:
    """The loss of `classic` on all the rows of a table: a path, `iris`, `wine`, a DataFrame or `(X, y)`.

    `settings` are the Data and Network settings, `fitness`, `loss` and `seed`. Pass training rows only.
    """
    from gaelm_ray.tables.sources import read_dataset

    reject_unknown(settings, [*OWN_SETTINGS, *GROUPS["Data"], "seed"])
    method = method_settings("classic", {name: settings.get(name) for name in OWN_SETTINGS})
    if len(method.hidden) > 1:
        raise InputError(f"hidden = {settings['hidden']!r} is not valid here: give one size")
    dataset = read_dataset(source, parse_group(DataSettings, settings)).dataset
    check_request(method, dataset)
    return Objective(dataset, method, SETTINGS["seed"].parse(settings.get("seed", 0)))
