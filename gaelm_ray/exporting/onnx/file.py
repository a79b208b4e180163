"""An ONNX file: its inputs, its outputs, and the metadata that describes them."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
from onnx import helper

from gaelm_ray import __version__
from gaelm_ray.data.dataset import Column
from gaelm_ray.exporting.onnx.graph import Graph
from gaelm_ray.exporting.onnx.series import forecasts
from gaelm_ray.exporting.onnx.tables import predictions
from gaelm_ray.exporting.onnx.tensor import Value
from gaelm_ray.exporting.signature import Signature, spellings
from gaelm_ray.model.model import Model
from gaelm_ray.tables.categories import UNSEEN


def contents(signature: Signature, out: Path) -> dict[Path, bytes]:
    graph, model = Graph(), signature.model
    inputs = _inputs(graph, signature.columns)
    results = predictions(signature, model, inputs) if isinstance(model, Model) else forecasts(signature, model, inputs)
    rows = "rows" if isinstance(model, Model) else model.outlook.horizon
    classes = sum(len(target.categories) for target in model.target_columns)
    widths = {"probabilities": classes, "outside": len(signature.columns)}
    for name, result in zip(signature.outputs, results, strict=True):
        graph.output(name, result, [rows, widths.get(name, len(model.target_columns))])
    about = " ".join(signature.summary())
    proto = graph.model("gaelm", producer_name="gaelm_ray", producer_version=__version__, doc_string=about)
    helper.set_model_props(proto, {key: json.dumps(value) for key, value in _metadata(signature).items()})
    return {out: proto.SerializeToString()}


def _inputs(graph: Graph, columns: tuple[Column, ...]) -> Value:
    """From the inputs `numbers` and `texts`, each there only if it has a column, to the rows of a `Dataset`."""
    is_text = np.array([column.kind == "category" for column in columns])
    parts = [] if is_text.all() else [graph.input("numbers", np.float64, ["rows", int((~is_text).sum())])]
    if not is_text.any():
        return parts[0]
    texts = graph.input("texts", object, ["rows", int(is_text.sum())])
    for place, index in enumerate(np.flatnonzero(is_text)):
        codes = spellings(columns[index])
        pairs = {"keys_strings": list(codes), "values_floats": list(map(float, codes.values()))}
        own = texts[:, [place]]
        parts.append(graph.apply("LabelEncoder", own, gives="f4", domain="ai.onnx.ml", default_float=UNSEEN, **pairs))
    return np.hstack(parts)[:, np.argsort(np.argsort(is_text, kind="stable"))]


def _metadata(signature: Signature) -> dict[str, Any]:
    model, columns = signature.model, signature.columns
    metadata: dict[str, Any] = {
        "columns": [column.name for column in columns],
        "numbers": [column.name for column in columns if column.kind != "category"],
        "texts": [column.name for column in columns if column.kind == "category"],
        "categories": {column.name: column.categories for column in columns if column.kind == "category"},
        "dates": {column.name: "days since 1970-01-01" for column in columns if column.kind == "date"},
        "targets": [target.name for target in model.target_columns],
        "method": model.about["settings"].get("method"),
    }
    if signature.classifies:
        metadata["classes"] = [labels.tolist() for labels in signature.labels]
    if signature.interval is not None:
        metadata["interval"] = signature.interval
    if not isinstance(model, Model):
        metadata["horizon"], metadata["least_history"] = model.outlook.horizon, model.rule.least_history
        metadata["known"] = [model.columns[place].name for place in model.outlook.known]
        metadata["calendar"] = asdict(model.outlook.calendar)
    return metadata
