"""gaelm_ray against IntelELM and EvoTorch, in turn and in one run. docs/speed.md says how to install them."""

import argparse
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from statistics import median

import numpy as np
from measure import answering, header, parse_on_processor, row, seconds, spread, time_job

from gaelm_ray.execution.machine import cores, describe_machine

HERE = Path(__file__).resolve().parent
SIZES = {"small": (124, 13, 20), "medium": (5000, 20, 100)}


def contestant(python, name):
    return answering(python, HERE / "contestants.py", name)


def fits(pythons, size, rounds, cases):
    """Each case is a setting and its value. IntelELM has one turn where a fit takes it half a minute or more."""
    *shape, nodes = SIZES[size]
    with ExitStack() as stack:
        fitters = {name: stack.enter_context(contestant(python, name)) for name, python in pythons.items()}
        for setting, value in cases:
            names = [name for name in fitters if not name.startswith("evotorch") or value == 1]
            for name in names:  # imports, compiling, and EvoTorch's choice of a batch size
                few = {"shape": (50, 2), "nodes": 5} if name == "intelelm" else {"shape": shape, "nodes": nodes}
                fitters[name](**few, **{setting: value}, seed=0, generations=2)
            results = {name: [] for name in names}
            for seed in range(rounds):
                for name, found in results.items():
                    if not (found and name == "intelelm" and (size == "medium" or value == "cmaes")):
                        in_a_row = 5 if size == "small" and name != "intelelm" else 1  # as the runs of a job are
                        asked = {"shape": shape, "nodes": nodes, setting: value, "seed": seed, "in_a_row": in_a_row}
                        found.append(fitters[name](**asked))
            for name, found in results.items():
                times, errors, evaluations = np.array(found).T
                lead = spread(times / np.array(results["gaelm"])[:, 0]) if name != "gaelm" else ""
                row(size, value, name, spread(times), f"{median(errors):.4f}", f"{median(evaluations):.0f}", lead)


def published(python):
    asked = [{"name": n, "nodes": h, "seed": s} for s in range(10) for h in range(20, 31) for n in ("iris", "wine")]

    def share(index):
        with contestant(python, "intelelm") as fit:
            return [fit(**one) for one in asked[index * len(asked) // cores() : (index + 1) * len(asked) // cores()]]

    job = [HERE.parent / "jobs" / "iris_wine.toml", "--method", "elm,classic"]
    ours = {"with its report": [], "with no report": []}
    for turn in range(5):
        ours["with its report"].append(time_job(*job))
        ours["with no report"].append(time_job(*job, "--save", "predictions,history,models"))
        if turn == 2:
            with ThreadPoolExecutor(cores()) as pool:
                theirs = seconds(lambda: list(pool.map(share, range(cores()))))
    header("jobs/iris_wine.toml", "Seconds", "IntelELM's 220 fits on all cores", "Our lead")
    for name, times in ours.items():
        row(name, spread(times), f"{theirs:.3g}", spread(theirs / np.array(times)))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--intelelm", metavar="PYTHON", help="a Python that has IntelELM 1.3")
    parser.add_argument("--evotorch", metavar="PYTHON", help="a Python that has EvoTorch")
    parser.add_argument("--rounds", type=int, default=3, help="at the medium size; the small one gets 5 times as many")
    parser.add_argument("--only", nargs="+", default=[*SIZES, "published"])
    parser.add_argument("--searches", nargs="+", help="of gwo, woa, ssa and cmaes: time these in place of the GA")
    options = parse_on_processor(parser)
    peers = {"intelelm": options.intelelm, "evotorch": options.evotorch, "evotorch-float32": options.evotorch}
    pythons = {"gaelm": sys.executable} | {name: python for name, python in peers.items() if python}
    print(describe_machine("this machine"))
    setting, values = ("search", options.searches) if options.searches else ("mutation_rate", (0.1, 1))
    header("Size", setting, "Contestant", "Seconds", "Training MSE", "Evaluations", "Our lead")
    for size in (size for size in SIZES if size in options.only):
        fits(pythons, size, options.rounds * (5 if size == "small" else 1), [(setting, value) for value in values])
    if "published" in options.only and options.intelelm and not options.searches:
        published(options.intelelm)


if __name__ == "__main__":
    main()
