"""Wake-ups between machines, over the Redis channel layer."""

import asyncio
import logging
import threading
from collections.abc import Callable

from channels.layers import get_channel_layer
from redis import RedisError

logger = logging.getLogger(__name__)

_GROUP = "wakeups"
_RETRY_SECONDS = 1


class Relay:
    """It has a thread of its own, so that no request or sentence ever waits for Redis."""

    def __init__(self) -> None:
        self._layer = get_channel_layer()
        self._loop = asyncio.new_event_loop()
        self._unsent: set[str] = set()
        self._has_unsent = asyncio.Event()
        threading.Thread(target=self._loop.run_forever, name="wakeups", daemon=True).start()
        self._tasks = [asyncio.run_coroutine_threadsafe(self._publish(), self._loop)]

    def send(self, topic: str) -> None:
        self._loop.call_soon_threadsafe(self._queue, topic)

    def listen(self, deliver: Callable[[str], None]) -> None:
        self._tasks.append(asyncio.run_coroutine_threadsafe(self._receive(deliver), self._loop))

    def _queue(self, topic: str) -> None:
        self._unsent.add(topic)
        self._has_unsent.set()

    async def _publish(self) -> None:
        while await self._has_unsent.wait():
            self._has_unsent.clear()
            topics, self._unsent = list(self._unsent), set()
            try:
                await self._layer.group_send(_GROUP, {"type": "wake", "topics": topics})
            except (RedisError, OSError) as error:
                await _wait_out(error)

    async def _receive(self, deliver: Callable[[str], None]) -> None:
        while True:
            try:
                await self._layer.group_add(_GROUP, channel := await self._layer.new_channel())
                break  # from here on, the layer subscribes again by itself
            except (RedisError, OSError) as error:
                await self._layer.flush()
                await _wait_out(error)
        while True:
            for topic in (await self._layer.receive(channel))["topics"]:
                deliver(topic)


async def _wait_out(error: Exception) -> None:
    logger.warning("Redis cannot be reached (%s). Work goes on, up to a second later at each step.", error)
    await asyncio.sleep(_RETRY_SECONDS)
