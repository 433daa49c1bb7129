"""Mel spectra at the rate of Kokoro's pitch curve, and a filter over the same bands."""

from functools import cache

import numpy as np
import torch
import torch.nn.functional as F
from numpy.typing import NDArray
from torch import Tensor

from engines.base import Samples
from engines.kokoro.decoder import FRAME_SAMPLES, SAMPLE_RATE

HOP = FRAME_SAMPLES // 2
BANDS = 80
_FFT = 1024
_FILTER_FFT = 2048
_KNEE_HZ = 700
_EMPTY_DECIBELS = 55
_EDGES_HZ = _KNEE_HZ * (np.geomspace(1, 1 + SAMPLE_RATE / 2 / _KNEE_HZ, BANDS + 2) - 1)
BAND_HZ = _EDGES_HZ[1:-1]


def powers(samples: Tensor) -> Tensor:
    """(steps, BANDS), with a step centred on each HOP samples."""
    padded = F.pad(samples, ((_FFT - HOP) // 2,) * 2)
    window = torch.hann_window(_FFT, device=samples.device)
    spectrum = torch.view_as_real(torch.fft.rfft(padded.unfold(0, _FFT, HOP) * window, norm="forward"))
    return spectrum.square().sum(2) @ torch.from_numpy(_triangles()).to(samples.device)


def decibels(power: Tensor) -> Tensor:
    return 10 * (power + 1e-12).log10()


def filled(powers: Tensor) -> Tensor:
    """Which bands lie below the recording's cut-off, such as a telephone's or that of 16 kHz audio."""
    levels = decibels(powers.mean(0))
    highest = (levels > levels.max() - _EMPTY_DECIBELS).nonzero().max()
    return torch.arange(BANDS) < highest


def equalised(samples: Samples, gains: NDArray[np.float32]) -> Samples:
    """Minimum phase, so that nothing rings before a consonant."""
    nepers = np.interp(np.fft.rfftfreq(_FILTER_FFT, 1 / SAMPLE_RATE), BAND_HZ, gains) * np.log(10) / 20
    cepstrum = np.fft.irfft(nepers)[: _FILTER_FFT // 2]
    cepstrum[1:] *= 2
    response = np.fft.irfft(np.exp(np.fft.rfft(cepstrum, _FILTER_FFT)))
    size = 1 << (len(samples) + _FILTER_FFT).bit_length()
    filtered = np.fft.irfft(np.fft.rfft(samples, size) * np.fft.rfft(response, size))
    return filtered[: len(samples)].astype(np.float32)


@cache
def _triangles() -> NDArray[np.float32]:
    hertz = np.fft.rfftfreq(_FFT, 1 / SAMPLE_RATE)
    bands = [np.interp(hertz, _EDGES_HZ[band : band + 3], [0, 1, 0]) for band in range(BANDS)]
    return np.stack(bands, 1).astype(np.float32)
