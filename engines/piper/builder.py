"""A small pen for writing ONNX graphs, and the means to read their convolutions."""

from collections.abc import Hashable, Iterable
from hashlib import sha256
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper

Constants = dict[str, onnx.TensorProto]
Weights = NDArray[np.float32]
Operand = str | int | list[int] | NDArray[Any]  # a tensor's name, or a constant


class Unfamiliar(Exception):
    """The nodes are not those of the network that Piper trains."""


class Builder:
    def __init__(self, constants: Constants) -> None:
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


def has_plain_weights(node: onnx.NodeProto, constants: Constants) -> bool:
    weights = [constants.get(name) for name in node.input[1:]]
    return attribute(node, "group", 1) == 1 and all(
        each is not None and each.data_type == onnx.TensorProto.FLOAT for each in weights
    )


def is_plain_conv(node: onnx.NodeProto, constants: Constants) -> bool:
    """One that keeps the length."""
    return (
        node.op_type == "Conv"
        and has_plain_weights(node, constants)
        and attribute(node, "strides", [1]) == [1]
        and taps_of(node, constants) % 2 == 1
        and attribute(node, "dilations", [1])[0] >= 1
        and attribute(node, "pads")
        == [attribute(node, "dilations", [1])[0] * (taps_of(node, constants) // 2)] * 2
    )


def taps_of(node: onnx.NodeProto, constants: Constants) -> int:
    return constants[node.input[1]].dims[-1]


def weights_of(node: onnx.NodeProto, constants: Constants) -> tuple[Weights, Weights]:
    """The kernel and the bias. The machine code that gets them checks no sizes."""
    weight, *given = (numpy_helper.to_array(constants[name]) for name in node.input[1:])
    if weight.ndim != 3 or not weight.size:
        raise Unfamiliar
    outputs = weight.shape[node.op_type == "ConvTranspose"]
    bias = given[0] if given else np.zeros(outputs, np.float32)
    if bias.shape != (outputs,):
        raise Unfamiliar
    return weight, bias
