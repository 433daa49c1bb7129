"""Renders less of the silence at a sentence's ends.

Nobody hears it, but the norms average over it: leaving it out changes the speech by several decibels. So
runs of like frames are each replaced by one frame, which the norms count as many times.
"""

import numpy as np
from numpy.typing import NDArray

_FRAMES_PER_RUN = 4  # on average; the change is then no more than that between two seeds


def runs(features: NDArray[np.float32], audible: range) -> list[range]:
    """Every frame of `features`, in order. Each audible one is a run by itself."""
    frames = range(len(features))
    return [
        *_merged(features, frames[: audible.start]),
        *(range(frame, frame + 1) for frame in audible),
        *_merged(features, frames[audible.stop :]),
    ]


def _merged(features: NDArray[np.float32], frames: range) -> list[range]:
    """Ward's method: join the neighbours that add least to the variance within runs."""
    found = [range(frame, frame + 1) for frame in frames]
    means = features[frames.start : frames.stop].copy()
    while (len(found) - 1) * _FRAMES_PER_RUN >= len(frames) > 0:
        sizes = np.array([len(run) for run in found])
        costs = np.square(np.diff(means, axis=0)).sum(1) / (1 / sizes[1:] + 1 / sizes[:-1])
        at = int(costs.argmin())
        found[at : at + 2] = [range(found[at].start, found[at + 1].stop)]
        means[at] = features[found[at].start : found[at].stop].mean(0)
        means = np.delete(means, at + 1, axis=0)
    return found
