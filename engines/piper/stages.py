"""Reads a vocoder's layers out of its ONNX nodes, which are known by their type and wiring."""

from collections import Counter
from dataclasses import dataclass, field, replace

import numpy as np
import onnx
from onnx import numpy_helper

from engines.piper.builder import (
    Constants,
    Unfamiliar,
    Weights,
    attribute,
    has_plain_weights,
    is_plain_conv,
    weights_of,
)

_CHANNEL_STEP = 16  # the widest vector


@dataclass
class Layer:
    """A leaky ReLU, a convolution, and earlier signals added. A stage's signals are numbered by their layers."""

    weight: Weights  # [out, in, taps]
    bias: Weights
    dilation: int
    slope: float
    source: int
    plus: list[int] = field(default_factory=list)


@dataclass
class Stage:
    """Its first layer has two taps, and gives `stride` steps of time side by side."""

    stride: int
    layers: list[Layer]
    ending: Layer | None = None  # to one channel, and then through tanh

    @property
    def reach(self) -> int:
        """How many input rows to either side bear on an output."""
        reaches = [self.stride // 2]
        for layer in filter(None, [*self.layers[1:], self.ending]):
            own = reaches[layer.source] + layer.weight.shape[2] // 2 * layer.dilation
            reaches.append(max([own, *(reaches[index] for index in layer.plus)]))
        return -(-reaches[-1] // self.stride)


@dataclass(frozen=True)
class _Signal:
    """A layer's output, with the steps that the next layer is to take over."""

    layer: Layer | None
    index: int = 0
    scale: float = 1.0
    slope: float = 1.0


def read(nodes: list[onnx.NodeProto], constants: Constants) -> list[Stage]:
    """`nodes` run from the activation before the first upsampling to the tanh."""
    readers = Counter(name for node in nodes for name in node.input)
    signals, stages = {nodes[0].input[0]: _Signal(None)}, list[Stage]()
    for node in nodes[:-1]:
        if (signal := signals.get(node.input[0])) is None:
            raise Unfamiliar
        is_newest = not stages or signal.layer is stages[-1].layers[-1]
        if node.op_type == "ConvTranspose" and is_newest:
            stages.append(_upsampling(node, constants, signal))
            signals.clear()
            result = _Signal(stages[-1].layers[0])
        elif stages and is_plain_conv(node, constants):
            weight, bias = weights_of(node, constants)
            [dilation], layers = attribute(node, "dilations", [1]), stages[-1].layers
            layers.append(Layer(weight * signal.scale, bias, dilation, signal.slope, signal.index))
            result = _Signal(layers[-1], len(layers) - 1)
        elif stages and node.op_type == "Add":
            result = _sum([(signals.get(name), readers[name]) for name in node.input], stages[-1])
        else:
            result = _pointwise(node, constants, signal)
        signals[node.output[0]] = result
    return _ended(stages, nodes[-1], signals)


def _upsampling(node: onnx.NodeProto, constants: Constants, signal: _Signal) -> Stage:
    [stride] = attribute(node, "strides", [1])
    if not has_plain_weights(node, constants):
        raise Unfamiliar
    weight, bias = weights_of(node, constants)
    inputs, outputs, taps = weight.shape
    is_even = stride % 2 == 0 and taps == 2 * stride and attribute(node, "pads") == [stride // 2] * 2
    if not is_even or any(attribute(node, "output_padding", [])):
        raise Unfamiliar
    phases = weight.reshape(inputs, outputs, 2, stride)[:, :, ::-1].transpose(3, 1, 0, 2)
    layer = Layer(phases.reshape(-1, inputs, 2) * signal.scale, np.tile(bias, stride), 1, signal.slope, 0)
    return Stage(stride, [layer])


def _sum(terms: list[tuple[_Signal | None, int]], stage: Stage) -> _Signal:
    """The newest layer takes the other term in, provided that nothing else reads its output."""
    newest = _Signal(stage.layers[-1], len(stage.layers) - 1)
    for (own, readers), (other, _) in (terms, terms[::-1]):
        if own and other and own.index == newest.index > other.index and readers == 1:
            if (own.scale, own.slope, other.scale, other.slope) != (1, 1, 1, 1):
                break
            stage.layers[-1].plus.append(other.index)
            return newest
    raise Unfamiliar


def _pointwise(node: onnx.NodeProto, constants: Constants, signal: _Signal) -> _Signal:
    if node.op_type == "LeakyRelu" and signal.slope == 1 and 0 <= attribute(node, "alpha", 0.01) < 1:
        return replace(signal, slope=attribute(node, "alpha", 0.01))
    divisor = constants.get(node.input[-1])
    if node.op_type == "Div" and divisor and not divisor.dims and numpy_helper.to_array(divisor) > 0:
        return replace(signal, scale=signal.scale / float(numpy_helper.to_array(divisor)))
    raise Unfamiliar


def _ended(stages: list[Stage], tanh: onnx.NodeProto, signals: dict[str, _Signal]) -> list[Stage]:
    last = signals.get(tanh.input[0])
    stages[-1].ending = ending = stages[-1].layers.pop()
    sizes = [size for stage in stages for layer in stage.layers for size in layer.weight.shape[:2]]
    if not (
        tanh.op_type == "Tanh"
        and last
        and last.layer is ending
        and (last.scale, last.slope, len(ending.weight), ending.dilation, ending.plus) == (1, 1, 1, 1, [])
        and not any(size % _CHANNEL_STEP for size in [*sizes, ending.weight.shape[1]])
    ):
        raise Unfamiliar
    return stages
