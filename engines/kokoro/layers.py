"""The styled residual blocks that Kokoro is made of. Signals are (time, channels)."""

import math
from dataclasses import dataclass
from functools import partial

import torch
import torch.nn.functional as F
from torch import Tensor

from engines.kokoro.convolution import Hardware
from engines.kokoro.memory import blank
from engines.kokoro.weights import Weights

EPSILON = 1e-5
_TILE_ELEMENTS = 2**19


@dataclass(frozen=True)
class Style:
    vector: Tensor
    # For each frame, how many frames of the full signal it stands for. None if all of them are there.
    shares: Tensor | None = None


class StyledNorm:
    """Instance norm whose gain and offset come from the style, reduced to one scale and shift a channel."""

    def __init__(self, weights: Weights, path: str, hardware: Hardware, gain: Tensor | None = None) -> None:
        weight, bias = weights.of(f"{path}/fc/Gemm")
        bias[: len(bias) // 2] += 1
        if gain is not None:
            weight, bias = weight * gain.repeat(2)[:, None], bias * gain.repeat(2)
        self.weight, self.bias = weight.to(hardware.device), bias.to(hardware.device)

    def __call__(self, x: Tensor, style: Style) -> tuple[Tensor, Tensor]:
        gain, offset = F.linear(style.vector, self.weight, self.bias).chunk(2)
        mean, variance = _moments(x, style.shares)
        scale = (gain * torch.rsqrt(variance + EPSILON)).to(x.dtype)
        return scale, (offset - mean * scale).to(x.dtype)


def _moments(x: Tensor, shares: Tensor | None) -> tuple[Tensor, Tensor]:
    # On a CPU torch.var_mean is 15 times slower, and batch norm's sums depend on the number of threads.
    if shares is None:
        shares = x.new_ones(1, dtype=torch.float32)
    steps = len(x) // len(shares)
    frames = x[: len(shares) * steps].unflatten(0, (-1, steps))
    weights = shares[:, None] / (shares.sum() * steps)
    mean = (frames.sum(1) * weights).sum(0)
    centre = mean.to(x.dtype)
    tiles = [frames] if x.is_cuda else frames.split(max(_TILE_ELEMENTS // frames[0].numel(), 1))
    squares = [F.mse_loss(tile, centre.expand_as(tile), reduction="none").sum(1) for tile in tiles]
    return mean, (torch.cat(squares) * weights).sum(0)


def _leaky(scale: Tensor, shift: Tensor, x: Tensor, out: Tensor | None) -> Tensor:
    return F.leaky_relu_(torch.addcmul(shift, x, scale, out=out), 0.2)


def _snake(scale: Tensor, shift: Tensor, x: Tensor, out: Tensor | None) -> Tensor:
    x = torch.addcmul(shift, x, scale, out=out)
    sine = x.sin()
    return torch.addcmul(x, sine, sine, out=out)


class LeakyBlock:
    """Two convolutions and a shortcut, at the frame rate. Some double that rate."""

    def __init__(self, weights: Weights, path: str, hardware: Hardware) -> None:
        self.norms = [StyledNorm(weights, f"{path}/norm{n}", hardware) for n in (1, 2)]
        # The second norm would remove the first convolution's bias.
        self.first = hardware.conv(weights.of(f"{path}/conv1/Conv")[0])
        self.second = hardware.conv(*weights.of(f"{path}/conv2/Conv"))
        shortcut, doubler = f"{path}/conv1x1/Conv", f"{path}/pool/ConvTranspose"
        self.shortcut = hardware.conv(*weights.of(shortcut)) if weights.has(shortcut) else None
        self.doubler = (
            [hardware.put(tensor) for tensor in weights.of(doubler)] if weights.has(doubler) else []
        )

    def __call__(self, x: Tensor, style: Style) -> Tensor:
        shortcut = self.shortcut(x) if self.shortcut else x.clone()
        y = _leaky(*self.norms[0](x, style), x, None)
        if self.doubler:
            y, shortcut = self._doubled(y), shortcut.repeat_interleave(2, 0)
        y = self.first(y)
        return self.second(y, partial(_leaky, *self.norms[1](y, style)), shortcut) / math.sqrt(2)

    def _doubled(self, x: Tensor) -> Tensor:
        """A transposed convolution of each channel alone, with three taps and a stride of two."""
        weight, bias = self.doubler
        early, middle, late = weight[:, 0].T.contiguous()
        between = x * late + F.pad(x[1:], (0, 0, 0, 1)) * early
        return torch.stack([x * middle, between], 1).flatten(0, 1) + bias


class SnakeConv:
    """Norm, snake, convolution. Snake is x + sin²(ax) / a: the norm takes a, and the kernel takes 1 / a."""

    def __init__(self, weights: Weights, path: str, layer: str, hardware: Hardware, dilation: int) -> None:
        alpha = weights.named(f"{path[1:].replace('/', '.')}.alpha{layer}").flatten()
        weight, self.bias = weights.of(f"{path}/convs{layer}/Conv")
        self.norm = StyledNorm(weights, f"{path}/adain{layer}", hardware, alpha)
        self.conv = hardware.conv(weight / alpha[:, None], dilation=dilation, long=True)

    def __call__(self, x: Tensor, style: Style, plus: Tensor | None = None) -> Tensor:
        """Without the bias."""
        return self.conv(x, partial(_snake, *self.norm(x, style)), plus)


class SnakeBlock:
    """Three residual pairs of convolutions. Nearly all of Kokoro's time is spent here."""

    def __init__(self, weights: Weights, path: str, hardware: Hardware) -> None:
        self.pairs = [
            (
                SnakeConv(weights, path, f"1.{n}", hardware, dilation),
                SnakeConv(weights, path, f"2.{n}", hardware, 1),
            )
            for n, dilation in enumerate((1, 3, 5))
        ]
        # The norms remove every bias, so only those on the residual path count, and only at the end.
        self.bias = hardware.put(torch.stack([second.bias for _, second in self.pairs]).sum(0))

    def __call__(self, x: Tensor, style: Style) -> Tensor:
        x = blank(x, *x.shape).copy_(x)
        for first, second in self.pairs:
            x = second(first(x, style), style, plus=x)
        return x.add_(self.bias)
