"""A job's pieces laid end to end: the audio, and when each sentence and word is heard in it."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from itertools import groupby
from operator import attrgetter
from typing import Any

import numpy as np
from django.db.models import Sum
from django.db.models.functions import Length

from engines.base import Cancelled, Samples
from speech import fitting
from speech.audio.effects import Shaper
from speech.audio.formats import SAMPLE_RATE, from_pcm
from speech.audio.loudness import levelled, measure_gain
from speech.models import Keep, Piece, Recording, Transcript
from speech.pacing import usual_seconds
from speech.score import Line, Score
from speech.script.units import Pause, Sentence

_UNITS_PER_READ = 32
_LEAST_STRETCH = 0.002
_TELLING_RATES = (0.8, 1.25)


@dataclass(frozen=True)
class Placed:
    """Where a line lies in its recording."""

    key: str
    first_sample: int
    samples: int
    words: list[list[Any]]  # as in Piece.words
    verdict: dict[str, str] | None


def silence(score: Score, pause: Pause) -> Samples:
    return np.zeros(round(score.seconds_of(pause) * SAMPLE_RATE), np.float32)


class Timeline:
    def __init__(self, job_id: str, score: Score, wait_for: Callable[[int], None]) -> None:
        self._pieces, self._wait_for = Piece.objects.filter(job_id=job_id), wait_for
        self._score, self._stretch, self._gain = score, 1.0, score.gain
        self._placed: list[Placed] = []
        if score.target_seconds:
            for index in range(len(score.units)):
                wait_for(index)
            if not (spoken_bytes := self._pieces.aggregate(size=Sum(Length("pcm")))["size"]):
                raise Cancelled
            self._score = fitting.settle(score, spoken_bytes / 2 / SAMPLE_RATE)
            self._stretch = self._score.pace / score.pace

    def blocks(self) -> Iterator[Samples]:
        """The audio in order, a few units in memory at a time. The other methods need it read to its end."""
        if not self._score.normalize_loudness or self._score.gain:
            return self._laid_out()
        self._gain = measure_gain(self._laid_out())
        return levelled(self._laid_out(), self._gain)

    def transcript(self, recording: Recording) -> Transcript:
        score, placed = self._score, list(zip(self._score.lines, self._placed, strict=True))
        untimed = sum(not place.words for place in self._placed)
        notes = [f"Word times are estimated in {untimed} of {len(placed)} sentences."] if untimed else []
        transcript = Transcript(
            recording=recording,
            text=score.text,
            sentences=[_timing(line.sentence, place) for line, place in placed],
            verification=_verification(placed),
            notes=score.notes + notes,
        )
        if recording.keep == Keep.LIBRARY:
            transcript.making = {
                **score.model_dump(include={"request", "voices", "pace", "gap_scale", "source"}),
                "gain": self._gain,
                "lines": [asdict(place) for place in self._placed],
            }
        return transcript

    def paces(self) -> dict[str, tuple[float, float]]:
        """For each voice: how long it took, and how long a usual one would have."""
        totals: dict[str, Any] = defaultdict(lambda: np.zeros(2))
        for line, place in zip(self._score.lines, self._placed, strict=True):
            said, rate = line.sentence, line.rate * self._score.pace
            if line.reuses is None and _TELLING_RATES[0] <= rate <= _TELLING_RATES[1]:
                seconds = place.samples / SAMPLE_RATE * rate, usual_seconds(said.spoken, said.language)
                totals[line.role.sound.pace_key(said.language)] += seconds
        return {key: (float(real), float(usual)) for key, (real, usual) in totals.items()}

    def _laid_out(self) -> Iterator[Samples]:
        self._placed, position = [], 0
        ahead: dict[int, list[Piece]] = {}
        for index, unit in enumerate(self._score.units):
            if isinstance(unit, Line):
                if index not in ahead:
                    ahead |= self._whole_units(index, skipping=list(ahead))
                samples = self._place(unit, ahead.pop(index, []), position)
            else:
                samples = silence(self._score, unit)
            position += len(samples)
            yield samples

    def _whole_units(self, first: int, skipping: list[int]) -> dict[int, list[Piece]]:
        self._wait_for(first)
        nearby = self._pieces.filter(unit__range=(first, first + _UNITS_PER_READ)).exclude(unit__in=skipping)
        units = {
            unit: list(parts) for unit, parts in groupby(nearby.order_by("unit", "part"), attrgetter("unit"))
        }
        return {unit: parts for unit, parts in units.items() if parts[-1].is_last}

    def _place(self, line: Line, parts: list[Piece], position: int) -> Samples:
        if not parts:
            raise Cancelled  # the job has ended, and its pieces went with it
        samples, words = from_pcm(b"".join(piece.pcm for piece in parts)), parts[-1].words
        if abs(self._stretch - 1) > _LEAST_STRETCH:
            shaper = Shaper(SAMPLE_RATE, speed=self._stretch)
            samples = np.concatenate([shaper.push(samples), shaper.finish()])
            words = [[*span, start / self._stretch, end / self._stretch] for *span, start, end in words]
        if self._score.gain and line.reuses is None:  # a retake's other lines were levelled before
            samples = np.concatenate(list(levelled([samples], self._score.gain)))
        words = [[*span, round(start, 3), round(end, 3)] for *span, start, end in words]
        self._placed.append(Placed(line.key, position, len(samples), words, parts[-1].verdict))
        return samples


def _timing(sentence: Sentence, place: Placed) -> dict[str, Any]:
    origin, seconds = place.first_sample / SAMPLE_RATE, place.samples / SAMPLE_RATE
    words, end = [], 0.0
    for word in sentence.words:
        first, last = word.spoken_start, word.spoken_end
        if not place.words:
            start, end = (at / len(sentence.spoken) * seconds for at in (first, last))
        elif said := [heard for heard in place.words if heard[0] < last and heard[1] > first]:
            start, end = said[0][2], said[-1][3]
        else:
            start = end
        if word.text:
            words.append([word.text, *(round(origin + min(at, seconds), 3) for at in (start, end))])
    return {
        "text": sentence.text,
        "start": round(origin, 3),
        "end": round(origin + seconds, 3),
        "words": words,
    }


def _verification(placed: list[tuple[Line, Placed]]) -> dict[str, Any] | None:
    verdicts = [
        (number, line, place.verdict) for number, (line, place) in enumerate(placed, 1) if place.verdict
    ]
    if not verdicts:
        return None
    differences = [
        {"sentence": number, "expected": line.sentence.spoken, "heard": verdict["heard"]}
        for number, line, verdict in verdicts
        if verdict["status"] == "differs"
    ]
    passed = sum(verdict["status"] == "passed" for _, _, verdict in verdicts)
    return {
        "passed": passed,
        "unchecked": len(placed) - passed - len(differences),
        "differences": differences,
    }
