"""One unit of speech, from an engine's chunks to 24 kHz at the requested speed, pitch and volume."""

from fractions import Fraction
from math import ceil, log2

import av
import numpy as np

from engines.base import Samples
from speech.audio.formats import SAMPLE_RATE
from speech.audio.limiter import Limiter

_FADE = (np.sin(np.linspace(0, np.pi / 2, SAMPLE_RATE * 4 // 1000)) ** 2).astype(np.float32)
_CEILING = 0.97
_NOTHING = np.zeros(0, np.float32)


class Shaper:
    """In all, it returns the input's duration divided by `speed`, to the sample. Both ends are faded."""

    def __init__(
        self, sample_rate: int, *, speed: float = 1.0, pitch_semitones: float = 0.0, volume: float = 1.0
    ) -> None:
        # Playing at another rate moves pitch and tempo together; the tempo is then put right.
        played_rate = round(sample_rate * 2 ** (pitch_semitones / 12))
        tempo = speed * sample_rate / played_rate
        self._filters = _Filters(played_rate, tempo) if (played_rate, tempo) != (SAMPLE_RATE, 1) else None
        self._limiter = Limiter(volume, _CEILING) if volume > 1 else None
        self._volume = np.float32(min(volume, 1))
        self._stretch = SAMPLE_RATE / sample_rate / speed
        self._taken = 0
        self._given = 0
        self._held = _NOTHING

    def push(self, samples: Samples) -> Samples:
        self._taken += len(samples)
        self._hold(self._filters.push(samples) if self._filters else samples)
        # Any chunk may be the last, so enough stays behind to fade out.
        return self._give(min(len(self._held), self._owed()) - len(_FADE))

    def finish(self) -> Samples:
        if self._filters:
            self._hold(self._filters.finish())
        if self._limiter:
            self._held = np.concatenate([self._held, self._limiter.finish()])
        self._held = np.pad(self._held, (0, max(0, self._owed() - len(self._held))))
        last = self._give(self._owed())
        end = last[::-1][: len(_FADE)]
        end *= _FADE[: len(end)]
        return last

    def _owed(self) -> int:
        return round(self._taken * self._stretch) - self._given

    def _hold(self, samples: Samples) -> None:
        scaled = self._limiter.push(samples) if self._limiter else samples * self._volume
        self._held = np.concatenate([self._held, scaled])

    def _give(self, count: int) -> Samples:
        given, self._held = np.split(self._held, [max(0, count)])
        fade = _FADE[self._given :][: len(given)]
        given[: len(fade)] *= fade
        self._given += len(given)
        return given.clip(-1, 1)


class _Filters:
    """FFmpeg's resampler, then its pitch-preserving change of tempo."""

    def __init__(self, sample_rate: int, tempo: float) -> None:
        self._sample_rate = sample_rate
        self._position = 0
        self._graph = av.filter.Graph()
        # One atempo skips samples beyond a factor of two, so larger changes take several.
        steps = ceil(abs(log2(tempo)))
        self._graph.link_nodes(
            self._graph.add_abuffer(
                sample_rate=sample_rate, format="flt", layout="mono", time_base=Fraction(1, sample_rate)
            ),
            self._graph.add("aresample", str(SAMPLE_RATE)),
            *(self._graph.add("atempo", str(tempo ** (1 / steps))) for _ in range(steps)),
            self._graph.add("abuffersink"),
        ).configure()
        self._flush_samples = sample_rate // 4 if steps else 64

    def push(self, samples: Samples) -> Samples:
        if not len(samples):
            return _NOTHING
        frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(samples[None]), "flt", "mono")
        frame.sample_rate, frame.pts = self._sample_rate, self._position
        self._position += len(samples)
        self._graph.push(frame)
        return self._drain()

    def finish(self) -> Samples:
        # atempo drops its last window, which had better be silence than the end of a word.
        pushed_out = self.push(np.zeros(self._flush_samples, np.float32))
        self._graph.push(None)
        return np.concatenate([pushed_out, self._drain()])

    def _drain(self) -> Samples:
        parts = [_NOTHING]
        while True:
            try:
                parts.append(self._graph.pull().to_ndarray().ravel().astype(np.float32, copy=False))
            except (av.BlockingIOError, av.EOFError):
                return np.concatenate(parts)
