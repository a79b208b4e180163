"""What `dry_run` prints."""

from collections import Counter
from dataclasses import replace

from gaelm_ray.execution.backlog import Backlog
from gaelm_ray.execution.connection import ray_is_running
from gaelm_ray.execution.executor import local_workers, seconds_on_ray, wants_ray
from gaelm_ray.execution.memory import PROCESS_BYTES, memory_limit
from gaelm_ray.experiment.plan import Plan, count_runs
from gaelm_ray.experiment.terminal import align, duration


def preview(plan: Plan) -> str:
    execution, backlog = plan.job.execution, Backlog(plan.runs())
    runs: Counter[tuple[int, ...]] = Counter()
    seconds: dict[tuple[int, ...], float] = {}
    for order in backlog.waiting:
        runs[order.key[:2]] += order.run.split.repeat > 0
        seconds[order.key[:2]] = seconds.get(order.key[:2], 0) + order.seconds_left
    rows = [["data", "method", "hidden", "runs to do", "time on one core"]]
    for cell in plan.cells:
        key, sizes = (cell.table_id, cell.recipe_id), cell.settings.resolved().get("hidden", "")
        rows.append([cell.data, cell.label, sizes, f"{runs.pop(key, 0):,}", duration(seconds.pop(key, 0))])

    each = backlog.memory + PROCESS_BYTES
    workers, time, where = 1, duration(backlog.seconds_left()), "Backend: inline. Grain: runs."
    if backlog.unfinished and wants_ray(backlog, execution):
        workers = local_workers(backlog, execution)
        grains = {"shards" if backlog.shards_for(o, workers, execution.grain) else "runs" for o in backlog.waiting}
        if execution.address or ray_is_running():
            time += " of one core, shared among the cluster's workers"
            where = f"Backend: ray, on the cluster. Grain: {' and '.join(sorted(grains))}, if it has {workers} workers."
        else:
            workers = max(1, min(workers, int(memory_limit() // each)))
            time = duration(seconds_on_ray(backlog, replace(execution, workers=workers)))
            where = f"Backend: ray, with {workers} local workers. Grain: {' and '.join(sorted(grains))}."
    data = sum(table.dataset.inputs.nbytes + table.dataset.targets.nbytes for table in plan.tables.values())
    return "\n".join(
        [
            align(rows, 3),
            f"{count_runs(plan.job, plan.tables):,} runs, of which {plan.found:,} are already in {plan.job.out}.",
            where,
            f"Estimated time: {time}.",
            f"Estimated memory: {(data + workers * each) / 1e9:.1f} GB, at {each / 1e9:.1f} GB for each worker.",
        ]
    )
