"""Replaying the frame step as a CUDA graph: one launch instead of two thousand."""

import logging
from collections.abc import Callable

import torch
from torch import Tensor

Step = Callable[[], tuple[Tensor, Tensor]]

# More than one, to catch a recording that no longer follows its inputs.
_CHECKED_STEPS = 3

logger = logging.getLogger(__name__)


def record(step: Step) -> Step:
    """The replay reads the same tensors as `step`, and overwrites its previous result."""
    stream = torch.cuda.Stream()
    stream.wait_stream(torch.cuda.current_stream())
    graph = torch.cuda.CUDAGraph()
    # The outer context also restores the stream when a failed capture leaves the inner one early.
    with torch.cuda.stream(stream):
        step()  # libraries allocate their workspaces on first use, which a capture forbids
        # Another thread may be loading a checkpoint meanwhile.
        with torch.cuda.graph(graph, stream=stream, capture_error_mode="thread_local"):
            outputs = step()
    torch.cuda.current_stream().wait_stream(stream)

    def replay() -> tuple[Tensor, Tensor]:
        graph.replay()
        return outputs

    return replay


class CheckedGraph:
    """Runs `step` eagerly beside its recording at first, and alone for good if the two differ."""

    def __init__(self, step: Step) -> None:
        self._step = step
        self._replay: Step | None = None
        self._checks_left = _CHECKED_STEPS

    def __call__(self) -> tuple[Tensor, Tensor]:
        if not self._checks_left:
            return (self._replay or self._step)()
        try:
            self._replay = self._replay or record(self._step)
            replayed_frame, replayed_hidden = self._replay()
        except torch.OutOfMemoryError:
            raise
        except RuntimeError as error:
            self._give_up(f"could not be recorded ({error})")
            return self._step()
        frame, hidden = self._step()
        self._checks_left -= 1
        if not (frame.equal(replayed_frame) and hidden.allclose(replayed_hidden, 1e-2, 1e-2, equal_nan=True)):
            self._give_up("differs from the eager step")
        return frame, hidden

    def _give_up(self, reason: str) -> None:
        logger.error("Qwen3-TTS's CUDA graph %s. Running eagerly, which is several times slower.", reason)
        self._replay, self._checks_left = None, 0
