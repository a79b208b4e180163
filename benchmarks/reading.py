"""The time and memory of reading a large CSV, beside `pandas.read_csv`, and how soon `gaelm predict` ends.

    python benchmarks/reading.py [ROWS]      (about a minute)

Each reading runs in a new process. Its memory is the rise of the process's peak, over the size of the array.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from measure import header, make_table, row, spread, time_python, write_table
from pyarrow import csv

COLUMNS = 20
PAIRS = 5
READ = """
import sys, threading, time
import pandas, psutil
from gaelm_ray.settings.data import DataSettings
from gaelm_ray.tables.sources import read_dataset

process, done = psutil.Process(), threading.Event()
sizes = [process.memory_info().rss]
def watch():
    while not done.wait(0.005):
        sizes.append(process.memory_info().rss)
threading.Thread(target=watch, daemon=True).start()
started = time.perf_counter()
read = pandas.read_csv(sys.argv[2]) if sys.argv[1] == "pandas" else read_dataset(sys.argv[2], DataSettings())
print(time.perf_counter() - started, max(*sizes, process.memory_info().rss) - sizes[0])
"""


def tables(rows):
    X, y = make_table(rows, COLUMNS - 1)
    frame = pd.DataFrame(X).add_prefix("x").assign(y=y)
    yield "6 decimals", frame.round(6)
    yield "17 digits", frame
    yield "whole numbers", (frame * 1000).astype(int)
    gaps = frame.round(6).mask(np.random.RandomState(0).random(frame.shape) < 0.01)
    yield "1 % missing, text classes", gaps.assign(y=np.where(y > 0, "high", "low"))


def read(reader, path):
    done = subprocess.run([sys.executable, "-c", READ, reader, path], check=True, capture_output=True)
    return [float(figure) for figure in done.stdout.split()]


def compare_reading(folder, rows):
    header(f"{rows:,} × {COLUMNS}", "`read_csv`, s", "Ours, s", "Time ratio", "Memory over array: `read_csv`", "Ours")
    for name, frame in tables(rows):
        csv.write_csv(pa.Table.from_pandas(frame), folder / "table.csv", csv.WriteOptions(quoting_style="none"))
        pairs = np.array([[read(who, folder / "table.csv") for who in ("pandas", "ours")] for _ in range(PAIRS)])
        theirs, ours = pairs[:, :, 0].T
        memory = np.median(pairs[:, :, 1], axis=0) / (rows * COLUMNS * 8)
        row(name, spread(theirs), spread(ours), spread(ours / theirs), *(f"{share:.2f}" for share in memory))


def compare_predicting(folder):
    header("Small CSV", "`import pandas`, s", "`gaelm predict`, s", "Difference, s")
    table = write_table(folder / "small.csv", 100, 5)
    time_python("-m", "gaelm_ray", "run", table, "--method", "elm", "--repeats", 1, "--out", folder / "results")
    frame = pd.read_csv(table)
    for name, note, encoding in (("ASCII", "a", "ascii"), ("UTF-8", "样本", "utf-8"), ("GBK", "样本", "gbk")):
        frame.assign(note=note).to_csv(table, index=False, encoding=encoding)
        predict = ("-m", "gaelm_ray", "predict", folder / "results" / "models" / "small.elm.npz", table)
        bare, ours = np.array([(time_python("-c", "import pandas"), time_python(*predict)) for _ in range(7)]).T
        row(name, spread(bare), spread(ours), spread(ours - bare, ".2f"))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        compare_reading(Path(scratch), int(sys.argv[1]) if len(sys.argv) > 1 else 1_000_000)
        compare_predicting(Path(scratch))
