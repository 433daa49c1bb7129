"""Reads a flow's layers out of its ONNX nodes. They are known by their order, types and shapes."""

from collections import Counter
from dataclasses import dataclass

import onnx

from engines.piper.builder import Constants, Unfamiliar, Weights, attribute, is_plain_conv, weights_of

Kernel = tuple[Weights, Weights]  # [out, in, taps], and the bias

_COUPLINGS, _LAYERS, _GATE_TAPS = 4, 4, 5
_MOST_WIDTH = 256
_COUNTED = {
    "Split": _COUPLINGS,
    "Sub": _COUPLINGS,
    "Tanh": _COUPLINGS * _LAYERS,
    "Sigmoid": _COUPLINGS * _LAYERS,
}
_PLUMBING = {"Conv", "Slice", "Concat", "Add", "Mul", "Shape", "ConstantOfShape", "Neg", "Exp"}


@dataclass(frozen=True)
class Coupling:
    first: Kernel
    gates: list[Kernel]
    mixes: list[Kernel]
    last: Kernel


@dataclass(frozen=True)
class Flow:
    couplings: list[Coupling]
    out: Kernel  # the vocoder's first convolution


def read(nodes: list[onnx.NodeProto], constants: Constants) -> tuple[Flow, list[onnx.NodeProto]]:
    """`nodes` run from the flow's input to the vocoder's first activation, which is left out.

    Also returns the convolutions of the speaker's embedding, if the voice has several speakers.
    """
    in_time, timed, of_speaker = {nodes[0].input[0]}, [], []
    for node in nodes:
        if in_time.intersection(node.input):
            in_time.update(node.output)
            timed.append(node)
        elif node.op_type == "Conv":
            of_speaker.append(node)
    convs = [node for node in timed if node.op_type == "Conv"]
    # An optimiser can move the speaker's convolutions elsewhere, but their terms are still added here.
    added = sum(node.op_type == "Add" and not in_time.issuperset(node.input) for node in timed)
    size = 2 * _LAYERS + 2
    if (
        Counter(node.op_type for node in timed if node.op_type not in _PLUMBING) != _COUNTED
        or len(convs) != _COUPLINGS * size + 1
        or (len(of_speaker), added) not in ((0, 0), (_COUPLINGS + 1, _COUPLINGS * _LAYERS + 1))
        or not all(
            is_plain_conv(each, constants) and attribute(each, "dilations", [1]) == [1] for each in convs
        )
    ):
        raise Unfamiliar
    *kernels, out = [weights_of(node, constants) for node in convs]
    return Flow([_coupling(kernels[at : at + size]) for at in range(0, len(kernels), size)], out), of_speaker


def _coupling(kernels: list[Kernel]) -> Coupling:
    width, half, _ = kernels[0][0].shape
    shapes = [
        (width, half, 1),
        *[(2 * width, width, _GATE_TAPS), (2 * width, width, 1)] * _LAYERS,
        (half, width, 1),
    ]
    shapes[-2] = width, width, 1
    if [weight.shape for weight, _ in kernels] != shapes or width > _MOST_WIDTH:
        raise Unfamiliar
    return Coupling(kernels[0], kernels[1:-1:2], kernels[2:-1:2], kernels[-1])
