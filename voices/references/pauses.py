"""Where a recording speaks and where it rests, judged against its own level and noise."""

import numpy as np
from numpy.typing import NDArray

from engines.base import Samples

RATE = 24000  # the worker passes these samples on as speech.audio.formats.SAMPLE_RATE, so the two must agree
_FRAME = RATE // 50
_MARGIN = RATE // 10  # kept around speech, for soft onsets and decays
_SHORTEST_PAUSE_SECONDS = 0.15  # anything briefer may be the closure of a p, t or k inside a word
_FULL_PAUSE_SECONDS = 0.6  # as between sentences; a longer one is no better
_WORTH_OF_A_SECOND = 0.04  # a cut goes back one second for a pause that is this much longer


def speech_levels(samples: Samples) -> Samples:
    """The RMS of each 20 ms that is not a pause."""
    levels = _levels(samples)
    return levels[_is_speech(levels)]


def speech_seconds(samples: Samples) -> float:
    return len(speech_levels(samples)) * _FRAME / RATE


def without_silent_ends(samples: Samples) -> Samples:
    spoken = np.flatnonzero(_is_speech(_levels(samples))) * _FRAME
    if not len(spoken):
        return samples[:0]
    return samples[max(0, spoken[0] - _MARGIN) : spoken[-1] + _FRAME + _MARGIN]


def end_at_pause(samples: Samples, limit: int) -> Samples:
    """At most `limit` samples, and about half of that or more. With no pause, ends at a late quiet moment."""
    levels = _levels(samples[: limit + RATE])  # a pause may go on past the limit
    edges = np.flatnonzero(np.diff(_is_speech(levels), prepend=True, append=True)) * _FRAME
    starts, ends = edges[::2], edges[1::2]
    seconds = (ends - starts) / RATE
    usable = (seconds >= _SHORTEST_PAUSE_SECONDS) & (ends > limit // 2) & (starts < limit)
    if not usable.any():
        return samples[: _quietest_moment(levels[: limit // _FRAME])]
    worth = np.minimum(seconds, _FULL_PAUSE_SECONDS) + _WORTH_OF_A_SECOND * starts / RATE
    return samples[: min(limit, starts[usable][worth[usable].argmax()] + _MARGIN)]


def _quietest_moment(levels: Samples) -> int:
    """The middle of the quietest 100 ms in the last fifth."""
    first = len(levels) * 4 // 5
    if len(levels) - first < 5:
        return len(levels) * _FRAME
    sums = np.convolve(levels[first:], np.ones(5), "valid")
    return (first + int(sums.argmin()) + 3) * _FRAME


def _levels(samples: Samples) -> Samples:
    return samples[: len(samples) // _FRAME * _FRAME].reshape(-1, _FRAME).std(axis=1)


def _is_speech(levels: Samples) -> NDArray[np.bool_]:
    if not len(levels):
        return np.zeros(0, bool)
    loud = np.sort(levels)[-10:][0]  # held for 200 ms in all, so that a click does not set it
    # Digital silence, as an editor or a muted microphone leaves it, says nothing about the room.
    room = levels[levels > loud / 3000]
    noise = np.percentile(room, 5) if len(room) else 0
    return levels > np.clip(2 * noise, loud / 60, loud / 6)
