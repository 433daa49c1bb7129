"""Replies that are sent while the speech is being made."""

import json
from collections.abc import AsyncIterator
from typing import Any

from django.http import StreamingHttpResponse

from speech.audio.encoding import StreamEncoder
from speech.audio.formats import from_pcm
from system.threads import in_thread


async def encoded(pcm: AsyncIterator[bytes], format: str) -> AsyncIterator[bytes]:
    encoder = await in_thread(StreamEncoder, format)
    async for block in pcm:
        if data := await in_thread(encoder.push, from_pcm(block)):
            yield data
    if data := await in_thread(encoder.finish):
        yield data


def event(payload: dict[str, Any]) -> bytes:
    return f"data: {json.dumps(payload)}\n\n".encode()


def live_response(content: AsyncIterator[bytes], content_type: str) -> StreamingHttpResponse:
    unbuffered = {"Cache-Control": "no-store", "X-Accel-Buffering": "no"}
    return StreamingHttpResponse(content, content_type=content_type, headers=unbuffered)
