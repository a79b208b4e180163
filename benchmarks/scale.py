"""Large jobs on this machine, what they cost the driver, and what that implies for a cluster. Needs Linux."""

import argparse
import json
import resource
import subprocess
import sys
import tempfile
from collections import Counter
from functools import partial
from pathlib import Path
from time import perf_counter, process_time, sleep, thread_time

import numpy as np
import psutil
from measure import header, row, write_table

LIGHT = {"method": "classic", "hidden": 10, "population": 4, "generations": 3}
WORKERS = (10, 100, 500)
NETWORK_SECONDS = 0.001  # assumed, for a call there and back


def in_own_process(source, out, batch_runs=None, idle_seconds=0, **settings):
    job = json.dumps([str(source), str(out), batch_runs, idle_seconds, settings])
    command = [sys.executable, __file__, "--job", job]
    started = perf_counter()
    printed = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    return Counter(json.loads(printed) | {"wall": perf_counter() - started})


def clocks():
    """The CPU time of the driver, and of the helper process that holds its connection to Ray."""
    relays = [child for child in psutil.Process().children() if "gaelm_ray.execution.relay" in child.cmdline()]
    return np.array([process_time(), sum(sum(relay.cpu_times()[:2]) for relay in relays)])


def measure_job(source, out, batch_runs, idle_seconds, settings):
    """Counts CPU time, which other work on the machine disturbs least. The relay's is counted apart."""
    import gaelm_ray
    from gaelm_ray.execution import backlog, executor, pool, scheduler, sharding, worker
    from gaelm_ray.experiment import drafts, driver

    found = Counter()
    backlog.BATCH_RUNS = batch_runs or backlog.BATCH_RUNS

    def meter(owner, name, label, clock=process_time):
        inner = getattr(owner, name)

        def metered(*arguments, **keywords):
            started = clock()
            try:
                return inner(*arguments, **keywords)
            finally:
                found.update({label: 1, f"{label} cpu": clock() - started})

        setattr(owner, name, metered)

    def events(self, inner=scheduler.Scheduler.events):
        """Less what the two use with nothing to do, which does not grow with the calls."""
        started, before = perf_counter(), clocks()
        yield from inner(self)
        wall, after = perf_counter() - started, clocks()
        sleep(idle_seconds)
        idle = (clocks() - after) / idle_seconds if idle_seconds else 0
        found.update(dict(zip(("driver cpu", "relay cpu"), after - before - idle * wall, strict=True)))

    def start(self, *arguments, inner=executor.Executor._start):
        found["ray cpu"] -= process_time()
        inner(self, *arguments)

    def leave(self, *error, inner=executor.Executor.__exit__):
        inner(self, *error)
        found["ray cpu"] += process_time()

    executor.Executor._start, executor.Executor.__exit__ = start, leave
    scheduler.Scheduler.events = events
    meter(pool.Pool, "submit", "calls")
    meter(sharding.ShardedRun, "step", "rounds", thread_time)
    meter(worker.Worker, "advance", "work", thread_time)
    meter(drafts.Drafts, "advance", "drafts", thread_time)
    meter(driver, "run_job", "job")
    found["runs"] = len(gaelm_ray.run(source, **{"out": out, "backend": "ray", "quiet": True} | settings).runs)
    found["peak"] = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    print(json.dumps(found))


def size(folder, counts):
    """The fixed time is that of a job of two runs."""
    each = ["A run", "Less the fixed time", "Of the driver's CPU"]
    header("Runs", "Whole command", *each, "Driver's peak", "Finding nothing left")
    fixed = in_own_process("wine", folder / "few", repeats=2, **LIGHT)
    for count in counts:
        first, again = (in_own_process("wine", folder / str(count), repeats=count, **LIGHT) for _ in range(2))
        totals = first["wall"], first["wall"] - fixed["wall"], first["job cpu"] - fixed["job cpu"]
        each = [f"{1e3 * total / count:.2f} ms" for total in totals]
        row(f"{count:,}", f"{first['wall']:.1f} s", *each, f"{first['peak'] / 1e6:.0f} MB", f"{again['wall']:.1f} s")


def busy_share(workers, working, serving, calls_each=1):
    """The share of time that workers work, if each call then queues for each of `serving`. By mean-value analysis."""
    queues = np.zeros(len(serving))
    for calls in range(1, workers * calls_each + 1):
        waiting = serving * (1 + queues)
        rate = calls / (working * calls_each + waiting.sum() + NETWORK_SECONDS)
        queues = rate * waiting
    return rate * working / workers


def projection(folder, count):
    from gaelm_ray.execution.backlog import BATCH_RUNS, BATCH_SECONDS, DRIVER_SECONDS, SHARD_SECONDS, stretch
    from gaelm_ray.execution.worker import SLICE_SECONDS

    def job(name, source="wine", **settings):
        return in_own_process(source, folder / name, idle_seconds=2, **{"save": "none"} | settings)

    def pool_cpu(found):
        return np.array([found["driver cpu"], found["relay cpu"]])

    def outside_pool(found):
        return found["job cpu"] - found["ray cpu"]

    def run_length(name, **settings):
        found = job(name, backend="inline", **settings)
        return found["work cpu"] / found["runs"]

    heavy = {"source": write_table(folder / "tall.csv", 7143, 20), "method": "classic", "hidden": 100}
    singly = job("singly", batch_runs=1, repeats=count // 4, grain="runs", **LIGHT)
    batched = job("batched", repeats=count, grain="runs", **LIGHT)
    long_history = LIGHT | {"population": 2, "generations": 50, "save": "all"}
    few, many = (job(f"exported{runs}", repeats=runs, **long_history) for runs in (500, 500 + count // 2))
    cut = job("cut", repeats=max(2, count // 1500), grain="shards", **heavy)
    per_run = pool_cpu(batched).clip(0) / batched["runs"]
    per_call = pool_cpu(singly) / singly["calls"] - per_run
    per_run[0] += many["drafts cpu"] / many["runs"]
    serial = (outside_pool(many) - outside_pool(few)) / (many["runs"] - few["runs"])
    per_round = np.array([cut["rounds cpu"] / cut["rounds"], 0])
    per_shard = (pool_cpu(cut) - per_round * cut["rounds"]) / cut["calls"]
    header("CPU time in µs", "The driver", "Its relay")
    for name, seconds in (
        ("A call to an actor, at `runs`", per_call),
        ("A run: sent, received, stored, and its long tables drafted", per_run),
        ("A run: planned, and the rest exported, while workers wait", (serial, 0)),
        ("A shard of the tall table's population", per_shard),
        ("A generation of it: selecting, crossing and mutating", per_round),
    ):
        row(name, *(f"{part * 1e6:.0f}" for part in seconds))

    def by_runs(run, workers, one_core=False):
        batch, longest = BATCH_SECONDS * stretch(workers), SLICE_SECONDS * stretch(workers)
        call = min(run, longest) if run > batch else min(BATCH_RUNS, int(batch / run)) * run
        serving = per_call + per_run * max(1, round(call / run))
        return busy_share(workers, call, serving.sum(keepdims=True) if one_core else serving)

    def by_shards(run, workers):
        generation = run * cut["runs"] / cut["rounds"]
        shards = max(min(workers, 4), min(workers, int(generation / max(SHARD_SECONDS, DRIVER_SECONDS * workers))))
        return busy_share(workers, generation / shards, per_shard + per_round / shards, calls_each=2)

    wine = run_length("wine", method="classic", hidden=20, repeats=100)
    bagged = run_length("bagged", method="ensemble", repeats=10)
    tall = run_length("tall", repeats=2, **heavy)
    header("Projection", "Grain", "A run", *(f"{workers} workers" for workers in WORKERS))
    for name, grain, run, share in (
        ("`classic`, Wine, 20 nodes", "runs", wine, by_runs),
        ("`ensemble`, Wine", "runs", bagged, by_runs),
        ("Runs of 0.1 s, assumed", "runs", 0.1, by_runs),
        ("The same, with the driver and its relay on one core", "runs", 0.1, partial(by_runs, one_core=True)),
        ("`classic`, 5,000 × 20, 100 nodes", "runs", tall, by_runs),
        ("`classic`, 5,000 × 20, 100 nodes", "shards", tall, by_shards),
        ("The same with ten times the work, assumed", "shards", 10 * tall, by_shards),
    ):
        shares = [(share(run, workers), workers) for workers in WORKERS]
        cells = [f"{busy:.0%} ({run / (run / busy + workers * serial):.0%})" for busy, workers in shares]
        row(name, f"`{grain}`", f"{run * 1e3:,.0f} ms", *cells)
    print("\nEach cell: while the workers work (and with planning and exports counted).")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["size", "projection"], help="size, projection or both")
    parser.add_argument("--runs", type=int, nargs="+", default=[10_000, 100_000])
    parser.add_argument("--job", type=json.loads, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.job:
        sys.exit(measure_job(*options.job))
    with tempfile.TemporaryDirectory() as scratch:
        if "size" in options.parts:
            size(Path(scratch), options.runs)
        if "projection" in options.parts:
            projection(Path(scratch), 2 * options.runs[0])
