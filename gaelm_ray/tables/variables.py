"""The matrices and vectors of a .mat file, of any version."""

import zlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from scipy import io, sparse

from gaelm_ray.errors import InputError
from gaelm_ray.tables.cells import check_size

_DAMAGE = (io.matlab.MatReadError, NotImplementedError, ValueError, TypeError, LookupError, OSError, zlib.error)


def read_variables(path: Path) -> dict[str, np.ndarray]:
    """A field of a struct is named as in `s.inputs`. Scalars and objects are left out."""
    try:
        if h5py.is_hdf5(path):  # version 7.3
            with h5py.File(path) as file:
                return dict(_arrays(_value(file, path.name)))
        for _, shape, kind in io.whosmat(path):
            check_size(path.name, shape[0], int(np.prod(shape[1:])) if kind != "char" else 1)
        return dict(_arrays(io.loadmat(path, simplify_cells=True)))
    except InputError:
        raise
    except _DAMAGE as error:
        raise InputError(f"{path.name} is damaged or not a MATLAB file ({error}): save it again") from None


def _arrays(values: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, np.ndarray]]:
    for name, value in values.items():
        value = value.toarray().squeeze() if sparse.issparse(value) else value
        if isinstance(value, dict):
            yield from _arrays(value, f"{prefix}{name}.")
        elif type(value) is np.ndarray and _is_matrix(value) and not name.startswith("__"):
            yield prefix + name, value


def _is_matrix(array: np.ndarray) -> bool:
    if array.size < 2 or array.ndim > 2:
        return False
    if array.dtype == object:
        return all(np.isscalar(cell) or (type(cell) is np.ndarray and not cell.size) for cell in array.flat)
    return array.dtype.kind in "biufU"


def _value(node: h5py.Group | h5py.Dataset, source: str, in_cell: bool = False) -> Any:
    """A variable of version 7.3 as `loadmat` gives those of the others. HDF5 holds its axes in reverse."""
    kind = np.bytes_(node.attrs.get("MATLAB_class", b"")).decode()
    if "MATLAB_object_decode" in node.attrs or (in_cell and (kind == "cell" or isinstance(node, h5py.Group))):
        return None
    if "MATLAB_sparse" in node.attrs:
        shape = int(node.attrs["MATLAB_sparse"]), len(node["jc"]) - 1
        check_size(source, *shape)
        parts = (node["data"][()], node["ir"][()], node["jc"][()]) if "data" in node else shape
        return sparse.csc_array(parts, shape=shape)
    if isinstance(node, h5py.Group):
        return {name: _value(part, source) for name, part in node.items() if part and not name.startswith("#")}
    if node.attrs.get("MATLAB_empty") or not node.size:
        return np.empty(0)
    check_size(source, node.size // max(node.shape, default=1), max(node.shape, default=1))
    values = np.asarray(node[()]).T
    if kind == "char":
        values = np.array([row.astype("<u2").tobytes().decode("utf-16-le") for row in np.atleast_2d(values)])
    elif h5py.check_ref_dtype(node.dtype):
        if in_cell:
            return None
        values = np.frompyfunc(lambda cell: _value(node.file[cell], source, in_cell=True), 1, 1)(values)
    return values.item() if values.size == 1 else values.squeeze()
