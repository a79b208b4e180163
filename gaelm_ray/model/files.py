"""Models as `.npz` files with no pickle. docs/models.md describes the arrays."""

import json
import os
import zipfile
from collections.abc import Mapping
from dataclasses import asdict, fields
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

import numpy as np

from gaelm_ray import __version__
from gaelm_ray.atomic import replacing
from gaelm_ray.data.dataset import Column, task_of
from gaelm_ray.data.encoding import Encoder
from gaelm_ray.data.targets import ClassCoding, Coding, NumberCoding
from gaelm_ray.errors import InputError
from gaelm_ray.model.model import Model
from gaelm_ray.model.network_arrays import pack_network, pack_scaling, unpack_network, unpack_scaling
from gaelm_ray.model.ranges import Ranges
from gaelm_ray.model.spread import Probe, Spread
from gaelm_ray.model.trend import Trend
from gaelm_ray.model.tried import Tried

if TYPE_CHECKING:
    from gaelm_ray.forecast.forecaster import Forecaster

FORMAT_VERSION = 3
ENCODER_ARRAYS = ("source", "level", "fill")
MODEL_ARRAYS = ("sharpness", "residuals", "importances", "history")
PARTS = {
    "ranges": Ranges,
    "probe": Probe,
    "spread": Spread,
    "trend": Trend,
    "tried": Tried,
}  # a model may lack any; each field is an array
STREAM = "stream_"
FIRST_ARRAY = b"format_version.npy"
NAME_AT = 30  # where a zip has its first member's name
LARGEST_EXPANSION = 100  # we compress nothing, and weights hardly shrink if the user does


def write_model(model: "Model | Forecaster", path: Path) -> None:
    with replacing(path) as scratch, scratch.open("wb") as file:
        dump_model(model, file)


def dump_model(model: "Model | Forecaster", file: IO[bytes]) -> None:
    from gaelm_ray.forecast.files import pack_forecaster  # which saves a network inside a forecaster by this function

    described, arrays = _pack(model) if isinstance(model, Model) else pack_forecaster(model)
    description = {
        "release": __version__,
        "columns": [asdict(column) for column in model.columns],
        "targets": [asdict(column) for column in model.target_columns],
        **described,
        "about": model.about,
    }
    np.savez(file, format_version=FORMAT_VERSION, description=json.dumps(description).encode(), **arrays)


def _pack(model: Model) -> tuple[dict[str, Any], dict[str, Any]]:
    """Its entries in the description, and its arrays."""
    description: dict[str, Any] = {
        "activations": [network.activation for network in model.networks],
        "parts": [name for name in PARTS if getattr(model, name) is not None],
    }
    arrays: dict[str, Any] = {name: getattr(model.encoder, name) for name in ENCODER_ARRAYS}
    arrays |= {name: getattr(model, name) for name in MODEL_ARRAYS}
    for name in description["parts"]:
        arrays |= {f"{name}_{f.name}": getattr(getattr(model, name), f.name) for f in fields(PARTS[name])}
    arrays |= {STREAM + name: array for name, array in model.stream.items()}
    if isinstance(model.coding, ClassCoding):
        arrays |= {f"classes_{t}": seen for t, seen in enumerate(model.coding.classes)}
    else:
        arrays |= pack_scaling(model.coding.scaling, "target")
    for index, network in enumerate(model.networks):
        arrays |= pack_network(network, index)
    return description, arrays


def read_model(path: Path) -> "Model | Forecaster":
    try:
        file = path.open("rb")
    except OSError as error:
        raise InputError(f"cannot open the model {path}: {error.strerror}; check the path") from None
    with file:
        return parse_model(file, str(path))


def parse_model(file: IO[bytes], name: str) -> "Model | Forecaster":
    try:
        room = LARGEST_EXPANSION * file.seek(0, os.SEEK_END)
        with zipfile.ZipFile(file) as members:
            if (size := sum(member.file_size for member in members.infolist())) > max(room, 10**8):
                raise ValueError(f"it would unpack to {size:,} bytes")
        with np.lib.npyio.NpzFile(file, allow_pickle=False) as arrays:
            version = int(arrays["format_version"])
            if version <= FORMAT_VERSION:
                return _unpack(arrays)
    except Exception as error:  # the file may hold anything, such as an array's size that no memory could
        cause = " ".join(str(error).split())[:200] or type(error).__name__
        raise InputError(
            f"{name} is damaged or is not a gaelm model ({cause}): save it again, or repeat the command that made it"
        ) from None
    raise InputError(
        f"{name} has model format {version}, and this release reads up to {FORMAT_VERSION}: upgrade gaelm_ray"
    )


def begins_as_model(path: Path) -> bool:
    """As far as the file goes, so an empty one does."""
    with path.open("rb") as file:
        head = file.read(NAME_AT + len(FIRST_ARRAY))
    return b"PK\x03\x04".startswith(head[:4]) and FIRST_ARRAY.startswith(head[NAME_AT:])


def is_damaged_model(path: Path) -> bool:
    if not begins_as_model(path):
        return False
    try:
        with zipfile.ZipFile(path) as members:
            return members.testzip() is not None
    except Exception:
        return True


def _unpack(arrays: Mapping[str, np.ndarray]) -> "Model | Forecaster":
    description = json.loads(arrays["description"].item())
    if not {"settings", "seed", "evaluations"} <= description["about"].keys():
        raise ValueError("its settings are missing")
    if "forecaster" in description:
        from gaelm_ray.forecast.files import unpack_forecaster

        return unpack_forecaster(description, arrays)
    model = _assemble(description, arrays)
    _try_out(model)
    return model


def _try_out(model: Model) -> None:
    """Raises unless the arrays' shapes agree."""
    row = np.full((1, len(model.columns)), np.nan)
    model.predict(row)
    model.outside(row)
    if model.task == "classification":
        model.probabilities(row)
    elif {model.interval(row, 0.5)[0].shape[1:], model.residuals.shape[1:]} != {(len(model.target_columns),)}:
        raise ValueError("its residuals do not match its targets")


def _assemble(description: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> Model:
    columns, targets = (tuple(map(Column.from_json, description[key])) for key in ("columns", "targets"))
    coding: Coding
    if task_of(targets) == "classification":
        coding = ClassCoding(targets, tuple(arrays[f"classes_{t}"] for t in range(len(targets))))
    else:
        coding = NumberCoding(targets, unpack_scaling(arrays, "target"))
    networks = tuple(unpack_network(arrays, *each) for each in enumerate(description["activations"]))
    encoder = Encoder(columns, *(arrays[name] for name in ENCODER_ARRAYS))
    extras: dict[str, Any] = {name: arrays[name] for name in MODEL_ARRAYS}
    for name in description.get("parts", []):
        extras[name] = PARTS[name](*(arrays[f"{name}_{f.name}"] for f in fields(PARTS[name])))
    extras["stream"] = {name.removeprefix(STREAM): arrays[name] for name in arrays if name.startswith(STREAM)}
    return Model(encoder, coding, networks, about=description["about"], **extras)
