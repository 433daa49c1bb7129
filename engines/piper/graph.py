"""Rewrites a voice's ONNX graph in memory, so that it can be seeded and timed, and runs faster.

Nodes are recognised by their type and wiring, since names differ from one export to the next.
"""

from collections import defaultdict
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np
import onnx

from engines.piper import convolutions
from engines.piper.builder import Builder, attribute, float_input

NOISE_INPUTS = ("duration_noise", "sound_noise")
_POINTWISE = ("LeakyRelu", "Add", "Div", "Mul", "Tanh")
_FEWEST_TAPS_WORTH_REWRITING = 5  # in the front, where reading wide weights costs more than using them


@dataclass(frozen=True)
class Stage:
    """One upsampling step of the vocoder. Input "x" and the output are [time, channels]."""

    graph: bytes
    stride: int  # output rows for each input row
    reach: int  # how many input rows to either side bear on an output


def rewrite(path: Path) -> tuple[bytes, list[Stage]]:
    """The front of the model, and the stages that turn its first output into samples.

    The front also takes "speed" (at most 1) and NOISE_INPUTS.
    Its second output is each phoneme id's length in frames.
    A vocoder of an unfamiliar shape stays in the front, and there are then no stages.
    """
    model = onnx.load(path, load_external_data=False)
    constants, nodes = _separate_constants(model.graph)
    starts = [index for index, node in enumerate(nodes) if node.op_type == "ConvTranspose"]
    end = len(nodes) - 1  # the last node only adds an axis
    parts = [nodes[start:stop] for start, stop in pairwise([*starts, end])]
    if not (parts and nodes[end].op_type == "Unsqueeze" and all(_is_stage(p, constants) for p in parts)):
        return _front(nodes, model.graph.output[0].name, constants, model), []
    front = _front(nodes[: starts[0]], parts[0][0].input[0], constants, model)
    return front, [_stage(part, constants, model) for part in parts]


def _separate_constants(graph: onnx.GraphProto) -> tuple[dict[str, onnx.TensorProto], list[onnx.NodeProto]]:
    constants = {tensor.name: tensor for tensor in graph.initializer}
    nodes = []
    for node in graph.node:
        value = attribute(node, "value") if node.op_type == "Constant" else None
        if node.op_type == "Identity":
            value = constants.get(node.input[0])
        if value is None:
            nodes.append(node)
        else:
            constants[node.output[0]] = onnx.TensorProto.FromString(value.SerializeToString())
            constants[node.output[0]].name = node.output[0]
    return constants, nodes


def _front(
    nodes: list[onnx.NodeProto], features: str, constants: dict[str, onnx.TensorProto], model: onnx.ModelProto
) -> bytes:
    graph = Builder(constants)
    draws = [node for node in nodes if node.op_type == "RandomNormalLike"]
    noise = {node.output[0]: name for node, name in zip(draws, NOISE_INPUTS, strict=True)}
    [frames] = [node.output[0] for node in nodes if node.op_type == "Ceil"]
    for node in nodes:
        if node.output[0] in noise:
            _take_noise(graph, node, noise[node.output[0]])
        elif node.output[0] == frames:
            _retime(graph, node)
        elif _is_plain_conv(node, constants) and _taps(node, constants) >= _FEWEST_TAPS_WORTH_REWRITING:
            y = _convolve(graph, node, _time_first(graph, node.input[0]))
            graph.op("Unsqueeze", graph.op("Transpose", y, perm=[1, 0]), [0], output=node.output[0])
        else:
            graph.nodes.append(node)
    inputs = [each for each in model.graph.input if each.name not in constants]
    inputs += [float_input("speed"), *(float_input(name, f"{name}_size") for name in NOISE_INPUTS)]
    return graph.serialize(inputs, [_time_first(graph, features), frames], model)


def _time_first(graph: Builder, x: str) -> str:
    return graph.op("Transpose", graph.op("Flatten", x, axis=-1), perm=[1, 0])


def _take_noise(graph: Builder, node: onnx.NodeProto, pool: str) -> None:
    """Fill the node's output from an input, repeated as needed: its size is not known beforehand."""
    size = graph.op("Reshape", graph.op("Size", node.input[0]), [1])
    repeats = graph.op("Add", graph.op("Div", size, graph.op("Shape", pool)), 1)
    enough = graph.op("Slice", graph.op("Tile", pool, repeats), [0], size)
    graph.op("Reshape", enough, graph.op("Shape", node.input[0]), output=node.output[0])


def _retime(graph: Builder, ceil: onnx.NodeProto) -> None:
    """Lengthen the frame counts. The model's own control comes before it rounds them up, so falls short."""
    frames = graph.op("Ceil", ceil.input[0])
    ends = graph.op("CumSum", frames, -1)
    edges = [ends, graph.op("Sub", ends, frames)]
    scaled = [graph.op("Ceil", graph.op("Div", edge, "speed")) for edge in edges]
    graph.op("Sub", *scaled, output=ceil.output[0])


def _is_stage(nodes: list[onnx.NodeProto], constants: dict[str, onnx.TensorProto]) -> bool:
    """Whether this is an upsampling followed by local operations, with one tensor coming in."""
    first, *rest = nodes
    [stride] = attribute(first, "strides", [1])
    made = {node.output[0] for node in nodes}

    def is_pointwise(node: onnx.NodeProto) -> bool:
        scalars = {name for name in node.input if name in constants and not constants[name].dims}
        return node.op_type in _POINTWISE and set(node.input) <= made | scalars

    return (
        _has_plain_weights(first, constants)
        and stride % 2 == 0
        and _taps(first, constants) == 2 * stride
        and attribute(first, "pads") == [stride // 2] * 2
        and not any(attribute(first, "output_padding", []))
        and all(is_pointwise(n) or (_is_plain_conv(n, constants) and n.input[0] in made) for n in rest)
    )


def _has_plain_weights(node: onnx.NodeProto, constants: dict[str, onnx.TensorProto]) -> bool:
    weights = [constants.get(name) for name in node.input[1:]]
    return attribute(node, "group", 1) == 1 and all(
        each is not None and each.data_type == onnx.TensorProto.FLOAT for each in weights
    )


def _is_plain_conv(node: onnx.NodeProto, constants: dict[str, onnx.TensorProto]) -> bool:
    return (
        node.op_type == "Conv"
        and _has_plain_weights(node, constants)
        and attribute(node, "strides", [1]) == [1]
        and _taps(node, constants) % 2 == 1
        and attribute(node, "pads") == [_dilation(node) * (_taps(node, constants) // 2)] * 2
    )


def _taps(node: onnx.NodeProto, constants: dict[str, onnx.TensorProto]) -> int:
    return constants[node.input[1]].dims[-1]


def _dilation(node: onnx.NodeProto) -> int:
    return attribute(node, "dilations", [1])[0]


def _convolve(graph: Builder, node: onnx.NodeProto, x: str) -> str:
    weights = graph.array(node.input[1])
    channels = weights.shape[node.op_type == "ConvTranspose"]
    bias = graph.array(node.input[2]) if len(node.input) > 2 else np.zeros(channels, np.float32)
    if node.op_type == "ConvTranspose":
        return convolutions.upsample(graph, x, weights, bias)
    if channels == 1 and _dilation(node) == 1:
        return convolutions.mix_down(graph, x, weights, bias)
    return convolutions.winograd(graph, x, weights, bias, _dilation(node))


def _stage(
    nodes: list[onnx.NodeProto], constants: dict[str, onnx.TensorProto], model: onnx.ModelProto
) -> Stage:
    graph = Builder(constants)
    names = {nodes[0].input[0]: "x"}
    reach: dict[str, int] = defaultdict(int)  # in output rows
    for node in nodes:
        inputs = [names.get(name, name) for name in node.input]
        if node.op_type in _POINTWISE:
            attributes = {each.name: attribute(node, each.name) for each in node.attribute}
            names[node.output[0]] = graph.op(node.op_type, *inputs, **attributes)
        else:
            names[node.output[0]] = _convolve(graph, node, inputs[0])
        reach[node.output[0]] = max(reach[name] for name in node.input) + attribute(node, "pads", [0])[0]
    [stride] = attribute(nodes[0], "strides")
    last = nodes[-1].output[0]
    x = float_input("x", "time", constants[nodes[0].input[1]].dims[0])
    return Stage(graph.serialize([x], [names[last]], model), stride, -(-reach[last] // stride))
