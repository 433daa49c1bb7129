"""Voices over REST: finding, cloning, designing, editing and deleting them."""

from django.core.files.storage import default_storage
from django.http import HttpRequest, HttpResponseBase
from ninja import File, Query, Router, Status, UploadedFile
from pydantic import Field

from accounts.callers import Caller, needs
from speech import cloning, directory, saved_voices, uploads, voiceovers
from speech.api.auth import Request
from speech.api.files import Stored, send_file
from speech.api.hosted import IdempotencyKey, pending_or_done, request_id_of, strictly
from speech.previews import previews_of
from speech.receipts import Receipt
from system.errors import not_found
from system.schemas import NoArguments
from system.threads import in_thread
from voices import profiles
from voices.models import Reference
from voices.references import store

router = Router()


class NewClone(cloning.Clone):
    request_id: voiceovers.RequestId | None = None
    wait_seconds: voiceovers.WaitSeconds = 0


class Edit(saved_voices.VoiceEdit):
    voice_id: str = Field("", max_length=0, description="It is in the path.")


@router.get("/api/voices", response=directory.VoicePage)
async def list_voices(request: Request, query: Query[directory.VoiceQuery]) -> directory.VoicePage:
    return await in_thread(directory.list_voices, request.auth, strictly(request, query))


@router.get("/api/voice-filters", response=directory.VoiceFilters)
async def get_voice_filters(request: Request) -> directory.VoiceFilters:
    return await in_thread(directory.get_voice_filters, request.auth, NoArguments())


@router.get("/api/voices/{voice_id}", response=directory.VoiceDetail)
async def get_voice(request: Request, voice_id: str) -> directory.VoiceDetail:
    return await in_thread(directory.get_voice, request.auth, directory.ByVoiceId(voice_id=voice_id))


@router.patch("/api/voices/{voice_id}", response=directory.VoiceDetail)
async def update_voice(request: Request, voice_id: str, body: Edit) -> directory.VoiceDetail:
    edit = saved_voices.VoiceEdit(**body.model_dump(exclude_unset=True) | {"voice_id": voice_id})
    return await in_thread(saved_voices.update_voice, request.auth, edit)


@router.delete("/api/voices/{voice_id}", response=voiceovers.Deleted)
async def delete_voice(request: Request, voice_id: str) -> voiceovers.Deleted:
    return await in_thread(saved_voices.delete_voice, request.auth, directory.ByVoiceId(voice_id=voice_id))


@router.post("/api/voices/{voice_id}/preview", response=directory.VoiceDetail)
async def preview_voice(request: Request, voice_id: str) -> directory.VoiceDetail:
    """Make the voice's preview if it has none. Free."""
    return await cloning.preview_voice(request.auth, directory.ByVoiceId(voice_id=voice_id))


@router.post("/api/references", response=uploads.Handle)
async def upload_reference(request: Request, file: File[UploadedFile]) -> uploads.Handle:
    """Send a speaker's recording, to clone from. Its first 30 seconds are used."""
    return await in_thread(lambda: uploads.upload_voice_reference(request.auth, file.read()))


@router.post("/api/uploads", response=uploads.UploadTicket)
async def prepare_upload(request: Request, body: uploads.ExpectedFile) -> uploads.UploadTicket:
    """Get a URL to which someone without a key can PUT one exact file."""
    return await in_thread(uploads.prepare_voice_reference, request.auth, body)


@router.put("/tts/uploads/{token}", response=uploads.Handle, auth=None, url_name="upload")
async def receive_upload(request: HttpRequest, token: str) -> uploads.Handle:
    """The body is the file. The token is the whole permission."""
    reference = await in_thread(store.awaited_upload, token)
    await in_thread(lambda: store.receive_upload(reference, request.read(reference.size_bytes + 1)))
    return uploads.handle_of(reference)


@router.post("/api/clones", response={200: Receipt, 202: Receipt})
async def clone_voice(request: Request, body: NewClone, key: IdempotencyKey = "") -> Status[Receipt]:
    """202 while the work is pending. Repeating the request never makes or charges a second voice."""
    order = cloning.CloneOrder(**dict(body) | {"request_id": request_id_of(body.request_id, key)})
    return pending_or_done(await cloning.clone_voice(request.auth, order))


@router.get("/api/clones/{path:request_id}", response=Receipt)
async def get_voice_clone(request: Request, request_id: str, wait_seconds: float = 0) -> Receipt:
    lookup = cloning.CloneLookup(request_id=request_id, wait_seconds=wait_seconds)
    return await cloning.get_voice_clone(request.auth, lookup)


@router.post("/api/designs", response=saved_voices.Profile)
async def design_voice(request: Request, body: cloning.DesignedProfile) -> saved_voices.Profile:
    return await cloning.create_designed_voice_profile(request.auth, body)


@router.get("/tts/voices", response=saved_voices.SavedVoices)
async def saved_and_built_in(request: Request) -> saved_voices.SavedVoices:
    return await in_thread(saved_voices.get_saved_voices_catalog, request.auth, NoArguments())


@router.get("/studio/voices/{voice_id}/audio", operation_id="voice_audio")
@router.get("/tts/voice-profiles/{voice_id}/original")
async def original(request: Request, voice_id: str) -> HttpResponseBase:
    """For its owner: the file that a voice was cloned from, or a designed voice's sample."""
    stored = await in_thread(_original, request.auth, directory.ByVoiceId(voice_id=voice_id).voice_id)
    return await send_file(request, stored)


@needs("voices:read", "voices:write")
def _original(caller: Caller, voice_id: str) -> Stored:
    profile = profiles.owned(caller.user, voice_id)
    if kept := Reference.objects.filter(imitation__voiceprofile=profile).first():
        name = f"reference.{kept.file.rpartition('.')[2]}"
        return Stored(lambda: default_storage.open(kept.file), kept.size_bytes, kept.mime_type, name)
    if preview := previews_of(profile.pk).first():
        return Stored.of(preview)
    raise not_found("This voice has no sample yet. Make its preview first.")
