"""Writing down what a recording says. It is free, and nothing of it is kept."""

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


@needs("voices:write")
async def transcribe_reference(
    caller: Caller, source: ByLocation, on_progress: OnProgress | None = None
) -> Heard:
    """Write down what a recording of up to two minutes says, to check it or to pass as its transcript. Free."""
    reference = await locations.from_location(caller.user, source.audio_location, min_seconds=_MIN_SECONDS)
    return await _transcribe(caller, reference, "", on_progress)


@needs("voices:write")
async def transcribe_file(caller: Caller, data: bytes, language: str) -> Heard:
    if len(data) > MAX_BYTES:
        raise invalid(f"The file is larger than {MAX_BYTES // 2**20} MiB. Send it in parts.")
    code = language_code(language or "auto")
    reference = await in_thread(
        store.keep, caller.user, data, max_seconds=MAX_SECONDS, min_seconds=_MIN_SECONDS
    )
    return await _transcribe(caller, reference, code, None)


async def _transcribe(
    caller: Caller, reference: Reference, language: str, on_progress: OnProgress | None
) -> Heard:
    dictation = Dictation(reference=reference.pk, language=language)
    job = await attend(
        partial(submit, caller, dictation, kind=Job.Kind.TRANSCRIPTION, keep=Keep.REPLY, price_micros=0)
    )
    require_completed(await wait_for(job.id, on_progress=on_progress))
    return await in_thread(_collect, job)


def _collect(job: Job) -> Heard:
    script = Script.objects.get(job=job)
    script.delete()
    return Heard.model_validate(script.result)
