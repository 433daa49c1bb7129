"""A recording's outline. It samples the file, so an audiobook takes as long as a sentence."""

from typing import IO

import av
import numpy as np
from av.container import InputContainer

from speech.audio.formats import SAMPLE_RATE

BARS = 160
_LONGEST_SAMPLE_SECONDS = 0.5


def outline(file: IO[bytes], format: str, seconds: float) -> list[int]:
    """Each bar's loudness, as a percentage of the loudest."""
    headerless = {"format": "s16le", "options": {"sample_rate": str(SAMPLE_RATE)}} if format == "pcm" else {}
    step = seconds / BARS
    with av.open(file, "r", **headerless) as container:  # type: ignore[call-overload]
        levels = [_level(container, bar * step, min(step, _LONGEST_SAMPLE_SECONDS)) for bar in range(BARS)]
    loudest = max(levels) or 1
    return [round(100 * level / loudest) for level in levels]


def _level(container: InputContainer, start: float, seconds: float) -> float:
    container.seek(int(start * av.time_base))
    heard = []
    for frame in container.decode(audio=0):
        first, last = (round((edge - (frame.time or 0)) * frame.rate) for edge in (start, start + seconds))
        if last <= 0:
            break
        heard += [frame.to_ndarray()[0, max(first, 0) : last].astype(np.float64)]
    samples = np.concatenate([[0.0], *heard])
    return float(np.sqrt(np.mean(samples**2)))
