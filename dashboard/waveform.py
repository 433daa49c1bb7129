"""A recording's outline, in one pass and constant memory."""

from collections.abc import Iterable
from functools import lru_cache

import numpy as np

from engines.base import Samples
from speech.audio.formats import SAMPLE_RATE
from speech.models import Recording
from speech.recordings import read_samples

BARS = 160


@lru_cache(maxsize=256)
def outline_of(recording: Recording) -> list[int]:
    """A recording never changes, and a long one takes seconds to read."""
    return outline(read_samples(recording), round(recording.seconds * SAMPLE_RATE))


def outline(blocks: Iterable[Samples], length: int) -> list[int]:
    """Each bar's loudness, as a percentage of the loudest."""
    energy, position, per_bar = np.zeros(BARS), 0, length // BARS + 1
    for block in blocks:
        while len(block):
            bar, filled = divmod(position, per_bar)
            taken, block = block[: per_bar - filled], block[per_bar - filled :]
            energy[min(bar, BARS - 1)] += np.square(taken).sum()
            position += len(taken)
    return np.rint(100 * np.sqrt(energy / (energy.max() or 1))).astype(int).tolist()
