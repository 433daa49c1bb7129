from functools import cache

import numpy as np

from speech.audio.effects import Shaper
from tests.engines.piper_voices import samples

RATE = 24000


def tone(seconds, hertz=220, rate=RATE, level=0.5):
    return (level * np.cos(2 * np.pi * hertz * np.arange(round(seconds * rate)) / rate)).astype(np.float32)


def shaped(audio, rate=RATE, pieces=7, **controls):
    shaper = Shaper(rate, **controls)
    return np.concatenate([*map(shaper.push, np.array_split(audio, pieces)), shaper.finish()])


@cache
def speech():
    return shaped(samples("Please put the kettle on, then come and sit in the garden for a while."), 22050)
