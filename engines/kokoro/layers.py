"""The styled residual blocks that Kokoro is made of. Signals are (time, channels)."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from engines.kernels import averages
from engines.kernels.convolution import Hardware, SpectralConv
from engines.kokoro.weights import Weights

EPSILON = 1e-5


@dataclass(frozen=True)
class Style:
    vector: Tensor
    # For each frame, how many frames of the full signal it stands for. None if all of them are there.
    shares: Tensor | None = None
    # What a likeness adds to each norm's gains and offsets, by the norm's path.
    adjustments: Mapping[str, Tensor] | None = None

    def row_shares(self, x: Tensor) -> Tensor:
        """What each row counts for in an average over time."""
        shares = x.new_ones(1) if self.shares is None else self.shares
        steps = len(x) // len(shares)
        return F.pad((shares / (shares.sum() * steps)).repeat_interleave(steps), (0, len(x) % len(shares)))


class StyledNorm:
    """Instance norm whose gain and offset come from the style, reduced to one scale and shift a channel."""

    def __init__(self, weights: Weights, path: str, hardware: Hardware, gain: Tensor | None = None) -> None:
        weight, bias = weights.of(f"{path}/fc/Gemm")
        bias[: len(bias) // 2] += 1
        gain = torch.ones(len(bias)) if gain is None else gain.repeat(2)
        self.path = path
        self.weight, self.bias, self.gain = map(hardware.put, (weight * gain[:, None], bias * gain, gain))

    def __call__(self, powers: Tensor, style: Style) -> tuple[Tensor, Tensor]:
        """`powers` is the signal's mean and its mean square."""
        bias = self.bias + self.gain * style.adjustments[self.path] if style.adjustments else self.bias
        gain, offset = torch.addmv(bias, self.weight, style.vector).chunk(2)
        mean, square = powers
        scale = gain * torch.rsqrt((square - mean * mean).clamp(min=0) + EPSILON)
        return scale, offset - mean * scale


def mean_powers(x: Tensor, style: Style) -> Tensor:
    """Each channel's mean and mean square over time."""
    return _MeanPowers.apply(x, style.row_shares(x))


class _MeanPowers(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, x: Tensor, shares: Tensor) -> Tensor:
        context.save_for_backward(x, shares)
        if not x.is_cuda:
            return averages.powers(x, shares)
        return torch.stack([shares @ x, shares @ x.square()])

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None]:
        x, shares = context.saved_tensors
        return torch.addcmul(gradient[0], x, 2 * gradient[1]).mul_(shares[:, None]), None


def _leaky(norm: StyledNorm, x: Tensor, style: Style) -> Tensor:
    scale, shift = norm(mean_powers(x, style), style)
    return F.leaky_relu_(torch.addcmul(shift, x, scale), 0.2)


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
        shortcut = self.shortcut(x) if self.shortcut else x
        y = _leaky(self.norms[0], x, style)
        if self.doubler:
            y, shortcut = self._doubled(y), shortcut.repeat_interleave(2, 0)
        return (self.second(_leaky(self.norms[1], self.first(y), style)) + shortcut) / math.sqrt(2)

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
        weight, bias = weights.of(f"{path}/convs{layer}/Conv")
        self.norm = StyledNorm(weights, f"{path}/adain{layer}", hardware, alpha)
        self.conv = hardware.conv(weight / alpha[:, None], bias, dilation=dilation, long=True)

    def __call__(
        self, x: Tensor, powers: Tensor, style: Style, plus: Tensor | None = None, spare: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        """The result added to `plus`, and its mean powers. It may overwrite `spare`."""
        scale, shift = self.norm(powers, style)
        if not isinstance(self.conv, SpectralConv):
            x = torch.addcmul(shift, x, scale)
            y = self.conv(x + x.sin().square()) + (0 if plus is None else plus)
        elif torch.is_grad_enabled():
            y = _FusedSnake.apply(x, scale, shift, plus, self.conv)
        else:
            return self.conv.fused(x, snake=(scale, shift), plus=plus, shares=style.row_shares(x), out=spare)
        return y, mean_powers(y, style)


class _FusedSnake(torch.autograd.Function):
    """Keeps only its input for the way back."""

    @staticmethod
    def forward(
        context: Any, x: Tensor, scale: Tensor, shift: Tensor, plus: Tensor | None, conv: SpectralConv
    ) -> Tensor:
        context.save_for_backward(x, scale, shift)
        context.conv = conv
        return conv.fused(x, snake=(scale, shift), plus=plus)[0].detach()

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        x, scale, shift = context.saved_tensors
        inner = context.conv.adjoint(gradient)
        slope = torch.addcmul(2 * shift, x, 2 * scale).sin_()
        inner.addcmul_(inner, slope)
        by_scale, by_shift = torch.mul(inner, x, out=slope).sum(0), inner.sum(0)
        return inner.mul_(scale), by_scale, by_shift, gradient if context.needs_input_grad[3] else None, None


class SnakeBlock:
    """Three residual pairs of convolutions. Most of Kokoro's time is spent here."""

    def __init__(self, weights: Weights, path: str, hardware: Hardware) -> None:
        self.pairs = [
            (
                SnakeConv(weights, path, f"1.{n}", hardware, dilation),
                SnakeConv(weights, path, f"2.{n}", hardware, 1),
            )
            for n, dilation in enumerate((1, 3, 5))
        ]
        self.norms = [conv.norm for pair in self.pairs for conv in pair]

    def __call__(self, x: Tensor, powers: Tensor, style: Style) -> Tensor:
        inner = own = None
        for first, second in self.pairs:
            inner, inner_powers = first(x, powers, style, spare=inner)
            x, powers = second(inner, inner_powers, style, plus=x, spare=own)
            own = x
        return x
