"""Speech that repeats itself where its text does not. Whisper's decoder tends to leave a repeat out."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from engines.whisper.alignment import AlignedWord

_ALIKE = 0.5  # the cosine from which two frames count as the same sound
_LEAST_LAG_FRAMES = 10  # anything nearer may be one long sound
_SLACK_FRAMES = 15  # so that one shared syllable counts for little


def repetition(
    encoded: NDArray[np.float32], sounding: NDArray[np.bool_], text: str, words: Sequence[AlignedWord]
) -> float:
    """How alike the likest two stretches are, for the distance between them. 0 is not at all."""
    frames = np.flatnonzero(sounding)
    if not words or len(frames) <= _LEAST_LAG_FRAMES:
        return 0.0
    sounds = encoded[frames] - encoded[frames].mean(0)
    sounds /= sounds.std(0) + 1e-6
    sounds /= np.linalg.norm(sounds, axis=1, keepdims=True) + 1e-6
    lags = np.arange(len(frames)) - np.arange(len(frames))[:, None]
    excused = (lags < _LEAST_LAG_FRAMES) | _written_twice(frames, text, words)
    runs = _best_runs(np.where(excused, -np.inf, sounds @ sounds.T - _ALIKE))
    return float((runs / (abs(lags) + _SLACK_FRAMES)).max())


def _written_twice(frames: NDArray[np.intp], text: str, words: Sequence[AlignedWord]) -> NDArray[np.bool_]:
    """For each two frames, whether they lie in two places where the text has the same word."""
    parts = [set(re.findall(r"\w+", text[slice(*word.text)].casefold())) for word in words]
    same = np.array([[one is not other and bool(one & other) for other in parts] for one in parts])
    word_of = np.searchsorted([word.frames[0] for word in words[1:]], frames, "right")
    return same[word_of][:, word_of]


def _best_runs(gains: NDArray[np.float32]) -> NDArray[np.float64]:
    """The best total of a diagonal run that ends in each cell. Either side may go up to twice as fast."""
    runs = np.zeros((len(gains) + 2, len(gains) + 2))
    for row, gain in enumerate(gains):
        before = np.maximum.reduce([runs[row + 1, 1:-1], runs[row + 1, :-2], runs[row, 1:-1]])
        runs[row + 2, 2:] = (before + gain).clip(min=0)
    return runs[2:, 2:]
