"""A value in an ONNX graph that behaves as an array: NumPy code that is run on it adds its own formula to the graph.

It has only what the models need, from operators that onnxruntime has long had for float64. The rest is a TypeError.
"""

import math
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin
from numpy.typing import DTypeLike
from onnx import helper

from gaelm_ray.exporting.settled import slopes_of

if TYPE_CHECKING:
    from gaelm_ray.exporting.onnx.graph import Graph

Value = Any  # a Tensor, which also goes where an array is expected
END = np.iinfo(np.int64).max


class Tensor(NDArrayOperatorsMixin):
    def __init__(self, graph: "Graph", name: str, dtype: DTypeLike) -> None:
        self.graph, self.name, self.dtype = graph, name, np.dtype(dtype)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *operands: Any, **options: Any) -> Any:
        if method != "__call__" or options:
            return NotImplemented
        if ufunc in COMPOSED:
            return COMPOSED[ufunc](*operands)
        if ufunc in TESTS:
            return self.graph.apply(TESTS[ufunc], *_alike(operands), gives=bool)
        if ufunc is np.true_divide:
            return self.graph.apply("Div", *_alike(operands, np.float64))
        return self.graph.apply(OPERATORS[ufunc], *_alike(operands)) if ufunc in OPERATORS else NotImplemented

    def __array_function__(self, function: Any, types: Any, arguments: Any, options: Any) -> Any:
        return FUNCTIONS[function](*arguments, **options) if function in FUNCTIONS else NotImplemented

    def __bool__(self) -> bool:
        raise TypeError("a tensor has no value until the graph is run")

    def __getitem__(self, index: Any) -> Value:
        """As in NumPy, except that each array among the indices acts on its own axis."""
        items, result = index if isinstance(index, tuple) else (index,), self
        for place, item in reversed(list(enumerate(items))):
            result = result._along(sum(earlier is not None for earlier in items[:place]), item)
        return result

    def _along(self, axis: int, item: Any) -> Value:
        if item is None:
            return self.graph.apply("Unsqueeze", self, _whole([axis]))
        if isinstance(item, slice):
            if item.start is None and item.stop is None:
                return self
            ends = (0 if item.start is None else item.start, END if item.stop is None else item.stop)
            bounds = [end[None] if isinstance(end, Tensor) else _whole([end]) for end in ends]
            return self.graph.apply("Slice", self, *bounds, _whole([axis]))
        if isinstance(item, Tensor):
            return self.graph.apply("Compress" if item.dtype == bool else "Gather", self, item, axis=axis)
        places = np.flatnonzero(item) if np.asarray(item).dtype == bool else item
        return self.graph.apply("Gather", self, _whole(places), axis=axis)

    @property
    def rows(self) -> Value:
        return self.graph.apply("Shape", self, gives=np.int64)[0]

    @property
    def T(self) -> Value:
        return self.graph.apply("Transpose", self)

    def astype(self, dtype: DTypeLike) -> Value:
        if self.dtype == dtype:
            return self
        return self.graph.apply("Cast", self, gives=dtype, to=helper.np_dtype_to_tensor_dtype(np.dtype(dtype)))

    def reshape(self, *shape: int) -> Value:
        return self.graph.apply("Reshape", self, _whole(shape))

    def clip(self: Value, min: Any = None, max: Any = None) -> Value:
        raised = self if min is None else np.maximum(self, min)
        return raised if max is None else np.minimum(raised, max)

    def sum(self, axis: int, keepdims: bool = False) -> Value:
        return self.graph.apply("ReduceSum", self._counted(), _whole([axis]), keepdims=keepdims)

    def cumsum(self, axis: int = 0) -> Value:
        return self.graph.apply("CumSum", self._counted(), _whole(axis))

    def mean(self, axis: int, keepdims: bool = False) -> Value:
        return self.graph.apply("ReduceMean", self.astype(np.float64), axes=[axis], keepdims=keepdims)

    def max(self, axis: int, keepdims: bool = False) -> Value:
        return self.graph.apply("ReduceMax", self, axes=[axis], keepdims=keepdims)

    def argmax(self, axis: int) -> Value:
        return self.graph.apply("ArgMax", self, gives=np.int64, axis=axis, keepdims=False)

    def _counted(self) -> Value:
        return self.astype(np.int64) if self.dtype == bool else self


def _whole(values: Any) -> np.ndarray:
    return np.asarray(values, dtype=np.int64)


def _alike(operands: Sequence[Any], dtype: DTypeLike | None = None) -> list[Value]:
    """The operands as tensors of one type."""
    graph = next(each.graph for each in operands if isinstance(each, Tensor))
    if dtype is None:
        kinds = {(each if isinstance(each, Tensor) else np.asarray(each)).dtype.kind for each in operands}
        dtype = object if "O" in kinds else np.float64 if "f" in kinds else bool if kinds == {"b"} else np.int64
    return [each.astype(dtype) if isinstance(each, Tensor) else graph.constant(each, dtype) for each in operands]


def _floor(values: Value) -> Value:
    nearest = np.rint(values)
    return nearest - (nearest > values)


def _remainder(values: Value, divisor: Any) -> Value:
    values, divisor = _alike([values, divisor])
    if values.dtype == np.int64:
        return values.graph.apply("Mod", values, divisor)
    return values - np.floor(values / divisor) * divisor


def _where(condition: Any, chosen: Any, otherwise: Any) -> Value:
    graph = next(each.graph for each in (condition, chosen, otherwise) if isinstance(each, Tensor))
    chosen, otherwise = _alike([chosen if isinstance(chosen, Tensor) else graph.constant(chosen), otherwise])
    return graph.apply("Where", condition, chosen, otherwise, gives=chosen.dtype)


def _concatenate(parts: Sequence[Any], axis: int = 0) -> Value:
    parts = _alike(parts)
    return parts[0] if len(parts) == 1 else parts[0].graph.apply("Concat", *parts, axis=axis)


def bent(values: Value, knots: np.ndarray, levels: np.ndarray) -> Value:
    """`numpy.interp` for each column of `values`, by that column of `knots` and `levels`."""
    pieces = (values[None] >= knots[1:, None]).astype(np.int32).sum(axis=0)
    knot, level, slope = (
        values.graph.apply("GatherElements", points, pieces, axis=0)
        for points in (knots, levels, slopes_of(knots, levels))
    )
    return level + slope * (values.clip(knots[0], knots[-1]) - knot)


OPERATORS: dict[np.ufunc, str] = {
    np.add: "Add",
    np.subtract: "Sub",
    np.multiply: "Mul",
    np.matmul: "MatMul",
    np.maximum: "Max",
    np.minimum: "Min",
    np.negative: "Neg",
    np.absolute: "Abs",
    np.sign: "Sign",
    np.exp: "Exp",
    np.log: "Log",
    np.sqrt: "Sqrt",
    np.sin: "Sin",
    np.tanh: "Tanh",
    np.rint: "Round",
    np.bitwise_and: "And",
    np.bitwise_or: "Or",
    np.invert: "Not",
}
TESTS: dict[np.ufunc, str] = {
    np.equal: "Equal",
    np.greater: "Greater",
    np.less: "Less",
    np.greater_equal: "GreaterOrEqual",
    np.less_equal: "LessOrEqual",
}
COMPOSED: dict[np.ufunc, Callable[..., Value]] = {
    np.cos: lambda x: np.sin(x + math.pi / 2),
    np.expm1: lambda x: np.exp(x) - 1,
    np.floor: _floor,
    np.hypot: lambda x, y: np.sqrt(x * x + y * y),
    np.isnan: lambda x: ~np.equal(x, x),
    np.log1p: lambda x: np.log(x + 1),
    np.remainder: _remainder,
    np.square: lambda x: x * x,
}
FUNCTIONS: dict[Any, Callable[..., Value]] = {
    np.column_stack: lambda columns: _concatenate([column[:, None] for column in columns], axis=1),
    np.concatenate: _concatenate,
    np.hstack: lambda parts: _concatenate(parts, axis=-1),
    np.interp: lambda values, knots, levels: bent(values[:, None], knots[:, None], levels[:, None])[:, 0],
    np.where: _where,
}
