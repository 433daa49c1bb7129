"""Short ways to make a runtime speak."""

from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import numpy as np

from engines.base import Reference, Utterance


def utterance(text="Hello there.", **fields):
    speaker = {} if fields.keys() & {"reference", "description"} else {"voice": "Ryan"}
    return Utterance(text, **{"model": "0.6B-CustomVoice", "language": "en", "seed": 1} | speaker | fields)


def reference(seconds, transcript="", sample_rate=24000):
    """A hum that swells and glides, so that its frames differ."""
    time = np.arange(round(seconds * sample_rate)) / sample_rate
    hum = sum(np.sin(n * (900 * time + 60 * np.sin(3 * time))) / n for n in range(1, 9))
    samples = (hum * (0.2 + 0.15 * np.sin(7 * time))).astype(np.float32)
    return Reference(f"hum-{seconds}-{sample_rate}", samples, sample_rate, transcript)


def chunks(runtime, said, cancelled=lambda: False):
    return runtime.speak(said, threads=lambda: 1, cancelled=cancelled)


def say(runtime, said, cancelled=lambda: False):
    return np.concatenate([chunk.samples for chunk in chunks(runtime, said, cancelled)])


def say_together(runtime, utterances):
    """Futures of takes that are all queued before the first frame."""
    queued = Barrier(len(utterances) + 1, timeout=60)
    runtime._thread.submit(queued.wait)

    def one(said):
        waits = [queued.wait]

        def never_cancelled():  # first asked once the take is queued
            while waits:
                waits.pop()()
            return False

        return say(runtime, said, never_cancelled)

    with ThreadPoolExecutor(len(utterances)) as pool:
        return [pool.submit(one, said) for said in utterances]
