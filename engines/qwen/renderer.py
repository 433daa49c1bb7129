"""The continuous batch of one checkpoint. All of it runs on the runtime's one thread, so it has no locks."""

import logging
import time
from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import dataclass, field
from queue import SimpleQueue

import torch

from engines import guards
from engines.base import BadTake, Samples, Unavailable, Unsupported, Utterance
from engines.qwen.batch import CAPACITY_STEP, Batch, Row
from engines.qwen.codec import CodecState
from engines.qwen.controls import Controls
from engines.qwen.model import LoadedModel

_UNSTREAMED_CHUNK_FRAMES = 32
_KEPT_CAPACITY = 2 * CAPACITY_STEP  # a larger cache is freed when its takes are done
_SHRUNK_SECONDS = 600

logger = logging.getLogger(__name__)


class CapReached(BadTake, Unsupported):
    """Another seed is tried first. If that fails too, the caller's own limit is the cause."""


@dataclass(eq=False)
class Take:
    """A caller's side of an utterance. `output` gets pieces of sound, then None or an error."""

    utterance: Utterance
    controls: Controls
    output: SimpleQueue[Samples | Exception | None] = field(default_factory=SimpleQueue)
    abandoned: bool = False


@dataclass
class _Progress:
    row: Row
    codec_state: CodecState
    decoded_frames: int = 0


def is_out_of_memory(error: Exception) -> bool:
    # Only CUDA's allocator has an error type of its own.
    signs = "out of memory", "can't allocate memory", "ALLOC_FAILED"
    return isinstance(error, torch.OutOfMemoryError | MemoryError) or any(s in str(error) for s in signs)


class Renderer:
    def __init__(self, model: LoadedModel, lanes: int, thread: Executor, *, graphed: bool) -> None:
        self.sample_rate = model.codec.sample_rate
        self._model, self._lanes, self._thread, self._graphed = model, lanes, thread, graphed
        self._size = lanes
        self._shrunk_at = 0.0
        self._batch: Batch | None = None
        self._takes: dict[Take, _Progress | None] = {}  # oldest first; the first `_size` are running

    def submit(self, take: Take) -> None:
        """The only method for other threads."""
        self._thread.submit(self._add, take)

    def _add(self, take: Take) -> None:
        self._takes[take] = None
        if len(self._takes) == 1:
            if self._size < self._lanes and time.monotonic() - self._shrunk_at > _SHRUNK_SECONDS:
                self._size, self._batch = self._lanes, None
            self._queue_turn()

    def _queue_turn(self) -> None:
        """One frame a turn, so that new takes and other checkpoints get in between."""
        try:
            self._thread.submit(self._turn)
        except RuntimeError:
            for take in list(self._takes):
                self._finish(take, Unavailable("The server is shutting down."))

    @torch.inference_mode()
    def _turn(self) -> None:
        try:
            self._advance()
        except Exception as error:
            self._recover(error)
        if self._takes:
            self._queue_turn()
        elif self._batch and self._batch.capacity > _KEPT_CAPACITY:
            self._batch = None

    def _advance(self) -> None:
        for take in [take for take in self._takes if take.abandoned]:
            self._finish(take, None)
        self._for_each_running(self._seat)
        if self._batch and self._batch.rows:
            self._batch.step()
            self._for_each_running(self._deliver)

    def _for_each_running(self, action: Callable[[Take], None]) -> None:
        """One take's failure ends that take alone."""
        for take in list(self._takes)[: self._size]:
            try:
                action(take)
            except Exception as error:
                if is_out_of_memory(error):
                    raise
                self._finish(take, error)

    def _seat(self, take: Take) -> None:
        progress = self._takes[take] or _Progress(*self._model.begin(take.utterance, take.controls))
        self._takes[take] = progress
        self._batch = self._batch or Batch(self._model.talker, self._size, graphed=self._graphed)
        if progress.row not in self._batch.rows:
            self._deliver(take)  # whatever running out of memory interrupted
            if take in self._takes:
                self._batch.join(progress.row)

    def _deliver(self, take: Take) -> None:
        if not (progress := self._takes[take]):
            return
        row, codec, cap = progress.row, self._model.codec, take.controls.max_new_tokens
        guards.check_length(take.utterance.text, len(row.frames) * codec.frame_seconds)
        if cap and len(row.frames) >= cap:
            raise CapReached(
                f"The speech did not end within max_new_tokens ({cap}). Raise it or leave it out."
            )
        fresh = row.frames[progress.decoded_frames :]
        chunk_frames = take.controls.chunk_size if take.utterance.streamed else _UNSTREAMED_CHUNK_FRAMES
        if fresh and (row.ended or len(fresh) >= chunk_frames):
            frames = torch.tensor(fresh, device=self._model.talker.device)
            sound, state = codec.decode(frames, progress.codec_state)
            take.output.put(sound.cpu().numpy())
            progress.codec_state, progress.decoded_frames = state, len(row.frames)
        if row.ended:
            self._finish(take, None)

    def _finish(self, take: Take, error: Exception | None) -> None:
        progress = self._takes.pop(take)
        take.output.put(error)
        if progress and self._batch and progress.row in self._batch.rows:
            self._batch.leave(progress.row)

    def _recover(self, error: Exception) -> None:
        """Drop the batch. Takes that go on rejoin a new one with the frames that they already have."""
        self._batch = None
        running = list(self._takes)[: self._size]
        if is_out_of_memory(error):
            if self._size > 1:
                self._size, self._shrunk_at = self._size // 2, time.monotonic()
                logger.warning("Qwen3-TTS ran out of memory. Its batch is now %d takes.", self._size)
                return
            self._size = self._lanes  # this take did not fit even alone, so the batch was not the cause
            error = Unavailable("Qwen3-TTS ran out of memory. Use a 0.6B model or a shorter reference.")
        for take in running:
            self._finish(take, error)
