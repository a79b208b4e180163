"""What the benchmarks share: made-up tables, timing, and how figures are printed."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from time import perf_counter

import numpy as np

ONE_THREAD = os.environ | dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")
AVX2 = {  # the names for NumPy 2.4, then those for older ones
    "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR AVX512F AVX512CD AVX512_SKX AVX512_CLX AVX512_CNL",
    "OPENBLAS_CORETYPE": "Haswell",
    "ATEN_CPU_CAPABILITY": "avx2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "NUMBA_CPU_NAME": "haswell",
    "NUMBA_CPU_FEATURES": "+avx2,+fma",
}


def parse_on_processor(parser):
    """Adds --avx2. Libraries choose their instructions as they load, so the script may have to start again."""
    parser.add_argument("--avx2", action="store_true", help="hold NumPy, OpenBLAS, PyTorch and Numba to AVX2")
    options = parser.parse_args()
    free = {name: value for name, value in os.environ.items() if name not in [*AVX2, "OPENBLAS_L2_SIZE"]}
    wanted = os.environ | AVX2 if options.avx2 else free
    if wanted != dict(os.environ):
        sys.exit(subprocess.call([sys.executable, *sys.argv], env=wanted))
    print("Held to AVX2." if options.avx2 else "With all the processor's instructions.", flush=True)
    return options


@contextmanager
def answering(python, script, *arguments, **environment):
    """A script on one thread, as a function: it is sent the keywords as a line of JSON, and answers with one."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "env": ONE_THREAD | environment}
    with subprocess.Popen([python, "-W", "ignore", script, *arguments], **pipes) as process:

        def ask(**asked):
            print(json.dumps(asked), file=process.stdin, flush=True)
            return json.loads(process.stdout.readline())

        yield ask


def make_table(rows, inputs, classes=0):
    """Inputs in [-1, 1], and a noisy, smooth target in [-1, 1] or cut into classes. The same in any NumPy."""
    rng = np.random.RandomState(0)
    X = rng.uniform(-1, 1, (rows, inputs))
    y = np.sin(X @ rng.normal(0, 2 / inputs**0.5, (inputs, 3))).sum(axis=1) + rng.normal(0, 0.1, rows)
    return X, y.argsort().argsort() * classes // rows if classes else 2 * (y - y.min()) / np.ptp(y) - 1


def write_table(path, rows, inputs, classes=0):
    import pandas as pd

    X, y = make_table(rows, inputs, classes)
    frame = pd.DataFrame(X.round(6)).add_prefix("x").assign(y=[f"c{k}" for k in y] if classes else y.round(6))
    frame.to_csv(path, index=False)
    return path


def seconds(function, *arguments, **keywords):
    started = perf_counter()
    function(*arguments, **keywords)
    return perf_counter() - started


def time_python(*arguments):
    command = [sys.executable, *map(str, arguments)]
    return seconds(subprocess.run, command, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def time_job(*arguments):
    """The whole `gaelm run` command, into a new folder."""
    with tempfile.TemporaryDirectory() as folder:
        return time_python("-m", "gaelm_ray", "run", *arguments, "--out", folder)


def spread(values, form=".3g"):
    """The median, then the least and the greatest."""
    return f"{statistics.median(values):{form}} ({min(values):{form}} to {max(values):{form}})"


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def header(*cells):
    print()
    row(*cells)
    row(*["---"] * len(cells))
