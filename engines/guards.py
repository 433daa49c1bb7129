"""What a generative model's take must pass before anyone hears it."""

import unicodedata

import numpy as np

from engines.base import BadTake, Samples

_SILENCE_RMS = 10 ** (-50 / 20)
_WINDOW_SECONDS = 0.02


def longest_seconds(text: str) -> float:
    """About three times an ordinary reading. A take that lasts longer has run away."""
    return 3 + sum(_allowance_seconds(character) for character in text)


def _allowance_seconds(character: str) -> float:
    if character.isdigit():
        return 1.0
    is_syllable = unicodedata.east_asian_width(character) == "W"
    return 0.6 if is_syllable else 0.2


def check_length(text: str, seconds: float) -> None:
    if seconds > longest_seconds(text):
        raise BadTake("The voice ran on far past the end of the text. Try another seed, or reword it.")


def check_finite(samples: Samples) -> None:
    if not np.isfinite(samples).all():
        raise BadTake("The voice produced invalid audio. Try another seed.")


def is_audible(samples: Samples, sample_rate: int) -> bool:
    """Whether any 20 ms is louder than -50 dBFS, leaving out a constant offset."""
    window = max(2, round(sample_rate * _WINDOW_SECONDS))
    windows = samples[: len(samples) // window * window].reshape(-1, window)
    return bool((windows.std(axis=1) > _SILENCE_RMS).any())


def check_take(text: str, samples: Samples, sample_rate: int) -> None:
    check_length(text, len(samples) / sample_rate)
    check_finite(samples)
    if not is_audible(samples, sample_rate):
        raise BadTake("The voice stayed silent. Try another seed, or reword the text.")
