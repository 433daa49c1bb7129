"""Where a recording is loud and where it pauses. Free of torch."""

from itertools import pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from engines.base import Samples

FRAME_SECONDS = 0.02  # the same as one position of Whisper's encoder

_INAUDIBLE_DB = -70
_SPEECH_RANGE_DB = 30
_LEAST_SWING_DB = 4
_SILENT_BELOW_DB = 45
_BAND_EDGES_HZ = (100, 500, 1000, 2000, 3000, 4000, 6000, 8000)
_STEADY_FRAMES = 20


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


def steady_noise_db(samples: Samples, sample_rate: int) -> float:
    """The level, against the speech, that every band holds for 0.4 seconds on end. Speech leaves gaps."""
    frames = frames_of(samples, sample_rate)
    power = np.abs(np.fft.rfft(frames * np.hanning(frames.shape[1]))) ** 2
    edges = [round(hertz * FRAME_SECONDS) for hertz in _BAND_EDGES_HZ]
    bands = np.stack([power[:, low:high].sum(1) for low, high in pairwise(edges)], axis=1) + 1e-12
    weakest = np.pad(bands.min(1), (0, _STEADY_FRAMES), constant_values=1e-12)
    held = sliding_window_view(weakest, _STEADY_FRAMES).min(1).max()
    return float(10 * np.log10(held / np.percentile(bands.sum(1), 95)))


def last_sound_db(samples: Samples, sample_rate: int) -> float:
    """The level, against the speech, of the last 20 ms before the silence at the end. Speech fades out."""
    levels = decibels(samples, sample_rate // 2)  # in frames of half the length
    levels -= np.percentile(levels, 95)
    last = np.flatnonzero(levels > -_SILENT_BELOW_DB)[-1]
    return float(levels[max(last - 1, 0) : last + 1].max())
