"""A job's pieces become its recording. The recording, the voices that it saves and the charge commit together."""

import tempfile
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from datetime import timedelta
from typing import BinaryIO, cast

from django.core.files import File
from django.core.files.storage import default_storage
from django.db import transaction
from django.utils import timezone

from engines.base import Samples
from speech import jobs, pacing
from speech.audio.encoding import write_files
from speech.audio.formats import LOSSLESS, SAMPLE_RATE
from speech.library import search_text
from speech.metrics import Measurements, to_keep
from speech.models import Job, Keep, Recording, Script
from speech.previews import previews_of
from speech.recordings import erase
from speech.score import Score
from speech.timeline import Timeline
from system.errors import Refusal
from voices import profiles


def finish(
    lease: jobs.Lease,
    job: Job,
    score: Score,
    *,
    wait_for: Callable[[int], None],
    measure: Callable[[], Measurements | None],
) -> None:
    """It starts while the units are still being spoken. `wait_for` returns once one is stored."""
    recording, timeline = _describe(job, score), Timeline(job.id, score, wait_for)
    _write(recording, timeline.blocks())
    recording.created_at = now = timezone.now()
    if job.keep in (Keep.LINK, Keep.REPLY):
        recording.expires_at = now + timedelta(seconds=job.keep_seconds)
    # If the commit fails, the files stay for cleanup: an error does not prove that nothing was committed.
    try:
        with transaction.atomic():
            if jobs.complete(lease, job.price_micros, saved_voices=score.saved_voices):
                _save(job, score, recording, timeline)
                if job.keep == Keep.REPLY:
                    Script.objects.filter(job=job).update(result=to_keep(score, recording.seconds, measure()))
                return
    except Refusal:
        _discard(recording)
        raise
    _discard(recording)


def _save(job: Job, score: Score, recording: Recording, timeline: Timeline) -> None:
    for voice in score.new_voices:
        if voice.to_save:
            erase(previews_of(voice.id))
            profiles.save(voice, job.user_id, score.app)
    if job.kind == Job.Kind.PREVIEW:
        erase(previews_of(recording.voice_id))
    recording.save(force_insert=True)
    timeline.transcript(recording).save(force_insert=True)
    if job.keep == Keep.LIBRARY:
        search_text(recording, score.text).save()
    pacing.learn(timeline.paces())


def _describe(job: Job, score: Score) -> Recording:
    lead = score.lines[0].role
    return Recording(
        job=job,
        user_id=job.user_id,
        keep=job.keep,
        voice_id=lead.voice_id,
        voice_name=lead.voice_name,
        fidelity=lead.fidelity,
        engine=job.engines,
        opening=score.text[:256],
        format=score.format,
    )


def _write(recording: Recording, blocks: Iterable[Samples]) -> None:
    stem = f"recordings/{recording.id[:2]}/{recording.id}"
    with ExitStack() as stack:
        master, file = (
            cast(BinaryIO, stack.enter_context(tempfile.SpooledTemporaryFile(2**22))) for _ in range(2)
        )
        needs_master = recording.keep == Keep.LIBRARY and recording.format not in LOSSLESS
        files = {recording.format: file} | ({"flac": master} if needs_master else {})
        recording.seconds = round(write_files(blocks, files) / SAMPLE_RATE, 4)
        if needs_master:
            recording.master = default_storage.save(f"{stem}.master.flac", File(master))
        recording.size_bytes = file.seek(0, 2)
        recording.file = default_storage.save(f"{stem}.{recording.format}", File(file))


def _discard(recording: Recording) -> None:
    for name in filter(None, (recording.file, recording.master)):
        default_storage.delete(name)
