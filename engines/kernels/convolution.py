"""Convolutions over (time, channels), in the quickest form for the hardware. Signals are always fp32."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from engines.kernels import product, spectral
from engines.kernels.program import bf16_is_quicker


class Conv(ABC):
    """A convolution that keeps the length, with gradients for its input."""

    @abstractmethod
    def __call__(self, x: Tensor) -> Tensor: ...


@dataclass(frozen=True)
class LibraryConv(Conv):
    """torch's own, for a GPU."""

    weight: Tensor  # (out, in, 1, taps)
    bias: Tensor
    dilation: int

    def __call__(self, x: Tensor) -> Tensor:
        taps = self.weight.shape[3]
        # cuDNN makes a plan for every length that it meets.
        padding = (taps // 2 * self.dilation, (taps - 1) // 2 * self.dilation + spare_rows(len(x)))
        image = F.pad(x, (0, 0, *padding))[None, None].permute(0, 3, 1, 2)
        y = F.conv2d(image, self.weight, self.bias, dilation=(1, self.dilation))
        return y[0, :, 0, : len(x)].T.contiguous()


def spare_rows(length: int) -> int:
    """The padding that leaves only eight lengths to an octave."""
    return -length % 2 ** max(length.bit_length() - 4, 3)


@dataclass(frozen=True)
class DirectConv(Conv):
    """One matrix product. It suits wide layers on short signals, where reading the weights is the cost."""

    packed: Tensor
    bias: Tensor  # padded like the weights
    inputs: int
    outputs: int

    def __call__(self, x: Tensor) -> Tensor:
        if x.requires_grad and torch.is_grad_enabled():
            return _Differentiable.apply(x, self)
        return self.compute(x)[:, : self.outputs]

    def compute(self, x: Tensor) -> Tensor:
        return product.convolve(x, self.packed, self.bias)

    def adjoint(self, gradient: Tensor) -> Tensor:
        """The same convolution, backwards in time and with its channels swapped. Its weights are not kept."""
        packed = product.pack(product.unpack(self.packed)[:, :, : self.outputs].mT, self.packed.dtype)
        bias = torch.zeros(len(packed) * product.PANEL_COLUMNS)
        swapped = replace(self, packed=packed, bias=bias, inputs=self.outputs, outputs=self.inputs)
        return swapped(gradient.flip(0)).flip(0)


@dataclass(frozen=True)
class SpectralConv(DirectConv):
    """Up to five times fewer multiplications, for four times the weights. It suits long signals."""

    taps: int
    dilation: int

    def compute(self, x: Tensor) -> Tensor:
        spare = -self.inputs % product.LANES
        return self.fused(F.pad(x, (0, spare)) if spare else x.contiguous())[0]

    def fused(self, x: Tensor, **steps: Any) -> tuple[Tensor, Tensor]:
        """With the steps before and after it that `spectral.convolve` offers, and no gradients."""
        return spectral.convolve(x, self.packed, self.bias, self.taps, self.dilation, **steps)


class _Differentiable(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, x: Tensor, conv: DirectConv) -> Tensor:
        context.conv = conv
        return conv(x).detach()  # autograd forbids changing a view in place

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return context.conv.adjoint(gradient), None


@dataclass(frozen=True)
class Hardware:
    device: torch.device
    dtype: torch.dtype = torch.float32  # of the factors in a convolution's products

    def put(self, tensor: Tensor) -> Tensor:
        return tensor.to(self.device)

    def conv(
        self, weight: Tensor, bias: Tensor | None = None, *, dilation: int = 1, long: bool = False
    ) -> Conv:
        """For an (out, in, taps) kernel. Only one for `long` signals can be dilated."""
        outputs, inputs, taps = weight.shape
        bias = torch.zeros(outputs) if bias is None else bias
        if self.device.type == "cuda":
            weight = weight[:, :, None].contiguous(memory_format=torch.channels_last)
            return LibraryConv(self.put(weight), self.put(bias), dilation)
        weight, bias = weight.permute(2, 1, 0), F.pad(bias, (0, -outputs % product.PANEL_COLUMNS))
        if not long:
            return DirectConv(product.pack(weight, self.dtype), bias, inputs, outputs)
        return SpectralConv(spectral.pack(weight, self.dtype), bias, inputs, outputs, taps, dilation)


def best_cpu_dtype(allow_bf16: bool) -> torch.dtype:
    return torch.bfloat16 if allow_bf16 and bf16_is_quicker() else torch.float32
