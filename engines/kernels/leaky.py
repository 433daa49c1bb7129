"""A leaky ReLU, a convolution and a residual in one pass over a long signal."""

import math
from collections.abc import Callable
from functools import cache, partial

import torch
import torch.nn.functional as F
from torch import Tensor

from engines.kernels import spectral
from engines.kernels.product import PANEL_COLUMNS, PANEL_VECTORS, STRIP_ROWS, emit_sums, pack
from engines.kernels.program import LANES, VECTOR_BYTES, Program, Routine, Value, require_signals

_TASK_ROWS = 8 * STRIP_ROWS * PANEL_VECTORS  # a whole number of strips at any width of panel
_FAST_CHANNELS = range(64, spectral.MOST_INPUTS + 1, 64)  # with fewer, the transforms cost what they save


def prepare(
    weight: Tensor, bias: Tensor, dtype: torch.dtype, *, dilation: int, slope: float
) -> Callable[..., Tensor]:
    """A function of `x` and optionally `plus`, for an (out, in, taps) kernel. Outputs are padded to whole vectors."""
    outputs, inputs, taps = weight.shape
    weight, slopes = weight.permute(2, 1, 0), torch.full((inputs,), slope)
    if inputs == outputs and inputs in _FAST_CHANNELS and taps in spectral.BLOCK_SIZES:
        fast = partial(spectral.convolve, packed=spectral.pack(weight, dtype), bias=bias, slope=slopes)
        return lambda x, plus=None: fast(x, taps=taps, dilation=dilation, plus=plus)[0]
    bias = F.pad(bias, (0, -outputs % LANES))
    columns = math.gcd(len(bias), PANEL_COLUMNS)
    return partial(_convolve, packed=pack(weight, dtype, columns), bias=bias, dilation=dilation, slope=slopes)


def _convolve(
    x: Tensor, packed: Tensor, bias: Tensor, dilation: int, slope: Tensor, plus: Tensor | None = None
) -> Tensor:
    """Directly, on the calling thread. An even number of taps reaches further back."""
    panels, taps, steps, columns, group = packed.shape
    length, inputs, outputs = len(x), steps * group, panels * columns
    out = torch.empty(length + _TASK_ROWS, outputs)  # the last strip runs on past the end
    require_signals((x, (length, inputs)), (slope, (inputs,)), (plus, (length, outputs)))
    reach = (taps - 1) * dilation
    _routine(packed.dtype, inputs, panels, columns // LANES, plus is not None).run_here(
        x=x,
        slope=slope,
        packed=packed,
        bias=bias,
        plus=x if plus is None else plus,
        out=out,
        scratch=torch.empty(_TASK_ROWS + reach, inputs, dtype=packed.dtype),
        length=length,
        taps=taps,
        dilation=dilation,
    )
    return out[:length]


@cache
def _routine(dtype: torch.dtype, inputs: int, panels: int, vectors: int, adds: bool) -> Routine:
    program = Program()
    x, slope, packed, bias, plus, out, scratch = program.arguments("x slope packed bias plus out scratch")
    length, taps, dilation = program.arguments("length taps dilation")
    row_bytes, panel_bytes = inputs * dtype.itemsize, vectors * VECTOR_BYTES
    strip_rows, out_stride = STRIP_ROWS * PANEL_VECTORS // vectors, panels * panel_bytes

    def activate(first: Value, count: Value) -> None:
        with program.loop(count) as index, program.loop(inputs // LANES) as vector:
            inside = (first + index).below(length)
            address = x + inside.choose(first + index, 0) * (4 * inputs) + vector * VECTOR_BYTES
            value = inside.choose(program.load(address), 0)
            value = value.at_least(value * program.load(slope + vector * VECTOR_BYTES))
            program.store(scratch + index * row_bytes + vector * (LANES * dtype.itemsize), value, dtype)

    with program.tasks((length + (_TASK_ROWS - 1)) // _TASK_ROWS) as task:
        first = task * _TASK_ROWS
        strips = ((length - first).at_most(_TASK_ROWS) + (strip_rows - 1)) // strip_rows
        activate(first - taps // 2 * dilation, strips * strip_rows + (taps - 1) * dilation)
        with program.loop(panels) as panel, program.loop(strips) as strip:
            columns = [panel * panel_bytes + vector * VECTOR_BYTES for vector in range(vectors)]
            sums = [[program.variable(program.load(bias + at)) for at in columns] for _ in range(strip_rows)]
            with program.loop(taps) as tap, program.loop(row_bytes // 4) as step:
                left = scratch + (strip * strip_rows + tap * dilation) * row_bytes + step * 4
                weights = packed + ((panel * taps + tap) * (row_bytes // 4) + step) * panel_bytes
                emit_sums(
                    program, dtype, sums, [left + row * row_bytes for row in range(strip_rows)], weights
                )
            for index, totals in enumerate(sums):
                row = first + strip * strip_rows + index
                for column, total in zip(columns, totals, strict=True):
                    y = total.get()
                    if adds:
                        y += program.load(plus + row.at_most(length - 1) * out_stride + column)
                    program.store(out + row * out_stride + column, y)
    return program.compile()
