"""All of a user's data as a zip file, written as it is sent."""

import json
import zipfile
from collections.abc import AsyncIterator, Iterable, Iterator
from contextlib import suppress
from pathlib import PurePath
from typing import Any

from django.core.files.storage import default_storage
from django.core.serializers.json import DjangoJSONEncoder
from django.db.models import F, QuerySet
from django.http import HttpRequest, HttpResponseBase
from django.utils import timezone

from accounts import ledger
from accounts.callers import Caller
from accounts.models import ApiKey, Connection, Entry, User
from dashboard.pages import page
from speech.api.streams import live_response
from speech.models import Job, Recording
from system.pipes import Pipe
from system.threads import in_thread
from voices.models import Pronunciation, Reference, VoiceProfile

_BLOCK_BYTES = 2**19
_ROWS_PER_READ = 200

Member = tuple[str, Iterable[bytes]]


@page("GET")
def export(request: HttpRequest, caller: Caller) -> HttpResponseBase:
    response = live_response(_sent(_zipped(_members(caller.user))), "application/zip")
    response["Content-Disposition"] = f'attachment; filename="voicebooth-{timezone.localdate()}.zip"'
    return response


def _members(user: User) -> Iterator[Member]:
    account = {
        "username": user.username,
        "email": user.email,
        "joined_at": user.date_joined,
        "balance_micros": ledger.balance_micros(user),
    }
    yield "account.json", [_json(account)]
    tables = {
        "ledger": _each(Entry.objects.filter(user=user)),
        "requests": _each(
            Job.objects.filter(user=user),
            *("id", "request_id", "status", "charged_micros", "error_message", "created_at", "finished_at"),
        ),
        "keys": _each(ApiKey.objects.filter(user=user), "id", "name", "hint", "scopes", "created_at"),
        "apps": _each(
            Connection.objects.filter(user=user),
            *("id", "destination", "scopes", "monthly_cap_micros", "created_at"),
            name=F("client__name"),
        ),
        "pronunciations": _each(Pronunciation.objects.filter(user=user), "id", "word", "say_as"),
        "voices": _each(VoiceProfile.objects.filter(owner=user), reference=F("imitation__reference")),
    }
    for name, rows in tables.items():
        yield f"{name}.jsonl", map(_json, rows)
    for row in _each(Reference.objects.filter(user=user).exclude(file=""), "id", "file"):
        yield from _stored(f"references/{row['id']}{PurePath(row['file']).suffix}", row["file"])
    # A built-in voice's preview is nobody's own, whoever first asked for it.
    recordings = Recording.available().filter(user=user).exclude(job__kind=Job.Kind.PREVIEW)
    described = ("id", "file", "format", "voice_id", "voice_name", "engine", "seconds", "created_at")
    for row in _each(
        recordings, *described, text=F("transcript__text"), sentences=F("transcript__sentences")
    ):
        name = f"recordings/{row['created_at']:%Y-%m-%d}-{row['id']}"
        yield from _stored(f"{name}.{row['format']}", row.pop("file"))
        yield f"{name}.json", [_json(row)]


def _each(rows: QuerySet[Any], *fields: str, **related: F) -> Iterator[dict[str, Any]]:
    """No cursor stays open, since each block of the reply may be made on another thread."""
    ids = list(rows.order_by("pk").values_list("pk", flat=True))
    # By id alone: given the account too, SQLite would walk all its rows for each read.
    table = (
        rows.model.objects.annotate(**related).values(*fields, *(related if fields else ())).order_by("pk")
    )
    for first in range(0, len(ids), _ROWS_PER_READ):
        yield from list(table.filter(pk__in=ids[first : first + _ROWS_PER_READ]))


def _json(row: dict[str, Any]) -> bytes:
    return (json.dumps(row, cls=DjangoJSONEncoder, ensure_ascii=False) + "\n").encode()


def _stored(name: str, stored_as: str) -> Iterator[Member]:
    """Nothing, if it was deleted while the export ran."""
    with suppress(FileNotFoundError), default_storage.open(stored_as) as file:
        yield name, file.chunks(_BLOCK_BYTES)


def _zipped(members: Iterable[Member]) -> Iterator[bytes]:
    pipe = Pipe()
    with zipfile.ZipFile(pipe, "w") as archive:
        for name, blocks in members:
            entry = zipfile.ZipInfo(name, timezone.now().timetuple()[:6])
            with archive.open(entry, "w", force_zip64=True) as member:
                for block in blocks:
                    member.write(block)
                    if len(pipe.unsent) >= _BLOCK_BYTES:
                        yield pipe.take()
    yield pipe.take()


async def _sent(blocks: Iterator[bytes]) -> AsyncIterator[bytes]:
    while block := await in_thread(next, blocks, b""):
        yield block
