"""How many rows and nodes each step gets, from the table's shape."""

import math
from typing import NamedTuple

import numpy as np

from gaelm_ray.methods.ensemble.genes import Layout
from gaelm_ray.methods.ensemble.islands import REFINING
from gaelm_ray.methods.ensemble.kinds import Kind
from gaelm_ray.methods.ensemble.rough import Rough
from gaelm_ray.methods.ensemble.sample import SCORED_ROWS
from gaelm_ray.methods.ensemble.smooth import SEARCH_NODES, Smooth
from gaelm_ray.methods.searches import planned_generations
from gaelm_ray.methods.sharing import count_stretches
from gaelm_ray.methods.tasks import Cost, Shape
from gaelm_ray.settings.method import MethodSettings
from gaelm_ray.training.ridge import BLOCK_ROWS, KEEP_BYTES, is_wide

SEARCH_ROWS = (800, 4000)  # a third of the rows, between these
ROUGH_ROWS = (600, 800)  # an eighth, for the rough island
ROUGH_FEATURES = 300
FINAL_WORK = 8e11  # rows × nodes², summed over the members
PILOT_ROWS = 6000
FEWEST_NODES = 600


class Parts(NamedTuple):
    """The parts of the method, so that benchmarks/accuracy.py can leave each out."""

    activations: tuple[str, ...] = ("sine", "relu", "tanh")
    rough: bool = True
    boxes: bool = True
    margins: bool = True
    logs: bool = True
    steering: bool = True
    rotation: bool = True
    ranks: bool = True
    widening: bool = True
    stacking: bool = True


def kinds_for(
    parts: Parts,
    settings: MethodSettings,
    hidden: int,
    shape: Shape,
    independent: bool,
    rng: np.random.Generator,
    classes: bool = False,
    gaps: tuple[float, ...] = (),
) -> list[Kind]:
    """One for each island. For classes, the member with margins earns more than a third smooth one."""
    rows, features, _ = shape
    layout = Layout(features, parts.rotation, parts.ranks, gaps)
    search_rows, nodes = min(rows, int(np.clip(rows // 3, *SEARCH_ROWS))), min(hidden or SEARCH_NODES, SEARCH_NODES)
    kinds: list[Kind] = [
        Smooth(layout, search_rows, int(rng.integers(2**63)), settings.activation or activation, nodes)
        for activation in parts.activations[: 2 if classes and parts.margins else None]
    ]
    sines = settings.activation in (None, "sine")
    if parts.rough and independent and sines and settings.fitness == "loo" and features <= ROUGH_FEATURES and rows > 2:
        rough_rows = min(rows, int(np.clip(rows // 8, *ROUGH_ROWS)))
        kinds.append(Rough(layout, rough_rows, int(rng.integers(2**63))))
    return kinds


def pilots_for(kinds: list[Kind], shape: Shape) -> tuple[int, list[int]]:
    """The pilots' rows, which are fewer than the table's where it is too tall for every member, and their widths."""
    widest = [kind.widest(shape) for kind in kinds]
    rows = shape.rows if affordable(shape.rows, widest) == widest else PILOT_ROWS
    # Few nodes on many inputs lose more than a table's few left-out rows can show.
    fewest = max(SEARCH_NODES, shape.features)
    return rows, [min(nodes, max(math.ceil(nodes / 4), fewest)) for nodes in widest]


def affordable(rows: int, widths: list[int]) -> list[int]:
    """`widths`, each cut by one factor so that fitting them to every row is within `FINAL_WORK`."""
    factor = (FINAL_WORK / (rows * sum(nodes**2 for nodes in widths))) ** 0.5
    return [min(nodes, max(int(nodes * factor), FEWEST_NODES)) for nodes in widths]


def cost(settings: MethodSettings, hidden: int, shape: Shape) -> Cost:
    rows, features, outputs = shape
    kinds = kinds_for(Parts(), settings, hidden, shape, True, np.random.default_rng(0))
    generations = planned_generations(settings, len(kinds))
    evaluations = settings.population + generations * ((settings.offspring or settings.population) + 1)
    search = evaluations * sum(kind.judging_seconds(shape) for kind in kinds)
    closer = [] if hidden else [each for kind in kinds if (each := kind.closer(shape))]
    search += evaluations / REFINING * max((kind.judging_seconds(shape) for kind in closer), default=0) / 2
    widths = [hidden or kind.widest(shape) for kind in kinds]
    widths = widths if hidden else affordable(rows, widths)
    products = sum(rows * nodes * (min(rows, nodes) + 2 * (features + outputs) + 100) for nodes in widths)
    solves = sum(min(rows, nodes) ** 2 * min(rows, SCORED_ROWS) for nodes in widths)
    memory = 24 * rows * (features + outputs + 4) + 16 * sum(widths) * features
    memory += sum(48 * kind.rows**2 for kind in kinds + closer if isinstance(kind, Rough))
    memory += max(_member_bytes(shape, nodes) for nodes in widths)
    memory += sum(8 * nodes**2 * count for nodes in widths if (count := count_stretches(rows, nodes)) > 1)
    earned = 1 if hidden or rows > 4 * PILOT_ROWS else 0.6  # of the widest members' work
    return Cost(0.02 + search + earned * (products + solves) / 1e11, memory, 2 * generations + 2)


def _member_bytes(shape: Shape, nodes: int) -> int:
    """While it is fitted, in float64."""
    rows, features, outputs = shape
    if is_wide(nodes, rows):
        return 8 * rows * nodes + 32 * rows**2
    kept = min(8 * min(rows, SCORED_ROWS) * nodes, KEEP_BYTES)
    return kept + 24 * min(rows, BLOCK_ROWS) * (nodes + features + outputs) + 40 * nodes * (nodes + outputs)
