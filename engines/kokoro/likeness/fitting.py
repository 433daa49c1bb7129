"""Fits a likeness to a reference, in short steps."""

from collections.abc import Callable
from contextlib import AbstractContextManager

import numpy as np
import torch
from numpy.typing import NDArray

from engines import espeak
from engines.base import Fitting, Reference, Unsupported
from engines.kokoro import phonemes
from engines.kokoro.design import PITCHES
from engines.kokoro.likeness import pitch, spectra
from engines.kokoro.likeness.stored import Likeness
from engines.kokoro.network import Network

_PASSAGE = "She thought you should join us, for a good walk by the huge old bridge."


class LikenessFitting(Fitting):
    steps = 2

    def __init__(
        self,
        reference: Reference,
        network: Callable[[int], AbstractContextManager[Network]],
        styles: Callable[[str], NDArray[np.float32]],
    ) -> None:
        self._reference, self._network, self._styles = reference, network, styles
        self._work = iter([self._listen, self._equalise])

    def step(self, threads: int) -> None:
        with self._network(threads) as network:
            next(self._work)(network)

    def likeness(self) -> bytes:
        return Likeness(self._voice, self._equaliser).to_bytes()

    def _listen(self, _: Network) -> None:
        hertz = pitch.track(self._reference.samples)
        if not hertz.any():
            raise Unsupported("No voice can be heard in the reference. Record someone speaking aloud.")
        usual = np.median(hertz[hertz > 0])
        english = [each for each in PITCHES if each[0] in "ab"]
        self._voice = "+".join(sorted(english, key=lambda each: abs(np.log(PITCHES[each] / usual)))[:3])

    def _equalise(self, network: Network) -> None:
        said = espeak.joined(phonemes.read(_PASSAGE, "en-us", (), network.vocabulary))
        take = network.say(said, self._styles(self._voice), 1, 0, lambda: None)
        theirs, ours = (
            spectra.powers(torch.tensor(samples)).mean(0)
            for samples in (self._reference.samples, take.samples)
        )
        gains = (spectra.decibels(theirs / theirs.sum()) - spectra.decibels(ours / ours.sum())).clamp(-9, 9)
        self._equaliser = np.convolve(gains.numpy(), np.ones(7) / 7, "same").astype(np.float32)
