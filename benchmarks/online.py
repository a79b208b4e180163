"""`partial_fit` against pyoselm, in rows a second. docs/online.md says how to install it, and has the figures.

Each contestant is this script again, in a process and an environment of its own.
"""

import argparse
import json
import sys
import time
from contextlib import ExitStack

import numpy as np
from measure import answering, header, make_table, parse_on_processor, row, spread

INPUTS, FIRST_ROWS = 20, 1000
BATCHES = {1: 300, 100: 100, 10_000: 10}  # by their rows, how many are timed
WOODBURY_ROWS = 100  # its other form inverts a matrix of a batch's rows, which is too slow for more


def model_of(name, nodes):
    if name == "gaelm":
        from gaelm_ray import ELMRegressor

        return ELMRegressor(hidden=nodes, random_state=0)
    from pyoselm import OSELMRegressor

    return OSELMRegressor(n_hidden=nodes, activation_func="sigmoid", use_woodbury=name == "woodbury", random_state=0)


def learn(name, nodes, batch, predicting):
    """Rows a second of processor time, after a first batch and up to a prediction, and the error on new rows."""
    X, y = make_table(FIRST_ROWS + batch * BATCHES[batch] + 1000, INPUTS)
    model = model_of(name, nodes).partial_fit(X[:FIRST_ROWS], y[:FIRST_ROWS])
    started = time.process_time()
    for start in range(FIRST_ROWS, len(X) - 1000, batch):
        if predicting:
            model.predict(X[start : start + batch])
        model.partial_fit(X[start : start + batch], y[start : start + batch])
    model.predict(X[:1])
    speed = batch * BATCHES[batch] / (time.process_time() - started)
    return speed, float(np.mean(np.square(model.predict(X[-1000:]) - y[-1000:])))


def compare(ours, theirs, rounds, **case):
    """Against the faster of pyoselm's two forms."""
    forms = ["plain", "woodbury"] if case["batch"] <= WOODBURY_ROWS else ["plain"]
    turns = [(ours(name="gaelm", **case), max(theirs(name=form, **case) for form in forms)) for _ in range(rounds)]
    speeds, errors = np.array(turns).T
    cells = [f"{np.median(each):,.0f}" for each in speeds]
    doing = "predict, then learn" if case["predicting"] else "learn"
    row(case["nodes"], f"{case['batch']:,}", doing, *cells, spread(speeds[0] / speeds[1]), *errors[:, 0].round(4))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pyoselm", metavar="PYTHON", required=True, help="a Python that has pyoselm 1.2")
    parser.add_argument("--rounds", type=int, default=3)
    options = parse_on_processor(parser)
    header("Nodes", "Batch", "Each batch", "Ours", "pyoselm", "Our lead", "Our MSE", "Its MSE")
    with ExitStack() as stack:
        ours, theirs = (
            stack.enter_context(answering(python, __file__, "--answer")) for python in (sys.executable, options.pyoselm)
        )
        for nodes in (30, 200):
            ours(name="gaelm", nodes=nodes, batch=1, predicting=True)  # imports and compiling
            for batch in BATCHES:
                for predicting in (False, True):
                    compare(ours, theirs, options.rounds, nodes=nodes, batch=batch, predicting=predicting)


if __name__ == "__main__":
    if sys.argv[1:] == ["--answer"]:
        for line in sys.stdin:
            print(json.dumps(learn(**json.loads(line))), flush=True)
    else:
        main()
