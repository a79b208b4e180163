"""A model's networks and scalings as named arrays. docs/models.md lists them."""

from collections.abc import Mapping
from dataclasses import fields

import numpy as np

from gaelm_ray.data.scaling import Scaling
from gaelm_ray.model.boxes import Boxes
from gaelm_ray.model.kernel import Kernel
from gaelm_ray.model.network import Network

NAMES = {"weights": "W", "biases": "b", "beta": "beta", "intercept": "intercept"}
KERNEL_ARRAYS = ("centres", "beta", "intercept")


def pack_network(network: Network | Boxes | Kernel, index: int) -> dict[str, np.ndarray]:
    if isinstance(network, Boxes):
        return {f"{f.name}_{index}": getattr(network, f.name) for f in fields(Boxes)}
    if isinstance(network, Kernel):
        arrays = {f"{name}_{index}": getattr(network, name) for name in KERNEL_ARRAYS}
        return arrays | pack_scaling(network.scaling, index)
    arrays = {f"{short}_{index}": getattr(network, name) for name, short in NAMES.items()}
    if network.exponential is not None:
        arrays[f"exponential_{index}"] = network.exponential
    return arrays | pack_scaling(network.scaling, index)


def unpack_network(arrays: Mapping[str, np.ndarray], index: int, activation: str) -> Network | Boxes | Kernel:
    if activation == Boxes.activation:
        return Boxes(*(arrays[f"{f.name}_{index}"] for f in fields(Boxes)))
    if activation == Kernel.activation:
        return Kernel(unpack_scaling(arrays, index), *(arrays[f"{name}_{index}"] for name in KERNEL_ARRAYS))
    own = {name: arrays[f"{short}_{index}"] for name, short in NAMES.items()}
    return Network(unpack_scaling(arrays, index), activation, **own, exponential=arrays.get(f"exponential_{index}"))


def pack_scaling(scaling: Scaling, suffix: int | str) -> dict[str, np.ndarray]:
    arrays = {f"{f.name}_{suffix}": getattr(scaling, f.name) for f in fields(Scaling)}
    return {name: array for name, array in arrays.items() if array is not None}


def unpack_scaling(arrays: Mapping[str, np.ndarray], suffix: int | str) -> Scaling:
    names = {f.name: f"{f.name}_{suffix}" for f in fields(Scaling)}
    return Scaling(**{name: arrays[key] for name, key in names.items() if key in arrays})
