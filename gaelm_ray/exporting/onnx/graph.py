"""An ONNX graph in the making, in opset 13."""

from collections.abc import Callable, Sequence
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import DTypeLike
from onnx import GraphProto, ModelProto, NodeProto, TensorProto, ValueInfoProto, helper, numpy_helper

from gaelm_ray.exporting.onnx.tensor import Tensor, Value

OPSETS = {"": 13, "ai.onnx.ml": 2}
IR_VERSION = 7
Shape = Sequence[int | str] | None


class Graph:
    def __init__(self) -> None:
        self._numbers = count()
        self._inputs: list[ValueInfoProto] = []
        self._outputs: list[ValueInfoProto] = []
        self._constants: dict[tuple[Any, ...], Tensor] = {}
        self._arrays: list[TensorProto] = []
        self._nodes: list[list[NodeProto]] = [[]]  # those of the graph, and of each loop that is being built

    def input(self, name: str, dtype: DTypeLike, shape: Shape) -> Value:
        tensor = Tensor(self, name, dtype)
        self._inputs.append(_described(tensor, shape))
        return tensor

    def output(self, name: str, tensor: Tensor, shape: Shape) -> None:
        self._nodes[0].append(helper.make_node("Identity", [tensor.name], [name]))
        self._outputs.append(_described(Tensor(self, name, tensor.dtype), shape))

    def constant(self, values: Any, dtype: DTypeLike | None = None) -> Value:
        array = np.asarray(values, dtype)
        key = (array.dtype, array.shape, tuple(array.flat) if array.dtype == object else array.tobytes())
        if key not in self._constants:
            tensor = self._new(array.dtype)
            self._arrays.append(numpy_helper.from_array(array, tensor.name))
            self._constants[key] = tensor
        return self._constants[key]

    def apply(self, operator: str, *operands: Any, gives: DTypeLike | None = None, **attributes: Any) -> Value:
        """One node. Its result has the type of its first operand, unless `gives` says otherwise."""
        tensors = [operand if isinstance(operand, Tensor) else self.constant(operand) for operand in operands]
        result = self._new(tensors[0].dtype if gives is None else gives)
        self._nodes[-1].append(helper.make_node(operator, [t.name for t in tensors], [result.name], **attributes))
        return result

    def arange(self, stop: Any) -> Value:
        return self.apply("Range", np.int64(0), stop, np.int64(1))

    def checked(self, tensor: Tensor, holds: Tensor, otherwise: str) -> Value:
        """`tensor`, unless the run fails. ONNX has no assertion, but a runtime names the node whose index is bad."""
        zero = self.apply("Gather", np.zeros(1, np.int64), (~holds).astype(np.int64), name=otherwise)
        return tensor + zero

    def loop(
        self, turns: Tensor, step: Callable[..., tuple[Sequence[Value], Sequence[Value]]], *start: Value
    ) -> list[Value]:
        """`step(turn, *state)` gives the next state and some results. Returns each result of all turns, stacked."""
        turn, going = self._new(np.int64), self._new(bool)
        start = tuple(each if isinstance(each, Tensor) else self.constant(each) for each in start)
        state = [self._new(each.dtype) for each in start]
        self._nodes.append([])
        next_state, results = step(turn, *state)
        ends = [self.apply("Identity", each) for each in (going, *next_state, *results)]
        inputs = [_described(turn, ()), _described(going, ()), *map(_described, state)]
        body = helper.make_graph(self._nodes.pop(), f"body of {turn.name}", inputs, list(map(_described, ends)))
        given = [self._new(each.dtype) for each in ends[1:]]
        operands = [turns.name, self.constant(True).name, *(each.name for each in start)]
        self._nodes[-1].append(helper.make_node("Loop", operands, [each.name for each in given], body=body))
        return given[len(state) :]

    def model(self, name: str, **fields: Any) -> ModelProto:
        graph = helper.make_graph(self._nodes[0], name, self._inputs, self._outputs)
        used = _prune(graph)
        graph.initializer.extend(array for array in self._arrays if array.name in used)
        domains = {node.domain for node in graph.node}
        opsets = [helper.make_opsetid(domain, version) for domain, version in OPSETS.items() if domain in domains]
        return helper.make_model(graph, opset_imports=opsets, ir_version=IR_VERSION, **fields)

    def _new(self, dtype: DTypeLike) -> Tensor:
        return Tensor(self, f"t{next(self._numbers)}", dtype)


def _described(tensor: Tensor, shape: Shape = None) -> ValueInfoProto:
    return helper.make_tensor_value_info(tensor.name, helper.np_dtype_to_tensor_dtype(tensor.dtype), shape)


def _prune(graph: GraphProto) -> set[str]:
    """Drops the nodes that lead to no output, which a runtime might still run. Returns the names that are read."""
    used = {output.name for output in graph.output}
    for place in reversed(range(len(graph.node))):
        node = graph.node[place]
        if used.isdisjoint(node.output):
            del graph.node[place]
        else:
            used.update(node.input, *(_prune(each.g) for each in node.attribute if each.name == "body"))
    return used
