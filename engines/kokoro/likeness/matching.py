"""Which frame of Kokoro's speech goes with each frame of a speaker's: dynamic time warping of cepstra."""

import numpy as np
from numpy.typing import NDArray
from torch import Tensor

from engines.kokoro.likeness import spectra

_BANDS = int((spectra.BAND_HZ < 7500).sum())  # many recordings have nothing above that
_COSINES = np.cos(np.pi / _BANDS * (np.arange(_BANDS)[:, None] + 0.5) * np.arange(14))
# Of moving on by 0, 1, 2 or more of Kokoro's frames in one of the speaker's.
_STEP_COSTS = np.array([[0.15], [0], [0.15], [0.4], [0.7]])
_UNUSED_COST = 0.3  # of each of Kokoro's frames that is left over at either end


def match(theirs: Tensor, ours: Tensor) -> NDArray[np.intp]:
    """Takes mel powers, two to a frame. The result never goes backwards."""
    speaker, kokoro = _cepstra(theirs), _cepstra(ours)
    squares = np.square(speaker).sum(1)[:, None] + np.square(kokoro).sum(1) - 2 * speaker @ kokoro.T
    distances = np.sqrt(squares.clip(0))
    unused = np.arange(len(kokoro)) * _UNUSED_COST
    total, steps = unused + distances[0], []
    for row in distances[1:]:
        padded = np.pad(total, (len(_STEP_COSTS) - 1, 0), constant_values=np.inf)
        ways = np.lib.stride_tricks.sliding_window_view(padded, len(total))[::-1] + _STEP_COSTS
        steps.append(ways.argmin(0))
        total = ways.min(0) + row
    path = [(total + unused[::-1]).argmin()]
    for step in reversed(steps):
        path.append(path[-1] - step[path[-1]])
    return np.array(path[::-1])


def _cepstra(powers: Tensor) -> NDArray[np.float64]:
    """With their slopes, and without the average, which is the speaker and the microphone."""
    frames = powers.unflatten(0, (-1, 2)).mean(1)[:, :_BANDS]
    cepstra = spectra.decibels(frames + frames.mean() / 1000).numpy() @ _COSINES
    cepstra = (cepstra - cepstra.mean(0)) / (cepstra.std(0) + 1e-6) ** 0.6
    both = np.concatenate([cepstra, 1.5 * np.gradient(cepstra, axis=0)], 1)
    return both / np.sqrt(np.square(both).sum(1).mean() + 1e-12)
