"""Getting a speaker's recording to the server, for clone_voice."""

from django.urls import reverse
from pydantic import BaseModel, ConfigDict, Field

from accounts.callers import Caller, needs
from speech.links import download_origin
from speech.waiting import OnProgress
from system.schemas import Arguments, Timestamp
from system.threads import in_thread
from voices.models import Reference
from voices.references import store
from voices.references.fetching import fetch_chatgpt_file


class ExpectedFile(Arguments):
    size_bytes: int = Field(ge=1, le=store.MAX_UPLOAD_BYTES)
    sha256: str = Field(pattern=r"^[0-9a-fA-F]{64}$", description="Of the file's bytes, in hex.")
    mime_type: str = Field(
        pattern=r"^(audio/[\w.+-]{1,60}|video/(webm|mp4)|application/ogg)(; ?[\w=.,\" -]{1,30})?$",
        description="Such as audio/wav, audio/mpeg or audio/mp4.",
    )


class Attachment(Arguments):
    model_config = ConfigDict(extra="ignore")  # the host fills it in, and may know more than we do

    download_url: str
    file_id: str
    mime_type: str = ""
    file_name: str = ""


class AttachedFile(Arguments):
    file: Attachment


class Handle(BaseModel):
    reference_id: str
    expires_at: Timestamp = Field(description="Until when clone_voice takes it.")


class UploadTicket(BaseModel):
    reference_id: str
    upload_url: str
    method: str = "PUT"
    headers: dict[str, str]
    expires_at: Timestamp = Field(description="Of the upload URL. The reference_id lasts 24 hours.")


@needs("voices:write")
def prepare_voice_reference(caller: Caller, file: ExpectedFile) -> UploadTicket:
    """Get a URL to which to PUT a speaker's recording (3 s or more, up to 20 MiB), then call clone_voice. Free.

    Send the file's own bytes with the returned headers. Never put audio in a tool's arguments.
    """
    reference, token = store.expect_upload(caller.user, file.sha256.lower(), file.size_bytes)
    return UploadTicket(
        reference_id=reference.pk,
        upload_url=download_origin(caller.origin) + reverse("api:upload", args=[token]),
        headers={"Content-Type": file.mime_type},
        expires_at=reference.created_at + store.UPLOAD_URL_LIFETIME,
    )


@needs("voices:write")
async def import_voice_reference(
    caller: Caller, attached: AttachedFile, on_progress: OnProgress | None = None
) -> Handle:
    """Take in an audio file that the user attached in ChatGPT, then call clone_voice. Free.

    Other clients use prepare_voice_reference.
    """
    data = await fetch_chatgpt_file(attached.file.download_url, max_bytes=store.MAX_UPLOAD_BYTES)
    return await in_thread(upload_voice_reference, caller, data)


@needs("voices:write")
def upload_voice_reference(caller: Caller, data: bytes) -> Handle:
    return handle_of(store.keep_upload(caller.user, data))


def handle_of(reference: Reference) -> Handle:
    return Handle.model_validate({"reference_id": reference.pk, "expires_at": reference.handle_expires_at})
