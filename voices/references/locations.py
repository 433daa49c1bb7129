"""A reference that a request names by its path in the input folder or by its URL, or carries itself."""

import re

from django.conf import settings

from accounts.models import User
from system.errors import invalid
from system.threads import in_thread
from voices.models import Reference
from voices.references import store
from voices.references.fetching import fetch_url
from voices.references.folder import read_from_folder

MAX_BYTES = 10 * 2**20
MAX_SECONDS = 120

_URL = re.compile(r"\s*[a-z][a-z0-9+.-]*://", re.IGNORECASE)


async def from_location(user: User, location: str) -> Reference:
    return await in_thread(from_bytes, user, await read_location(user, location))


async def read_location(user: User, location: str) -> bytes:
    if not _URL.match(location):
        return await in_thread(read_input, user, location)
    return await fetch_url(
        location, allowed_hosts=settings.AUDIO_URL_ALLOWED_HOSTS, lan=user.is_superuser, max_bytes=MAX_BYTES
    )


def read_input(user: User, path: str) -> bytes:
    if _URL.match(path):
        raise invalid("ref_audio is a path in the input folder. Give a URL as reference_audio_location.")
    if not user.is_superuser:
        raise invalid("Only operators may read the server's input folder. Give a URL, or upload the file.")
    return read_from_folder(path, settings.INPUT_DIR, MAX_BYTES)


def from_bytes(user: User, data: bytes) -> Reference:
    if len(data) > MAX_BYTES:
        raise invalid(f"The reference is larger than {MAX_BYTES // 2**20} MiB. Use a shorter clip.")
    return store.keep(user, data, max_seconds=MAX_SECONDS)
