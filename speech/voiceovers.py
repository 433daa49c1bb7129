"""Durable voiceovers: accepted once for each request id, finished without the caller, kept in the library."""

from collections.abc import AsyncIterator, Callable
from typing import Annotated, Self

from pydantic import BaseModel, Field, model_validator

from accounts import ledger
from accounts.callers import Caller, needs
from accounts.money import usd
from speech import jobs
from speech.capacity import refuse_early_if_full
from speech.casting import cast, download_notes
from speech.listening import begin
from speech.models import Job, Keep, Recording, Script
from speech.receipts import Receipt, receipt
from speech.recordings import erase
from speech.request import (
    MAX_VOICEOVER_CHARACTERS,
    AudioFormat,
    InputType,
    Language,
    Normalize,
    Seed,
    SpeechRequest,
    Speed,
    TargetSeconds,
    Verify,
    VoiceName,
)
from speech.retakes import recast
from speech.score import Score
from speech.submission import (
    earlier_acceptance,
    require_worker,
    speech_price_micros,
    submit,
)
from speech.waiting import OnProgress, wait_for
from system.errors import not_found
from system.models import System
from system.schemas import Arguments, digest_of
from system.threads import in_thread

RequestId = Annotated[
    str,
    Field(
        pattern=r"^[!-~]{1,128}$",
        description="Your own name for a request, such as a UUID: a fresh one for new work, and the same one "
        "to repeat, check or cancel it.",
    ),
]
WaitSeconds = Annotated[
    float, Field(ge=0, le=50, description="Hold the reply until the work ends, for up to this long.")
]


class Narration(Arguments):
    voice_id: VoiceName
    text: str = Field(
        min_length=1, max_length=MAX_VOICEOVER_CHARACTERS, description="Exactly what is to be said."
    )
    input_type: InputType = "text"
    language: Language = "Auto"
    speed: Speed = 1
    instruct: str = Field(
        "", max_length=1500, description="How to deliver it, for voices that take direction."
    )
    seed: Seed | None = Field(None, description="The same seed gives the same audio. Null: a random one.")
    normalize: Normalize = True
    normalize_loudness: bool = Field(False, description="Bring the whole recording to -16 LUFS.")
    output_format: AudioFormat = "wav"
    target_seconds: TargetSeconds | None = None
    verify: Verify = None

    def score(self, caller: Caller) -> Score:
        inputs = self.model_dump(include=set(Narration.model_fields), exclude_defaults=True)
        # Already valid, and allowed a longer text than a SpeechRequest's own.
        return cast(caller.user, SpeechRequest.model_construct(voice=inputs.pop("voice_id"), **inputs))


class Order(Narration):
    request_id: RequestId
    wait_seconds: WaitSeconds = 0


class Revision(Arguments):
    text: str | None = Field(
        None, min_length=1, max_length=MAX_VOICEOVER_CHARACTERS, description="The whole script, as edited."
    )
    sentences: list[Annotated[int, Field(ge=1)]] = Field(
        [], max_length=10_000, description="Sentences to say again, numbered from 1 (in `text`, if given)."
    )


class RetakeOrder(Revision):
    request_id: RequestId
    id: str = Field(max_length=200, description="The recording's id.")
    wait_seconds: WaitSeconds = 0


class ByRequestId(Arguments):
    request_id: RequestId


class ById(Arguments):
    id: str = Field(max_length=200, description="The recording's id.")


class Lookup(Arguments):
    request_id: RequestId | None = None
    id: str | None = Field(None, max_length=200, description="A recording's id.")
    wait_seconds: WaitSeconds = 0

    @model_validator(mode="after")
    def _names_one_thing(self) -> Self:
        if (self.request_id is None) == (self.id is None):
            raise ValueError("give either request_id or id")
        return self


class Estimate(BaseModel):
    estimated_usd: str
    balance_usd: str
    estimated_seconds: float
    spoken_text: str
    voice_id: str
    notes: list[str]


class Deleted(BaseModel):
    deleted: bool = True
    id: str


@needs("voices:read", "account:read")
def estimate_voiceover(caller: Caller, narration: Narration) -> Estimate:
    """Check a script and voice, and get the price, the rough length and the words as they will be said. Free.

    An operator needs no credit, so their balance may be negative: see unlimited_credit in get_account.
    """
    score = narration.score(caller)
    require_worker(score.engines)
    return Estimate(
        estimated_usd=usd(speech_price_micros(score, System.current())),
        balance_usd=usd(ledger.balance_micros(caller.user)),
        estimated_seconds=round(score.estimated_seconds, 1),
        spoken_text=score.spoken_text,
        voice_id=score.roles[0].voice_id,
        notes=score.notes + download_notes(score),
    )


@needs("speech:generate")
async def generate_voiceover(
    caller: Caller, order: Order, on_progress: OnProgress | None = None, *, live: bool = False
) -> Receipt:
    """Record a script and keep it in the library. Spends credit, once, and only if a recording is saved.

    Set wait_seconds to get a short take in this one call; if it is still pending, call get_voiceover with the
    same request_id. If a reply is lost, repeat the call unchanged: that never makes or charges a second take.
    """
    job = await in_thread(_accept, caller, order, lambda: order.score(caller), live)
    return await receipt_after(caller, job, order.wait_seconds, on_progress)


@needs("speech:generate", "recordings:read")
async def retake_voiceover(
    caller: Caller, order: RetakeOrder, on_progress: OnProgress | None = None, *, live: bool = False
) -> Receipt:
    """Make a new recording from a saved one, with an edited script or with some sentences said again.

    Unchanged sentences keep their exact audio and cost nothing. The earlier recording stays. Use a fresh
    request_id, and wait or repeat as with generate_voiceover.
    """

    def score() -> Score:
        return recast(caller.user, find_recording(caller, order.id), order.text, set(order.sentences))

    job = await in_thread(_accept, caller, order, score, live)
    return await receipt_after(caller, job, order.wait_seconds, on_progress)


@needs("recordings:read")
async def listen_to_request(caller: Caller, target: ByRequestId) -> AsyncIterator[bytes]:
    """PCM of a voiceover from its start, while it is being made."""
    job = await in_thread(find_job, caller, target.request_id)
    script = await in_thread(Script.objects.filter(job=job, job__keep=Keep.LIBRARY).first)
    if script is None:
        raise not_found("That request has no audio to follow. Fetch its recording instead.")
    return await begin(job.id, await in_thread(Score.model_validate_json, script.score))


@needs("recordings:read")
async def get_voiceover(caller: Caller, lookup: Lookup, on_progress: OnProgress | None = None) -> Receipt:
    """Check on a request by request_id, or fetch a saved recording by id, with a fresh two-hour link. Free."""
    if lookup.request_id:
        job = await in_thread(find_job, caller, lookup.request_id)
    else:
        job = (await in_thread(find_recording, caller, lookup.id or "")).job
    return await receipt_after(caller, job, lookup.wait_seconds, on_progress)


@needs("speech:generate")
def cancel_request(caller: Caller, target: ByRequestId) -> Receipt:
    """Stop an unfinished request, at no charge. One that has already ended stays as it is."""
    job = find_job(caller, target.request_id)
    jobs.cancel(job.id)
    job.refresh_from_db()
    return receipt(caller, job, with_recording=not caller.lacks(["recordings:read"]))


@needs("recordings:read", "speech:generate")
def delete_voiceover(caller: Caller, target: ById) -> Deleted:
    """Erase a recording and its script for good. Its links stop working, and nothing is refunded."""
    erase(Recording.objects.filter(pk=find_recording(caller, target.id).pk))
    return Deleted(id=target.id)


def find_job(caller: Caller, request_id: str) -> Job:
    job = Job.objects.filter(user=caller.user, request_id=request_id).first()
    if job is None:
        raise not_found("No request with this request_id was accepted, so it is safe to submit it.")
    return job


def find_recording(caller: Caller, recording_id: str) -> Recording:
    own = Recording.available().filter(user=caller.user).exclude(keep=Keep.PREVIEW)
    recording = own.select_related("job").filter(pk=recording_id).first()
    if recording is None:
        raise not_found("There is no such recording in this account. It may have been deleted.")
    return recording


async def receipt_after(
    caller: Caller, job: Job, wait_seconds: float, on_progress: OnProgress | None
) -> Receipt:
    if wait_seconds and not job.is_finished:
        job = await wait_for(job.id, seconds=wait_seconds, on_progress=on_progress)
    return await in_thread(receipt, caller, job)


def _accept(caller: Caller, order: Order | RetakeOrder, score: Callable[[], Score], live: bool) -> Job:
    """`live` has the sentences made in order, for a caller who will listen meanwhile."""
    request_id, input_digest = order.request_id, digest_of(order)
    # Looked up before casting: a repeat must succeed even if its voice has since gone.
    if job := earlier_acceptance(caller.user, request_id, input_digest):
        return job
    refuse_early_if_full(caller.user)
    work = score().model_copy(update={"in_order": live})
    return submit(caller, work, keep=Keep.LIBRARY, request_id=request_id, input_digest=input_digest)
