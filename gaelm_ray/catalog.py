"""Every method, as one entry. To add one, write its module and give it an entry here."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from gaelm_ray.language import message

NETWORK = ("hidden", "activation", "alpha", "scale")
EVERY = ("lags", "class_weight")  # taken by each method for tables
SEARCH = ("population", "generations", "max_evaluations", "fitness", "loss", "patience", "select_inputs")
GENETIC = ("crossover_rate", "mutation_rate", "selection", "crossover", "offspring", "survival")


@dataclass(frozen=True)
class Method:
    """`code` and `forecasts_by` name modules of `methods/`, or objects in them, with `fit(request)` and `cost`.

    A method with no `code` only forecasts. One with no `forecasts_by` forecasts from windows of lags.
    """

    title: str
    description: str
    role: Literal["plain", "evolved", "rival", "trivial"]
    code: str | None
    version: int = 1  # rises whenever the same settings would give other results
    uses: tuple[str, ...] = ()
    defaults: Mapping[str, Any] = field(default_factory=dict)
    forecasts_by: str | None = None
    needs: str | None = None  # a package that is not installed with ours
    by_task: Mapping[str, str] = field(default_factory=dict)  # descriptions, where the task decides what it is

    @property
    def saves_model(self) -> bool:
        return self.role in ("plain", "evolved")


class SearchName(NamedTuple):
    acronym: str
    description: str


SEARCH_NAMES = {
    "ga": SearchName("GA", message("a genetic algorithm (GA)")),
    "de": SearchName("DE", message("differential evolution (DE)")),
    "pso": SearchName("PSO", message("particle swarm optimisation (PSO)")),
    "gwo": SearchName("GWO", message("the grey wolf optimiser (GWO)")),
    "woa": SearchName("WOA", message("the whale optimisation algorithm (WOA)")),
    "ssa": SearchName("SSA", message("the sparrow search algorithm (SSA)")),
    "cmaes": SearchName("CMA-ES", message("the covariance matrix adaptation evolution strategy (CMA-ES)")),
}


def _searched(title: str, search: str, description: str, version: int = 1) -> Method:
    """`classic`'s genome under another search."""
    return Method(title, description, "evolved", "classic", version, (*NETWORK, *EVERY, *SEARCH), {"search": search})


def _rival(title: str, learner: str, description: str, *uses: str, **by_task: str) -> Method:
    code = f"rivals.stock:{learner}"
    return Method(title, description, "rival", code, 1, (*EVERY, *uses), {"scale": "standard"}, by_task=by_task)


METHODS = {
    "elm": Method("ELM", message("an ELM with a random hidden layer"), "plain", "classic", 2, (*NETWORK, *EVERY)),
    "classic": Method(
        "GA-ELM",
        message("an ELM whose weights and biases are evolved, as published"),
        "evolved",
        "classic",
        version=2,
        uses=(*NETWORK, *EVERY, *SEARCH, *GENETIC, "search"),
    ),
    "ensemble": Method(
        message("GA-ELM ensemble"),
        message("a weighted mean of wide ELMs whose input scales and ridge penalties are evolved"),
        "evolved",
        "ensemble",
        version=4,
        uses=(*NETWORK, *EVERY, *SEARCH, *GENETIC),
        defaults={
            "hidden": (),  # it finds these four itself, unless they are given
            "activation": None,
            "alpha": None,
            "scale": None,
            "population": 4,
            "offspring": 2,
            "generations": 20,
            "crossover_rate": 0.8,
            "mutation_rate": 1.0,
            "selection": "tournament",
            "crossover": "blend",
            "fitness": "loo",
        },
        forecasts_by="forecast.evolved",
    ),
    "de": _searched("DE-ELM", "de", message("an ELM tuned by differential evolution"), version=2),
    "pso": _searched("PSO-ELM", "pso", message("an ELM tuned by particle swarm optimisation"), version=2),
    "gwo": _searched("GWO-ELM", "gwo", message("an ELM tuned by the grey wolf optimiser")),
    "woa": _searched("WOA-ELM", "woa", message("an ELM tuned by the whale optimisation algorithm")),
    "ssa": _searched("SSA-ELM", "ssa", message("an ELM tuned by the sparrow search algorithm")),
    "cmaes": _searched("CMA-ES-ELM", "cmaes", message("an ELM tuned by CMA-ES")),
    "kelm": Method(
        "GA-KELM",
        message("a kernel ELM whose ridge penalty, kernel width and input scales are evolved"),
        "evolved",
        "kernel",
        uses=(*EVERY, *SEARCH, *GENETIC, "search"),
        defaults={
            "hidden": (),
            "population": 8,
            "generations": 10,
            "crossover_rate": 0.8,
            "mutation_rate": 0.5,
            "selection": "tournament",
            "crossover": "blend",
            "fitness": "loo",
        },
    ),
    "linear": _rival(
        message("Linear model"),
        "LINEAR",
        message("ridge or logistic regression, with its penalty tuned on the training rows"),
        regression=message("ridge regression, with its penalty tuned on the training rows"),
        classification=message("logistic regression, with its penalty tuned on the training rows"),
    ),
    "pls": _rival(
        "PLS", "PLS", message("partial least squares, with its number of components tuned on the training rows")
    ),
    "forest": _rival(message("Random forest"), "FOREST", message("a random forest")),
    "boosting": _rival(message("Gradient boosting"), "BOOSTING", message("histogram gradient boosting")),
    "svm": _rival(
        "SVM",
        "SVM",
        message("an RBF support vector machine, with its penalty and kernel width tuned on the training rows"),
    ),
    "mlp": _rival(message("BP network"), "MLP", message("a back-propagation (BP) network of 100 nodes")),
    "estimator": _rival(message("Estimator"), "OWN", message("a scikit-learn estimator"), "estimator", "scale"),
    "naive": Method(
        message("Last value"), message("the last value"), "trivial", None, forecasts_by="forecast.statistical"
    ),
    "seasonal": Method(
        message("Last season"), message("the last season"), "trivial", None, forecasts_by="forecast.statistical"
    ),
    "ets": Method(
        "ETS",
        message("exponential smoothing, chosen by AICc"),
        "rival",
        None,
        forecasts_by="forecast.statistical",
        needs="statsmodels",
    ),
    "arima": Method(
        "ARIMA",
        message("ARIMA, chosen by tests for differences and a stepwise search on AICc"),
        "rival",
        None,
        forecasts_by="forecast.statistical",
        needs="statsmodels",
    ),
}
DEFAULT_METHODS = ("elm", "classic", "ensemble")
