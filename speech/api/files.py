"""Sending a stored recording, whole or by range, in constant memory."""

import re
from collections.abc import AsyncIterator
from typing import IO

from django.core.files.storage import default_storage
from django.http import HttpRequest, HttpResponse, HttpResponseBase, JsonResponse, StreamingHttpResponse
from django.utils import timezone
from django.views.decorators.http import require_safe

from speech import links
from speech.audio.formats import FORMATS
from speech.models import Recording
from system.threads import in_thread

_BLOCK_BYTES = 2**19
_ONE_RANGE = re.compile(r"bytes=(?:(\d{1,18})-(\d{0,18})|-(\d{1,18}))", re.ASCII | re.IGNORECASE)


@require_safe
async def download(request: HttpRequest, token: str) -> HttpResponseBase:
    link = await in_thread(links.find, token)
    response: HttpResponseBase
    if link is None:
        response = JsonResponse(
            {"detail": "There is no such link, or its recording was deleted."}, status=404
        )
    elif link.recording is None or link.expires_at <= timezone.now():
        response = JsonResponse({"detail": "This link has expired."}, status=410)
    else:
        response = await send_recording(request, link.recording)
    response["Cache-Control"] = "private, no-store"
    # The token is the whole permission, so a player on any site may use it.
    response["Access-Control-Allow-Origin"] = "*"
    return response


async def send_recording(request: HttpRequest, recording: Recording) -> HttpResponseBase:
    size, audio = recording.size_bytes, FORMATS[recording.format]
    wanted = None if request.method == "POST" else _byte_range(request.headers.get("Range", ""), size)
    if wanted is not None and not wanted:
        return HttpResponse(status=416, headers={"Content-Range": f"bytes */{size}"})
    span = wanted or range(size)
    headers = {
        "Content-Type": audio.mime_type,
        "Content-Length": str(len(span)),
        "Content-Disposition": f'inline; filename="voicebooth-{recording.id[:8]}.{audio.extension}"',
        "Accept-Ranges": "bytes",
    }
    if wanted:
        headers["Content-Range"] = f"bytes {span.start}-{span.stop - 1}/{size}"
    status = 206 if wanted else 200
    if request.method == "HEAD":
        return HttpResponse(status=status, headers=headers)
    file = await in_thread(default_storage.open, recording.file)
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
            yield await in_thread(file.read, min(_BLOCK_BYTES, span.stop - start))
