"""A cheaper way for ONNX Runtime to compute a convolution, on tensors laid out as [time, channels]."""

import numpy as np
from numpy.typing import NDArray

from engines.piper.builder import Builder, Weights

# Larger tiles save little more, and rounding errors grow quickly with the points.
_MOST_OUTPUTS = 8
_MOST_POINTS = 16


def winograd(graph: Builder, x: str, weights: Weights, bias: Weights, dilation: int) -> str:
    """A length-keeping convolution by Winograd's method: m outputs for m + k - 1 products, not m * k.

    `weights` is [out, in, k]. Each tile of time is spread over m + k - 1 points, where the convolution
    is one matrix product a point, and the results are collected into m outputs.
    """
    out_channels, in_channels, taps = weights.shape
    outputs = max(1, min(_MOST_OUTPUTS, _MOST_POINTS - taps + 1))
    points = outputs + taps - 1
    spread = np.linalg.inv(_evaluation(points, points)).T.astype(np.float32)
    collect = _evaluation(points, outputs).T.astype(np.float32)
    kernels = np.einsum("pk,kio->pio", _evaluation(points, taps).astype(np.float32), weights.T.copy())

    # Each span of time holds `dilation` interleaved tiles.
    length = _length(graph, x)
    spans = graph.op("Unsqueeze", graph.op("Range", 0, length, outputs * dilation), [1])
    starts = graph.op("Reshape", graph.op("Add", spans, np.arange(dilation)), [1, -1])
    rows = graph.op("Add", starts, (np.arange(points)[:, None] - taps // 2) * dilation)
    y = _rows(graph, x, in_channels, rows)  # [points, tile, in]

    y = graph.op("MatMul", spread, graph.op("Reshape", y, [points, -1]))
    y = graph.op("MatMul", graph.op("Reshape", y, [points, -1, in_channels]), kernels)
    y = graph.op("MatMul", collect, graph.op("Reshape", y, [points, -1]))
    y = graph.op("Reshape", y, [outputs, -1, dilation * out_channels])
    y = graph.op("Transpose", y, perm=[1, 0, 2])
    y = graph.op("Reshape", y, [-1, outputs * dilation * out_channels])
    # Added to long rows, the bias costs far less than it does a sample at a time.
    y = graph.op("Add", y, np.tile(bias, outputs * dilation))
    y = graph.op("Reshape", y, [-1, out_channels])
    return graph.op("Slice", y, [0], graph.op("Unsqueeze", length, [0]))


def _length(graph: Builder, x: str) -> str:
    return graph.op("Gather", graph.op("Shape", x), 0)


def _rows(graph: Builder, x: str, channels: int, rows: str) -> str:
    """Those rows of x, and zeros for any beyond its ends: -1 and the length both name an added row."""
    padded = graph.op("Concat", x, np.zeros((1, channels), np.float32), axis=0)
    return graph.op("Gather", padded, graph.op("Clip", rows, -1, _length(graph, x)))


def _evaluation(points: int, terms: int) -> NDArray[np.float64]:
    """Evaluates a polynomial at tangents of evenly spaced angles, which keeps rounding errors small."""
    angles = np.pi * np.arange(points)[:, None] / points
    powers = np.arange(terms)
    return np.cos(angles) ** powers[::-1] * np.sin(angles) ** powers
