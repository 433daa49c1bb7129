"""Writing down what a recording says. It is free, and nothing of it is kept."""

import asyncio
from collections.abc import Sequence
from functools import partial

from pydantic import BaseModel, Field

from accounts.callers import Caller, needs
from speech.models import Job, Keep, Script
from speech.request import Location
from speech.score import Dictation
from speech.script.languages import language_code
from speech.submission import submit
from speech.waiting import OnProgress, attend, require_completed, wait_for
from system.errors import invalid
from system.schemas import Arguments
from system.threads import in_thread
from voices.models import Reference
from voices.references import locations, store
from voices.references.transcripts import Granularity, Transcript

MAX_BYTES = 25 * 2**20
MAX_SECONDS = 600
_MIN_SECONDS = 0.1


class ByLocation(Arguments):
    audio_location: Location


class Heard(BaseModel):
    text: str
    language: str = Field(description="Its code, where known.")
    seconds: float


class Transcribed(Transcript):
    seconds: float


@needs("voices:write")
async def transcribe_reference(
    caller: Caller, source: ByLocation, on_progress: OnProgress | None = None
) -> Heard:
    """Write down what a recording of up to two minutes says, to check it or to pass as its transcript. Free."""
    data = await locations.read_location(caller.user, source.audio_location)
    heard = await _transcribe(caller, data, locations.MAX_SECONDS, on_progress=on_progress)
    return Heard(text=heard.text, language=heard.language, seconds=heard.seconds)


@needs("speech:generate")
async def transcribe_file(
    caller: Caller, data: bytes, language: str, times: Sequence[Granularity]
) -> Transcribed:
    """The operator's service may not give the `times`."""
    if len(data) > MAX_BYTES:
        raise invalid(f"The file is larger than {MAX_BYTES // 2**20} MiB. Send it in parts.")
    return await _transcribe(caller, data, MAX_SECONDS, language_code(language or "auto"), times)


async def _transcribe(
    caller: Caller,
    data: bytes,
    max_seconds: int,
    language: str = "",
    times: Sequence[Granularity] = (),
    on_progress: OnProgress | None = None,
) -> Transcribed:
    reference = await in_thread(
        store.borrow, caller.user, data, max_seconds=max_seconds, min_seconds=_MIN_SECONDS
    )
    try:
        dictation = Dictation(reference=reference.pk, language=language, times=list(times))
        job = await attend(
            partial(submit, caller, dictation, kind=Job.Kind.TRANSCRIPTION, keep=Keep.REPLY, price_micros=0)
        )
        require_completed(await wait_for(job.id, on_progress=on_progress))
        return await in_thread(_collect, job)
    finally:
        await asyncio.shield(in_thread(store.erase, Reference.objects.filter(pk=reference.pk)))


def _collect(job: Job) -> Transcribed:
    script = Script.objects.get(job=job)
    script.delete()
    return Transcribed.model_validate(script.result)
