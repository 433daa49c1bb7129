"""The matrices of a fast convolution (Winograd, Toom-Cook).

A block of outputs is `outputs @ ((taps @ kernel) * (inputs @ signal))`: one product for each point at which
the polynomials are evaluated, where the plain sum needs one for each tap and output.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

# For each number of taps. Two more points triple the rounding error, which is 2e-4 of the signal at 18.
_POINTS = {3: 10, 7: 16, 11: 18}


@dataclass(frozen=True)
class Transforms:
    taps: Tensor  # (points, taps)
    inputs: Tensor  # (points, points)
    outputs: Tensor  # (points - taps + 1, points)


@cache
def transforms(taps: int) -> Transforms:
    points = _POINTS[taps]
    matrices = (
        _evaluation(taps, points),
        np.linalg.inv(_evaluation(points, points)).T,
        _evaluation(points - taps + 1, points).T,
    )
    return Transforms(*(torch.tensor(matrix, dtype=torch.float32).contiguous() for matrix in matrices))


def _evaluation(terms: int, points: int) -> NDArray[np.float64]:
    """Evaluates a polynomial at the tangents of evenly spaced angles, which keeps the inverse small."""
    angles = np.pi * np.arange(points)[:, None] / points
    powers = np.arange(terms)
    return np.sin(angles) ** powers * np.cos(angles) ** powers[::-1]
