"""Figures that follow from a model alone. They are worked out here, so that neither format has to."""

import math
from collections.abc import Sequence

import numpy as np

from gaelm_ray.data.dataset import Calendar
from gaelm_ray.forecast.design import Design
from gaelm_ray.model.boxes import Boxes
from gaelm_ray.model.kernel import Kernel
from gaelm_ray.model.model import Model
from gaelm_ray.model.network import Network
from gaelm_ray.model.ranges import ROUNDING, Ranges

BLOCK_CELLS = 2**18  # of the widest array that a block of rows makes
LEAST_BLOCK = 64  # rows, with fewer of which a product of matrices is slow
LEAST_EVEN = 0.4  # of a history's rows, that must follow the row before them by one step
MOST_STEPS = 50  # that a history may span for each row that it has


def width_of(model: Model) -> int:
    """The cells of the widest array that one row makes."""
    widths = [len(model.encoder.source), *(len(network.beta) for network in model.networks)]
    widths += [model.tried.curve[0].size] if model.tried else []
    scalings = [network.scaling for network in model.networks if isinstance(network, Network | Kernel)]
    return max(widths + [scaling.knots.size for scaling in scalings if scaling.knots is not None])


def block_rows(model: Model) -> int:
    """The rows that are predicted at a time."""
    return max(LEAST_BLOCK, BLOCK_CELLS // width_of(model))


def slopes_of(knots: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """Of the line that starts at each knot. It is 0 at the last, and between equal knots."""
    runs, rises = (
        np.diff(points, axis=0, append=points[-1:]) for points in (knots.astype(float), levels.astype(float))
    )
    return np.divide(rises, runs, out=np.zeros_like(runs), where=runs > 0)


def distinct_conditions(boxes: Boxes) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Each one's feature, threshold and `above`, and then the places of each node's conditions among them."""
    conditions = np.stack([boxes.features, boxes.thresholds, boxes.above], axis=-1, dtype=np.float64)
    distinct, places = np.unique(conditions.reshape(-1, 3), axis=0, return_inverse=True)
    features, thresholds, above = distinct.T
    return features.astype(np.intp), thresholds, above.astype(bool), places.reshape(boxes.features.shape)


def tolerances(ranges: Ranges) -> np.ndarray:
    """How far past its column's range a cell may lie, and still count as inside."""
    span = ranges.high - ranges.low
    return ROUNDING * np.where(span > 0, span, np.abs(ranges.high))


def even_margins(model: Model, level: float) -> np.ndarray | None:
    """For each target, half of the interval of a model that gives every row the same."""
    if model.ranges is not None and model.probe is not None and model.spread is not None:
        return None
    low, high = model.interval(np.full((1, len(model.columns)), np.nan), level)
    return (high[0] - low[0]) / 2


def ticks_ahead(calendar: Calendar, horizon: int) -> int:
    """A count of steps, open or closed, among which `horizon` are open."""
    if not calendar.weekdays and not calendar.minutes:
        return horizon
    open_in_a_week = (len(calendar.weekdays) or 7) * (len(calendar.minutes) or 1 / calendar.step)
    return math.ceil((horizon / open_in_a_week + 2) * 7 / calendar.step)


def fed_back(design: Design) -> int:
    """The length of the season that a design's errors go back into."""
    return design.seasons[0] if design.seasons and design.feedback else 1


def level_rates(designs: Sequence[Design]) -> np.ndarray:
    """Lines with a cell for each design: the rates of the level, the slope and the season, and the trend's share."""
    rates = [(each.level_rate, each.slope_rate, each.feedback if each.seasons else 0, each.trend) for each in designs]
    return np.array(rates, dtype=float).T
