"""A reference as lessons for the decoder: Kokoro's phonemes with the speaker's timing, pitch and loudness."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
import torch.nn.functional as F
from numpy.typing import NDArray
from torch import Tensor

from engines.base import Samples
from engines.kokoro.decoder import FRAME_SAMPLES
from engines.kokoro.encoder import Score
from engines.kokoro.likeness import matching, pitch, spectra

_QUIET_DECIBELS = 30
_PAUSE_FRAMES = 7  # a longer pause is shortened to this
_SHORTEST_FRAMES, LONGEST_FRAMES = 10, 130


@dataclass(frozen=True)
class Speaker:
    """The reference without its long pauses, in half frames."""

    powers: Tensor
    hertz: Tensor

    @classmethod
    def heard_in(cls, samples: Samples) -> "Speaker":
        samples = samples[: len(samples) // FRAME_SAMPLES * FRAME_SAMPLES]
        powers = spectra.powers(torch.tensor(samples))
        kept = spoken(powers)
        return cls(powers[kept], torch.tensor(pitch.track(samples))[kept])


@dataclass(frozen=True)
class Lesson:
    score: Score
    timbre: Tensor
    powers: Tensor  # the mel spectrum of its audible frames


def spoken(powers: Tensor) -> Tensor:
    """Whether each half frame is speech, or close to it."""
    levels = spectra.decibels(powers.unflatten(0, (-1, 2)).sum((1, 2)))
    loud = (levels > levels.quantile(0.9) - _QUIET_DECIBELS).float()
    return F.max_pool1d(loud[None], _PAUSE_FRAMES, 1, _PAUSE_FRAMES // 2)[0].bool().repeat_interleave(2)


def audible_curves(phrases: Sequence[Lesson]) -> Tensor:
    """The pitch and the energy of all that they say."""
    scores = [phrase.score for phrase in phrases]
    curves = (torch.stack([s.pitch, s.energy])[:, 2 * s.audible.start : 2 * s.audible.stop] for s in scores)
    return torch.cat(list(curves), 1).cpu()


def retimed(phrases: Sequence[Lesson], speaker: Speaker) -> Iterator[Lesson]:
    """`phrases` are Kokoro's own reading of what the speaker says."""
    matched = matching.match(speaker.powers, torch.cat([phrase.powers for phrase in phrases]))
    energy = (speaker.powers.norm(dim=1) + 1e-12).log()
    energy += audible_curves(phrases)[1].quantile(0.75) - energy.quantile(0.75)
    first = 0
    for phrase in phrases:
        start, stop = np.searchsorted(matched, [first, first + len(phrase.score.audible)]).tolist()
        stop = min(stop, start + LONGEST_FRAMES)
        if stop - start >= _SHORTEST_FRAMES:
            halves = slice(2 * start, 2 * stop)
            score = _performed(
                phrase.score, matched[start:stop] - first, speaker.hertz[halves], energy[halves]
            )
            yield Lesson(score, phrase.timbre, speaker.powers[halves])
        first += len(phrase.score.audible)


def _performed(score: Score, frames: NDArray[np.intp], hertz: Tensor, energy: Tensor) -> Score:
    """The silence around it stays, since the decoder's norms average over that too."""
    start, stop = score.audible.start, score.audible.stop

    def around(own: Tensor, middle: Tensor, per_frame: int) -> Tensor:
        return torch.cat([own[: per_frame * start], middle.to(own.device), own[per_frame * stop :]])

    return replace(
        score,
        features=around(score.features, score.features[start + frames], 1),
        pitch=around(score.pitch, hertz, 2),
        energy=around(score.energy, energy, 2),
        audible=range(start, start + len(frames)),
    )
