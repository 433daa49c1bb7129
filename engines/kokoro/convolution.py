"""Convolution over (time, channels), a tile of time at once so that the work in between stays in cache."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from engines.kokoro import winograd
from engines.kokoro.memory import blank

_WINOGRAD_ROWS = 180  # in each matrix product; under 100, reading the weights starts to show
_LIBRARY_TILE_ELEMENTS = {"cpu": 2**19, "cuda": 2**22}
_LIBRARY_SHAPES = 8

Activation = Callable[[Tensor, Tensor | None], Tensor]  # input, and where to write if anywhere


@dataclass(frozen=True)
class Conv(ABC):
    """A convolution that keeps the length, with gradients for its input. Subclasses compute one tile."""

    weight: Tensor  # (taps or products, in, out)
    bias: Tensor | None
    taps: int
    dilation: int = 1
    # A tile's length is a multiple of this. MKL rounds ragged rows differently with each number of threads.
    step: int = 4
    tile: int = 1024

    def __call__(self, x: Tensor, before: Activation | None = None, plus: Tensor | None = None) -> Tensor:
        """conv(before(x)) + plus. It may overwrite `plus`."""
        if torch.is_grad_enabled():
            y = _Differentiable.apply(before(x, None) if before else x, self)
            return y if plus is None else y + plus
        padded = len(x) + -len(x) % self.step
        tile, reach = min(self.tile, padded), (self.taps - 1) * self.dilation
        windows = self.weight.new_empty(tile + reach, x.shape[1])
        y = blank(self.weight, padded if plus is None else tile, self.weight.shape[2])
        for start in range(0, len(x), tile):
            out = y.narrow(0, start if plus is None else 0, min(tile, padded - start))
            window = windows[: len(out) + reach]
            _fill(window, x, start - self.taps // 2 * self.dilation, before)
            self.compute(window, out)
            if self.bias is not None:
                out += self.bias
            if plus is not None:
                plus[start : start + tile].add_(out[: len(x) - start])
        return y[: len(x)] if plus is None else plus

    @abstractmethod
    def compute(self, window: Tensor, out: Tensor) -> None:
        """Fill `out` from `window`, which is longer by the kernel's reach."""


def _fill(window: Tensor, x: Tensor, start: int, before: Activation | None) -> None:
    """Copy before(x) from `start` on, with zeros for what lies beyond either end."""
    first = max(-start, 0)
    source = x[start + first : start + len(window)]
    last = first + len(source)
    if first:
        window[:first].zero_()
    if last < len(window):
        window[last:].zero_()
    if before:
        before(source, window[first:last])
    else:
        window[first:last].copy_(source)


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
        points, blocks, channels = len(matrices.inputs), len(out) // self.step, window.shape[1]
        # A dilated convolution is a plain one on each of `dilation` interleaved signals.
        spans = window.as_strided(
            (blocks, self.dilation, points, channels),
            (self.step * channels, channels, self.dilation * channels, 1),
        ).flatten(0, 1)
        values = torch.bmm(matrices.inputs.expand(len(spans), -1, -1), spans).transpose(0, 1)
        mixed = torch.bmm(values, self.weight).view(points, blocks, -1).transpose(0, 1)
        torch.bmm(
            matrices.outputs.expand(blocks, -1, -1), mixed, out=out.view(blocks, len(matrices.outputs), -1)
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
        """The quickest form here of an (out, in, taps) kernel. `long` inputs repay Winograd's weights."""
        _, channels, taps = weight.shape
        bias = None if bias is None else self.put(bias)
        if self.device.type == "cuda" or self.dtype == torch.bfloat16:
            weight = self.put(weight.permute(0, 2, 1)).contiguous().permute(1, 2, 0)
            tile = _LIBRARY_TILE_ELEMENTS[self.device.type] // max(channels, 128)
            step = tile // _LIBRARY_SHAPES
            return LibraryConv(weight, bias, taps, dilation, step, step * _LIBRARY_SHAPES)
        if long:
            matrices = winograd.transforms(taps)
            step = len(matrices.outputs) * dilation
            weight = torch.tensordot(matrices.taps, weight.permute(2, 1, 0), 1)
            return WinogradConv(weight, bias, taps, dilation, step, step * (_WINOGRAD_ROWS // dilation))
        return MatmulConv(weight.permute(2, 1, 0).contiguous(), bias, taps, dilation)
