"""Our searches against mealpy's, on standard test functions at equal evaluations. docs/searches.md has the figures."""

import argparse
from pathlib import Path

import numpy as np
from functions import FUNCTIONS, problem
from measure import answering, header, row
from scipy.stats import mannwhitneyu

from gaelm_ray.methods.evolve import Island, evolve
from gaelm_ray.methods.searches import build_search
from gaelm_ray.methods.tasks import Request
from gaelm_ray.settings.method import MethodSettings


def our_best(search, function, shifted, seed, population, evaluations):
    """By the loop that the methods use."""
    loss, lower, upper = problem(function, shifted, seed)
    settings = MethodSettings(search=search, population=population, max_evaluations=evaluations)
    rng = np.random.default_rng(seed)
    island = Island(build_search(settings, lower, upper, rng), None, ())
    steps, told = evolve([island], Request(settings, 0, rng, complete=False)), None
    try:
        while True:
            told = [loss(task.genomes) for task in steps.send(told)]
    except StopIteration:
        return island.best_loss


def compared(ours, theirs):
    """Both medians. The lower is bold where a rank test tells the two apart, at 5 %."""
    medians = [np.median(ours), np.median(theirs)]
    cells = [f"{median:.3g}" for median in medians]
    if mannwhitneyu(ours, theirs).pvalue < 0.05:
        cells[np.argmin(medians)] = f"**{cells[np.argmin(medians)]}**"
    return cells


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mealpy", metavar="PYTHON", required=True, help="a Python that has mealpy 3")
    parser.add_argument("--searches", nargs="+", default=["gwo", "woa", "ssa", "cmaes"])
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--population", type=int, default=40)
    parser.add_argument("--evaluations", type=int, default=2040)
    options = parser.parse_args()
    budget = {"population": options.population, "evaluations": options.evaluations}
    header("Search", "Function", "Ours", "mealpy", "Ours, shifted", "mealpy, shifted")
    with answering(options.mealpy, Path(__file__).with_name("functions.py")) as their_best:
        for search in options.searches:
            for function in FUNCTIONS:
                cells = []
                for shifted in (False, True):
                    case = {"search": search, "function": function, "shifted": shifted, **budget}
                    found = [[best(**case, seed=s) for s in range(options.seeds)] for best in (our_best, their_best)]
                    cells += compared(*found)
                row(f"`{search}`", function.title(), *cells)


if __name__ == "__main__":
    main()
