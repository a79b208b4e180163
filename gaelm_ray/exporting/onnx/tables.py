"""A model for tables as a graph. Where the model's own method is plain NumPy, that method is what adds the formula."""

from collections.abc import Callable
from functools import reduce

import numpy as np

from gaelm_ray.data.encoding import Encoder
from gaelm_ray.data.scaling import LIMIT, Scaling
from gaelm_ray.data.targets import ClassCoding
from gaelm_ray.exporting.onnx.tensor import Value, bent
from gaelm_ray.exporting.settled import block_rows, distinct_conditions, even_margins, tolerances, width_of
from gaelm_ray.exporting.signature import Signature
from gaelm_ray.model.boxes import Boxes
from gaelm_ray.model.kernel import Kernel
from gaelm_ray.model.model import Model, softmax
from gaelm_ray.model.network import Network
from gaelm_ray.model.ranges import FURTHEST, Ranges

NARROW = 128  # cells for a row, up to which all rows go at once, and the graph has no loop
ACTIVATIONS: dict[str, Callable[[Value], Value]] = {
    "sigmoid": lambda z: z.graph.apply("Sigmoid", z),
    "tanh": np.tanh,
    "sine": np.sin,
    "relu": lambda z: np.maximum(z, 0),
    "radial": lambda z: np.exp(-z * z),
    "hard_limit": lambda z: (z >= 0).astype(np.float64),
}


def predictions(signature: Signature, model: Model, inputs: Value) -> list[Value]:
    """The signature's outputs, from rows × columns as a `Dataset` holds them."""
    if width_of(model) <= NARROW:
        results = _of_rows(model, inputs, signature.interval)
    else:
        results = _in_blocks(lambda block: _of_rows(model, block, signature.interval), inputs, block_rows(model))
    if signature.classifies:
        labels = map(inputs.graph.constant, signature.labels)
        results[0] = np.column_stack([own[results[0][:, target]] for target, own in enumerate(labels)])
    return results


def _in_blocks(function: Callable[[Value], list[Value]], inputs: Value, most: int) -> list[Value]:
    """A loop's results must have one shape, so the last block repeats the last row."""
    graph, rows = inputs.graph, inputs.rows
    blocks = graph.apply("Div", rows + (most - 1), np.int64(most)).clip(min=1)
    size = graph.apply("Div", rows + blocks - 1, blocks)
    places = graph.arange(size)
    stacks = graph.loop(blocks, lambda turn: ([], function(inputs[(places + turn * size).clip(max=rows - 1)])))
    return [graph.apply("Flatten", stack, axis=2)[:rows] for stack in stacks]


def _of_rows(model: Model, inputs: Value, level: float | None) -> list[Value]:
    """Classes are still indices here."""
    features = encoded(model.encoder, inputs)
    outputs = outputs_of(model, features)
    excess = None if model.ranges is None else _excess(model.ranges, model.encoder, inputs)
    if isinstance(model.coding, ClassCoding):
        results = _classes(model.coding, model.sharpness, outputs)
    else:
        results = [predicted := model.coding.decode(outputs)]
        if level is not None:
            down, up = _margins(model, level, predicted, inputs, features, excess)
            results += [predicted - down, predicted + up]
    return results if excess is None else [*results, excess > 0]


def encoded(encoder: Encoder, inputs: Value) -> Value:
    features = taken = inputs[:, encoder.source]
    if (categories := encoder.level >= 0).any():
        features = np.where(categories, taken == encoder.level, taken)
    return np.where(np.isnan(taken), encoder.fill, features)


def outputs_of(model: Model, features: Value) -> Value:
    held, carried = (features, None) if model.trend is None else model.trend.split(features)
    parts = [NETWORKS[type(network)](network, held) for network in model.networks]
    return reduce(np.add, parts if carried is None else [carried, *parts])


def nodes_of(activation: str, layer: np.ndarray, scaled: Value) -> Value:
    """Rows × nodes, from a layer whose last column holds the biases."""
    return ACTIVATIONS[activation](scaled @ layer[:, :-1].T + layer[:, -1])


def _scaled(scaling: Scaling, features: Value) -> Value:
    scaled = ((features - scaling.center) * scaling.factor).clip(-LIMIT, LIMIT)
    return scaled if scaling.knots is None or scaling.levels is None else bent(scaled, scaling.knots, scaling.levels)


def _network(network: Network, features: Value) -> Value:
    weights = features.graph.constant(network.weights.T)  # in their own type, which may be a byte
    nodes = ACTIVATIONS[network.activation](_scaled(network.scaling, features) @ weights + network.biases)
    sums = nodes @ network.beta + network.intercept
    if network.exponential is None:
        return sums
    ceiling, gain, offset = network.exponential
    return np.exp(sums.clip(max=ceiling)) * gain + offset


def _boxes(boxes: Boxes, features: Value) -> Value:
    """Each distinct condition is tested once, and has a line with a cell for each row, so that lines are copied."""
    tested, thresholds, above, of_node = distinct_conditions(boxes)
    holds = (features.T[tested] > thresholds[:, None]) == above[:, None]
    inside = reduce(np.bitwise_and, (holds[places] for places in of_node.T))
    return (boxes.beta.T @ inside).T + boxes.intercept


def _kernel(kernel: Kernel, features: Value) -> Value:
    scaled, lengths = _scaled(kernel.scaling, features), np.square(kernel.centres).sum(axis=1)
    exponents = scaled @ (2 * kernel.centres.T) - np.square(scaled).sum(axis=1, keepdims=True) - lengths
    return np.exp(exponents.clip(max=0)) @ kernel.beta + kernel.intercept


NETWORKS: dict[type, Callable[..., Value]] = {Network: _network, Boxes: _boxes, Kernel: _kernel}


def _classes(coding: ClassCoding, sharpness: np.ndarray, outputs: Value) -> list[Value]:
    """Each target's class, and the probabilities of all targets' categories, side by side."""
    chosen, shares = [], []
    for column, seen, block, factor in zip(coding.columns, coding.classes, coding.blocks, sharpness, strict=True):
        chosen.append(outputs.graph.constant(seen, np.int64)[outputs[:, block].argmax(axis=1)])
        shares.append(_among(softmax(outputs[:, block] * factor), seen, len(column.categories)))
    return [np.column_stack(chosen), np.hstack(shares)]


def _among(values: Value, places: np.ndarray, width: int) -> Value:
    """The columns of `values` at `places`, among columns of zeros."""
    sources = np.full(width, -1)
    sources[places] = np.arange(len(places))
    return values[:, sources.clip(min=0)] * (sources >= 0)


def _excess(ranges: Ranges, encoder: Encoder, inputs: Value) -> Value:
    """`Ranges.excess`. A category's comes from a list that it has made: for a gap, an unseen one, and each code."""
    span = ranges.high - ranges.low
    past = np.maximum(ranges.low - inputs, inputs - ranges.high)
    excess = np.where(past > tolerances(ranges), np.where(span > 0, (past / span).clip(max=FURTHEST), 1), 0)
    counts = np.array([len(column.categories) for column in encoder.columns])
    if not (categories := np.array([column.kind == "category" for column in encoder.columns])).any():
        return excess
    codes = np.repeat(np.r_[np.nan, -1 : counts.max()][:, None], len(counts), axis=1)
    listed = inputs.graph.constant(ranges.excess(codes, encoder).astype(bool))
    lines = np.where(categories & ~np.isnan(inputs), inputs + 2, 0).astype(np.int64)
    return np.where(categories, inputs.graph.apply("GatherElements", listed, lines, axis=0), excess)


def _margins(model: Model, level: float, predicted: Value, inputs: Value, features: Value, excess: Value) -> Value:
    if (margins := even_margins(model, level)) is not None:
        return margins, margins
    assert model.probe and model.spread
    standardised = model.probe.standardised(features)
    leverages = np.square(nodes_of("sine", model.probe.layer, standardised) @ model.probe.whitening.T).sum(axis=1)
    if tried := model.tried:
        between = bent(cells := inputs[:, tried.columns], *tried.curve)
        excess = excess + _among(np.where(np.isnan(cells), 0, between), tried.columns, len(model.columns))
    return model.spread.margins(level, predicted, standardised, leverages, excess)
