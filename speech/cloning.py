"""Making saved voices. Each is a durable job, which saves the voice, its preview and the charge together."""

from collections.abc import Callable
from dataclasses import replace
from typing import Annotated

from pydantic import Field

from accounts.callers import Caller, needs
from accounts.money import to_micros
from engines.base import Voice
from speech.casting import cast, engine_refusals
from speech.directory import ByVoiceId, Labels, VoiceDetail, check_labels, find_voice, get_voice
from speech.models import Job, Keep
from speech.previews import previews_of, sample_text, too_big_to_preview
from speech.receipts import Receipt
from speech.request import Language, Location, Seed, SpeechRequest
from speech.saved_voices import Description, Name, Profile, Tags, describe
from speech.score import Score
from speech.script.languages import language_code
from speech.submission import earlier_acceptance, submit
from speech.voiceovers import RequestId, WaitSeconds, find_job, receipt_after
from speech.waiting import OnProgress, require_completed, wait_for
from system.errors import invalid, not_found
from system.models import System
from system.schemas import Arguments, digest_of
from system.threads import in_thread
from voices import builtin, labels, making, profiles
from voices.making import USUAL_LANGUAGE, NewVoice
from voices.models import Reference, VoiceProfile
from voices.references import locations, store

ReferenceText = Annotated[str, Field(max_length=4000, description="Exactly what the recording says.")]
Replace = Annotated[bool, Field(description="Overwrite the saved voice of that name, keeping its id.")]


class Clone(Labels):
    reference_id: str = Field(
        max_length=200,
        description="Of an uploaded file. Or a saved voice's id, to make it again on the best engine now here.",
    )
    name: Name
    language: Language = "Auto"
    description: Description = ""
    transcript: ReferenceText = ""
    replace: Replace = False


class CloneOrder(Clone):
    request_id: RequestId
    wait_seconds: WaitSeconds = 0


class CloneLookup(Arguments):
    request_id: RequestId
    wait_seconds: WaitSeconds = 0


class ClonedProfile(Arguments):
    name: Name
    audio_location: Location
    reference_text: ReferenceText = ""
    language: Language = "English"
    description: Description = ""
    tags: Tags | None = None
    replace: Replace = False


class DesignedProfile(Arguments):
    name: Name
    description: str = Field(
        min_length=1, max_length=1500, description="In English: gender, age, pitch, pace, accent and manner."
    )
    sample_text: str = Field(min_length=1, max_length=1000, description="What its preview says.")
    language: Language = "English"
    seed: Seed = 42
    replace: Replace = False


@needs("voices:write")
async def clone_voice(caller: Caller, order: CloneOrder, on_progress: OnProgress | None = None) -> Receipt:
    """Save a private voice from an uploaded recording's first 30 seconds. Get the speaker's consent first.

    Spends credit, once, and only if the voice is saved. It can take a minute: while it is pending, call
    get_voice_clone with the same request_id. A fidelity of “likeness” is not a true clone; tell the user so.
    """
    job = await in_thread(_accept_clone, caller, order)
    return await receipt_after(caller, job, order.wait_seconds, on_progress)


@needs("voices:read")
async def get_voice_clone(
    caller: Caller, lookup: CloneLookup, on_progress: OnProgress | None = None
) -> Receipt:
    """Check on a clone_voice request. Once completed, it gives the voice_id. Free."""
    job = await in_thread(find_job, caller, lookup.request_id)
    if job.kind != Job.Kind.VOICE:
        raise not_found("That request is not a clone. Check on it with get_voiceover.")
    return await receipt_after(caller, job, lookup.wait_seconds, on_progress)


@needs("voices:write")
async def create_cloned_voice_profile(
    caller: Caller, wanted: ClonedProfile, on_progress: OnProgress | None = None
) -> Profile:
    """Save a private voice from a recording of up to two minutes. Get the speaker's consent first.

    Spends credit if the voice is saved. It can take a minute; a repeat meanwhile waits for the same work.
    """
    reference = await locations.from_location(caller.user, wanted.audio_location)

    def submit_clone(input_digest: str) -> Job:
        language, transcript = language_code(wanted.language), wanted.reference_text.strip()
        voice = making.cloned(
            reference, making.best_engine("clone", language), language, transcript, not transcript
        )
        voice = replace(voice, description=wanted.description, tags=tuple(wanted.tags or ()))
        voice = profiles.to_save(caller.user, voice, wanted.name, replacing=wanted.replace)
        return _submit_clone(caller, voice, input_digest=input_digest)

    return await _saved(caller, digest_of(wanted, reference.sha256), submit_clone, on_progress)


@needs("voices:write", "speech:generate")
async def create_designed_voice_profile(
    caller: Caller, wanted: DesignedProfile, on_progress: OnProgress | None = None
) -> Profile:
    """Save a private voice made from a description. Spends credit on speaking its sample.

    If the result lists traits under not_followed, tell the user.
    """

    def submit_design(input_digest: str) -> Job:
        language = language_code(wanted.language) or USUAL_LANGUAGE
        engine = making.best_engine("design", language)
        with engine_refusals():
            voice = making.designed(
                caller.user, engine, language, wanted.description, wanted.seed, wanted.sample_text
            )
        voice = profiles.to_save(caller.user, voice, wanted.name, replacing=wanted.replace)
        score = _preview(caller, voice, wanted.sample_text)
        return submit(caller, score, kind=Job.Kind.VOICE, keep=Keep.PREVIEW, input_digest=input_digest)

    return await _saved(caller, digest_of(wanted), submit_design, on_progress)


@needs("voices:read", "speech:generate")
async def preview_voice(caller: Caller, target: ByVoiceId) -> VoiceDetail:
    """The voice, with a preview that is made now if it has none. Free."""
    if job := await in_thread(_submit_preview, caller, target.voice_id):
        require_completed(await wait_for(job.id))
    return await in_thread(get_voice, caller, target)


def _submit_preview(caller: Caller, voice_id: str) -> Job | None:
    voice = find_voice(caller.user, voice_id)
    if previews_of(voice.id).exists():
        return None
    if "+" in voice.id:
        raise invalid("A blend has no preview. Say something with it instead.")
    if isinstance(voice, Voice) and too_big_to_preview(voice.engine, is_ready=builtin.is_ready(voice)):
        raise invalid(
            "This voice takes gigabytes to download, which is too much for a preview. Speak with it first."
        )
    language = voice.language or USUAL_LANGUAGE
    request = SpeechRequest(
        text=sample_text(language), voice=voice.id, language=language, seed=0, output_format="mp3"
    )
    return submit(
        caller,
        cast(caller.user, request, is_preview=True),
        kind=Job.Kind.PREVIEW,
        keep=Keep.PREVIEW,
        price_micros=0,
    )


def _accept_clone(caller: Caller, order: CloneOrder) -> Job:
    input_digest = digest_of(order)
    return earlier_acceptance(caller.user, order.request_id, input_digest) or _submit_clone(
        caller, _planned_clone(caller, order), request_id=order.request_id, input_digest=input_digest
    )


def _planned_clone(caller: Caller, order: Clone) -> NewVoice:
    given = check_labels(order)
    language = language_code(order.language) or labels.language_of(order.dialect)
    earlier = VoiceProfile.objects.filter(owner=caller.user, pk=order.reference_id).first()
    if earlier is None:
        reference = store.find_handle(caller.user, order.reference_id)
        voice = making.cloned(
            reference, making.best_engine("clone", language), language, order.transcript, False
        )
        voice = replace(voice, description=order.description, labels=given)
        return profiles.to_save(caller.user, voice, order.name, replacing=order.replace)
    kept = Reference.objects.filter(imitation__voiceprofile=earlier).first()
    if kept is None:
        raise invalid("A designed voice has no reference to clone. Design it again instead.")
    language = language or earlier.language
    voice = making.cloned(kept, making.best_engine("clone", language), language, order.transcript, False)
    voice = replace(
        voice,
        description=order.description or earlier.description,
        labels=earlier.labels | given,
        tags=tuple(earlier.tags),
    )
    is_same = profiles.find(caller.user, order.name) == earlier
    return profiles.to_save(caller.user, voice, order.name, replacing=order.replace or is_same)


def _submit_clone(caller: Caller, voice: NewVoice, *, request_id: str = "", input_digest: str) -> Job:
    return submit(
        caller,
        _preview(caller, voice, sample_text(voice.language or USUAL_LANGUAGE)),
        kind=Job.Kind.VOICE,
        keep=Keep.PREVIEW,
        price_micros=to_micros(System.current().usd_per_clone),
        request_id=request_id,
        input_digest=input_digest,
    )


def _preview(caller: Caller, voice: NewVoice, text: str) -> Score:
    request = SpeechRequest(text=text, language=voice.language or USUAL_LANGUAGE, seed=0, output_format="mp3")
    return cast(caller.user, request, lead=voice, is_preview=True)


async def _saved(
    caller: Caller, input_digest: str, submit_new: Callable[[str], Job], on_progress: OnProgress | None
) -> Profile:
    """These requests have no id, so a client that gave up and asked again is known by its inputs."""
    unfinished = Job.objects.filter(user=caller.user, input_digest=input_digest, status__in=Job.UNFINISHED)
    job = await in_thread(lambda: unfinished.first() or submit_new(input_digest))
    job = await wait_for(job.id, on_progress=on_progress)
    require_completed(job)
    [voice_id] = job.saved_voices.values()
    return describe(await in_thread(profiles.owned, caller.user, voice_id))
