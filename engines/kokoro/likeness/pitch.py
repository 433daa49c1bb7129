"""A speaker's pitch: autocorrelation, then the smoothest path through its peaks."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from torch import Tensor

from engines.base import Samples
from engines.kokoro.decoder import SAMPLE_RATE
from engines.kokoro.likeness.spectra import HOP

_LOWEST_HZ, _HIGHEST_HZ = 60, 520
_WINDOW = 1024
_HARMONICS_HZ = 1500  # above this, noise often outweighs them
_CANDIDATES = 6
_VOICED_STRENGTH = 0.5
_QUIET_DECIBELS = 30
_OCTAVE_BONUS = 0.03  # a period's multiples correlate as well as it does
_OCTAVE_JUMP_COST, _VOICING_COST, _STRAY_COST = 0.6, 0.2, 0.5


class Register(NamedTuple):
    median_hz: float
    spread: float  # of the middle 70%, as a logarithm

    @classmethod
    def of(cls, hertz: NDArray[np.float32]) -> "Register":
        low, median, high = np.quantile(hertz[hertz >= _LOWEST_HZ / 2], [0.15, 0.5, 0.85])
        return cls(float(median), float(np.log(high / low)))


def transposed(hertz: Tensor, source: Register, target: Register) -> Tensor:
    widening = min(max(target.spread / max(source.spread, 0.01), 0.6), 1.6)
    # Bounded, since the curve runs down to zero where the voice is off.
    relative = (hertz / source.median_hz).clamp(0.67, 1.8)
    return hertz * (target.median_hz / source.median_hz) * relative ** (widening - 1)


def track(samples: Samples) -> NDArray[np.float32]:
    """Hertz for each HOP samples; 0 where the voice is off."""
    hertz, strength = _candidates(samples)
    first = _best_path(hertz, strength)
    if not first.any():
        return first
    # Octave errors lie far from the speaker's usual pitch.
    stray = (np.abs(np.log2(hertz / np.median(first[first > 0]))) - 0.6).clip(0)
    return _best_path(hertz, strength - _STRAY_COST * stray)


def _candidates(samples: Samples) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    padded = np.pad(samples, (_WINDOW - HOP) // 2)
    frames = np.lib.stride_tricks.sliding_window_view(padded, _WINDOW)[::HOP]
    window = np.hanning(_WINDOW)
    hertz = np.fft.rfftfreq(2 * _WINDOW, 1 / SAMPLE_RATE)
    passed = (hertz > _LOWEST_HZ) / (1 + (hertz / _HARMONICS_HZ) ** 4)
    correlation = np.fft.irfft(np.abs(np.fft.rfft(frames * window, 2 * _WINDOW)) ** 2 * passed)
    power = correlation[:, :1] + 1e-12
    taper = np.fft.irfft(np.abs(np.fft.rfft(window, 2 * _WINDOW)) ** 2)
    lags = np.arange(SAMPLE_RATE // _HIGHEST_HZ, SAMPLE_RATE // _LOWEST_HZ)
    before, at, after = (correlation[:, lags + n] / power * taper[0] / taper[lags + n] for n in (-1, 0, 1))
    is_peak = (
        (at > before) & (at >= after) & (power > np.quantile(power, 0.95) / 10 ** (_QUIET_DECIBELS / 10))
    )
    periods = lags + np.where(is_peak, (after - before) / (2 * (2 * at - before - after)).clip(1e-9), 0)
    strength = np.where(is_peak, at.clip(max=1) - _OCTAVE_BONUS * np.log2(periods / lags[0]), -1)
    best = np.argsort(-strength, axis=1)[:, :_CANDIDATES]
    return SAMPLE_RATE / np.take_along_axis(periods, best, 1), np.take_along_axis(strength, best, 1)


def _best_path(hertz: NDArray[np.float64], strength: NDArray[np.float64]) -> NDArray[np.float32]:
    """Viterbi's, with one more state at the end for no voice."""
    gains = np.pad(strength, ((0, 0), (0, 1)), constant_values=_VOICED_STRENGTH)
    jumps = _OCTAVE_JUMP_COST * np.abs(np.log2(hertz[1:, :, None] / hertz[:-1, None, :]))
    costs = np.pad(jumps, ((0, 0), (0, 1), (0, 1)), constant_values=_VOICING_COST)
    costs[:, -1, -1] = 0
    total, origins = gains[0], []
    for cost, gain in zip(costs, gains[1:], strict=True):
        origins.append((total - cost).argmax(1))
        total = (total - cost).max(1) + gain
    states = [total.argmax()]
    for origin in reversed(origins):
        states.append(origin[states[-1]])
    return np.pad(hertz, ((0, 0), (0, 1)))[np.arange(len(hertz)), states[::-1]].astype(np.float32)
