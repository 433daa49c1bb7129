"""A score, from its models and voices to its recording."""

import logging
import time
from functools import partial

from engines import remote
from engines.base import Share, Unavailable
from speech import assembly, jobs
from speech.audio.formats import LOSSLESS, SAMPLE_RATE
from speech.metrics import Measurements
from speech.models import Job, Keep, Piece
from speech.retakes import earlier_pieces
from speech.score import Dictation, Line, Score
from speech.worker import hearing, imitating
from speech.worker.rendering import Delivery, render_line
from speech.worker.scheduler import Step
from speech.worker.take import Take
from voices.engines import catalogs, remote_settings, whisper_files
from voices.references.store import read_clip

logger = logging.getLogger(__name__)

# The hub client takes half a minute or more to give up, which no take should pay twice.
_WHISPER_RETRY_SECONDS = 3600
_without_whisper_until = 0.0


def perform(take: Take) -> None:
    remote_settings.cache_clear()  # whoever accepted the job may have seen newer ones
    if take.job.kind == Job.Kind.TRANSCRIPTION:
        dictation = Dictation.model_validate_json(take.job.script.score)
        samples = read_clip(dictation.reference).samples
        transcript = hearing.write_down(take, samples, dictation.language, dictation.times)
        seconds = round(len(samples) / SAMPLE_RATE, 3)
        jobs.complete_with_result(take.lease, transcript.model_dump() | {"seconds": seconds})
    else:
        _record(take, Score.model_validate_json(take.job.script.score))


def _record(take: Take, score: Score) -> None:
    pieces = Piece.objects.filter(job_id=take.job.id)
    stored = set(pieces.values_list("unit", flat=True)) if take.lease.attempt > 1 else set()
    lines = {i: unit for i, unit in enumerate(score.units) if isinstance(unit, Line) and i not in stored}
    for batch in earlier_pieces(score.source, lines):
        take.store(*batch)
    lines = {index: line for index, line in lines.items() if line.reuses is None}
    sounds = dict.fromkeys(line.role.sound for line in lines.values())
    for sound in sounds:
        catalogs()[sound.engine].fetch(sound.model, take.report_download)
    for voice in score.new_voices:
        if voice.imitation:
            with take.meter.timing("reference"):
                imitating.make(take, voice)
    if {sound.model for sound in sounds if sound.engine != remote.ENGINE} - set(
        take.runtimes.resident_models()
    ):
        take.report("Loading the voice")
    deliveries = {sound: _delivery(take, score, sound.engine, sound.imitation) for sound in sounds}
    first = next(iter(lines), None)
    steps = {
        index: Step(
            deliveries[line.role.sound].runtime,
            partial(_render, take, index, line, deliveries[line.role.sound]),
            size=line.estimated_seconds,
            urgent=score.in_order and index == first,
        )
        for index, line in lines.items()
    }
    # A lossy file is slow to encode, so it follows close behind the speech.
    take.begin(list(steps.values()), in_order=score.in_order or score.format not in LOSSLESS)
    assembly.finish(
        take.lease,
        take.job,
        score,
        wait_for=lambda unit: take.wait_for(steps.get(unit)),
        measure=partial(_measurements, take, {sound.model for sound in sounds}),
    )


def _measurements(take: Take, models: set[str]) -> Measurements | None:
    """A later attempt has not seen the whole job."""
    if take.lease.attempt > 1:
        return None
    return take.meter.measurements(take.job.created_at, take.runtimes.load_seconds(models, take.meter.began))


def _delivery(take: Take, score: Score, engine: str, imitation: str) -> Delivery:
    # An engine that improvises can say the wrong words, and does not know when it says each.
    doubtful = catalogs()[engine].improvises and take.job.keep in (Keep.LIBRARY, Keep.LINK)
    verifies = doubtful if score.verify is None else score.verify
    listens = (verifies or doubtful) and _has_whisper(take)
    with take.meter.timing("engine"):
        runtime = take.runtimes.get(engine)
    reference = None
    if imitation:
        with take.meter.timing("reference"):
            reference = imitating.load(imitation)
    return Delivery(
        runtime,
        reference=reference,
        on_retry=take.meter.retried,
        pace=score.pace,
        streamed=score.streamed and not verifies,
        verifies=verifies,
        recognizer=take.runtimes.recognizer if listens else None,
    )


def _has_whisper(take: Take) -> bool:
    """Without it the take goes on, and its receipt says that it is unchecked."""
    global _without_whisper_until
    if time.monotonic() < _without_whisper_until:
        return whisper_files().is_ready()
    try:
        whisper_files().fetch(take.report_download)
    except Unavailable as error:
        logger.warning("Going on without Whisper. %s", error)
        _without_whisper_until = time.monotonic() + _WHISPER_RETRY_SECONDS
        return False
    return True


def _render(take: Take, index: int, line: Line, delivery: Delivery, threads: Share) -> None:
    for piece in render_line(line, delivery, threads=threads, cancelled=take.is_stopped):
        piece.unit = index
        take.store(piece)
