"""The pass over the rows of a tall table, as tasks that any number of workers can share."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from gaelm_ray.methods.tasks import Call, Steps, Task
from gaelm_ray.methods.workspace import Training
from gaelm_ray.training.ridge import BLOCK_ROWS, Hidden, Solver, is_wide, summarise
from gaelm_ray.training.sample import Sample

STRETCH_WORK = 2.4e10  # rows × nodes² of a task: about a quarter of a second
FEWEST_ROWS = 8 * BLOCK_ROWS  # in a task, or its summary would cost more to send than to make
MOST_BYTES = 200_000_000  # of one layer's summaries


class Pass(NamedTuple):
    """`build(training, *arguments)` gives the nodes' values and the sample to fit them to."""

    build: Callable[..., tuple[Hidden, Sample]]
    arguments: tuple[Any, ...]
    solver: Solver
    rows: int
    nodes: int


def count_stretches(rows: int, nodes: int) -> int:
    """It follows from the shape alone, so the sums have the same bits on any number of workers."""
    if is_wide(nodes, rows):
        return 1
    return max(1, int(min(rows * nodes**2 / STRETCH_WORK, rows / FEWEST_ROWS, MOST_BYTES / (8 * nodes**2))))


def share_passes(passes: list[Pass]) -> Steps[list[dict[int, np.ndarray]]]:
    """For each pass, the summaries of its segments. They are left to the ridge where one task would do."""
    counts = [count_stretches(each.rows, each.nodes) for each in passes]
    places = [(k, index) for k, count in enumerate(counts) if count > 1 for index in range(count)]
    tasks: list[Task] = [Call(summarise_stretch, (passes[k], index, counts[k])) for k, index in places]
    results = (yield tasks) if tasks else []
    totals: list[dict[int, np.ndarray]] = [{} for _ in passes]
    for (k, _), summaries in zip(places, results, strict=True):
        total, merge = totals[k], passes[k].solver.merge
        for segment, summary in summaries.items():
            total[segment] = merge(total[segment], summary) if segment in total else summary.copy()
    return totals


def summarise_stretch(training: Training, whole: Pass, index: int, count: int) -> dict[int, np.ndarray]:
    """Of each segment that has rows in this one of `count` equal stretches."""
    hidden, sample = whole.build(training, *whole.arguments)
    first, last = len(sample) * index // count, len(sample) * (index + 1) // count
    overlaps = [slice(max(first, rows.start), min(last, rows.stop)) for rows in sample.segments]
    with np.errstate(all="ignore"):
        return {
            segment: summarise(hidden, sample, whole.solver, rows)
            for segment, rows in enumerate(overlaps)
            if rows.start < rows.stop
        }
