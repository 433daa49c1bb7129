"""One line of a score: spoken, checked, and shaped into pieces."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from engines.base import BadTake, Chunk, Reference, Runtime, Samples, Share, Utterance
from speech.audio.effects import Shaper
from speech.audio.formats import to_pcm
from speech.models import Piece
from speech.request import SEEDS
from speech.score import Line
from speech.verification import Verdict, check

if TYPE_CHECKING:
    from engines.whisper.recognizer import Recognizer

TRIES = 3
# Far from any seed that a neighbouring sentence uses.
_RETRY_SEED_STEP = 1_000_003
_ENGINE_SPEEDS = (0.5, 2.0)


@dataclass(frozen=True)
class Delivery:
    """How one voice's lines are rendered in one job."""

    runtime: Runtime
    reference: Reference | None = None
    pace: float = 1.0
    streamed: bool = False
    verifies: bool = False
    recognizer: "Recognizer | None" = None
    on_retry: Callable[[], None] = lambda: None


def render_line(
    line: Line, delivery: Delivery, *, threads: Share, cancelled: Callable[[], bool]
) -> Iterator[Piece]:
    """One piece, or several if streamed. A bad take is tried again, unless part of it has been heard."""
    first = _utterance(line, delivery)
    stretch = line.rate * delivery.pace / first.speed
    takes: list[tuple[Verdict, Chunk]] = []
    heard = False
    for retries in range(TRIES):
        if retries:
            delivery.on_retry()
        utterance = replace(first, seed=(first.seed + retries * _RETRY_SEED_STEP) % SEEDS)
        try:
            chunks = delivery.runtime.speak(utterance, threads=threads, cancelled=cancelled)
            if delivery.streamed:
                for piece in _shaped(chunks, line, stretch, streamed=True):
                    heard = True
                    yield piece
                return
            whole = _joined(chunks)
        except BadTake:
            if heard or (retries == TRIES - 1 and not takes):
                raise
            continue
        takes.append((_judged(whole, utterance, delivery, threads), whole))
        if takes[-1][0].status != "differs":
            break
    verdict, whole = min(takes, key=lambda take: take[0].badness)
    if not whole.words and delivery.recognizer:
        words = delivery.recognizer.align(
            whole.samples, whole.sample_rate, first.text, first.language, threads=threads()
        )
        whole = replace(whole, words=words)
    [piece] = _shaped([whole], line, stretch, streamed=False)
    piece.verdict = {"status": verdict.status, "heard": verdict.heard} if delivery.verifies else None
    yield piece


def _utterance(line: Line, delivery: Delivery) -> Utterance:
    sentence, role = line.sentence, line.role
    return Utterance(
        text=sentence.spoken,
        model=role.sound.model,
        language=sentence.language,
        seed=line.seed,
        voice=role.sound.speaker,
        reference=delivery.reference,
        description=role.sound.description,
        direction=role.direction,
        # An engine's own change of pace sounds better than stretching, within its range.
        speed=float(np.clip(line.rate * delivery.pace, *_ENGINE_SPEEDS)) if role.sets_own_speed else 1.0,
        phonemes=sentence.phonemes,
        controls=line.controls,
        streamed=delivery.streamed,
    )


def _joined(chunks: Iterable[Chunk]) -> Chunk:
    if not (parts := list(chunks)):
        raise BadTake("The voice said nothing.")
    words = tuple(word for part in parts for word in part.words)
    return Chunk(np.concatenate([part.samples for part in parts]), parts[0].sample_rate, words)


def _judged(take: Chunk, said: Utterance, delivery: Delivery, threads: Share) -> Verdict:
    if not (delivery.verifies and delivery.recognizer):
        return Verdict("unchecked")
    return check(
        delivery.recognizer, take.samples, take.sample_rate, said.text, said.language, threads=threads()
    )


def _shaped(chunks: Iterable[Chunk], line: Line, stretch: float, *, streamed: bool) -> Iterator[Piece]:
    pitch_semitones = line.sentence.pitch_semitones + line.role.sound.pitch_semitones
    shaper: Shaper | None = None
    unsent: list[Samples] = []
    words: list[list[float]] = []
    part = 0
    for chunk in chunks:
        shaper = shaper or Shaper(
            chunk.sample_rate, speed=stretch, pitch_semitones=pitch_semitones, volume=line.sentence.volume
        )
        unsent.append(shaper.push(chunk.samples))
        words += [[w.start, w.end, w.start_seconds / stretch, w.end_seconds / stretch] for w in chunk.words]
        if streamed and len(unsent[-1]) and not chunk.is_last:
            yield Piece(part=part, is_last=False, pcm=to_pcm(np.concatenate(unsent)), words=[])
            unsent, part = [], part + 1
    if shaper is None:
        raise BadTake("The voice said nothing.")
    yield Piece(part=part, is_last=True, pcm=to_pcm(np.concatenate([*unsent, shaper.finish()])), words=words)
