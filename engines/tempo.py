"""Speech made faster or slower at the same pitch."""

from fractions import Fraction
from math import ceil, log2

import av
import numpy as np

from engines.base import Samples

_FRAME_SAMPLES = 2**15
_TEMPO_FRAME_SAMPLES = 2048  # atempo holds back as much as the frame that it was given
_SETTLE_SAMPLES = 64  # a sudden stop would click


class Stretcher:
    """FFmpeg's resampler, then its change of tempo. The output ends in silence that the caller trims."""

    def __init__(self, sample_rate: int, output_rate: int, tempo: float) -> None:
        self._sample_rate = sample_rate
        self._position = 0
        self._last = 0.0
        self._graph = av.filter.Graph()
        # One atempo skips samples beyond a factor of two, so larger changes take several.
        steps = ceil(abs(log2(tempo)))
        self._graph.link_nodes(
            self._graph.add_abuffer(
                sample_rate=sample_rate, format="flt", layout="mono", time_base=Fraction(1, sample_rate)
            ),
            self._graph.add("aresample", str(output_rate)),
            *(self._graph.add("atempo", str(tempo ** (1 / steps))) for _ in range(steps)),
            self._graph.add("abuffersink"),
        ).configure()
        self._frame_samples = _TEMPO_FRAME_SAMPLES if steps else _FRAME_SAMPLES
        self._flush_samples = sample_rate // 4 if steps else _SETTLE_SAMPLES

    def push(self, samples: Samples) -> Samples:
        for start in range(0, len(samples), self._frame_samples):
            part = np.ascontiguousarray(samples[None, start : start + self._frame_samples])
            frame = av.AudioFrame.from_ndarray(part, "flt", "mono")
            frame.sample_rate, frame.pts = self._sample_rate, self._position
            self._graph.push(frame)
            self._position += frame.samples
            self._last = part[0, -1]
        return self._drain()

    def finish(self) -> Samples:
        # atempo drops its last window, which had better be silence than the end of a word.
        silence = np.zeros(self._flush_samples, np.float32)
        silence[:_SETTLE_SAMPLES] = np.linspace(self._last, 0, _SETTLE_SAMPLES)
        pushed_out = self.push(silence)
        self._graph.push(None)
        return np.concatenate([pushed_out, self._drain()])

    def _drain(self) -> Samples:
        parts = [np.zeros(0, np.float32)]
        while True:
            try:
                parts.append(self._graph.pull().to_ndarray().ravel().astype(np.float32, copy=False))
            except (av.BlockingIOError, av.EOFError):
                return np.concatenate(parts)
