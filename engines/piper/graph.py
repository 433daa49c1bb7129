"""Rewrites a voice's ONNX graph in memory, so that it can be seeded and timed, and runs faster.

Nodes are recognised by their type and wiring, since names differ from one export to the next.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import onnx

from engines.piper import couplings, stages
from engines.piper.builder import Builder, Constants, Unfamiliar, attribute, float_input

NOISE_INPUTS = ("duration_noise", "sound_noise")


@dataclass(frozen=True)
class Parts:
    """The front also takes "speed" (at most 1) and NOISE_INPUTS. It gives each phoneme id's length in frames,
    then [time, channels] for the flow, then any terms for the speaker.

    A model of an unfamiliar shape stays whole in the front, which then gives samples.
    """

    front: bytes
    flow: couplings.Flow | None = None
    vocoder: Sequence[stages.Stage] = ()


def rewrite(path: Path) -> Parts:
    model = onnx.load(path, load_external_data=False)
    constants, nodes = _separate_constants(model.graph)
    try:
        flow_at, vocoder_at = _cuts(nodes)
        flow, of_speaker = couplings.read(nodes[flow_at:vocoder_at], constants)
        vocoder = stages.read(nodes[vocoder_at:-1], constants)
    except Unfamiliar:
        return Parts(_front(nodes, [model.graph.output[0].name], constants, model))
    outputs = [nodes[flow_at].input[0], *(node.output[0] for node in of_speaker)]
    return Parts(_front(nodes[:flow_at] + of_speaker, outputs, constants, model), flow, vocoder)


def _cuts(nodes: list[onnx.NodeProto]) -> tuple[int, int]:
    """The flow starts by reversing the channels, after the last noise. The last node only adds an axis."""
    types = [node.op_type for node in nodes]
    with suppress(ValueError):
        flow_at = types.index("Slice", len(types) - types[::-1].index("RandomNormalLike"))
        vocoder_at = types.index("ConvTranspose", flow_at) - 1
        if (types[vocoder_at], types[-1]) == ("LeakyRelu", "Unsqueeze"):
            return flow_at, vocoder_at
    raise Unfamiliar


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


def _front(
    nodes: list[onnx.NodeProto], outputs: list[str], constants: Constants, model: onnx.ModelProto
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
        else:
            graph.nodes.append(node)
    inputs = [each for each in model.graph.input if each.name not in constants]
    inputs += [float_input("speed"), *(float_input(name, f"{name}_size") for name in NOISE_INPUTS)]
    return graph.serialize(inputs, [frames, _time_first(graph, outputs[0]), *outputs[1:]], model)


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
