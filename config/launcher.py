"""Daphne, with what it lacks: a cap on bodies as they arrive, and writes that wait for a slow reader."""

import asyncio
import gc
import socket
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from daphne.server import twisted_loop  # isort: skip  (it must choose Twisted's reactor first)
from daphne import http_protocol
from twisted.internet import reactor
from twisted.internet.endpoints import AdoptedStreamServerEndpoint

from config.asgi import application
from config.draining import DrainingServer
from config.receiving import BoundedRequest

STALLED_READER_SECONDS = 60
_THREADS = 16
_CLOSING_SECONDS = 10


class _Request(BoundedRequest):
    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        self.writable = asyncio.Event()
        self.writable.set()

    def start(self) -> None:
        self.transport.setTcpNoDelay(True)  # small writes are the first audio, and events
        if not self.requestHeaders.hasHeader(b"Upgrade"):
            self.registerProducer(self, streaming=True)
        super().start()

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
