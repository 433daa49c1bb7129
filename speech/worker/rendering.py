"""One line of a score, spoken and shaped into pieces."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from engines.base import BadTake, Runtime, Samples, Utterance
from speech.audio.effects import Shaper
from speech.audio.formats import to_pcm
from speech.models import Piece
from speech.request import SEEDS
from speech.score import Line

TRIES = 3
# Far from any seed that a neighbouring sentence uses.
_RETRY_SEED_STEP = 1_000_003
_ENGINE_SPEEDS = (0.5, 2.0)


def render_line(
    runtime: Runtime, line: Line, *, threads: int, streamed: bool, cancelled: Callable[[], bool]
) -> Iterator[Piece]:
    """One piece, or several if streamed. A bad take is tried again, unless part of it has been heard."""
    for tries in range(1, TRIES + 1):
        heard = False
        try:
            for piece in _pieces(runtime, line, threads, streamed, cancelled):
                heard = True
                yield piece
            return
        except BadTake:
            if heard or tries == TRIES:
                raise
            line = replace(line, seed=(line.seed + _RETRY_SEED_STEP) % SEEDS)


def _pieces(
    runtime: Runtime, line: Line, threads: int, streamed: bool, cancelled: Callable[[], bool]
) -> Iterator[Piece]:
    sentence, role = line.sentence, line.role
    # An engine's own change of pace sounds better than stretching, within its range.
    engine_speed = float(np.clip(sentence.rate, *_ENGINE_SPEEDS)) if role.sets_own_speed else 1.0
    stretch = sentence.rate / engine_speed
    utterance = Utterance(
        text=sentence.spoken,
        model=role.model,
        language=sentence.language,
        seed=line.seed,
        voice="" if role.description else role.voice_id,
        description=role.description,
        direction=role.direction,
        speed=engine_speed,
        phonemes=sentence.phonemes,
        controls=line.controls,
        streamed=streamed,
    )
    shaper: Shaper | None = None
    unsent: list[Samples] = []
    words: list[list[float]] = []
    part = 0
    for chunk in runtime.speak(utterance, threads=threads, cancelled=cancelled):
        shaper = shaper or Shaper(
            chunk.sample_rate, speed=stretch, pitch_semitones=sentence.pitch_semitones, volume=sentence.volume
        )
        unsent.append(shaper.push(chunk.samples))
        words += [[w.start, w.end, w.start_seconds / stretch, w.end_seconds / stretch] for w in chunk.words]
        if streamed and len(unsent[-1]):
            yield Piece(part=part, is_last=False, pcm=to_pcm(np.concatenate(unsent)), words=[])
            unsent, part = [], part + 1
    if shaper is None:
        raise BadTake("The voice said nothing.")
    yield Piece(part=part, is_last=True, pcm=to_pcm(np.concatenate([*unsent, shaper.finish()])), words=words)
