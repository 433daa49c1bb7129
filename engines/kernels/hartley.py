"""Fast convolution by the Hartley transform, a Fourier transform in real numbers that is its own inverse.

A block of `size` inputs gives `size - taps + 1` outputs for about 1.5 products an input, however many taps
there are. Unlike Winograd's method it does not magnify rounding errors, so the products can be in bf16.
"""

import math
from collections.abc import Callable, Iterator

import torch
from torch import Tensor

from engines.kernels.program import Value


def products(size: int) -> int:
    return 3 * size // 2 - 1


def weight_factors(weight: Tensor, size: int) -> Tensor:
    """From (taps, in, out) to (products, in, out)."""
    angles = torch.outer(torch.arange(size // 2 + 1.0), torch.arange(len(weight))).double() * math.tau / size
    cos, sin = angles.cos(), angles.sin()
    # Frequencies k and -k turn into each other, which takes three products rather than four.
    turns = torch.stack([cos, -sin - cos, sin - cos], 1)[1:-1].flatten(0, 1)
    return torch.tensordot((torch.cat([cos[[0, -1]], turns]) / size).float(), weight, 1)


def signal_factors(sample: Callable[[int], Value], size: int) -> Iterator[Value]:
    """What to multiply by each of the weight's factors."""
    spectrum = _transform(sample, range(size))
    yield from (spectrum[0], spectrum[size // 2])
    for k in range(1, size // 2):
        yield from (spectrum[k] + spectrum[-k], spectrum[-k], spectrum[k])


def outputs(product: Callable[[int], Value], size: int) -> list[Value]:
    """The last `taps - 1` wrap around, and are of no use."""

    def frequency(k: int) -> Value:
        if k in (0, size // 2):
            return product(k // (size // 2))
        shared = 3 * min(k, size - k) - 1
        return product(shared) + product(shared + (1 if k < size // 2 else 2))

    return _transform(frequency, range(size))


def _transform(sample: Callable[[int], Value], indices: range) -> list[Value]:
    """For a length that is a power of two, or three times one. Samples are read late, to spare registers."""
    size = len(indices)
    if size == 1:
        return [sample(indices[0])]
    if size == 3:
        first, second, third = map(sample, indices)
        even, odd = first - (second + third) * 0.5, (second - third) * (math.sqrt(3) / 2)
        return [first + (second + third), even + odd, even - odd]
    evens, odds = _transform(sample, indices[::2]), _transform(sample, indices[1::2])
    sums, differences = [], []
    for k, even in enumerate(evens):
        angle = math.tau * k / size
        turned = odds[k] if 4 * k in (0, size) else odds[k] * math.cos(angle) + odds[-k] * math.sin(angle)
        sums.append(even + turned)
        differences.append(even - turned)
    return sums + differences
