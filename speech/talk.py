"""Speech for a caller who waits for it. If they leave, the work stops and costs nothing."""

from collections.abc import AsyncIterator
from dataclasses import dataclass
from functools import partial
from typing import Annotated

from pydantic import BaseModel, Field

from accounts.callers import Caller, needs
from speech import links
from speech.audio.formats import FORMATS
from speech.capacity import refuse_early_if_full
from speech.casting import cast
from speech.listening import begin
from speech.models import Job, Keep, Recording
from speech.receipts import Captions, Verification
from speech.request import Language, SpeechRequest, TalkText, VoiceName
from speech.score import Score
from speech.submission import submit
from speech.waiting import OnProgress, attend, require_completed, wait_for
from system.errors import invalid
from system.schemas import Arguments, Timestamp
from system.threads import in_thread
from voices.builtin import AUTO
from voices.models import Reference, VoiceProfile
from voices.references import locations

SIMPLE_SEED = 42
# A reply that was lost on its way can be fetched by its request id for this long.
REPLY_KEPT_SECONDS = 900

Lifetime = Annotated[
    int, Field(ge=links.MIN_TTL_SECONDS, le=links.MAX_TTL_SECONDS, description="How long the link works.")
]


class SimpleTalk(Arguments):
    text: TalkText
    language: Language = "Auto"
    voice_id: VoiceName = "auto"
    ttl_seconds: Lifetime = 3600


class AdvancedTalk(Arguments):
    request: SpeechRequest
    reference_audio_location: str = Field(
        "",
        max_length=2048,
        description="A speaker to imitate, with their consent: a URL or, for operators, a path in the input folder.",
    )
    ttl_seconds: Lifetime = 3600


class TemporaryLink(BaseModel):
    download_url: str
    expires_at: Timestamp
    ttl_seconds: int
    format: str
    mime_type: str
    size_bytes: int
    duration_seconds: float
    sample_rate: int
    seed: int
    voice_mode: str
    voice: str
    engine: str
    language: str
    created_profiles: list[str]
    fidelity: str
    captions: Captions
    verification: Verification | None
    notes: list[str]


@dataclass(frozen=True)
class Spoken:
    score: Score
    job: Job
    recording: Recording


@dataclass(frozen=True)
class Speaking:
    score: Score
    job: Job
    pcm: AsyncIterator[bytes]


@needs("speech:generate")
async def talk_simple(
    caller: Caller, talk: SimpleTalk, on_progress: OnProgress | None = None
) -> TemporaryLink:
    """Say plain text and get an expiring MP3 link. Spends credit on every call and keeps nothing.

    For a long script, or a recording to find again later, use generate_voiceover.
    """
    named = None if talk.voice_id.casefold() == AUTO else talk.voice_id
    request = SpeechRequest(
        text=talk.text, language=talk.language, voice_profile=named, seed=SIMPLE_SEED, output_format="mp3"
    )
    return await talk_advanced(
        caller, AdvancedTalk(request=request, ttl_seconds=talk.ttl_seconds), on_progress
    )


@needs("speech:generate")
async def talk_advanced(
    caller: Caller, talk: AdvancedTalk, on_progress: OnProgress | None = None
) -> TemporaryLink:
    """Speak text, SSML or SSML-H with every control (model, direction, sampling, seed, speed, format) and get an
    expiring link. Spends credit on every call. A control that the voice cannot honour is refused by name."""
    request, location = talk.request, talk.reference_audio_location.strip()
    if location and (request.ref_audio or request.voice_profile):
        raise invalid(
            "reference_audio_location: it cannot go with request.ref_audio or request.voice_profile."
        )
    reference = await locations.from_location(caller.user, location) if location else None
    score = await in_thread(_cast, caller, request, reference)
    recording = (await _record(caller, score, Keep.LINK, talk.ttl_seconds, on_progress=on_progress)).recording
    link = await in_thread(links.issue, recording, caller.origin)
    return TemporaryLink(
        download_url=link.url,
        expires_at=link.expires_at,
        ttl_seconds=talk.ttl_seconds,
        format=recording.format,
        mime_type=FORMATS[recording.format].mime_type,
        size_bytes=recording.size_bytes,
        duration_seconds=round(recording.seconds, 3),
        sample_rate=FORMATS[recording.format].sample_rate,
        seed=score.seed,
        voice_mode=_voice_mode(request, score),
        voice=score.roles[0].label,
        engine=recording.engine,
        language=request.language,
        created_profiles=list(score.saved_voices.values()),
        fidelity=recording.fidelity,
        captions=Captions.under(link),
        verification=Verification.of(recording.transcript),
        notes=recording.transcript.notes,
    )


@needs("speech:generate")
async def speak(
    caller: Caller,
    request: SpeechRequest,
    *,
    lenient: bool = False,
    label: str = "",
    audio: bytes | None = None,
) -> Spoken:
    """The finished recording, for a door that sends it in its reply. `audio` is a reference to speak like."""
    score = await in_thread(_cast, caller, request, audio, lenient=lenient)
    return await _record(caller, score, Keep.REPLY, REPLY_KEPT_SECONDS, label=label)


@needs("speech:generate")
async def start_speaking(
    caller: Caller,
    request: SpeechRequest,
    *,
    lenient: bool = False,
    label: str = "",
    audio: bytes | None = None,
) -> Speaking:
    score = await in_thread(_cast, caller, request, audio, streamed=True, lenient=lenient)
    job = await attend(
        partial(submit, caller, score, keep=Keep.REPLY, keep_seconds=REPLY_KEPT_SECONDS, label=label)
    )
    return Speaking(score, job, await begin(job.id, score))


def _cast(
    caller: Caller,
    request: SpeechRequest,
    reference: Reference | bytes | None,
    *,
    lenient: bool = False,
    streamed: bool = False,
) -> Score:
    refuse_early_if_full(caller.user)
    if isinstance(reference, bytes):
        reference = locations.from_bytes(caller.user, reference)
    return cast(caller.user, request, streamed=streamed, lenient=lenient, reference=reference)


def _voice_mode(request: SpeechRequest, score: Score) -> str:
    lead = score.roles[0]
    if lead.voice_id in VoiceProfile.Kind:
        return lead.voice_id
    return "saved" if request.voice_profile or lead.fidelity != "built_in" else "custom"


async def _record(
    caller: Caller,
    score: Score,
    keep: Keep,
    keep_seconds: int,
    *,
    label: str = "",
    on_progress: OnProgress | None = None,
) -> Spoken:
    job = await attend(partial(submit, caller, score, keep=keep, keep_seconds=keep_seconds, label=label))
    job = await wait_for(job.id, on_progress=on_progress)
    require_completed(job)
    return Spoken(score, job, await in_thread(Recording.objects.select_related("transcript").get, job=job))
