"""Every feature through every interface, on tables of several shapes, and how time and memory grow."""

import argparse
import tempfile
import tracemalloc
from pathlib import Path

from measure import header, make_table, parse_on_processor, row, seconds, time_job, time_python, write_table

from gaelm_ray import GAELMClassifier, GAELMRegressor, run
from gaelm_ray.model.activations import ACTIVATIONS
from gaelm_ray.optimizing.domains import MOST_FREE

SHAPES = {
    "tiny": (17, 3, 0),
    "small": (430, 11, 3),
    "tall": (60_000, 9, 0),
    "wide": (260, 1900, 2),
    "many-class": (3100, 27, 45),
}
VARIANTS = [
    {"method": "classic"},
    *({"method": "classic", "activation": name} for name in ACTIVATIONS if name != "sigmoid"),
    *({"method": "classic", "fitness": name} for name in ("holdout", "loo")),
    *({"method": "classic", "crossover": name} for name in ("multi_point", "uniform", "blend")),
    {"method": "classic", "alpha": 0},
    *({"method": name} for name in ("de", "pso", "gwo", "woa", "ssa", "cmaes", "kelm", "ensemble")),
    {"method": "ensemble", "select_inputs": True},
]


def estimators(folder):
    header("Estimator's fit, s", *(f"{name} {rows:,} × {inputs:,}" for name, (rows, inputs, _) in SHAPES.items()))
    tables = [(GAELMClassifier if shape[2] else GAELMRegressor, make_table(*shape)) for shape in SHAPES.values()]
    for variant in VARIANTS:  # imports and compiling
        GAELMClassifier(**variant, generations=1).fit(*make_table(300, 5, 3))
    for variant in VARIANTS:
        times = [seconds(kind(**variant, random_state=0).fit, *table) for kind, table in tables]
        row(
            ", ".join(f"{value}" if key == "method" else f"{key} {value}" for key, value in variant.items()),
            *(f"{t:.3g}" for t in times),
        )


def commands(folder):
    header(
        "Default methods, 2 repeats, in-process, s",
        "`run()`",
        "`gaelm run`",
        "again",
        "`gaelm predict`",
        "`gaelm report`",
        "`gaelm explain`",
        "`gaelm export`",
        "`gaelm optimize`",
    )
    for name, shape in SHAPES.items():
        table, out = write_table(folder / f"{name}.csv", *shape), folder / name
        job = [table, "--repeats", 2, "--backend", "inline"]
        model = out / "models" / f"{name}.ensemble.npz"
        times = [
            seconds(run, table, repeats=2, backend="inline", out=out, quiet=True),
            time_job(*job),
            time_python("-m", "gaelm_ray", "run", *job, "--out", out),
            time_python("-m", "gaelm_ray", "predict", model, table),
            time_python("-m", "gaelm_ray", "report", out),
            time_python("-m", "gaelm_ray", "explain", model, table, "--out", out / "explained"),
            time_python("-m", "gaelm_ray", "export", model, "--out", out / "model.onnx"),
        ]
        search = ["-m", "gaelm_ray", "optimize", model, table, "--maximize", "y=c0" if shape[2] else "y"]
        optimized = "not run" if shape[1] > MOST_FREE else f"{time_python(*search):.2f}"
        row(name, *(f"{time:.2f}" for time in times), optimized)


def growth(folder):
    def measure(rows=3000, **settings):
        settings = {"method": "classic", "repeats": 2, "backend": "inline", "save": "none", "quiet": True} | settings
        table = make_table(rows, 12)
        time = min(seconds(run, table, out=tempfile.mkdtemp(dir=folder), **settings) for _ in range(2))
        tracemalloc.start()
        run(table, out=tempfile.mkdtemp(dir=folder), **settings | {"generations": 2})
        peak = tracemalloc.get_traced_memory()[1] / 1e6
        tracemalloc.stop()
        return time, peak

    header("Ten times the", "Seconds", "Ratio", "Peak allocated, MB")
    for base, more in [
        ({}, {"rows": 30_000}),
        ({"rows": 30_000, "generations": 10}, {"rows": 300_000}),
        ({}, {"repeats": 20}),
        ({"mutation_rate": 1}, {"population": 400}),
    ]:
        (before, small), (after, large), [(name, value)] = measure(**base), measure(**base | more), more.items()
        row(
            f"{name}, to {value:,}",
            f"{before:.2f} to {after:.2f}",
            f"{after / before:.1f}",
            f"{small:.0f} to {large:.0f}",
        )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (estimators, commands, growth)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    for name in parse_on_processor(parser).only:
        with tempfile.TemporaryDirectory() as scratch:
            parts[name](Path(scratch))
