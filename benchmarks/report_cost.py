"""What the report costs: added to the main job, and for very large jobs.

    python benchmarks/report_cost.py [main] [large]

The large stores are real jobs of a few repeats, whose runs are then copied to further repeats.
"""

import sys
import tempfile
from pathlib import Path

import psutil
from measure import header, make_table, row, spread, time_job, time_python

import gaelm_ray
from gaelm_ray.report.charts import SUFFIXES

MAIN_JOB = Path(__file__).parents[1] / "jobs" / "iris_wine.toml"
PAIRS = 5
RUNS = 100_000
TINY = {"method": "elm,classic", "hidden": 5, "population": 4, "generations": 2, "repeats": 2}
GRID = {"crossover_rate": [n / 50 for n in range(40)], "mutation_rate": [n / 50 for n in range(50)]}
REPORT_ALONE = """
import sys
from gaelm_ray import load_results
from gaelm_ray.execution.machine import cores
from gaelm_ray.experiment.exports import write_report
from gaelm_ray.experiment.folder import Folder
from gaelm_ray.report.painters import Painters
with Painters.if_useful(cores()) as painters:
    results = load_results(sys.argv[1])
    write_report(results, Folder(results.folder), painters)
"""


def with_cpu(timer, *arguments):
    """Wall seconds, and the processor seconds of the command and its children, which Windows does not give."""
    before = sum(psutil.Process().cpu_times()[2:4])
    return timer(*arguments), sum(psutil.Process().cpu_times()[2:4]) - before


def main_job():
    saves = ("predictions,history,models", "all")
    pairs = [[with_cpu(time_job, MAIN_JOB, "--backend", "inline", "--save", s) for s in saves] for _ in range(PAIRS)]
    header("jobs/iris_wine.toml", "Without the report", "With it", "Added")
    for place, name in enumerate(("Wall s", "CPU s")):
        times = [(bare[place], whole[place]) for bare, whole in pairs]
        row(name, *map(spread, zip(*times, strict=True)), spread([whole - bare for bare, whole in times]))


def multiply(results):
    """Copy the runs to further repeats, until there are `RUNS`."""
    made, copies = results.protocol["repeats"], -(-RUNS // len(results.runs))
    with results.store.transaction() as connection:
        names = [name for _, name, *_ in connection.execute("PRAGMA table_info(runs)")]
        values = ", ".join("repeat + ?" if name == "repeat" else name for name in names)
        last = connection.execute("SELECT max(rowid) FROM runs").fetchone()[0]
        copy = f"INSERT INTO runs SELECT {values} FROM runs WHERE rowid <= {last}"
        connection.executemany(copy, [(made * number,) for number in range(1, copies)])
        connection.execute("UPDATE asked SET repeats = ?", (made * copies,))
    return len(results.runs) * copies


def large_jobs():
    table = make_table(300, 8)
    jobs = {
        "The main job, with more repeats": lambda: (MAIN_JOB, {}),
        "A grid of 2,000 points": lambda: (table, TINY | GRID),
        "100 tables": lambda: ({f"t{n}": make_table(1000 + n, 8) for n in range(100)}, TINY),
        "A million test rows": lambda: (make_table(1_002_000, 2), TINY | {"test_size": 1_000_000}),
    }
    header("The report alone, with start-up", "Runs", "Wall s", "CPU s", "report.html, MB", "Figures", "figures/, MB")
    for name, make in jobs.items():
        source, settings = make()
        with tempfile.TemporaryDirectory() as folder:
            results = gaelm_ray.run(source, out=folder, backend="inline", save="none", quiet=True, **settings)
            runs = len(results.runs) if "test_size" in settings else multiply(results)
            times = with_cpu(time_python, "-c", REPORT_ALONE, folder)
            page, figures = Path(folder, "report.html"), list(Path(folder).glob("figures/*.*"))
            sizes = [f"{sum(path.stat().st_size for path in paths) / 1e6:.2f}" for paths in ([page], figures)]
            row(
                name, f"{runs:,}", *(f"{time:.1f}" for time in times), sizes[0], len(figures) // len(SUFFIXES), sizes[1]
            )


if __name__ == "__main__":
    for part in sys.argv[1:] or ["main", "large"]:
        {"main": main_job, "large": large_jobs}[part]()
