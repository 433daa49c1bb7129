"""Fits a likeness to a reference, in short steps.

A blend of stock voices reads the transcript, and its reading is retimed to the speaker's. The decoder's norms are
then trained until its spectra are the speaker's.
"""

import math
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from itertools import cycle, islice

import numpy as np
import torch
import torch.nn.functional as F
from numpy.typing import NDArray
from torch import Tensor

from engines import espeak
from engines.base import Fitting, Reference, Unsupported
from engines.kokoro import phonemes, voices
from engines.kokoro.decoder import FRAME_SAMPLES, SAMPLE_RATE
from engines.kokoro.design import PITCHES
from engines.kokoro.likeness import lessons, spectra
from engines.kokoro.likeness.lessons import Lesson, Speaker
from engines.kokoro.likeness.pitch import Register
from engines.kokoro.likeness.stored import Likeness
from engines.kokoro.network import Network

_PASSAGE = "She thought you should join us, for a good walk by the huge old bridge. We may catch five more."
_PHRASE_PHONEMES = 36
_USUAL_PHONEMES_A_SECOND = 16
_LEVEL = 0.6  # of a prepared reference, to be as loud as the stock voices
_LEAST_VOICED_SECONDS = 0.3

_STEPS_A_SECOND, _MOST_STEPS = 2.4, 48
_NORM_RATE, _EQUALISER_RATE = 0.04, 0.3
_MOST_DECIBELS = 12
# Loudness grows as about this power of a band's power, so a room's faint noise counts for little.
_COMPRESSION = 0.2
_MEMORY_WEIGHT = 5  # a frame of training takes the memory of so many of speech


class LikenessFitting(Fitting):
    def __init__(
        self,
        reference: Reference,
        language: str,
        network: Callable[[int], AbstractContextManager[Network]],
        styles: Callable[[str], NDArray[np.float32]],
    ) -> None:
        self._reference, self._language, self._network, self._styles = reference, language, network, styles
        self._lesson_count = min(
            math.ceil(len(reference.samples) / SAMPLE_RATE * _STEPS_A_SECOND), _MOST_STEPS
        )
        self.steps = 1 + self._lesson_count
        self._lessons: Iterator[Lesson] | None = None

    def step(self, threads: int) -> None:
        with self._network(threads) as network:
            if self._lessons is None:
                self._lessons = self._prepare(network)
            else:
                self._learn(network, next(self._lessons))

    def likeness(self) -> bytes:
        adjustments = {path: each.detach().cpu().numpy() for path, each in self._adjustments.items()}
        equaliser = self._equaliser().detach().numpy()
        return Likeness(self._voice, self._speed, *self._registers, equaliser, adjustments).to_bytes()

    def _prepare(self, network: Network) -> Iterator[Lesson]:
        speaker = self._speaker = Speaker.heard_in(self._reference.samples * np.float32(_LEVEL))
        if speaker.hertz.count_nonzero() * spectra.HOP < _LEAST_VOICED_SECONDS * SAMPLE_RATE:
            raise _no_voice()
        register = Register.of(speaker.hertz.numpy())
        self._voice = _nearest_blend(register, self._language)
        said, is_transcript = self._words(network)
        phrases = [self._read(network, each.strip()) for each in phonemes.pieces(said, _PHRASE_PHONEMES)]
        ours, (hertz, energy) = torch.cat([each.powers for each in phrases]), lessons.audible_curves(phrases)
        self._registers = Register.of(hertz[energy > energy.quantile(0.3)].numpy()), register
        pace = lessons.spoken(ours).sum().item() / len(speaker.powers)
        self._speed = float(np.clip(pace, 0.85, 1.15)) if is_transcript else 1.0

        self._bands = spectra.filled(speaker.powers)
        louder = self._loudness(speaker.powers).mean(0) / self._loudness(ours).mean(0)
        self._gains = (spectra.decibels(louder) / _COMPRESSION * self._bands).requires_grad_()
        self._adjustments = {
            norm.path: torch.zeros_like(norm.bias, requires_grad=True) for norm in network.decoder.norms
        }
        rates = [(self._adjustments.values(), _NORM_RATE), ([self._gains], _EQUALISER_RATE)]
        self._optimiser = torch.optim.Adam(
            [{"params": list(params), "lr": rate} for params, rate in rates], betas=(0.7, 0.97), eps=1e-12
        )
        self._schedule = torch.optim.lr_scheduler.LambdaLR(
            self._optimiser, lambda done: min((done + 1) / 3, 1, 1.5 * (1 - done / self._lesson_count))
        )
        if not (retimed := list(lessons.retimed(phrases, speaker))):
            raise _no_voice()
        chance = np.random.default_rng(0)
        return iter([retimed[n] for _ in range(self._lesson_count) for n in chance.permutation(len(retimed))])

    def _words(self, network: Network) -> tuple[str, bool]:
        """The transcript's phonemes or, if the speaker cannot have said so many or so few, any others."""

        def read(text: str, language: str) -> str:
            accent = voices.accent(self._voice, language)
            return espeak.joined(phonemes.read(text, accent, (), network.vocabulary)).strip()

        seconds = len(self._speaker.powers) / 2 * FRAME_SAMPLES / SAMPLE_RATE
        usual = math.ceil(seconds * _USUAL_PHONEMES_A_SECOND)
        said = read(self._reference.transcript, self._language)
        if usual / 3 <= len(said) <= usual * 2:
            return said, True
        return "".join(islice(cycle(read(_PASSAGE, "en") + " "), usual)), False

    @torch.no_grad()
    def _read(self, network: Network, said: str) -> Lesson:
        timbre, prosody = network.style(self._styles(self._voice), said)
        score = network.encoder(network.tokens(said), prosody, 1)
        return Lesson(score, timbre, spectra.powers(network.decoder(score, timbre, 0).cpu()))

    def _learn(self, network: Network, lesson: Lesson) -> None:
        seed = self._schedule.last_epoch
        with network.allowance.taken(len(lesson.score.features) * _MEMORY_WEIGHT):
            samples = network.decoder(lesson.score, lesson.timbre, seed, adjustments=self._adjustments)
            powers = spectra.powers(samples.cpu()) * 10 ** (self._equaliser() / 10)
            errors = (self._loudness(powers) - self._loudness(lesson.powers)) * self._bands
            self._optimiser.zero_grad()
            errors.square().mean().backward()
        self._optimiser.step()
        self._schedule.step()

    def _loudness(self, powers: Tensor) -> Tensor:
        return (powers / self._speaker.powers.mean() + 1e-4) ** _COMPRESSION

    def _equaliser(self) -> Tensor:
        gains = self._gains.clamp(-_MOST_DECIBELS, _MOST_DECIBELS)
        return F.avg_pool1d(gains[None], 5, 1, 2, count_include_pad=False)[0]


def _nearest_blend(register: Register, language: str) -> str:
    """English voices are the clearest, so they stand in where the language has none near the speaker's pitch."""

    def distance(voice: str) -> float:
        own = voices.VOICES[voice].language
        foreign = 0 if own == language else 0.25 if own == "en" else math.inf
        return abs(math.log(PITCHES[voice] / register.median_hz)) + foreign

    return "+".join(sorted(PITCHES, key=distance)[:3])


def _no_voice() -> Unsupported:
    return Unsupported("No voice can be heard in the reference. Record someone speaking aloud.")
