"""Convolution over (time, channels), a tile of time at once so that the work in between stays in cache."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from engines.kokoro import winograd

_WINOGRAD_ROWS = 135

Activation = Callable[[Tensor, Tensor | None], Tensor]  # input, and where to write if anywhere


@dataclass(frozen=True)
class Conv(ABC):
    """A convolution that keeps the length, with gradients for its input. Subclasses compute one tile."""

    weight: Tensor  # (taps or products, in, out)
    bias: Tensor | None
    taps: int
    dilation: int
    step: int  # tiles are a multiple of this long
    tile: int

    def __call__(self, x: Tensor, before: Activation | None = None, plus: Tensor | None = None) -> Tensor:
        """conv(before(x)) + plus"""
        if torch.is_grad_enabled():
            y = _Differentiable.apply(before(x, None) if before else x, self)
            return y if plus is None else y + plus
        length, channels = x.shape
        left, halo = self.taps // 2 * self.dilation, (self.taps - 1) * self.dilation
        y = self.weight.new_empty(length + -length % self.step, self.weight.shape[2])
        windows = self.weight.new_empty(min(self.tile, len(y)) + halo, channels)
        for start in range(0, length, self.tile):
            out = y[start : start + self.tile]
            window = windows[: len(out) + halo]
            first = max(left - start, 0)
            source = x[start - left + first : start - left + len(window)]
            last = first + len(source)
            if first:
                window[:first] = 0
            if last < len(window):
                window[last:] = 0
            if before:
                before(source, window[first:last])
            else:
                window[first:last] = source
            self.compute(window, out)
            if self.bias is not None:
                out += self.bias
            if plus is not None:
                out[: length - start] += plus[start : start + self.tile]
        return y[:length]

    @abstractmethod
    def compute(self, window: Tensor, out: Tensor) -> None:
        """Fill `out` from `window`, which is longer by the kernel's reach."""


class _Differentiable(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, x: Tensor, conv: Conv) -> Tensor:
        context.conv = conv
        return conv(x)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None]:
        # The adjoint is the same convolution, backwards in time and with its channels swapped.
        adjoint = replace(context.conv, weight=context.conv.weight.transpose(1, 2), bias=None)
        return adjoint(gradient.flip(0)).flip(0), None


class MatmulConv(Conv):
    """A matrix product for each tap. It repacks no weights and caches no kernels, so it suits wide layers."""

    def compute(self, window: Tensor, out: Tensor) -> None:
        for tap, weight in enumerate(self.weight):
            out.addmm_(window.narrow(0, tap * self.dilation, len(out)), weight, beta=min(tap, 1))


class WinogradConv(Conv):
    """Three batched matrix products, with 2 to 5 times fewer multiplications. It needs fp32's precision."""

    def compute(self, window: Tensor, out: Tensor) -> None:
        matrices = winograd.transforms(self.taps)
        products, span = matrices.inputs.shape
        blocks = len(out) // self.step
        # With `dilation` steps of time side by side in a row, a dilated convolution is a plain one.
        width = self.dilation * window.shape[1]
        spans = window.as_strided((blocks, span, width), (self.step * window.shape[1], width, 1))
        points = window.new_empty(products, blocks, width)
        torch.bmm(matrices.inputs.expand(blocks, -1, -1), spans, out=points.transpose(0, 1))
        mixed = torch.bmm(points.view(products, blocks * self.dilation, -1), self.weight)
        torch.bmm(
            matrices.outputs.expand(blocks, -1, -1),
            mixed.view(products, blocks, -1).transpose(0, 1),
            out=out.view(blocks, len(matrices.outputs), -1),
        )


class LibraryConv(Conv):
    """oneDNN's or cuDNN's channels-last kernel. They keep one for each shape, hence the coarse `step`."""

    def compute(self, window: Tensor, out: Tensor) -> None:
        image = window[None, None].permute(0, 3, 1, 2)
        weight = self.weight[None].permute(3, 2, 0, 1)
        out.copy_(F.conv2d(image, weight, dilation=(1, self.dilation))[0, :, 0].T)


@dataclass(frozen=True)
class Hardware:
    device: torch.device
    dtype: torch.dtype = torch.float32

    def put(self, tensor: Tensor) -> Tensor:
        return tensor.to(self.device, self.dtype)

    def conv(
        self, weight: Tensor, bias: Tensor | None = None, *, dilation: int = 1, long: bool = False
    ) -> Conv:
        """The quickest form here of a (out, in, taps) kernel. `long` inputs repay Winograd's larger weights."""
        _, channels, taps = weight.shape
        bias = None if bias is None else self.put(bias)
        if self.device.type == "cuda" or self.dtype == torch.bfloat16:
            weight = self.put(weight.permute(0, 2, 1)).contiguous().permute(1, 2, 0)
            step = (2**16 if self.device.type == "cpu" else 2**19) // max(channels, 128)
            return LibraryConv(
                weight, bias, taps, dilation, step, tile=step * (8 if self.device.type == "cpu" else 32)
            )
        if long:
            matrices = winograd.transforms(taps)
            step = len(matrices.outputs) * dilation
            weight = torch.tensordot(matrices.taps, weight.permute(2, 1, 0), 1)
            return WinogradConv(weight, bias, taps, dilation, step, tile=step * (_WINOGRAD_ROWS // dilation))
        return MatmulConv(weight.permute(2, 1, 0).contiguous(), bias, taps, dilation, step=1, tile=1024)
