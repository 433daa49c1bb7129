"""A small pen for writing ONNX graphs."""

from collections.abc import Hashable, Iterable, Mapping
from hashlib import sha256
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper

Operand = str | int | list[int] | NDArray[Any]  # a tensor's name, or a constant


class Builder:
    def __init__(self, constants: Mapping[str, onnx.TensorProto]) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants = dict(constants)
        self._names: dict[Hashable, str] = {}

    def op(self, op_type: str, *operands: Operand, output: str = "", **attributes: Any) -> str:
        """Append a node, unless an equal one is there already, and return its output's name."""
        inputs = [self._name(operand) for operand in operands]
        key = (op_type, *inputs, output, repr(attributes))
        if key not in self._names:
            self._names[key] = output or f"rewritten/{len(self.nodes)}"
            self.nodes.append(helper.make_node(op_type, inputs, [self._names[key]], **attributes))
        return self._names[key]

    def array(self, name: str) -> NDArray[np.float32]:
        return numpy_helper.to_array(self.constants[name])

    def serialize(
        self, inputs: Iterable[onnx.ValueInfoProto], outputs: Iterable[str], like: onnx.ModelProto
    ) -> bytes:
        used = {name for node in self.nodes for name in node.input}
        model = onnx.ModelProto(ir_version=like.ir_version, opset_import=like.opset_import)
        model.graph.name = "piper"
        model.graph.node.extend(self.nodes)
        model.graph.input.extend(inputs)
        model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in outputs)
        model.graph.initializer.extend(tensor for name, tensor in self.constants.items() if name in used)
        return model.SerializeToString()

    def _name(self, operand: Operand) -> str:
        if isinstance(operand, str):
            return operand
        array = np.asarray(operand)
        name = f"rewritten/{array.dtype}{array.shape}/{sha256(array.tobytes()).hexdigest()[:16]}"
        self.constants[name] = numpy_helper.from_array(array, name)
        return name


def attribute(node: onnx.NodeProto, name: str, default: Any = None) -> Any:
    return next((helper.get_attribute_value(each) for each in node.attribute if each.name == name), default)


def float_input(name: str, *shape: int | str) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape)
