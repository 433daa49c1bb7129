"""A voice's neural network: phoneme ids in, samples out."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from engines.base import Cancelled, Samples, Share
from engines.kernels.convolution import best_cpu_dtype
from engines.piper import graph
from engines.piper.flow import Flow
from engines.piper.vocoder import Stage

# Pools are repeated to fill a tensor. Prime sizes keep the repeats from lining up across channels.
_NOISE_SIZES = (4_099, 65_537)


def session(model: bytes | Path) -> onnxruntime.InferenceSession:
    """It runs on the calling thread alone: nothing spins, and sums always add up in the same order."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.enable_mem_pattern = False  # one plan is kept for every length ever seen
    options.log_severity_level = 3
    loaded = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    loaded._model_bytes = None  # a second copy of the weights, kept only for a change of provider
    return loaded


class Network:
    def __init__(self, path: Path, *, allow_bf16: bool) -> None:
        parts, dtype = graph.rewrite(path), best_cpu_dtype(allow_bf16)
        self._front = session(parts.front)
        self._flow = parts.flow and Flow(parts.flow, dtype)
        self._stages = [Stage(stage, dtype) for stage in parts.vocoder]
        self._takes_speaker = any(each.name == "sid" for each in self._front.get_inputs())

    def run(
        self,
        ids: Sequence[int],
        *,
        scales: tuple[float, float, float],
        speaker: int,
        speed: float,
        random: np.random.Generator,
        threads: Share,
        cancelled: Callable[[], bool],
    ) -> tuple[Samples, NDArray[np.float64]]:
        """The samples, and how many of them each id takes. `scales`: noise, length, duration noise."""
        inputs: dict[str, NDArray[np.generic]] = {
            "input": np.array([ids], np.int64),
            "input_lengths": np.array([len(ids)], np.int64),
            "scales": np.array(scales, np.float32),
            "speed": np.array(speed, np.float32),
        }
        for name, size in zip(graph.NOISE_INPUTS, _NOISE_SIZES, strict=True):
            inputs[name] = random.standard_normal(size, np.float32)
        if self._takes_speaker:
            inputs["sid"] = np.array([speaker], np.int64)
        frames, rows, *of_speaker = self._front.run(None, inputs)
        if self._flow:
            rows = self._flow.run(rows, of_speaker)
        for stage in self._stages:
            if cancelled():
                raise Cancelled
            rows = stage.run(rows, threads())
        return rows.ravel(), frames.ravel().astype(np.float64) * len(rows) / frames.sum()
