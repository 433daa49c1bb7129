"""Wake-ups between this installation's processes.

They are hints: one may come twice or never, so whoever waits also looks at the database now and then.
With Redis they go over the channel layer. Without it, each listening process binds a datagram socket in one
private folder, and a wake-up goes to all of them.
"""

import asyncio
import hashlib
import os
import secrets
import socket
import tempfile
import threading
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Protocol

from django.conf import settings
from django.db import transaction

_lock = threading.Lock()
_callbacks: dict[Callable[[], object], str] = {}


@cache
def _folder() -> Path:
    # Not in the data folder, whose path can be longer than a socket's may be.
    installation = hashlib.sha256(f"{settings.DATA_DIR}{settings.SECRET_KEY}".encode()).hexdigest()[:16]
    return Path(tempfile.gettempdir()) / f"voicebooth-{installation}"


class _Carrier(Protocol):
    def send(self, topic: str) -> None: ...

    def listen(self, deliver: Callable[[str], None]) -> None: ...


class _Datagrams:
    def send(self, topic: str) -> None:
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as sender:
            sender.setblocking(False)
            for path in _folder().glob("*"):
                try:
                    sender.sendto(topic.encode(), str(path))
                except ConnectionRefusedError:
                    path.unlink(missing_ok=True)  # its process has died
                except OSError:
                    continue  # its buffer is full, or it has just gone

    def listen(self, deliver: Callable[[str], None]) -> None:
        _folder().mkdir(mode=0o700, exist_ok=True)
        receiver = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
        receiver.bind(str(_folder() / f"{os.getpid()}-{secrets.token_hex(2)}"))

        def receive() -> None:
            while True:
                deliver(receiver.recv(256).decode())

        threading.Thread(target=receive, name="wakeups", daemon=True).start()


@cache
def _carrier(pid: int) -> _Carrier:
    """One for each process: a forked child has no copy of its parent's threads."""
    if not settings.REDIS_URL:
        return _Datagrams()
    from system.redis_wakeups import Relay  # which imports the Redis client

    return Relay()


def notify(topic: str) -> None:
    """Wake the topic's listeners once the current transaction, if any, has committed."""
    with _lock:
        carrier = _carrier(os.getpid())
    transaction.on_commit(lambda: carrier.send(topic), robust=True)


@cache
def _start_listening(pid: int) -> None:
    _carrier(pid).listen(_deliver)


def _deliver(topic: str) -> None:
    with _lock:
        for callback, wanted in _callbacks.items():
            if wanted == topic:
                callback()


@contextmanager
def _subscription(topic: str, callback: Callable[[], object]) -> Iterator[None]:
    with _lock:
        _start_listening(os.getpid())
        _callbacks[callback] = topic
    try:
        yield
    finally:
        with _lock:
            del _callbacks[callback]


@contextmanager
def listening(topic: str) -> Iterator[Callable[[float], None]]:
    """Gives `sleep(seconds)`, which ends early if a wake-up has come since it last ended."""
    event = threading.Event()

    def sleep(seconds: float) -> None:
        event.wait(seconds)
        event.clear()

    with _subscription(topic, event.set):
        yield sleep


@contextmanager
def listening_async(topic: str) -> Iterator[Callable[[float], Awaitable[None]]]:
    event, loop = asyncio.Event(), asyncio.get_running_loop()

    async def sleep(seconds: float) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await event.wait()
        event.clear()

    with _subscription(topic, lambda: loop.call_soon_threadsafe(event.set)):
        yield sleep
