"""What scikit-learn callers pass, checked by its rules and turned into a dataset's parts."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils.validation import check_array, validate_data

from gaelm_ray.data.dataset import Column
from gaelm_ray.errors import InputError
from gaelm_ray.tables.frames import describe_frame, frame_inputs
from gaelm_ray.tables.names import listed


def training_inputs(estimator: Any, X: Any) -> tuple[tuple[Column, ...], np.ndarray]:
    if isinstance(X, pd.DataFrame) and X.size:
        return describe_frame(validate_data(estimator, X, skip_check_array=True))
    inputs = _numbers(estimator, X, reset=True)
    names = getattr(estimator, "feature_names_in_", [f"column {i + 1}" for i in range(inputs.shape[1])])
    return tuple(map(Column, names)), inputs


def new_inputs(estimator: Any, X: Any, columns: tuple[Column, ...]) -> np.ndarray:
    if isinstance(X, pd.DataFrame) or any(column.kind != "number" for column in columns):
        X = validate_data(estimator, X, reset=False, skip_check_array=True)
        return frame_inputs(pd.DataFrame(X), columns)
    return _numbers(estimator, X, reset=False)


def chosen_inputs(estimator: Any, X: Any, columns: tuple[Column, ...], places: list[int]) -> np.ndarray:
    """For a model of the `columns` at `places` among those of the fit. `X` has all of them, or only the model's."""
    if isinstance(X, pd.DataFrame) and hasattr(estimator, "feature_names_in_"):
        names = [column.name for column in columns]
        if missing := [name for name in names if name not in X.columns]:
            raise InputError(f"X lacks {listed(missing)}, which select_inputs chose: give every chosen column")
        return frame_inputs(X[names], columns)
    given = X
    if not isinstance(X, pd.DataFrame):
        X = check_array(X, dtype=None, accept_sparse="csr", ensure_all_finite=False, estimator=estimator)
        X = pd.DataFrame(X.toarray() if sparse.issparse(X) else X).infer_objects()
    if X.shape[1] != len(columns):
        validate_data(estimator, given, reset=False, skip_check_array=True)
        X = X.iloc[:, places]
    return frame_inputs(X, columns)


def _numbers(estimator: Any, X: Any, reset: bool) -> np.ndarray:
    unnamed = not reset and not hasattr(estimator, "feature_names_in_")
    if unnamed and is_plain(X, "d") and X.shape[1:] == (estimator.n_features_in_,):
        return np.ascontiguousarray(X)
    X = validate_data(estimator, X, reset=reset, dtype=np.float64, accept_sparse="csr", ensure_all_finite="allow-nan")
    return np.ascontiguousarray(X.toarray() if sparse.issparse(X) else X)


def is_plain(values: Any, types: str) -> bool:
    """Whether it is a finite array with one of these type codes, which needs none of scikit-learn's slow checks."""
    if type(values) is not np.ndarray or values.dtype.char not in types or values.ndim not in (1, 2) or not values.size:
        return False
    return values.dtype.kind != "f" or bool(np.isfinite(values).all())


def target_names(y: Any, count: int) -> list[str]:
    if isinstance(y, pd.DataFrame):
        return [str(name) for name in y.columns]
    if count == 1:
        return [str(y.name) if isinstance(y, pd.Series) and y.name is not None else "target"]
    return [f"target {i + 1}" for i in range(count)]


def row_weights(sample_weight: Any, rows: int) -> np.ndarray:
    if sample_weight is None:
        return np.ones(rows)
    if np.isscalar(sample_weight):
        sample_weight = np.full(rows, sample_weight)
    weights = sample_weight
    if not is_plain(weights, "d"):
        weights = check_array(weights, ensure_2d=False, dtype=np.float64, input_name="sample_weight")
    if weights.shape != (rows,) or weights.min() < 0:
        raise InputError(f"sample_weight is not valid: give one weight of at least 0 for each of the {rows} rows")
    return weights


def group_codes(groups: Any, rows: int) -> np.ndarray | None:
    if groups is None:
        return None
    codes = pd.factorize(np.asarray(groups).ravel())[0]
    if len(codes) != rows or codes.min() < 0:
        raise InputError(f"groups is not valid: give a group for each of the {rows} rows")
    return codes
