"""Loudness by ITU-R BS.1770, measured over a whole recording and then set in a second pass."""

from collections.abc import Iterable, Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from engines.base import Samples
from speech.audio.formats import SAMPLE_RATE
from speech.audio.limiter import HOP, Limiter, Windows, envelope, limited_gain

TARGET_LUFS = -16.0
_CEILING = 10 ** (-1.7 / 20)  # -1.5 dBTP, less the difference between true-peak meters
_MAX_GAIN = 100.0  # past 40 dB there is only noise to raise

# The standard's two K-weighting stages, as it gives them for 48 kHz: numerator, denominator.
_K_STAGES = (
    ((1.53512485958697, -2.69169618940638, 1.19839281085285), (1, -1.69065929318241, 0.73248077421585)),
    ((1, -2, 1), (1, -1.99004745483398, 0.99007225036621)),
)
_FFT_SIZE = 32_768
_MARGIN_HOPS = 32  # the weighting filter has died away by then
_STEP_HOPS = SAMPLE_RATE // 10 // HOP  # a gating block is four steps of 100 ms
_BIN_DB = np.arange(-700, 200) / 10

Powers = NDArray[np.float64]


def measure_gain(blocks: Iterable[Samples]) -> float:
    """The factor with which `levelled` reaches the target, allowing for what its limiter takes off.

    Silence gets 1.
    """
    meter = _Meter()
    weighting = _k_weighting()
    inner = slice(_MARGIN_HOPS, -_MARGIN_HOPS)
    for window in _windows(blocks):
        weighted = np.fft.irfft(np.fft.rfft(window, _FFT_SIZE) * weighting)[: len(window)]
        meter.add(np.square(weighted).reshape(-1, HOP).mean(axis=1)[inner], envelope(window)[inner])
    power = meter.gated_power()
    if not power:
        return 1.0
    wanted = 10 ** ((TARGET_LUFS + 0.691) / 10) / power
    gain = min(wanted**0.5, _MAX_GAIN)
    most = min(4 * gain, _MAX_GAIN)  # any more would flatten the voice for the sake of a number
    for _ in range(20):
        gain = min(gain * (wanted / meter.power_gain(gain)) ** 0.5, most)
    return gain


def levelled(blocks: Iterable[Samples], gain: float) -> Iterator[Samples]:
    """The same samples at that gain, with true peaks held under -1.5 dBTP."""
    limiter = Limiter(gain, _CEILING)
    for block in blocks:
        yield limiter.push(block)
    yield limiter.finish()


def _k_weighting() -> NDArray[np.complex64]:
    z = np.exp(2j * np.pi * np.fft.rfftfreq(_FFT_SIZE, 1 / SAMPLE_RATE) / 48_000)
    stages = [np.polyval(top, z) / np.polyval(bottom, z) for top, bottom in _K_STAGES]
    return np.prod(stages, axis=0).astype(np.complex64)


def _windows(blocks: Iterable[Samples]) -> Iterator[Samples]:
    windows = Windows(_MARGIN_HOPS)
    most = _FFT_SIZE - (2 * _MARGIN_HOPS + 1) * HOP
    for block in blocks:
        for start in range(0, len(block), most):
            if len(window := windows.push(block[start : start + most])):
                yield window
    yield windows.finish()


def _histogram(powers: Powers, weights: Powers | None = None) -> Powers:
    bins = np.searchsorted(_BIN_DB[1:], 10 * np.log10(powers + 1e-20))
    return np.bincount(bins, weights, len(_BIN_DB)).astype(np.float64)


class _Meter:
    """Histograms stand in for the list of blocks, so memory does not grow with the recording."""

    def __init__(self) -> None:
        self._recent: Powers = np.zeros(0)
        self._block_counts = np.zeros(len(_BIN_DB))
        self._block_powers = np.zeros(len(_BIN_DB))
        self._power_by_peak = np.zeros(len(_BIN_DB))

    def add(self, hop_powers: Powers, hop_peaks: Samples) -> None:
        self._power_by_peak += _histogram(np.square(hop_peaks, dtype=np.float64), hop_powers)
        self._recent = np.concatenate([self._recent, hop_powers])
        if len(self._recent) >= 4 * _STEP_HOPS:
            blocks = sliding_window_view(self._recent, 4 * _STEP_HOPS)[::_STEP_HOPS].mean(axis=1)
            self._count(blocks)
            self._recent = self._recent[len(blocks) * _STEP_HOPS :]

    def gated_power(self) -> float:
        if not self._block_counts.any():  # a word shorter than one block
            self._count(self._recent.mean(keepdims=True))
        if not self._block_counts.any():
            return 0.0
        relative_gate = self._block_powers.sum() / self._block_counts.sum() / 10
        loud = relative_gate < 10 ** (_BIN_DB / 10)
        return float(self._block_powers[loud].sum() / self._block_counts[loud].sum())

    def power_gain(self, gain: float) -> float:
        """How much the recording's power grows at this gain, once limited."""
        gains = limited_gain((10 ** (_BIN_DB / 20)).astype(np.float32), gain, _CEILING)
        return float(np.average(np.square(gains), weights=self._power_by_peak))

    def _count(self, blocks: Powers) -> None:
        audible = blocks[blocks > 10 ** ((-70 + 0.691) / 10)]
        self._block_counts += _histogram(audible)
        self._block_powers += _histogram(audible, audible)
