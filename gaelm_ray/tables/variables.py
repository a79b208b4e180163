"""The matrices and vectors of a .mat file, of any version."""

import zlib
from collections.abc import Iterator, Mapping
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from scipy import io, sparse

from gaelm_ray.errors import InputError
from gaelm_ray.tables.cells import check_size

_DAMAGE = (io.matlab.MatReadError, NotImplementedError, ValueError, TypeError, LookupError, OSError, zlib.error)


def read_variables(path: Path) -> dict[str, np.ndarray]:
    """A field of a struct is named as in `s.inputs`. Scalars and objects are left out."""
    try:
        if (values := _of_version_7_3(path)) is not None:
            return dict(_arrays(values))
        for _, shape, kind in io.whosmat(path):
            check_size(path.name, shape[0], int(np.prod(shape[1:])) if kind != "char" else 1)
        return dict(_arrays(io.loadmat(path, simplify_cells=True)))
    except InputError:
        raise
    except _DAMAGE as error:
        raise InputError(f"{path.name} is damaged or not a MATLAB file ({error}): save it again") from None


def _of_version_7_3(path: Path) -> Mapping[str, Any] | None:
    """None for any other version. h5py has no wheels for the newest Python, so it may be absent."""
    if find_spec("h5py"):
        from gaelm_ray.tables.hdf5 import read_hdf5

        return read_hdf5(path)
    if io.matlab.matfile_version(path)[0] == 2:
        raise InputError(f"{path.name} is of MATLAB 7.3, which takes h5py: install that, or save it with -v7")
    return None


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
