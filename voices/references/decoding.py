"""From a file's bytes to the samples that a voice is made from."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from engines.base import Samples
from engines.guards import is_audible
from system.errors import invalid
from voices.references import pauses

RATE = pauses.RATE
_CODEC_PADDING = RATE * 15 // 100  # a lossy file of exactly the limit decodes a little longer
_DEAD_CHANNEL_POWER = 10 ** (-30 / 10)  # relative to the loudest channel
_SPEECH_RMS = 10 ** (-20 / 20)
_PEAK = 0.95


@dataclass(frozen=True)
class Clip:
    samples: Samples  # at RATE
    truncated: bool  # the file went on past what was kept
    extension: str  # of the original, as detected; no dot
    mime_type: str


def decode(data: bytes, *, max_seconds: float, truncate: bool, min_seconds: float = 3) -> Clip:
    """A longer file is refused, or with `truncate` ends at a pause before `max_seconds`."""
    from voices.references import containers  # FFmpeg's libraries weigh on the web process

    if not data:
        raise invalid("The audio file is empty.")
    extension, mime_type = containers.detect(data)
    limit = round(max_seconds * RATE)
    # Decoding twice keeps only one channel in memory.
    weights = _mixing_weights(containers.read_blocks(data, limit + RATE))
    mixed = [weights[len(block)] @ block for block in containers.read_blocks(data, limit + RATE)]
    samples = np.concatenate([np.zeros(0, np.float32), *mixed])
    truncated = len(samples) > limit + _CODEC_PADDING
    if truncated and not truncate:
        raise invalid(f"The audio is longer than {max_seconds:g} seconds. Use a shorter clip.")
    samples /= max(1, _peak(samples))  # float files and lossy codecs overshoot
    _check_speech(samples[:limit], min_seconds)
    kept = pauses.end_at_pause(samples, limit) if truncated else samples[:limit]
    return Clip(kept, truncated, extension, mime_type)


def trim_at_pause(samples: Samples, max_seconds: float) -> Samples:
    """Without its silent ends, and ending at a pause if it is still longer than `max_seconds`."""
    speech = pauses.without_silent_ends(samples)
    if len(speech) <= max_seconds * RATE:
        return speech
    return pauses.end_at_pause(speech, int(max_seconds * RATE))


def prepare(samples: Samples) -> Samples:
    """Centred on zero, with its speech at -20 dBFS or as near as its peaks allow."""
    levels = pauses.speech_levels(samples)
    if not len(levels):
        return np.zeros_like(samples)
    centred = samples - samples.mean()
    return centred * min(_SPEECH_RMS / float(np.sqrt(np.mean(levels**2))), _PEAK / _peak(centred))


def _peak(samples: Samples) -> float:
    return float(max(samples.max(initial=0), -samples.min(initial=0)))


def _mixing_weights(blocks: Iterable[NDArray[np.float32]]) -> dict[int, Samples]:
    """For each channel count in the file: the mean of the live channels, turned into phase."""
    covariances: dict[int, NDArray[np.float64]] = defaultdict(lambda: np.zeros((1, 1)))
    for block in blocks:
        centred = block - block.mean(axis=1, keepdims=True, dtype=np.float64)
        covariances[len(block)] = covariances[len(block)] + centred @ centred.T
    weights = {}
    for channels, covariance in covariances.items():
        powers = covariance.diagonal()
        live = powers >= powers.max() * _DEAD_CHANNEL_POWER
        signs = np.where(covariance[powers.argmax()] < 0, -1, 1)
        weights[channels] = (signs * live / live.sum()).astype(np.float32)
    return weights


def _check_speech(samples: Samples, min_seconds: float) -> None:
    if len(samples) < min_seconds * RATE:
        seconds = len(samples) * 10 // RATE / 10
        raise invalid(f"The audio is too short: {seconds:g} seconds. Use at least {min_seconds:g}.")
    if not is_audible(samples, RATE):
        raise invalid("The audio is silent. Check the microphone and record it again.")
    if pauses.speech_seconds(samples) < min_seconds / 3:
        raise invalid(f"The audio is almost all silent. Use at least {min_seconds:g} seconds of speech.")
