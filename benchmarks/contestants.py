"""One contestant of peers.py, in a process and an environment of its own.

It answers each line of JSON, which describes a fit, with a line that holds the seconds and the training error.
"""

import json
import logging
import sys
from functools import cache, partial
from time import perf_counter

import numpy as np
from functions import MEALPY, mealpy_round
from measure import make_table, seconds

POPULATION, GENERATIONS, CROSSOVER_RATE, ALPHA = 40, 50, 0.4, 1e-4
MOST_ADAPTED = 1000  # genes; mealpy's `CMA_ES` factors its covariance twice a genome, and would take hours on more


def gaelm(X, y, nodes, seed, mutation_rate=None, generations=GENERATIONS, search=None):
    from gaelm_ray import GAELMRegressor

    settings = {"hidden": nodes, "mutation_rate": mutation_rate, "generations": generations, "search": search}
    model = GAELMRegressor(method="classic", **settings, random_state=seed).fit(X, y)
    return model.model_.history[-1, 0], model.n_evaluations_


def intelelm(X, y, nodes, seed, mutation_rate=None, generations=GENERATIONS, search=None):
    """Its `pm` is per gene. It only has the pseudo-inverse, which fits the training rows closer than a ridge."""
    from intelelm import MhaElmClassifier, MhaElmRegressor

    classes, settings = y.dtype.kind == "i", {"pop_size": POPULATION}
    if not search:
        settings |= {"pc": CROSSOVER_RATE, "pm": mutation_rate / 10, "crossover": "one_point"}
    too_long = search == "cmaes" and nodes * X.shape[1] > MOST_ADAPTED
    optimiser = "Simple_CMA_ES" if too_long else MEALPY.get(search, "BaseGA")
    in_a_round = mealpy_round(search, POPULATION)
    settings["epoch"] = max(1, round(generations * POPULATION / in_a_round))
    model = (MhaElmClassifier if classes else MhaElmRegressor)(
        layer_sizes=(nodes,),
        act_name="sigmoid",
        obj_name="AS" if classes else "MSE",
        optim=optimiser,
        optim_params=settings,
        seed=seed,
    ).fit(X, y)
    return model.best_fit, POPULATION + settings["epoch"] * in_a_round


def torch_losses(X, y, batch, genomes):
    import torch

    losses = []
    for layers in genomes.as_subclass(torch.Tensor).view(len(genomes), -1, len(X)).split(batch):
        hidden = (layers @ X).sigmoid_()
        gram = hidden @ hidden.mT
        gram.diagonal(dim1=1, dim2=2).add_(ALPHA)
        beta = torch.cholesky_solve(hidden @ y.mT, torch.linalg.cholesky_ex(gram).L)
        losses.append((beta.mT @ hidden).sub_(y).square_().mean(dim=(1, 2)))
    return torch.cat(losses)


@cache
def fastest_batch(rows, inputs, nodes, dtype):
    import torch

    X, y, genomes = (torch.rand(s, dtype=dtype) for s in [(inputs, rows), (1, rows), (POPULATION, nodes * inputs)])
    return min((1, 2, 4, 10, 20, 40), key=lambda b: min(seconds(torch_losses, X, y, b, genomes) for _ in range(3)))


def evotorch(precision, X, y, nodes, mutation_rate, seed, generations=GENERATIONS):
    """A hand-batched loss at its fastest batch size. Parents are not evaluated again.

    The error is the best genome's in float64, whatever the `precision` of the search.
    """
    import torch
    from evotorch import Problem
    from evotorch.algorithms import GeneticAlgorithm
    from evotorch.operators import GaussianMutation, OnePointCrossOver

    logging.getLogger("evotorch").setLevel(logging.ERROR)
    X, y = torch.tensor(np.vstack([X.T, np.ones(len(X))])).contiguous(), torch.tensor(y[None])
    dtype = getattr(torch, precision)
    loss = partial(torch_losses, X.to(dtype), y.to(dtype), fastest_batch(X.shape[1], len(X), nodes, dtype))
    shape = {"solution_length": nodes * len(X), "initial_bounds": (-1, 1), "dtype": dtype}
    problem = Problem("min", loss, vectorized=True, seed=seed, store_solution_stats=False, **shape)
    operators = [
        OnePointCrossOver(problem, tournament_size=3),
        GaussianMutation(problem, stdev=0.5, mutation_probability=mutation_rate / 10),
    ]
    search = GeneticAlgorithm(problem, operators=operators, popsize=POPULATION, re_evaluate=False)
    with torch.no_grad():
        search.run(generations)
    best = search.population.values[int(search.population.argbest())].clone().double()
    return float(torch_losses(X, y, 1, best[None])), POPULATION * (generations + 1)


def published_fit(name, nodes, seed):
    from sklearn import datasets, model_selection

    X, y = getattr(datasets, f"load_{name}")(return_X_y=True)
    X, _, y, _ = model_selection.train_test_split(X, y, test_size=0.3, stratify=y, random_state=seed)
    return partial(intelelm, X, y, nodes, seed, mutation_rate=0.1)


if __name__ == "__main__":
    answers, sys.stdout = sys.stdout, sys.stderr
    contestant = {
        "gaelm": gaelm,
        "intelelm": intelelm,
        "evotorch": partial(evotorch, "float64"),
        "evotorch-float32": partial(evotorch, "float32"),
    }[sys.argv[1]]
    for line in sys.stdin:
        asked = json.loads(line)
        in_a_row = asked.pop("in_a_row", 1)
        if "name" in asked:
            fit = published_fit(**asked)
        else:
            fit = partial(contestant, *make_table(*asked.pop("shape")), **asked)
        started = perf_counter()
        error, evaluations = [fit() for _ in range(in_a_row)][-1]
        print(json.dumps([(perf_counter() - started) / in_a_row, float(error), evaluations]), file=answers, flush=True)
