"""`explain` on a made-up additive target, with and without a planted pair; and its time on wide and tall tables.

python benchmarks/effects.py [SEEDS] [METHOD ...]
python benchmarks/effects.py time
"""

import sys
import tempfile
import time

import numpy as np
import pandas as pd

from gaelm_ray import GAELMRegressor, explain

NOISE = 0.3  # the target's deviation is about 1.6
CURVES = {
    "a": lambda a: 3 * a,
    "b": lambda b: np.sin(2 * np.pi * b),
    "c": lambda c: 8 * (c - 0.5) ** 2,
    "soil": lambda soil: soil.map({"clay": 0.0, "loam": 1.0, "sand": -1.0}),
}
IDLE = ["d", "e", "f", "echo"]  # the last goes with `a`, at a correlation of 0.9


def table(rows, seed, pair):
    rng = np.random.default_rng(seed)
    inputs = pd.DataFrame(rng.random((rows, 6)), columns=[*"abcdef"])
    inputs = inputs.assign(
        echo=inputs.a + 0.14 * rng.normal(size=rows), soil=rng.choice(["clay", "loam", "sand"], rows)
    )
    target = sum(curve(inputs[name]) for name, curve in CURVES.items()) + NOISE * rng.normal(size=rows)
    return inputs, target + pair * 5 * (inputs.b - 0.5) * (inputs.c - 0.5)


def curve_error(explanation, inputs, name):
    """Its root mean square over the rows, as a share of the true curve's deviation."""
    points, true = explanation.effects.query("input == @name"), CURVES[name](inputs[name])
    errors = points.effect - (CURVES[name](points.value.infer_objects()) - true.mean())
    return np.sqrt(np.average(errors**2, weights=points.rows)) / true.std()


def measure(method, rows, seed):
    found = []
    for pair in (False, True):
        inputs, target = table(rows, seed, pair)
        found.append(explain(GAELMRegressor(method=method, random_state=seed).fit(inputs, target), inputs))
    additive, planted = found
    strengths, first = additive.inputs.set_index("input"), planted.pairs.iloc[0]
    return {
        "method": method,
        "rows": rows,
        "worst_curve_%": 100 * max(curve_error(additive, inputs, name) for name in CURVES),
        "active_clear": strengths.clear[list(CURVES)].mean(),
        "worst_idle_%": 100 * strengths.strength[IDLE].max() / target.std(),
        "idle_clear": strengths.clear[IDLE].mean(),
        "any_pair": additive.pairs.clear.any(),
        "planted_first": (first["first"], first["second"]) == ("b", "c"),
        "planted_clear": (first["first"], first["second"]) == ("b", "c") and first.clear,
    }


def timings():
    for rows, columns in ((1000, 8), (200_000, 10), (2000, 100), (100, 5000)):
        inputs = np.random.default_rng(0).normal(size=(rows, columns))
        target = inputs[:, 0] + np.sin(inputs[:, 1]) + inputs[:, 2] * inputs[:, 3]
        model = GAELMRegressor(random_state=0).fit(inputs[:5000], target[:5000])
        with tempfile.TemporaryDirectory() as folder:
            start, start_cpu = time.perf_counter(), time.process_time()
            explain(model, inputs, out=folder)
            seconds, cpu = time.perf_counter() - start, time.process_time() - start_cpu
        print(f"{rows:,} × {columns:,}, {model.hidden_:,} nodes: {seconds:.1f} s, {cpu:.1f} s of processor time")


def main(seeds="5", *methods):
    if seeds == "time":
        return timings()
    methods = methods or ("ensemble", "kelm", "classic")
    runs = pd.DataFrame(measure(m, rows, seed) for m in methods for rows in (200, 1000) for seed in range(int(seeds)))
    print(runs.groupby(["method", "rows"], sort=False).mean().round(2).to_string())


if __name__ == "__main__":
    main(*sys.argv[1:])
