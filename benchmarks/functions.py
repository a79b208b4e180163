"""Standard test functions, and mealpy's searches on them. As a script, it answers searches.py from mealpy's Python."""

import json
import math
import sys

import numpy as np

GENES = 30
SHIFT = 0.6  # of the bound: how far from the usual place a shifted least point may lie
MEALPY = {"gwo": "OriginalGWO", "woa": "OriginalWOA", "ssa": "OriginalSSA", "cmaes": "CMA_ES"}


def sphere(x):
    return np.square(x).sum(axis=-1)


def rosenbrock(x):
    return 100 * sphere(x[..., 1:] - x[..., :-1] ** 2) + sphere(x[..., :-1] - 1)


def rastrigin(x):
    return (x**2 + 10 - 10 * np.cos(2 * np.pi * x)).sum(axis=-1)


def ackley(x):
    return np.e - np.exp(np.cos(2 * np.pi * x).mean(axis=-1)) - 20 * np.expm1(-0.2 * np.sqrt(sphere(x) / GENES))


def griewank(x):
    return 1 + sphere(x) / 4000 - np.cos(x / np.sqrt(np.arange(1, GENES + 1))).prod(axis=-1)


FUNCTIONS = {
    "sphere": (sphere, 100.0),
    "rosenbrock": (rosenbrock, 30.0),
    "rastrigin": (rastrigin, 5.12),
    "ackley": (ackley, 32.0),
    "griewank": (griewank, 600.0),
}


def problem(function, shifted, seed):
    """The loss, and the lower and upper bounds. Each seed has a shift of its own."""
    loss, bound = FUNCTIONS[function]
    shift = shifted * SHIFT * bound * np.random.RandomState(1000 + seed).uniform(-1, 1, GENES)
    return lambda x: loss(x - shift), np.full(GENES, -bound), np.full(GENES, bound)


def mealpy_round(search, population):
    """The evaluations in one of its generations. Its sparrows move twice, but for the best tenth."""
    return 2 * population - population // 10 if search == "ssa" else population


def mealpy_best(search, function, shifted, seed, population, evaluations):
    """The least of its first `evaluations` losses. Its schedules are set to end with them."""
    from mealpy import FloatVar, get_optimizer_by_class

    loss, lower, upper = problem(function, shifted, seed)
    losses = []

    def counted(x):
        losses.append(float(loss(x)))
        return losses[-1]

    kind, in_a_round = get_optimizer_by_class(MEALPY[search]), mealpy_round(search, population)
    optimiser = kind(epoch=math.ceil((evaluations - population) / in_a_round), pop_size=population)
    optimiser.solve({"obj_func": counted, "bounds": FloatVar(lower, upper), "minmax": "min", "log_to": None}, seed=seed)
    unused = len(losses) - population - optimiser.epoch * in_a_round  # its trial of the function
    return min(losses[unused:][:evaluations])


if __name__ == "__main__":
    for line in sys.stdin:
        print(json.dumps(mealpy_best(**json.loads(line))), flush=True)
