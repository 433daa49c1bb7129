"""Sharing out a web process's memory and disk for large request bodies."""

from collections import Counter
from contextlib import suppress

from django.conf import settings
from django.contrib.auth import SESSION_KEY
from django.contrib.sessions.backends.db import SessionStore
from django.http import parse_cookie

from accounts.keys import caller_for_key
from accounts.oauth.tokens import holder_id
from system.errors import Code, Refusal
from system.overloads import overloads
from voices.references.store import awaited_upload

_UPLOAD_PATH = "/tts/uploads/"

Sender = int | None  # an account's id; all strangers are one sender


def sender_of(path: str, authorization: str, cookies: str) -> Sender:
    """Whose share a body counts against. It grants nothing: the route authenticates the request itself."""
    with suppress(Exception):  # the route meets the same, and has the answer
        if path.startswith(_UPLOAD_PATH):
            return awaited_upload(path.removeprefix(_UPLOAD_PATH)).user_id
        if authorization:
            token = authorization.strip().partition(" ")[2].strip()
            caller = caller_for_key(token, origin="")
            return caller.user.pk if caller else holder_id(token)
        session = SessionStore(parse_cookie(cookies).get(settings.SESSION_COOKIE_NAME))
        if user_id := session.get(SESSION_KEY):
            return int(user_id)
    return None


class Room:
    def __init__(self, size_bytes: int) -> None:
        self._size_bytes = size_bytes
        self._held_bytes: Counter[Sender] = Counter()

    def hold(self, sender: Sender, size_bytes: int) -> None:
        """Or refuse. A sender may come to hold as much as is free now, so one alone stops at about half."""
        if self._held_bytes[sender] + size_bytes > self._size_bytes - self._held_bytes.total():
            overloads["bodies"] += 1
            message = "Too many large requests are under way. Send the same request again shortly."
            raise Refusal(Code.CAPACITY_FULL, message, retry_after_seconds=2)
        self._held_bytes[sender] += size_bytes

    def release(self, sender: Sender, size_bytes: int) -> None:
        self._held_bytes[sender] -= size_bytes
        if not self._held_bytes[sender]:
            del self._held_bytes[sender]


disk = Room(settings.BODIES_ON_DISK_MAX_BYTES)
memory = Room(settings.BODIES_IN_MEMORY_MAX_BYTES)
