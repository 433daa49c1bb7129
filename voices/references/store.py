"""References in the storage: taking them in, reading them back and erasing them."""

import hashlib
from datetime import timedelta

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import Count, Q, QuerySet, Sum
from django.utils import timezone

from accounts.models import User
from accounts.users import require_open
from system.errors import Code, Refusal, invalid, not_found
from system.models import System
from system.storage import delete_after_commit
from system.tokens import digest, new_id, new_token
from voices.models import Imitation, Reference, VoiceProfile
from voices.references.decoding import Clip, decode

MAX_UPLOAD_BYTES = 20 * 2**20
UPLOAD_SECONDS = 30
UPLOAD_URL_LIFETIME = timedelta(minutes=15)
HANDLE_LIFETIME = timedelta(hours=24)
UNUSED_LIFETIME = timedelta(hours=48)
_BORROWED_LIFETIME = timedelta(minutes=5)
_MAX_UNSAVED = 500


def keep(user: User, data: bytes, *, max_seconds: int) -> Reference:
    """For one request. The same file sent again is the same reference, so nothing is made from it twice."""
    clip = decode(data, max_seconds=max_seconds, truncate=False)
    sha256 = hashlib.sha256(data).hexdigest()
    same = Reference.objects.filter(user=user, sha256=sha256, max_seconds=max_seconds).exclude(file="")
    if same.update(erase_at=timezone.now() + UNUSED_LIFETIME):
        return same.earliest("created_at")
    return _fill(_add(user, sha256=sha256, size_bytes=len(data), max_seconds=max_seconds), data, clip)


def borrow(user: User, data: bytes, *, max_seconds: int, min_seconds: float) -> Reference:
    """For a caller that erases it when done. It has no digest, so no other request comes to share it."""
    clip = decode(data, max_seconds=max_seconds, truncate=False, min_seconds=min_seconds)
    reference = _add(user, _BORROWED_LIFETIME, size_bytes=len(data), max_seconds=max_seconds)
    return _fill(reference, data, clip)


def keep_upload(user: User, data: bytes) -> Reference:
    """A handle to clone from."""
    if len(data) > MAX_UPLOAD_BYTES:
        raise invalid(f"The file is larger than {MAX_UPLOAD_BYTES // 2**20} MiB. Use a shorter clip.")
    clip = decode(data, max_seconds=UPLOAD_SECONDS, truncate=True)
    return _fill_handle(_add_handle(user, hashlib.sha256(data).hexdigest(), len(data)), data, clip)


def expect_upload(user: User, sha256: str, size_bytes: int) -> tuple[Reference, str]:
    """A handle, and the token with which exactly that file may be sent."""
    token = new_token()
    return _add_handle(user, sha256, size_bytes, upload_digest=digest(token)), token


def awaited_upload(token: str) -> Reference:
    recent = Reference.objects.filter(created_at__gt=timezone.now() - UPLOAD_URL_LIFETIME)
    if reference := recent.filter(upload_digest=digest(token)).first():
        return reference
    raise _expired_upload()


def receive_upload(reference: Reference, data: bytes) -> None:
    if len(data) != reference.size_bytes:
        raise invalid(f"This URL takes a file of exactly {reference.size_bytes:,} bytes.")
    if hashlib.sha256(data).hexdigest() != reference.sha256:
        raise invalid("The file's SHA-256 is not the one that this URL was prepared for.")
    if not reference.file:
        _fill_handle(reference, data, decode(data, max_seconds=reference.max_seconds, truncate=True))


def find_handle(user: User, reference_id: str) -> Reference:
    usable = Reference.objects.filter(user=user, handle_expires_at__gt=timezone.now())
    reference = usable.filter(pk=reference_id).first()
    if reference is None:
        raise not_found("There is no such reference, or it is over 24 hours old. Upload the file again.")
    if not reference.file:
        raise invalid("The reference's file has not arrived. PUT it to its upload_url first.")
    return reference


def read_clip(reference_id: str) -> Clip:
    reference = Reference.objects.filter(pk=reference_id).first()
    if reference is None:
        raise not_found("The reference was erased before it could be used. Send it again.")
    with default_storage.open(reference.file) as file:
        return decode(file.read(), max_seconds=reference.max_seconds, truncate=True, min_seconds=0)


def unsaved(references: QuerySet[Reference]) -> QuerySet[Reference]:
    """Those from which no saved voice was made."""
    saved = VoiceProfile.objects.filter(imitation__reference__isnull=False)
    return references.exclude(pk__in=saved.values("imitation__reference"))


def expired_references() -> QuerySet[Reference]:
    return unsaved(Reference.objects.filter(erase_at__lt=timezone.now()))


def expired_imitations() -> QuerySet[Imitation]:
    return Imitation.objects.filter(erase_at__lt=timezone.now(), voiceprofile=None)


@transaction.atomic
def erase(references: QuerySet[Reference]) -> int:
    files = dict(unsaved(references).values_list("pk", "file"))
    Imitation.objects.filter(reference__in=files).only("pk").delete()
    Reference.objects.filter(pk__in=files).delete()
    delete_after_commit(files.values())
    return len(files)


def erase_unless_handle(reference_id: str | None) -> None:
    """Its user was told that a handle lasts a day, so that waits for cleanup."""
    no_handle = Q(handle_expires_at=None) | Q(handle_expires_at__lt=timezone.now())
    erase(Reference.objects.filter(no_handle, pk=reference_id))


def _add_handle(user: User, sha256: str, size_bytes: int, upload_digest: str = "") -> Reference:
    return _add(
        user,
        UPLOAD_URL_LIFETIME,  # until its file arrives
        sha256=sha256,
        size_bytes=size_bytes,
        max_seconds=UPLOAD_SECONDS,
        upload_digest=upload_digest,
        handle_expires_at=timezone.now() + HANDLE_LIFETIME,
    )


@transaction.atomic
def _add(user: User, lifetime: timedelta = UNUSED_LIFETIME, **fields: object) -> Reference:
    reference = Reference(user=user, erase_at=timezone.now() + lifetime, **fields)
    allowed_mebibytes = System.lock().upload_mebibytes_per_user
    require_open(user)
    held = unsaved(Reference.objects.filter(user=user)).aggregate(
        files=Count("pk"), size=Sum("size_bytes", default=0)
    )
    if held["files"] >= _MAX_UNSAVED or held["size"] + reference.size_bytes > allowed_mebibytes * 2**20:
        raise Refusal(
            Code.CAPACITY_FULL,
            f"An account may hold {_MAX_UNSAVED} files and {allowed_mebibytes} MiB of audio that no saved "
            "voice uses. Each is erased after 48 hours.",
            retry_after_seconds=3600,
        )
    reference.save(force_insert=True)
    return reference


def _fill_handle(reference: Reference, data: bytes, clip: Clip) -> Reference:
    if not Reference.objects.filter(pk=reference.pk).update(erase_at=reference.created_at + UNUSED_LIFETIME):
        raise _expired_upload()
    return _fill(reference, data, clip)


def _expired_upload() -> Refusal:
    return not_found("This upload URL is unknown or has expired. Get another from prepare_voice_reference.")


def _fill(reference: Reference, data: bytes, clip: Clip) -> Reference:
    name = default_storage.save(f"references/{new_id()}.{clip.extension}", ContentFile(data))
    if not Reference.objects.filter(pk=reference.pk, file="").update(file=name, mime_type=clip.mime_type):
        default_storage.delete(name)  # a retry of the same upload came first
    reference.refresh_from_db()
    return reference
