"""One unit of speech, from an engine's chunks to 24 kHz at the requested speed, pitch and volume."""

import numpy as np

from engines.base import Samples
from engines.tempo import Stretcher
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
        unchanged = played_rate == SAMPLE_RATE and tempo == 1
        self._stretcher = None if unchanged else Stretcher(played_rate, SAMPLE_RATE, tempo)
        self._limiter = Limiter(volume, _CEILING) if volume > 1 else None
        self._volume = np.float32(min(volume, 1))
        self._length_ratio = SAMPLE_RATE / sample_rate / speed
        self._taken = 0
        self._given = 0
        self._held = _NOTHING

    def push(self, samples: Samples) -> Samples:
        self._taken += len(samples)
        self._hold(self._stretcher.push(samples) if self._stretcher else samples)
        # Any chunk may be the last, so enough stays behind to fade out.
        return self._give(min(len(self._held), self._owed()) - len(_FADE))

    def finish(self) -> Samples:
        if self._stretcher:
            self._hold(self._stretcher.finish())
        if self._limiter:
            self._held = np.concatenate([self._held, self._limiter.finish()])
        self._held = np.pad(self._held, (0, max(0, self._owed() - len(self._held))))
        last = self._give(self._owed())
        end = last[::-1][: len(_FADE)]
        end *= _FADE[: len(end)]
        return last

    def _owed(self) -> int:
        return round(self._taken * self._length_ratio) - self._given

    def _hold(self, samples: Samples) -> None:
        scaled = self._limiter.push(samples) if self._limiter else samples * self._volume
        self._held = np.concatenate([self._held, scaled])

    def _give(self, count: int) -> Samples:
        given, self._held = np.split(self._held, [max(0, count)])
        fade = _FADE[self._given :][: len(given)]
        given[: len(fade)] *= fade
        self._given += len(given)
        return given.clip(-1, 1)
