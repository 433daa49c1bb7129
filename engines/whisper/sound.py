"""Audio as Whisper takes it."""

from functools import cache

import numpy as np
import torch
from transformers.audio_utils import mel_filter_bank

from engines import resampling
from engines.base import Samples

SAMPLE_RATE = 16_000
_HOP = 160
FRAME_SAMPLES = 2 * _HOP  # the encoder halves the spectrogram's rate
BANDS = 80
SILENCE = -0.7  # the spectrogram's floor; its peak is 2 higher

_FFT = 400


def resampled(samples: Samples, sample_rate: int) -> Samples:
    return resampling.resampled(samples, sample_rate, SAMPLE_RATE)


def spectrogram(samples: Samples, frames: int) -> torch.Tensor:
    """[BANDS, 2 * frames], padded with silence. Its level is fixed, so that all silence looks the same."""
    padded = torch.from_numpy(np.pad(samples, (0, frames * FRAME_SAMPLES - len(samples))))
    spectrum = torch.stft(padded, _FFT, _HOP, window=torch.hann_window(_FFT), return_complex=True)[:, :-1]
    bels = (_filters() @ spectrum.abs().square()).clamp(min=1e-20).log10()
    return (bels - bels.max() + 8).clamp(min=0) / 4 + SILENCE


@cache
def _filters() -> torch.Tensor:
    bank = mel_filter_bank(_FFT // 2 + 1, BANDS, 0, SAMPLE_RATE / 2, SAMPLE_RATE, "slaney", "slaney")
    return torch.from_numpy(bank.T).float()
