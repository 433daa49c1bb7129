"""Download links: unguessable, expiring, and good without a key."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from django.urls import reverse
from django.utils import timezone

from speech.models import Link, Recording
from system.models import System
from system.tokens import digest, new_token

MIN_TTL_SECONDS = 60
MAX_TTL_SECONDS = 86_400
LIBRARY_LINK_LIFETIME = timedelta(hours=2)


@dataclass(frozen=True)
class IssuedLink:
    url: str
    expires_at: datetime


def download_origin(origin: str) -> str:
    return System.current().download_origin or origin


def issue(recording: Recording, origin: str) -> IssuedLink:
    """A temporary recording's link ends with the recording."""
    token = new_token()
    expires_at = recording.expires_at or timezone.now() + LIBRARY_LINK_LIFETIME
    Link.objects.create(digest=digest(token), recording=recording, expires_at=expires_at)
    return IssuedLink(download_origin(origin) + reverse("download", args=[token]), expires_at)


def find(token: str) -> Link | None:
    return Link.objects.select_related("recording").filter(digest=digest(token)).first()
