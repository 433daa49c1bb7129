"""A voice's flow on the generated kernels: from noisy phoneme frames to the vocoder's input, as [time, channels]."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from engines.devices import use_threads
from engines.kernels.convolution import Conv, Hardware
from engines.piper import couplings
from engines.piper.builder import Weights

_ONE = torch.ones(1)


class Flow:
    def __init__(self, found: couplings.Flow, dtype: torch.dtype) -> None:
        hardware = Hardware(torch.device("cpu"), dtype)
        self._couplings = [_Coupling(each, hardware) for each in found.couplings]
        self._out = _conv(found.out, hardware)

    @torch.inference_mode()
    def run(self, frames: Weights, speaker: Sequence[Weights]) -> Weights:
        """`speaker` is empty, or holds what to add in each coupling and at the end."""
        use_threads(1)  # its steps are too short to gain from more
        x = torch.from_numpy(frames)
        shifts = (torch.from_numpy(each).flatten() for each in speaker)
        for coupling in self._couplings:
            x = x.flip(1)
            kept, changed = x.chunk(2, 1)
            changed -= coupling(kept, next(shifts, None))
        return (self._out(x) + next(shifts, 0)).numpy()


class _Coupling:
    """A small WaveNet. sigmoid(x) is (1 + tanh(x / 2)) / 2, so one tanh serves both halves of a gate."""

    def __init__(self, found: couplings.Coupling, hardware: Hardware) -> None:
        self._first, self._last = _conv(found.first, hardware), _conv(found.last, hardware)
        self._halves = torch.tensor([1, 0.5]).repeat_interleave(len(found.first[1]))
        self._gates = [_conv(each, hardware, self._halves, long=True) for each in found.gates]
        self._mixes = [_conv((weight * np.float32(0.5), bias), hardware) for weight, bias in found.mixes]

    def __call__(self, x: Tensor, shift: Tensor | None) -> Tensor:
        x = self._first(x).contiguous()
        skipped, width = torch.zeros_like(x), x.shape[1]
        for layer, (gate, mix) in enumerate(zip(self._gates, self._mixes, strict=True)):
            opened = gate(x)
            if shift is not None:
                opened += shift.view(-1, 2 * width)[layer] * self._halves
            np.tanh(opened.numpy(), out=opened.numpy())  # several times quicker than torch's on AMD
            value, opening = opened.chunk(2, 1)
            mixed = mix(opening.add_(1).mul_(value))
            skipped += mixed[:, -width:]
            x += mixed[:, :width]  # of no use after the last layer, which has only the skipped half
        return self._last(skipped)


def _conv(kernel: couplings.Kernel, hardware: Hardware, scale: Tensor = _ONE, *, long: bool = False) -> Conv:
    weight, bias = map(torch.tensor, kernel)
    return hardware.conv(weight * scale[:, None, None], bias * scale, long=long)
