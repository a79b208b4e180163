"""A model as the variables of a `.mat` file. Indices count from 1 there, and a list is a cell array."""

from collections.abc import Iterable
from dataclasses import asdict
from statistics import NormalDist
from typing import Any

import numpy as np

from gaelm_ray.data.dataset import Column
from gaelm_ray.data.encoding import Encoder
from gaelm_ray.data.scaling import LIMIT
from gaelm_ray.data.targets import ClassCoding
from gaelm_ray.exporting.settled import block_rows, distinct_conditions, even_margins, slopes_of, tolerances
from gaelm_ray.exporting.signature import GAPS, Signature, spellings
from gaelm_ray.model.boxes import Boxes
from gaelm_ray.model.kernel import Kernel
from gaelm_ray.model.model import Model
from gaelm_ray.model.network import Network
from gaelm_ray.model.ranges import FURTHEST
from gaelm_ray.model.spread import STRAIGHT, quantile
from gaelm_ray.model.trend import FADED, FOLLOWED
from gaelm_ray.tables.numerals import read_number

Variables = dict[str, Any]
TRUTHS = {"False": 0.0, "True": 1.0}


def reading_variables(signature: Signature) -> Variables:
    columns, targets = signature.columns, signature.model.target_columns
    about: Variables = {
        "columns": _texts(column.name for column in columns),
        "categories": [_texts(column.categories) for column in columns],
        "targets": _texts(target.name for target in targets),
    }
    if signature.classifies:
        about["classes"] = list(map(_labels, signature.labels))
    return {"about": about, "readers": list(map(_reader, columns)), "gaps": _texts(GAPS)}


def _reader(column: Column) -> Variables:
    if column.kind != "category":
        return {"kind": column.kind}
    codes = spellings(column)
    return {
        "kind": column.kind,
        "spellings": _texts(codes),
        "codes": np.array(list(codes.values())) + 1,
        "numbers": np.array([TRUTHS.get(label, read_number(label)[0]) for label in column.categories]),
        "example": "".join(column.categories[:1]).encode(),
    }


def _texts(texts: Iterable[str]) -> list[bytes]:
    return [text.encode() for text in texts]


def _labels(labels: np.ndarray) -> Any:
    return _texts(labels) if labels.dtype == object else labels


def table_variables(signature: Signature, model: Model) -> Variables:
    variables = network_variables(model) | {"block": block_rows(model)}
    if isinstance(model.coding, ClassCoding):
        parts = zip(signature.labels, model.coding.classes, model.coding.blocks, model.sharpness, strict=True)
        variables["targets"] = [
            {"labels": _labels(labels), "classes": seen + 1, "outputs": np.r_[block] + 1, "sharpness": sharpness}
            for labels, seen, block, sharpness in parts
        ]
    if model.ranges is not None:
        categorical = np.flatnonzero([column.kind == "category" for column in model.columns]) + 1
        derived = {"tolerance": tolerances(model.ranges), "furthest": FURTHEST, "categorical": categorical}
        variables["ranges"] = asdict(model.ranges) | derived
    return variables if signature.interval is None else variables | _interval(model, signature.interval)


def network_variables(model: Model) -> Variables:
    variables = {"encoder": encoder_variables(model.encoder), "networks": list(map(_network, model.networks))}
    if not isinstance(model.coding, ClassCoding):
        variables |= {"target_unit": model.coding.scaling.unit, "target_center": model.coding.scaling.center}
    if trend := model.trend:
        variables["trend"] = asdict(trend) | {"faded": FADED * trend.span, "fading": FOLLOWED / (FADED - FOLLOWED)}
    return variables


def encoder_variables(encoder: Encoder | None) -> Any:
    if encoder is None:
        return dict.fromkeys(("source", "level", "fill"), np.empty(0))
    return {"source": encoder.source + 1, "level": encoder.level + 1.0, "fill": encoder.fill}


def _network(network: Network | Boxes | Kernel) -> Variables:
    variables: Variables = {"activation": network.activation, "beta": network.beta, "intercept": network.intercept}
    if isinstance(network, Boxes):
        features, thresholds, above, of_node = distinct_conditions(network)
        variables |= {"features": features + 1, "thresholds": thresholds, "at_most": np.flatnonzero(~above) + 1}
        return variables | {"conditions": of_node + 1}
    scaling = network.scaling
    variables |= {"center": scaling.center, "factor": scaling.factor, "limit": LIMIT}
    if scaling.knots is not None and scaling.levels is not None:
        variables["ranks"] = _curve(scaling.knots, scaling.levels)
    if isinstance(network, Kernel):
        return variables | {"centres": network.centres}
    if network.exponential is not None:
        variables |= dict(zip(("ceiling", "gain", "offset"), network.exponential, strict=True))
    return variables | {"W": network.weights, "b": network.biases}


def _curve(knots: np.ndarray, levels: np.ndarray) -> Variables:
    return {"knots": knots, "levels": levels, "slopes": slopes_of(knots, levels)}


def _interval(model: Model, level: float) -> Variables:
    if (margins := even_margins(model, level)) is not None:
        return {"margins": margins}
    assert model.probe and model.spread
    spread, tried = model.spread, model.tried
    between = {"tried": _curve(*tried.curve) | {"columns": tried.columns + 1}} if tried else {}
    return between | {
        "probe": asdict(model.probe) | {"features": model.probe.features + 1, "limit": 1e6},
        "spread": {
            "by_prediction": _curve(spread.knots, spread.levels),
            "slopes": spread.slopes,
            "straight": STRAIGHT,
            "below": quantile(spread.below, level),
            "above": quantile(spread.above, level),
            "reach": NormalDist().inv_cdf(0.5 + level / 2) * spread.reach,
            "floor": spread.floor,
        },
    }


def as_matlab(value: Any) -> Any:
    """In the form that `savemat` takes. A vector is a row, and a number is a double unless it is a byte of weight."""
    if isinstance(value, dict):
        return {name: as_matlab(each) for name, each in value.items()}
    if isinstance(value, list):
        cells = np.empty((1, len(value)), dtype=object)
        for place, each in enumerate(value):
            cells[0, place] = as_matlab(each)
        return cells
    if isinstance(value, bytes):
        return np.frombuffer(value, np.uint8)[None]
    if isinstance(value, str):
        return value
    array = np.atleast_2d(value)
    return array if array.dtype == np.int8 else array.astype(np.float64)
