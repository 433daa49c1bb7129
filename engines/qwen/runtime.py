"""Qwen3-TTS for a worker: calls from many threads become rows of one batch for each checkpoint."""

from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from queue import Empty

import numpy as np
import torch
from safetensors import SafetensorError

from engines import guards
from engines.base import Cancelled, Chunk, Runtime, Samples, Share, Unavailable, Unsupported, Utterance
from engines.hub import HubFolder
from engines.qwen.checkpoints import FILES, find_checkpoint
from engines.qwen.controls import controls_of
from engines.qwen.model import load_model, size_bytes
from engines.qwen.renderer import Renderer, Take, is_out_of_memory
from engines.resident import Resident

_GPU_MEMORY_SHARE = 0.7  # the rest is for longer caches, the codec's work and CUDA itself
_CANCEL_POLL_SECONDS = 0.1


class QwenRuntime(Runtime):
    splits_cores = False
    resident: Resident

    def __init__(self, folders: Mapping[str, HubFolder], device: str, cores: int, resident: Resident) -> None:
        self.device, self.lanes, self.resident = device, 8, resident
        self._folders = folders
        self._dtype = torch.float32
        if device == "cuda":
            self.lanes = 16
            self.resident = Resident(int(torch.cuda.get_device_properties().total_memory * _GPU_MEMORY_SHARE))
            if torch.cuda.is_bf16_supported(including_emulation=False):  # float16 overflows in this model
                self._dtype = torch.bfloat16
            # cuDNN's attention builds a plan for each new length, which would delay first audio.
            torch.backends.cuda.enable_cudnn_sdp(False)
        self._thread = ThreadPoolExecutor(1, "qwen", _use_cores, (cores,))

    def speak(
        self, utterance: Utterance, *, threads: Share, cancelled: Callable[[], bool]
    ) -> Iterator[Chunk]:
        """`threads` is not used: the batch runs on all the cores, however many calls share it."""
        take = Take(utterance, controls_of(utterance))
        with ExitStack() as stack:
            renderer = self._hold(self._folder_for(utterance), stack)
            stack.callback(setattr, take, "abandoned", True)
            renderer.submit(take)
            yield from _guarded(utterance, _pieces(take, cancelled), renderer.sample_rate)

    def _folder_for(self, utterance: Utterance) -> HubFolder:
        if not (checkpoint := find_checkpoint(utterance.model)):
            raise Unsupported(f"Qwen3-TTS has no model named {utterance.model!r}.")
        mode = "clone" if utterance.reference else "design" if utterance.description.strip() else "custom"
        if mode != checkpoint.mode:
            raise Unsupported(f"{checkpoint.id} works in {checkpoint.mode} mode, not {mode} mode.")
        if utterance.direction and not checkpoint.takes_direction:
            raise Unsupported(f"{checkpoint.id} cannot follow a direction.")
        return self._folders[checkpoint.id]

    def _hold(self, folder: HubFolder, stack: ExitStack) -> Renderer:
        """The checkpoint's renderer, which stays resident until the stack closes."""

        def load() -> Renderer:
            model = load_model(folder.path, self.device, self._dtype)
            return Renderer(model, self.lanes, self._thread, graphed=self.device == "cuda")

        if not folder.has(FILES):
            raise Unavailable(f"{folder.repo} is not on this server. Run `fetch_models` or `import_model`.")
        try:
            size = size_bytes(folder.path, self._dtype, self.lanes)
            return stack.enter_context(self.resident.use(folder.repo, size, load))
        except (ValueError, KeyError, SafetensorError) as error:
            raise Unavailable(
                f"The files of {folder.repo} are damaged or belong to another model ({error}). "
                "Replace them with `import_model qwen FOLDER`."
            ) from error
        except (RuntimeError, MemoryError) as error:
            if not is_out_of_memory(error):
                raise
            raise Unavailable(f"There is not enough free memory to load {folder.repo}.") from error


def _use_cores(cores: int) -> None:
    torch.get_num_threads()  # a thread's first call adopts the process's setting, and would undo ours
    torch.set_num_threads(cores)


def _pieces(take: Take, cancelled: Callable[[], bool]) -> Iterator[Samples]:
    while not cancelled():
        try:
            piece = take.output.get(timeout=_CANCEL_POLL_SECONDS)
        except Empty:
            continue
        if piece is None:
            return
        if isinstance(piece, Exception):
            raise piece
        yield piece
    raise Cancelled


def _guarded(utterance: Utterance, pieces: Iterator[Samples], sample_rate: int) -> Iterator[Chunk]:
    """Hold sound back until the take has passed. A stream starts as soon as there is something to hear."""
    held: list[Samples] = []
    streaming = False
    for piece in pieces:
        guards.check_finite(piece)
        held.append(piece)
        streaming = streaming or (utterance.streamed and guards.is_audible(piece, sample_rate))
        if streaming:
            yield Chunk(np.concatenate(held), sample_rate)
            held.clear()
    if not streaming:
        samples = np.concatenate(held)
        guards.check_take(utterance.text, samples, sample_rate)
        yield Chunk(samples, sample_rate)
