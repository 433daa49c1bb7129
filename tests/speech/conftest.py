from contextlib import suppress

import numpy as np
import pytest

from engines.base import Cancelled
from speech import assembly, jobs
from speech.audio.formats import to_pcm
from speech.casting import cast
from speech.models import Job, Keep, Piece
from speech.request import SpeechRequest
from speech.score import Line, Score
from speech.submission import submit
from tests.server import PIPER_VOICE


def accept(caller, text="One. Two.", keep=Keep.LIBRARY, **options):
    return submit(
        caller, cast(caller.user, SpeechRequest(text=text, voice=PIPER_VOICE)), keep=keep, **options
    )


def piece(unit):
    return Piece(unit=unit, part=0, is_last=True, pcm=to_pcm(np.full(240, 0.1, np.float32)), words=[])


def render(lease):
    """What a worker does with a lease, with stand-in audio."""
    job = Job.objects.get(pk=lease.job_id)
    score = Score.model_validate_json(job.script.score)
    stored = set(job.piece_set.values_list("unit", flat=True))
    lines = [index for index, unit in enumerate(score.units) if isinstance(unit, Line)]
    if all(jobs.store_pieces(lease, piece(index)) for index in lines if index not in stored):
        with suppress(Cancelled):
            assembly.finish(lease, job, score, wait_for=lambda unit: None, measure=lambda: None)


@pytest.fixture
def record(caller):
    def record(text, **options):
        job = accept(caller, text, **options)
        render(jobs.claim(job.id, "worker"))
        return Job.objects.get(pk=job.pk).recording

    return record
