"""A look-ahead limiter: it turns the level down smoothly around a peak instead of clipping it."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from engines.base import Samples

HOP = 48  # samples to each point of the envelope: 2 ms
_RAMP_HOPS = 6  # longer than a pitch period, so the gain does not follow the waveform
_RAMP = np.hanning(2 * _RAMP_HOPS + 1) / _RAMP_HOPS
_TAPS = np.arange(-16, 16)
# Windowed sinc filters for the three points between two samples, where a true peak may lie.
_BETWEEN = [
    (np.sinc(_TAPS + part) * np.cos(np.pi * (_TAPS + part) / 32) ** 2).astype(np.float32)
    for part in (0.25, 0.5, 0.75)
]
MARGIN_HOPS = 2 * _RAMP_HOPS + 2  # how far `envelope` looks to either side


def envelope(samples: Samples) -> Samples:
    """For each hop, a smooth upper bound on the true peaks around it. Wrong within the margins."""
    levels = np.abs(samples)
    for taps in _BETWEEN:
        np.maximum(levels, np.abs(np.convolve(samples, taps, "same")), out=levels)
    peaks = levels.reshape(-1, HOP).max(axis=1)
    held = sliding_window_view(np.pad(peaks, _RAMP_HOPS), len(_RAMP)).max(axis=1)
    return np.convolve(held, _RAMP, "same").astype(np.float32)


def limited_gain(peaks: Samples, gain: float, ceiling: float) -> Samples:
    return np.minimum(gain, ceiling / np.maximum(peaks, 1e-9))


class Windows:
    """Cuts a stream into runs of whole hops, each with a margin of its neighbours on both sides."""

    def __init__(self, margin_hops: int) -> None:
        self._margin = margin_hops * HOP
        self._held = np.zeros(self._margin, np.float32)

    def push(self, samples: Samples) -> Samples:
        """The next window, or nothing if too little has come."""
        held = np.concatenate([self._held, samples])
        ready = max(0, len(held) - 2 * self._margin) // HOP * HOP
        self._held = held[ready:]
        return held[: ready + 2 * self._margin if ready else 0]

    def finish(self) -> Samples:
        """The last window, filled up with silence."""
        return self.push(np.zeros(self._margin + HOP, np.float32))


class Limiter:
    """Applies a gain, and less wherever a true peak would pass the ceiling. Timing is unchanged."""

    def __init__(self, gain: float, ceiling: float) -> None:
        self._gain, self._ceiling = gain, ceiling
        self._windows = Windows(MARGIN_HOPS)
        self._owed = 0

    def push(self, samples: Samples) -> Samples:
        self._owed += len(samples)
        return self._apply(self._windows.push(samples))

    def finish(self) -> Samples:
        return self._apply(self._windows.finish())

    def _apply(self, window: Samples) -> Samples:
        if not len(window):
            return window
        gains = limited_gain(envelope(window), self._gain, self._ceiling)
        glide = np.diff(gains)[:, None] * np.linspace(0, 1, HOP, endpoint=False, dtype=np.float32)
        margin = MARGIN_HOPS * HOP
        limited = (window[:-HOP] * (gains[:-1, None] + glide).ravel())[margin : len(window) - margin]
        limited = limited[: self._owed]
        self._owed -= len(limited)
        return limited
