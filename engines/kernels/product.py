"""Matrix products with weights that were laid out once, in the order in which they are read."""

from functools import cache

import torch
import torch.nn.functional as F
from torch import Tensor

from engines.kernels.memory import blank
from engines.kernels.program import LANES, REGISTERS, VECTOR_BYTES, Program, Routine, Value, Variable

# The sums for this many rows, by one panel of columns, stay in registers.
STRIP_ROWS = 6
PANEL_VECTORS = REGISTERS // 8
PANEL_COLUMNS = PANEL_VECTORS * LANES
PANEL_BYTES = PANEL_VECTORS * VECTOR_BYTES
_TASK_STRIPS = 40


def pack(weight: Tensor, dtype: torch.dtype, columns: int = PANEL_COLUMNS) -> Tensor:
    """From (matrices, in, out) to (panels, matrices, steps, columns, the inputs that fill four bytes)."""
    matrices, inputs, outputs = weight.shape
    if inputs % LANES or outputs % columns:
        weight = F.pad(weight, (0, -outputs % columns, 0, -inputs % LANES))
    source = weight.unflatten(2, (-1, columns)).unflatten(1, (-1, 4 // dtype.itemsize))
    source = source.permute(3, 0, 1, 4, 2)
    return blank(matrices, source.numel() // matrices, dtype).view(source.shape).copy_(source)


def unpack(packed: Tensor) -> Tensor:
    """With the zeros that `pack` added."""
    return packed.permute(1, 2, 4, 0, 3).flatten(3).flatten(1, 2)


def emit_sums(
    program: Program, dtype: torch.dtype, sums: list[list[Variable]], factors: list[Value], weights: Value
) -> None:
    """One step of a product: each row of sums gains its factor times the weights. Both are addresses."""
    vectors = [program.load(weights + index * VECTOR_BYTES) for index in range(len(sums[0]))]
    for address, totals in zip(factors, sums, strict=True):
        factor = program.broadcast(address)
        for total, vector in zip(totals, vectors, strict=True):
            total.set(program.add_product(total.get(), factor, vector, dtype))


def emit_panel(
    program: Program,
    dtype: torch.dtype,
    *,
    strips: Value,
    steps: Value,
    left: Value,
    left_stride: Value,
    panel: Value,
    out: Value,
    out_stride: Value | int,
    bias: Value | None = None,
) -> None:
    """out = left @ panel + bias. Strides are in bytes."""
    columns = [vector * VECTOR_BYTES for vector in range(PANEL_VECTORS)]
    # The next panel arrives from memory little by little, while this one is in use.
    ahead, pace = program.variable(panel + steps * PANEL_BYTES), program.integer(PANEL_BYTES) // strips
    with program.loop(strips) as strip:
        rows = [strip * STRIP_ROWS + row for row in range(STRIP_ROWS)]
        starts = [left + row * left_stride for row in rows]
        initial = [program.load(bias + column) if bias else program.zeros() for column in columns]
        sums = [[program.variable(value) for value in initial] for _ in rows]
        with program.loop(steps) as step:
            program.prefetch(ahead.get())
            ahead.set(ahead.get() + pace)
            emit_sums(program, dtype, sums, [at + step * 4 for at in starts], panel + step * PANEL_BYTES)
        for row, totals in zip(rows, sums, strict=True):
            for column, total in zip(columns, totals, strict=True):
                program.store(out + row * out_stride + column, total.get())


def convolve(x: Tensor, packed: Tensor, bias: Tensor) -> Tensor:
    """A convolution as one product: a row of the left matrix runs on into the next rows of the signal."""
    panels, taps, steps, _, group = packed.shape
    strips = -(-len(x) // STRIP_ROWS)
    left = blank(strips * STRIP_ROWS + taps - 1, steps * group, packed.dtype).zero_()
    left[taps // 2 : taps // 2 + len(x), : x.shape[1]] = x
    out = blank(strips * STRIP_ROWS, panels * PANEL_COLUMNS)
    _routine(packed.dtype)(
        left=left,
        left_stride=4 * steps,
        packed=packed,
        bias=bias,
        out=out,
        strips=strips,
        steps=taps * steps,
        panels=panels,
    )
    return out[: len(x)]


@cache
def _routine(dtype: torch.dtype) -> Routine:
    program = Program()
    left, left_stride, packed, bias, out = program.arguments("left left_stride packed bias out")
    strips, steps, panels = program.arguments("strips steps panels")
    with program.tasks((strips + (_TASK_STRIPS - 1)) // _TASK_STRIPS * panels) as task:
        first, column = task // panels * _TASK_STRIPS, task % panels * PANEL_BYTES
        emit_panel(
            program,
            dtype,
            strips=(strips - first).at_most(_TASK_STRIPS),
            steps=steps,
            left=left + first * STRIP_ROWS * left_stride,
            left_stride=left_stride,
            panel=packed + column * steps,
            out=out + first * STRIP_ROWS * panels * PANEL_BYTES + column,
            out_stride=panels * PANEL_BYTES,
            bias=bias + column,
        )
    return program.compile()
