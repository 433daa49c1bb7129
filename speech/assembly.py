"""A job's pieces become its recording. The recording and the charge commit together."""

import tempfile
from collections.abc import Iterator
from datetime import timedelta
from typing import Any

import numpy as np
from django.core.files import File
from django.core.files.storage import default_storage
from django.db import transaction
from django.utils import timezone

from engines.base import Cancelled, Samples
from speech import jobs
from speech.audio.encoding import write_file
from speech.audio.formats import FORMATS, SAMPLE_RATE, from_pcm
from speech.audio.loudness import levelled, measure_gain
from speech.library import search_text
from speech.models import Job, Keep, Piece, Recording, Transcript
from speech.score import Line, Score
from speech.script.units import Pause

_UNITS_PER_READ = 32


def silence(pause: Pause) -> Samples:
    return np.zeros(pause.duration_ms * SAMPLE_RATE // 1000, np.float32)


def finish(lease: jobs.Lease, job: Job, score: Score) -> None:
    recording = _describe(job, score)
    sentences: list[dict[str, Any]] = []
    blocks = _blocks(job.id, score, sentences)
    if score.normalize_loudness:
        blocks = levelled(blocks, measure_gain(_blocks(job.id, score, [])))
    with tempfile.SpooledTemporaryFile(2**22) as file:
        recording.seconds = round(write_file(blocks, score.format, file) / SAMPLE_RATE, 4)  # type: ignore[arg-type]
        recording.size_bytes = file.seek(0, 2)
        recording.file = default_storage.save(recording.file, File(file))
    recording.created_at = now = timezone.now()
    if job.keep != Keep.LIBRARY:
        recording.expires_at = now + timedelta(seconds=job.keep_seconds)
    # If the commit fails, the file stays for cleanup: an error does not prove that nothing was committed.
    with transaction.atomic():
        if jobs.complete(lease, job.price_micros):
            recording.save(force_insert=True)
            Transcript.objects.create(recording=recording, text=score.text, sentences=sentences)
            if job.keep == Keep.LIBRARY:
                search_text(recording, score.text).save()
            return
    default_storage.delete(recording.file)


def _describe(job: Job, score: Score) -> Recording:
    lead = score.roles[0]
    recording = Recording(
        job=job,
        user_id=job.user_id,
        keep=job.keep,
        voice_id=lead.voice_id,
        voice_name=lead.voice_name,
        engine=job.engines,
        opening=score.text[:256],
        format=score.format,
    )
    recording.file = f"recordings/{recording.id[:2]}/{recording.id}.{FORMATS[score.format].extension}"
    return recording


def _blocks(job_id: str, score: Score, sentences: list[dict[str, Any]]) -> Iterator[Samples]:
    """The audio in order, a few units in memory at a time. Each sentence's timing is added to `sentences`."""
    position = 0
    for first in range(0, len(score.units), _UNITS_PER_READ):
        units = score.units[first : first + _UNITS_PER_READ]
        pieces = list(
            Piece.objects.filter(job_id=job_id, unit__range=(first, first + len(units) - 1)).order_by(
                "unit", "part"
            )
        )
        for index, unit in enumerate(units, first):
            if isinstance(unit, Line):
                parts = [piece for piece in pieces if piece.unit == index]
                if not parts:
                    raise Cancelled  # the job has ended, and its pieces went with it
                samples = from_pcm(b"".join(piece.pcm for piece in parts))
                sentences.append(_timing(score.text, unit, parts[-1].words, position, len(samples)))
            else:
                samples = silence(unit)
            position += len(samples)
            yield samples


def _timing(
    script: str, line: Line, heard: list[list[Any]], first_sample: int, samples: int
) -> dict[str, Any]:
    start = first_sample / SAMPLE_RATE
    words = []
    for word in line.sentence.words:
        said = [
            times for first, last, *times in heard if first < word.spoken_end and last > word.spoken_start
        ]
        if said:
            words.append(
                [script[word.start : word.end], round(start + said[0][0], 3), round(start + said[-1][1], 3)]
            )
    return {
        "text": line.sentence.text,
        "start": round(start, 3),
        "end": round(start + samples / SAMPLE_RATE, 3),
        "words": words,
    }
