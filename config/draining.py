"""Daphne cancels every request when it is told to stop. This lets them finish first."""

import asyncio
from functools import cached_property
from typing import Any

from daphne.server import Server  # isort: skip  (it must choose Twisted's reactor first)
from daphne.http_protocol import WebRequest
from twisted.internet.defer import Deferred

_DRAIN_SECONDS = 4
_POLL_SECONDS = 0.05


class DrainingServer(Server):
    @cached_property
    def ports(self) -> list[Any]:
        """Whoever listens on its behalf adds the port here."""
        return []

    def kill_all_applications(self) -> Deferred[None]:
        return Deferred.fromFuture(asyncio.ensure_future(self._drain()))

    async def _drain(self) -> None:
        for port in self.ports:
            port.stopReading()
        loop = asyncio.get_running_loop()
        deadline = loop.time() + _DRAIN_SECONDS
        while self._is_answering() and loop.time() < deadline:
            await asyncio.sleep(_POLL_SECONDS)
        await asyncio.sleep(_POLL_SECONDS)  # for the last reply to leave its buffer
        await super().kill_all_applications().asFuture(loop)

    def _is_answering(self) -> bool:
        return any(
            isinstance(protocol, WebRequest) and "disconnected" not in details
            for protocol, details in self.connections.items()
        )
