"""The variables of a .mat file of version 7.3, which is HDF5."""

from pathlib import Path
from typing import Any

import h5py
import numpy as np
from scipy import sparse

from gaelm_ray.tables.cells import check_size


def read_hdf5(path: Path) -> dict[str, Any] | None:
    if not h5py.is_hdf5(path):
        return None
    with h5py.File(path) as file:
        return _value(file, path.name)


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
