"""Sending a stored file, whole or by range, in constant memory."""

import logging
import re
import tempfile
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO

from django.core.files.storage import default_storage
from django.http import HttpRequest, HttpResponse, HttpResponseBase, JsonResponse, StreamingHttpResponse
from django.utils import timezone
from django.views.decorators.http import require_safe

from speech import captions, links
from speech.api.errors import error_response
from speech.audio.encoding import write_file
from speech.audio.formats import FORMATS
from speech.models import Recording, Transcript
from speech.recordings import read_samples
from system.errors import Code, Refusal
from system.threads import Lane

logger = logging.getLogger(__name__)

_downloads, _conversions = Lane("downloads", 8), Lane("conversions", 2)

_BLOCK_BYTES = 2**19
_ONE_RANGE = re.compile(r"bytes=(?:(\d{1,18})-(\d{0,18})|-(\d{1,18}))", re.ASCII | re.IGNORECASE)


AUDIO_REPLY = {
    "responses": {200: {"description": "The audio", "content": {f.mime_type: {} for f in FORMATS.values()}}}
}


@dataclass(frozen=True)
class Stored:
    open: Callable[[], IO[bytes]]
    size_bytes: int
    mime_type: str
    name: str  # ours, never a user's

    @classmethod
    def of(cls, recording: Recording) -> "Stored":
        return cls._audio(
            recording, recording.format, partial(default_storage.open, recording.file), recording.size_bytes
        )

    @classmethod
    def converted(cls, recording: Recording, format: str) -> "Stored":
        file = tempfile.TemporaryFile()  # noqa: SIM115  (sending it closes it)
        write_file(read_samples(recording), format, file)
        return cls._audio(recording, format, lambda: file, file.seek(0, 2))

    @classmethod
    def _audio(
        cls, recording: Recording, format: str, opener: Callable[[], IO[bytes]], size: int
    ) -> "Stored":
        return cls(opener, size, FORMATS[format].mime_type, audio_name(recording.id, format))


def audio_name(id: str, format: str) -> str:
    return f"voicebooth-{id[:8]}.{format}"


def inline(name: str) -> str:
    """A Content-Disposition."""
    return f'inline; filename="{name}"'


@require_safe
async def download(request: HttpRequest, token: str) -> HttpResponseBase:
    """A link's audio or, by the name after its token, its captions."""
    token, _, name = token.partition("/")
    link = await _downloads.run(links.find, token)
    response: HttpResponseBase
    if link is None or (name and name not in captions.FILES):
        response = JsonResponse(
            {"detail": "There is no such link, or its recording was deleted."}, status=404
        )
    elif link.recording is None or link.expires_at <= timezone.now():
        response = JsonResponse({"detail": "This link has expired."}, status=410)
    elif name:
        response = await _downloads.run(_captions, link.recording, name)
    else:
        response = await send_recording(request, link.recording)
    response["Cache-Control"] = "private, no-store"
    # The token is the whole permission, so a player on any site may use it.
    response["Access-Control-Allow-Origin"] = "*"
    return response


def _captions(recording: Recording, name: str) -> HttpResponse:
    write, content_type = captions.FILES[name]
    sentences = Transcript.objects.filter(recording=recording).values_list("sentences", flat=True).first()
    disposition = inline(f"voicebooth-{recording.id[:8]}{Path(name).suffix}")
    return HttpResponse(write(sentences or []), content_type, headers={"Content-Disposition": disposition})


async def send_recording(
    request: HttpRequest, recording: Recording, format: str | None = None
) -> HttpResponseBase:
    if format and format != recording.format:
        return await send_file(request, await _conversions.run(Stored.converted, recording, format))
    return await send_file(request, Stored.of(recording))


async def send_file(request: HttpRequest, stored: Stored) -> HttpResponseBase:
    size = stored.size_bytes
    wanted = None if request.method == "POST" else _byte_range(request.headers.get("Range", ""), size)
    if wanted is not None and not wanted:
        return HttpResponse(status=416, headers={"Content-Range": f"bytes */{size}"})
    span = wanted or range(size)
    headers = {
        "Content-Type": stored.mime_type,
        "Content-Length": str(len(span)),
        "Content-Disposition": inline(stored.name),
        "Accept-Ranges": "bytes",
        "Cache-Control": "private, no-store",
    }
    if wanted:
        headers["Content-Range"] = f"bytes {span.start}-{span.stop - 1}/{size}"
    status = 206 if wanted else 200
    if request.method == "HEAD":
        return HttpResponse(status=status, headers=headers)
    try:
        file = await _downloads.run(stored.open)
    except FileNotFoundError:
        logger.error("%s is missing from the storage. Run `doctor`.", stored.name)
        missing = Refusal(Code.UNAVAILABLE, "The recording's file is missing. Tell the operator.")
        return error_response(request, missing)
    return StreamingHttpResponse(_blocks(file, span), status=status, headers=headers)


def _byte_range(header: str, size: int) -> range | None:
    """Empty if it lies past the end. None for anything but one valid range, which HTTP lets us ignore."""
    if not (found := _ONE_RANGE.fullmatch(header.strip())):
        return None
    first, last, tail = found.groups()
    if tail:
        return range(max(size - int(tail), 0), size)
    if last and int(last) < int(first):
        return None
    return range(int(first), min(int(last) + 1, size) if last else size)


async def _blocks(file: IO[bytes], span: range) -> AsyncIterator[bytes]:
    with file:
        file.seek(span.start)
        for start in span[::_BLOCK_BYTES]:
            yield await _downloads.run(file.read, min(_BLOCK_BYTES, span.stop - start))
