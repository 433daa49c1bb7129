"""Takes that step together over one static cache, joining and leaving between frames."""

from dataclasses import dataclass, field
from functools import partial

import torch
import torch.nn.functional as F
from torch import Tensor

from engines.qwen.controls import Controls
from engines.qwen.graphs import CheckedGraph
from engines.qwen.prompt import Prompt
from engines.qwen.talker import Talker

CAPACITY_STEP = 512  # positions
_SPAN_STEP = 64  # few distinct shapes, because MPS compiles a kernel for each
_FEWEST_FRAMES = 2


@dataclass(eq=False)
class Row:
    """All that defines a take so far, so that it can carry on in another batch."""

    prompt: Prompt
    controls: Controls
    draws: Tensor
    frames: list[list[int]] = field(default_factory=list)
    ended: bool = False

    @property
    def position(self) -> int:
        return len(self.prompt.prefix) + len(self.frames)


class Batch:
    """`rows` fill the first slots. A graph always steps every slot over the whole cache: on a GPU that
    costs little, and a take's arithmetic then does not depend on how many others are running."""

    def __init__(self, talker: Talker, size: int, *, graphed: bool) -> None:
        self.rows: list[Row] = []
        self._talker, self._graphed = talker, graphed
        self._inputs = talker.new_inputs(size)
        self._use_cache(talker.transformer.new_cache(size, CAPACITY_STEP))

    @property
    def capacity(self) -> int:
        return self._cache.shape[-2]

    def join(self, row: Row) -> None:
        slot, prompt = len(self.rows), row.prompt.prefix
        self._reserve(row.position)
        self._cache[:, :, slot] = 0  # a mask would not hide a NaN that an earlier take left
        self._inputs.seen[slot] = False
        if row.frames:
            frames = torch.tensor(row.frames, device=self._talker.device)
            text = torch.stack([row.prompt.text_at(index) for index in range(len(frames))])
            prompt = torch.cat([prompt, self._talker.embed_frames(frames) + text])
            self._inputs.seen[slot, frames[:, 0]] = True
        cache = self._cache[:, :, slot : slot + 1, :, : _round_up(row.position, _SPAN_STEP)]
        self._inputs.hidden[slot] = self._talker.prefill(prompt, cache)
        self.rows.append(row)

    def leave(self, row: Row) -> None:
        slot, last = self.rows.index(row), len(self.rows) - 1
        if slot != last:
            self.rows[slot] = self.rows[last]
            self._inputs.hidden[slot] = self._inputs.hidden[last]
            self._inputs.seen[slot] = self._inputs.seen[last]
            for layer in self._cache.flatten(0, 1):
                layer[slot] = layer[last]
        self.rows.pop()

    def step(self) -> None:
        """Give every row one more frame, or mark it as ended."""
        rows, inputs = self.rows, self._inputs.first(len(self.rows))
        span = _round_up(max(row.position for row in rows) + 1, _SPAN_STEP)
        self._reserve(span)
        inputs.text.copy_(torch.stack([row.prompt.text_at(len(row.frames)) for row in rows]))
        inputs.draws.copy_(torch.stack([row.draws[len(row.frames)] for row in rows]))
        inputs.position.copy_(torch.tensor([[row.position] for row in rows]))
        inputs.may_end.copy_(torch.tensor([[len(row.frames) >= _FEWEST_FRAMES] for row in rows]))
        inputs.temperature.copy_(torch.tensor([[row.controls.temperature] for row in rows]))
        inputs.top_k.copy_(torch.tensor([[row.controls.top_k] for row in rows]))
        inputs.penalty.copy_(torch.tensor([[row.controls.repetition_penalty] for row in rows]))

        if self._graph:
            frames, hidden = (output[: len(rows)] for output in self._graph())
        else:
            frames, hidden = self._talker.step(inputs, self._cache[:, :, : len(rows), :, :span])
        inputs.hidden.copy_(hidden)
        inputs.seen.scatter_(1, frames[:, :1], True)
        for row, frame in zip(rows, frames.tolist(), strict=True):
            row.ended = frame[0] == self._talker.end_code
            if not row.ended:
                row.frames.append(frame)

    def _reserve(self, positions: int) -> None:
        if positions > self.capacity:
            extra = _round_up(positions, CAPACITY_STEP) - self.capacity
            self._use_cache(F.pad(self._cache, (0, 0, 0, extra)))

    def _use_cache(self, cache: Tensor) -> None:
        self._cache = cache
        self._graph = CheckedGraph(partial(self._talker.step, self._inputs, cache)) if self._graphed else None


def _round_up(number: int, step: int) -> int:
    return -(-number // step) * step
