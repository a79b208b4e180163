"""A stream into the arrays of `Model.stream` and back, so that it can go on from a model and from its file."""

from dataclasses import replace

import numpy as np

from gaelm_ray.data.dataset import Dataset
from gaelm_ray.data.scaling import Scaling
from gaelm_ray.execution.threads import one_thread
from gaelm_ray.model.layer import layer_of
from gaelm_ray.model.model import Model
from gaelm_ray.model.network import Network
from gaelm_ray.model.ranges import Ranges
from gaelm_ray.online.intake import Intake
from gaelm_ray.online.learner import Learner
from gaelm_ray.online.rows import Rows
from gaelm_ray.online.stream import Stream
from gaelm_ray.settings.method import MethodSettings, method_settings

MOST_FITTED_NODES = 500  # past this, `fit` keeps no sums, which would add over 1 MB to the model


def with_stream(model: Model, stream: Stream) -> Model:
    arrays = {"seen": stream.seen, "forgetting": stream.forgetting, "ordered": stream.ordered, **vars(stream.ranges)}
    if stream.parts:
        arrays |= stream.kept._asdict()
    if stream.learner:
        intake, sums = stream.learner.intake, stream.learner.sums
        arrays |= {"limits": intake.limits, "held": intake.held, "tally": sums.tally}
        arrays["sums"] = sums.summary[_upper(sums.summary)]
    return replace(model, stream={name: np.asarray(value) for name, value in arrays.items()})


def stream_of(model: Model) -> Stream:
    arrays, settings = model.stream, _settings(model)
    parts = (Rows(*(arrays[name] for name in Rows._fields)),) if "places" in arrays else ()
    seen, learner = int(arrays["seen"]), None
    if "sums" in arrays:
        network = _network(model)
        scaling = Scaling(network.scaling.center, network.scaling.factor)
        layer = layer_of(network.weights, network.biases, np.float64)
        intake = Intake(model.encoder, scaling, network.activation, layer, arrays["limits"], arrays["held"])
        learner = Learner.empty(intake, model.coding, settings)
        summary = learner.sums.summary
        summary[_upper(summary)] = arrays["sums"]
        learner = replace(learner, sums=replace(learner.sums, tally=arrays["tally"], rows=seen))
    own = model.columns, model.target_columns, Ranges(arrays["low"], arrays["high"]), float(arrays["forgetting"])
    calibrated = replace(model, stream={}) if learner else None
    return Stream(settings, model.about["seed"], bool(arrays["ordered"]), *own, seen, parts, learner, calibrated)


def with_sums(model: Model, table: Dataset, seen: int, forgetting: float) -> Model:
    """A plain ELM that was fitted to `table`, made able to go on. The table's weights have already faded."""
    if model.nodes > MOST_FITTED_NODES:
        return model
    settings, network = _settings(model), _network(model)
    assert settings.scale and model.ranges
    layer, features = layer_of(network.weights, network.biases, np.float64), model.encoder.transform(table.inputs)
    intake = Intake.around(features, model.encoder, network.scaling, settings.scale, network.activation, layer)
    rows = Rows.following(
        0, table.inputs, table.targets, np.ones(len(table)) if table.weights is None else table.weights
    )
    seed, untested = model.about["seed"], np.zeros(len(table), bool)
    with one_thread():
        learner, _ = Learner.empty(intake, model.coding, settings).learn(rows, untested, 1, seed)
    own = model.columns, model.target_columns, model.ranges, forgetting, seen
    return with_stream(model, Stream(settings, seed, table.ordered, *own, learner=learner))


def _settings(model: Model) -> MethodSettings:
    return method_settings("elm", {name: value for name, value in model.about["settings"].items() if name != "method"})


def _network(model: Model) -> Network:
    [network] = model.networks
    assert isinstance(network, Network)
    return network


def _upper(summary: np.ndarray) -> np.ndarray:
    """A solver's summary is 0 below its diagonal."""
    return np.triu(np.ones(summary.shape, bool))
