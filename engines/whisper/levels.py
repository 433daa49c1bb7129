"""Where a recording is loud and where it pauses. Free of torch."""

import numpy as np
from numpy.typing import NDArray

from engines.base import Samples

FRAME_SECONDS = 0.02  # the same as one position of Whisper's encoder

_INAUDIBLE_DB = -70
_SPEECH_RANGE_DB = 30
_LEAST_SWING_DB = 4


def frames_of(samples: Samples, sample_rate: int) -> Samples:
    """[frames, samples]. The last is filled up with silence."""
    size = round(sample_rate * FRAME_SECONDS)
    return np.pad(samples, (0, -len(samples) % size)).reshape(-1, size)


def decibels(samples: Samples, sample_rate: int) -> NDArray[np.float32]:
    return 10 * np.log10(frames_of(samples, sample_rate).var(axis=1) + 1e-12)


def sounding(levels: NDArray[np.float32]) -> NDArray[np.bool_]:
    return levels > max(float(np.percentile(levels, 95)) - _SPEECH_RANGE_DB, _INAUDIBLE_DB)


def could_be_speech(levels: NDArray[np.float32]) -> bool:
    """Speech rises and falls, unlike silence, hum and hiss."""
    audible = levels[:-1].clip(min=_INAUDIBLE_DB)
    return len(audible) > 4 and bool(np.sort(audible)[-3] - np.percentile(audible, 10) > _LEAST_SWING_DB)


def windows(levels: NDArray[np.float32], most_frames: int) -> list[range]:
    """Every frame in order, cut at the quietest third of a second in the later half of each window."""
    cuts = [0]
    while len(levels) - cuts[-1] > most_frames:
        start = cuts[-1] + most_frames // 2
        loudness = np.convolve(levels[start : cuts[-1] + most_frames], np.hanning(17), "valid")
        cuts.append(start + int(loudness.argmin()) + 8)
    return [range(start, end) for start, end in zip(cuts, [*cuts[1:], len(levels)], strict=True)]
