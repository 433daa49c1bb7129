"""Writing down what a recording says. It is free, and nothing of it is kept."""

import asyncio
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

MAX_BYTES = 25 * 2**20
MAX_SECONDS = 600
_MIN_SECONDS = 0.1


class ByLocation(Arguments):
    audio_location: Location


class Heard(BaseModel):
    text: str
    language: str = Field(description="Its code, where known.")
    seconds: float


@needs("voices:write")
async def transcribe_reference(
    caller: Caller, source: ByLocation, on_progress: OnProgress | None = None
) -> Heard:
    """Write down what a recording of up to two minutes says, to check it or to pass as its transcript. Free."""
    data = await locations.read_location(caller.user, source.audio_location)
    return await _transcribe(caller, data, locations.MAX_SECONDS, "", on_progress)


@needs("speech:generate")
async def transcribe_file(caller: Caller, data: bytes, language: str) -> Heard:
    if len(data) > MAX_BYTES:
        raise invalid(f"The file is larger than {MAX_BYTES // 2**20} MiB. Send it in parts.")
    return await _transcribe(caller, data, MAX_SECONDS, language_code(language or "auto"), None)


async def _transcribe(
    caller: Caller, data: bytes, max_seconds: int, language: str, on_progress: OnProgress | None
) -> Heard:
    reference = await in_thread(
        store.borrow, caller.user, data, max_seconds=max_seconds, min_seconds=_MIN_SECONDS
    )
    try:
        dictation = Dictation(reference=reference.pk, language=language)
        job = await attend(
            partial(submit, caller, dictation, kind=Job.Kind.TRANSCRIPTION, keep=Keep.REPLY, price_micros=0)
        )
        require_completed(await wait_for(job.id, on_progress=on_progress))
        return await in_thread(_collect, job)
    finally:
        await asyncio.shield(in_thread(store.erase, Reference.objects.filter(pk=reference.pk)))


def _collect(job: Job) -> Heard:
    script = Script.objects.get(job=job)
    script.delete()
    return Heard.model_validate(script.result)
