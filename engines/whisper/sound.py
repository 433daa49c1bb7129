"""Audio as Whisper takes it."""

from functools import cache

import av
import numpy as np
import torch
from transformers.audio_utils import mel_filter_bank

from engines.base import Samples

SAMPLE_RATE = 16_000
_HOP = 160
FRAME_SAMPLES = 2 * _HOP  # the encoder halves the spectrogram's rate
BANDS = 80
SILENCE = -0.7  # the spectrogram's floor; its peak is 2 higher

_FFT = 400


def resampled(samples: Samples, sample_rate: int) -> Samples:
    if sample_rate == SAMPLE_RATE or not len(samples):
        return samples
    frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(samples[None], np.float32), "flt", "mono")
    frame.sample_rate = sample_rate
    resampler = av.AudioResampler("flt", "mono", SAMPLE_RATE)
    parts = [part.to_ndarray()[0] for each in (frame, None) for part in resampler.resample(each)]
    return np.concatenate([np.zeros(0, np.float32), *parts])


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
