"""Rewrites a voice's ONNX graph in memory, so that it can be seeded and timed, and runs faster.

Nodes are recognised by their type and wiring, since names differ from one export to the next.
"""

from contextlib import suppress
from pathlib import Path

import onnx

from engines.piper import stages
from engines.piper.builder import (
    Builder,
    Constants,
    attribute,
    float_input,
    is_plain_conv,
    taps_of,
    weights_of,
)
from engines.piper.winograd import winograd

NOISE_INPUTS = ("duration_noise", "sound_noise")
_FEWEST_TAPS_WORTH_REWRITING = 5  # with fewer, reading the larger weights costs more than it saves


def rewrite(path: Path) -> tuple[bytes, list[stages.Stage]]:
    """The front of the model, and the stages that turn its first output, [time, channels], into samples.

    The front also takes "speed" (at most 1) and NOISE_INPUTS.
    Its second output is each phoneme id's length in frames.
    A vocoder of an unfamiliar shape stays in the front, and there are then no stages.
    """
    model = onnx.load(path, load_external_data=False)
    constants, nodes = _separate_constants(model.graph)
    start = next((index for index, node in enumerate(nodes) if node.op_type == "ConvTranspose"), None)
    if start and nodes[-1].op_type == "Unsqueeze":  # which only adds an axis
        with suppress(stages.Unfamiliar):
            vocoder = stages.read(nodes[start:-1], constants)
            return _front(nodes[:start], nodes[start].input[0], constants, model), vocoder
    return _front(nodes, model.graph.output[0].name, constants, model), []


def _separate_constants(graph: onnx.GraphProto) -> tuple[Constants, list[onnx.NodeProto]]:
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


def _front(nodes: list[onnx.NodeProto], features: str, constants: Constants, model: onnx.ModelProto) -> bytes:
    graph = Builder(constants)
    draws = [node for node in nodes if node.op_type == "RandomNormalLike"]
    noise = {node.output[0]: name for node, name in zip(draws, NOISE_INPUTS, strict=True)}
    [frames] = [node.output[0] for node in nodes if node.op_type == "Ceil"]
    for node in nodes:
        if node.output[0] in noise:
            _take_noise(graph, node, noise[node.output[0]])
        elif node.output[0] == frames:
            _retime(graph, node)
        elif is_plain_conv(node, constants) and taps_of(node, constants) >= _FEWEST_TAPS_WORTH_REWRITING:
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


def _convolve(graph: Builder, node: onnx.NodeProto, x: str) -> str:
    [dilation] = attribute(node, "dilations", [1])
    return winograd(graph, x, *weights_of(node, graph.constants), dilation)
