"""Daphne takes in any body before the app sees it. This bounds its size, its pace and the room for all."""

import asyncio
import io
import json
from contextlib import ExitStack
from tempfile import SpooledTemporaryFile
from typing import Any

from daphne.server import twisted_loop  # isort: skip  (it must choose Twisted's reactor first)
from daphne.http_protocol import WebRequest
from django.conf import settings

from config import bodies
from system.errors import Code, Refusal, invalid
from system.threads import in_thread

_SMALL_BODY_BYTES = 2**16
# A body that is still arriving must grow by this much in each such period.
PACE_BYTES, PACE_SECONDS = 2**18, 60
# A client that is still sending would lose our answer to a reset, so it gets a moment to read it.
_LINGER_SECONDS = 2


class BoundedRequest(WebRequest):
    """A large body waits on disk until it is whole. From then to its reply, it is in memory."""

    def __init__(self, channel: Any, *args: Any) -> None:
        # Twisted would parse forms on the event loop, and Django parses them again anyway.
        super().__init__(channel, *args, parsePOSTFormSubmission=False)
        self._limit_bytes = settings.DATA_UPLOAD_MAX_MEMORY_SIZE
        self._refused = False
        self._arrival = ExitStack()  # what to undo once the body is whole, refused or abandoned
        self._admission: asyncio.Task[bodies.Sender] | None = None

    def start(self) -> None:
        super().process()

    def gotLength(self, length: int | None) -> None:
        # Twisted reads 64 KiB at a time, so nothing reaches the disk before it has been given room.
        self.content = SpooledTemporaryFile(2 * _SMALL_BODY_BYTES)  # noqa: SIM115 (Twisted closes it)
        # The request has no path of its own until its body is here.
        self._route = self.channel._path.decode("latin-1").partition("?")[0]
        if self._route.startswith(settings.AUDIO_UPLOAD_PATHS):
            self._limit_bytes = settings.AUDIO_UPLOAD_MAX_BYTES
        self._expected_bytes = length or self._limit_bytes
        if self._expected_bytes > self._limit_bytes:
            self._refuse_size()
        elif length != 0:
            self._check_pace(least_bytes=0)
            self._arrival.callback(lambda: self._next_check.cancel())

    def handleContentChunk(self, data: bytes) -> None:
        if not self._refused and self.content.tell() + len(data) > self._limit_bytes:
            self._refuse_size()
        if self._refused:
            return
        super().handleContentChunk(data)
        if self.content.tell() > _SMALL_BODY_BYTES and not self._admission:
            self.transport.pauseProducing()
            self._admission = asyncio.create_task(self._admit_to_disk())

    def process(self) -> None:
        self._arrival.close()
        if self._refused:
            self.channel.loseConnection()
        elif not self._admission:
            self.start()
        else:
            self._starting = asyncio.create_task(self._admit_to_memory(self._admission))

    def connectionLost(self, reason: Any) -> None:
        self._arrival.close()
        super().connectionLost(reason)

    def _check_pace(self, least_bytes: int) -> None:
        if (arrived_bytes := self.content.tell()) < least_bytes:
            message = "The request's body is arriving too slowly. Send it again over a better connection."
            self._refuse("408 Request Timeout", Refusal(Code.UNAVAILABLE, message))
        else:
            self._next_check = twisted_loop.call_later(
                PACE_SECONDS, self._check_pace, arrived_bytes + PACE_BYTES
            )

    async def _admit_to_disk(self) -> bodies.Sender:
        headers = ((self.getHeader(name) or b"").decode("latin-1") for name in (b"Authorization", b"Cookie"))
        sender = await in_thread(bodies.sender_of, self._route, *headers)
        if self.channel is not None:  # or the client has left
            self.transport.resumeProducing()
            if self._hold(bodies.disk, sender, self._expected_bytes):
                self._arrival.callback(bodies.disk.release, sender, self._expected_bytes)
        return sender

    async def _admit_to_memory(self, admission: "asyncio.Task[bodies.Sender]") -> None:
        sender = await admission
        self._arrival.close()  # the body may have been whole before it was given its room
        if self.channel is None:
            return
        if b"websocket" in map(bytes.lower, self.requestHeaders.getRawHeaders(b"Upgrade", [])):
            # Daphne never finishes such a request, so its room would never be given back.
            self._refuse("400 Bad Request", invalid("A WebSocket handshake has no body."))
        if self._hold(bodies.memory, sender, size_bytes := self.content.seek(0, io.SEEK_END)):
            self.notifyFinish().addBoth(lambda _: bodies.memory.release(sender, size_bytes))
            self.start()
        else:
            self.channel.loseConnection()

    def _hold(self, room: bodies.Room, sender: bodies.Sender, size_bytes: int) -> bool:
        if not self._refused:
            try:
                room.hold(sender, size_bytes)
            except Refusal as no_room:
                self._refuse("429 Too Many Requests", no_room)
        return not self._refused

    def _refuse_size(self) -> None:
        too_large = invalid(f"The request's body is over the limit of {self._limit_bytes:,} bytes.")
        self._refuse("413 Content Too Large", too_large)

    def _refuse(self, status: str, refusal: Refusal) -> None:
        if self._refused:
            return
        self._refused = True
        self.content.truncate(0)
        self._arrival.close()
        self.requestHeaders.removeHeader(b"Expect")
        body = json.dumps({"detail": refusal.message, "code": refusal.code, "error": refusal.as_json()})
        head = [f"HTTP/1.1 {status}", "Content-Type: application/json", "Connection: close"]
        if refusal.retry_after_seconds:
            head.append(f"Retry-After: {refusal.retry_after_seconds}")
        self.transport.write("\r\n".join([*head, f"Content-Length: {len(body)}", "", body]).encode())
        twisted_loop.call_later(_LINGER_SECONDS, self.transport.abortConnection)
