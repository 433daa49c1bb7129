"""Norm, activation, fast convolution, residual and the next norm's sums, in one pass over a long signal.

A task is a tile of blocks, whose factors and products stay in cache. Tiles do not depend on the number of
threads, and so neither does any bit of the result.
"""

import math
from collections.abc import Callable
from functools import cache

import numpy as np
import torch
from torch import Tensor

from engines.kernels import hartley, product
from engines.kernels.memory import blank
from engines.kernels.product import PANEL_BYTES, PANEL_COLUMNS, PANEL_VECTORS, STRIP_ROWS, emit_panel
from engines.kernels.program import LANES, VECTOR_BYTES, Program, Routine, Value, require_signals

Activation = Callable[[Value, Value, Value], Value]  # of a sample, its scale and its shift

BLOCK_SIZES = {3: 16, 5: 16, 7: 24, 11: 32}  # by taps; longer blocks save few products and need more weights
_TILE_BLOCKS = 8 * STRIP_ROWS  # at most
MOST_INPUTS = 256
# The distances between a tile's matrices. One line more than they need puts them in different cache sets.
_FACTOR_BYTES = _TILE_BLOCKS * MOST_INPUTS * 4 + 64
_PRODUCT_BYTES = _TILE_BLOCKS * PANEL_BYTES + 64
_ROUNDER = 1.5 * 2**23  # adding it leaves a float no bits for a fraction

# sin²(πr) / r² as a polynomial in r², for r within a half of zero. The error is under 1e-6.
_SQUARED_SINE = np.polynomial.Chebyshev.interpolate(
    lambda square: np.sin(np.pi * np.sqrt(square)) ** 2 / square, 5, [0, 0.25]
).convert(kind=np.polynomial.Polynomial)


def pack(weight: Tensor, dtype: torch.dtype) -> Tensor:
    """From (taps, in, out)."""
    return product.pack(hartley.weight_factors(weight, BLOCK_SIZES[len(weight)]), dtype)


def convolve(
    x: Tensor,
    packed: Tensor,
    bias: Tensor,
    taps: int,
    dilation: int,
    *,
    snake: tuple[Tensor, Tensor] | None = None,
    slope: Tensor | None = None,
    plus: Tensor | None = None,
    shares: Tensor | None = None,
    out: Tensor | None = None,
) -> tuple[Tensor, Tensor]:
    """y = conv(snake(x * scale + shift)) + plus, and the sums of y and y² with each row weighted by its share.

    With `slope`, a leaky ReLU takes the snake's place. `out` may be `plus`, but not `x`.
    """
    panels, products, steps, _, group = packed.shape
    length, columns = len(x), panels * PANEL_COLUMNS
    out = blank(length, columns) if out is None else out
    shares = torch.zeros(length) if shares is None else shares
    activation = _snake if snake else _unchanged if slope is None else _leaky
    scale, shift = snake or (x[0] if slope is None else slope, x[0])
    require_signals((x, (length, steps * group)), (out, (length, columns)), (plus, out.shape))
    require_signals((shares, (length,)), (scale, x.shape[1:]), (shift, x.shape[1:]))
    if steps * group > MOST_INPUTS:
        raise ValueError(f"A fast convolution takes at most {MOST_INPUTS} channels.")
    blocks = -(-length // ((BLOCK_SIZES[taps] - taps + 1) * dilation)) * dilation
    pairs = -(-blocks // (2 * _TILE_BLOCKS))  # of like tiles, so that two threads finish together
    tile_blocks = -(-blocks // (2 * pairs * STRIP_ROWS)) * STRIP_ROWS
    tiles = -(-blocks // tile_blocks)
    workers = min(torch.get_num_threads(), tiles)
    # Each thread's own: factors, products and a spill, as `_Writer` lays them out.
    room = products * (_FACTOR_BYTES + _PRODUCT_BYTES) + PANEL_BYTES
    sums = torch.zeros(tiles, 2, columns)
    _routine(taps, packed.dtype, activation)(
        x=x,
        scale=scale,
        shift=shift,
        packed=packed,
        bias=bias,
        plus=torch.zeros(columns) if plus is None else plus,
        plus_stride=0 if plus is None else 4 * columns,
        out=out,
        shares=shares,
        sums=sums,
        scratch=torch.empty(workers * room, dtype=torch.uint8),
        room=room,
        workers=workers,
        length=length,
        inputs=steps * group,
        dilation=dilation,
        blocks=blocks,
        tiles=tiles,
        tile_blocks=tile_blocks,
        panels=panels,
    )
    return out, sums.cumsum(0)[-1]


@cache
def _routine(taps: int, dtype: torch.dtype, activation: Activation) -> Routine:
    return _Writer(taps, dtype, activation).program.compile()


class _Writer:
    def __init__(self, taps: int, dtype: torch.dtype, activation: Activation) -> None:
        self.program = program = Program()
        self.taps, self.size, self.dtype, self.activation = taps, BLOCK_SIZES[taps], dtype, activation
        self.kept = self.size - taps + 1
        self.x, self.scale, self.shift, packed = program.arguments("x scale shift packed")
        self.bias, self.plus, self.plus_stride, self.out = program.arguments("bias plus plus_stride out")
        self.shares, sums, scratch, room, workers = program.arguments("shares sums scratch room workers")
        self.length, self.inputs, self.dilation, blocks = program.arguments("length inputs dilation blocks")
        tiles, tile_blocks, panels = program.arguments("tiles tile_blocks panels")
        self.out_stride = panels * PANEL_BYTES
        self.row_bytes = self.inputs * dtype.itemsize
        count, steps = hartley.products(self.size), self.row_bytes // 4
        self.factors = scratch + program.worker(workers) * room
        self.products = self.factors + count * _FACTOR_BYTES
        self.spill = self.products + count * _PRODUCT_BYTES  # takes the outputs past the signal's end
        with program.tasks(tiles) as tile:
            first = tile * tile_blocks
            used = (blocks - first).at_most(tile_blocks)
            strips = (used + (STRIP_ROWS - 1)) // STRIP_ROWS
            with program.loop(strips * STRIP_ROWS) as block:
                self._analyse(block, self._start(first + block))
            with program.loop(panels) as panel:
                with program.loop(count) as matrix:
                    emit_panel(
                        program,
                        dtype,
                        strips=strips,
                        steps=steps,
                        left=self.factors + matrix * _FACTOR_BYTES,
                        left_stride=self.row_bytes,
                        panel=packed + (panel * count + matrix) * (steps * PANEL_BYTES),
                        out=self.products + matrix * _PRODUCT_BYTES,
                        out_stride=PANEL_BYTES,
                    )
                with program.loop(used) as block:
                    self._synthesise(
                        block, self._start(first + block), panel, sums + tile * self.out_stride * 2
                    )

    def _start(self, block: Value) -> Value:
        """A dilated convolution is a plain one on each of `dilation` interleaved signals."""
        return block // self.dilation * self.dilation * self.kept + block % self.dilation

    def _analyse(self, block: Value, start: Value) -> None:
        program, stride = self.program, self.inputs * 4
        with program.loop(self.inputs // LANES) as vector:
            column = vector * VECTOR_BYTES
            scale, shift = program.load(self.scale + column), program.load(self.shift + column)

            def sample(index: int) -> Value:
                row = start + self.dilation * (index - self.taps // 2)
                inside = row.below(self.length)
                address = self.x + inside.choose(row, 0) * stride + column
                if index >= self.taps - 1:
                    program.prefetch(address + self.dilation * self.kept * stride)
                return inside.choose(self.activation(program.load(address), scale, shift), 0)

            place = self.factors + block * self.row_bytes + vector * (LANES * self.dtype.itemsize)
            for matrix, factor in enumerate(hartley.signal_factors(sample, self.size)):
                program.store(place + matrix * _FACTOR_BYTES, factor, self.dtype)

    def _synthesise(self, block: Value, start: Value, panel: Value, sums: Value) -> None:
        program = self.program
        with program.loop(PANEL_VECTORS) as vector:
            column = panel * PANEL_BYTES + vector * VECTOR_BYTES
            place = self.products + block * PANEL_BYTES + vector * VECTOR_BYTES
            values = hartley.outputs(lambda n: program.load(place + n * _PRODUCT_BYTES), self.size)
            bias = program.load(self.bias + column)
            total, squares = program.load(sums + column), program.load(sums + self.out_stride + column)
            for index, value in enumerate(values[: self.kept]):
                row = start + self.dilation * index
                inside = row.below(self.length)
                row = inside.choose(row, 0)
                address = self.out + row * self.out_stride + column
                program.prefetch(address + self.dilation * self.kept * self.out_stride)
                y = inside.choose(value + bias + program.load(self.plus + row * self.plus_stride + column), 0)
                program.store(inside.choose(address, self.spill), y)
                weighted = y * program.broadcast(self.shares + row * 4)
                total, squares = total + weighted, squares + weighted * y
            program.store(sums + column, total)
            program.store(sums + self.out_stride + column, squares)


def _unchanged(x: Value, scale: Value, shift: Value) -> Value:
    return x


def _leaky(x: Value, slope: Value, shift: Value) -> Value:
    return x.at_least(x * slope)


def _snake(x: Value, scale: Value, shift: Value) -> Value:
    """x + sin²(x), after the norm."""
    x = x * scale + shift
    turns = x * (1 / math.pi)
    fraction = turns - (turns + _ROUNDER - _ROUNDER)
    square = fraction * fraction
    *lower, highest = _SQUARED_SINE.coef.astype(float).tolist()
    terms = square * highest
    for coefficient in reversed(lower):
        terms = (terms + coefficient) * square
    return x + terms
