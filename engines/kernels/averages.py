"""The sums that an instance norm needs, in one pass and in an order that no number of threads changes."""

from functools import cache

import torch
import torch.nn.functional as F
from torch import Tensor

from engines.kernels.program import LANES, VECTOR_BYTES, Program, Routine

_TASK_ROWS = 256


def powers(x: Tensor, shares: Tensor) -> Tensor:
    """The sums of x and x² in each column, with each row weighted by its share."""
    length, columns = x.shape
    x = F.pad(x, (0, -columns % LANES)) if columns % LANES else x.contiguous()
    sums = torch.zeros(-(-length // _TASK_ROWS), 2, x.shape[1])
    _routine()(
        x=x.float(),
        shares=shares.float().reshape(length).contiguous(),
        sums=sums,
        length=length,
        tasks=len(sums),
        stride=4 * x.shape[1],
    )
    return sums.cumsum(0)[-1, :, :columns]


@cache
def _routine() -> Routine:
    program = Program()
    x, shares, sums, length, tasks, stride = program.arguments("x shares sums length tasks stride")
    with (
        program.tasks(tasks) as task,
        program.loop((length - task * _TASK_ROWS).at_most(_TASK_ROWS)) as index,
    ):
        row = task * _TASK_ROWS + index
        share = program.broadcast(shares + row * 4)
        with program.loop(stride // VECTOR_BYTES) as vector:
            value = program.load(x + row * stride + vector * VECTOR_BYTES)
            place = sums + task * stride * 2 + vector * VECTOR_BYTES
            program.store(place, program.load(place) + value * share)
            program.store(place + stride, program.load(place + stride) + value * share * value)
    return program.compile()
