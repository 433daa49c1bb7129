"""Daphne, with what it lacks: a cap on bodies as they arrive, and writes that wait for a slow reader."""

import asyncio
import gc
import io
import json
import socket
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from daphne.server import twisted_loop  # isort: skip  (it must choose Twisted's reactor first)
from daphne import http_protocol
from django.conf import settings
from twisted.internet import reactor
from twisted.internet.endpoints import AdoptedStreamServerEndpoint

from config import bodies
from config.asgi import application
from config.draining import DrainingServer
from system.errors import Refusal, invalid
from system.threads import in_thread

STALLED_READER_SECONDS = 60
_THREADS = 16
# A client that is still sending would lose our answer to a reset, so it gets a moment to read it.
_LINGER_SECONDS = 2
_CLOSING_SECONDS = 10
_SMALL_BODY_BYTES = 2**16


class _Request(http_protocol.WebRequest):
    def __init__(self, channel: Any, *args: Any) -> None:
        # Twisted would parse forms on the event loop, and Django parses them again anyway.
        super().__init__(channel, *args, parsePOSTFormSubmission=False)
        self._room_bytes = settings.DATA_UPLOAD_MAX_MEMORY_SIZE
        self._refused = False
        self.writable = asyncio.Event()
        self.writable.set()

    def gotLength(self, length: int | None) -> None:
        super().gotLength(length)
        # The request has no path of its own until its body is here.
        if self.channel._path.decode("latin-1").startswith(settings.AUDIO_UPLOAD_PATHS):
            self._room_bytes = settings.AUDIO_UPLOAD_MAX_BYTES
        if length and length > self._room_bytes:
            self._refuse_size()

    def handleContentChunk(self, data: bytes) -> None:
        if not self._refused and self.content.tell() + len(data) > self._room_bytes:
            self._refuse_size()
        if not self._refused:
            super().handleContentChunk(data)

    def _refuse_size(self) -> None:
        too_large = invalid(f"The request's body is over the limit of {self._room_bytes:,} bytes.")
        self._refuse("413 Content Too Large", too_large)

    def _refuse(self, status: str, refusal: Refusal) -> None:
        self._refused = True
        self.requestHeaders.removeHeader(b"Expect")
        body = json.dumps({"detail": refusal.message, "code": refusal.code, "error": refusal.as_json()})
        head = [f"HTTP/1.1 {status}", "Content-Type: application/json", "Connection: close"]
        if refusal.retry_after_seconds:
            head.append(f"Retry-After: {refusal.retry_after_seconds}")
        self.transport.write("\r\n".join([*head, f"Content-Length: {len(body)}", "", body]).encode())
        twisted_loop.call_later(_LINGER_SECONDS, self.transport.abortConnection)

    def process(self) -> None:
        if self._refused:
            self.channel.loseConnection()
        elif (size_bytes := self.content.seek(0, io.SEEK_END)) <= _SMALL_BODY_BYTES:
            self._start()
        elif b"websocket" in map(bytes.lower, self.requestHeaders.getRawHeaders(b"Upgrade", [])):
            # Daphne never finishes such a request, so its room would never be given back.
            self._refuse("400 Bad Request", invalid("A WebSocket handshake has no body."))
            self.channel.loseConnection()
        else:
            self._admission = asyncio.create_task(self._start_if_room(size_bytes))

    async def _start_if_room(self, size_bytes: int) -> None:
        """A large body waits on disk until here. From here to its reply, it is in memory."""
        credentials = (self.path, self.getHeader(b"Authorization"), self.getHeader(b"Cookie"))
        sender = await in_thread(bodies.sender_of, *((raw or b"").decode("latin-1") for raw in credentials))
        if self.channel is None:  # the client has left
            return
        try:
            bodies.hold(sender, size_bytes)
        except Refusal as no_room:
            self._refuse("429 Too Many Requests", no_room)
            self.channel.loseConnection()
        else:
            self.notifyFinish().addBoth(lambda _: bodies.release(sender, size_bytes))
            self._start()

    def _start(self) -> None:
        self.transport.setTcpNoDelay(True)  # small writes are the first audio, and events
        if not self.requestHeaders.hasHeader(b"Upgrade"):
            self.registerProducer(self, streaming=True)
        super().process()

    def finish(self) -> None:
        if self.producer:
            self.unregisterProducer()
        super().finish()

    def handle_exception(self, exception: BaseException) -> None:
        if not self._response_started:
            super().handle_exception(exception)
        elif not self.finished:
            self.transport.abortConnection()  # the only way left to tell the client that it is incomplete

    def pauseProducing(self) -> None:
        self.writable.clear()

    def resumeProducing(self) -> None:
        self.writable.set()

    stopProducing = resumeProducing


class _Server(DrainingServer):
    async def handle_reply(self, protocol: Any, message: dict[str, Any]) -> None:
        await super().handle_reply(protocol, message)
        if message.get("more_body") and not protocol.writable.is_set():
            try:
                await asyncio.wait_for(protocol.writable.wait(), STALLED_READER_SECONDS)
            except TimeoutError:
                protocol.transport.abortConnection()


def run_web(listener: socket.socket) -> None:
    http_protocol.WebRequest = _Request
    twisted_loop.set_default_executor(ThreadPoolExecutor(_THREADS))
    listener.setblocking(False)
    # Named as an endpoint, the socket would go through Daphne's plugin, which takes IPv4 only.
    endpoint = AdoptedStreamServerEndpoint(reactor, listener.fileno(), listener.family)
    listener.detach()
    server = _Server(application, endpoints=["adopted"], request_buffer_size=2**16, server_name="")
    server.endpoints = []

    def listen() -> None:
        # Autobahn rounds its own 1 s down to the clock's next second, and a page can miss the closing code.
        server.ws_factory.setProtocolOptions(closeHandshakeTimeout=_CLOSING_SECONDS)
        endpoint.listen(server.http_factory).addCallback(server.ports.append)

    server.ready_callable = listen
    gc.freeze()  # what was imported stays for good, and need not be searched for cycles again
    server.run()
