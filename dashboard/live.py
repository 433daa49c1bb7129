"""A WebSocket that follows one request. It opens with the present state, so reconnecting misses nothing."""

import asyncio
from typing import Any

from channels.generic.websocket import AsyncJsonWebsocketConsumer
from django.http import QueryDict

from accounts.callers import Caller
from dashboard.progress import unfinished
from speech.models import Job
from speech.receipts import receipt
from speech.voiceovers import find_job
from speech.waiting import wait_for
from system.errors import Refusal
from system.origins import is_allowed_host, is_allowed_origin, public_origin
from system.threads import in_thread

# After any other closing, the page connects again.
ENDED, SIGNED_OUT, NOT_FOUND = 4000, 4401, 4404


def _named_job(caller: Caller, query: QueryDict) -> Job:
    """A preview or a design has no request id to give, so it is followed as the latest of its kind."""
    latest = unfinished(caller, kind=query.get("kind", "")) if "kind" in query else []
    return latest[0] if latest else find_job(caller, query.get("request_id", ""))


class Follower(AsyncJsonWebsocketConsumer):
    following: "asyncio.Task[None] | None" = None

    async def connect(self) -> None:
        headers = {name: value.decode("latin-1") for name, value in self.scope["headers"]}
        host, origin = headers.get(b"host", ""), headers.get(b"origin", "")
        if not (origin and is_allowed_host(host) and is_allowed_origin(origin, host)):
            return await self.close()
        # A page learns why it was turned away only from a socket that has opened.
        await self.accept()
        if not self.scope["user"].is_authenticated:
            return await self.close(SIGNED_OUT)
        caller = Caller(self.scope["user"], public_origin(host))
        try:
            job = await in_thread(_named_job, caller, QueryDict(self.scope["query_string"]))
        except Refusal:
            return await self.close(NOT_FOUND)
        self.following = asyncio.create_task(self._follow(caller, job))
        return None

    async def receive(self, *_: Any, **__: Any) -> None:
        """The page has nothing to say."""

    async def disconnect(self, code: int) -> None:
        if self.following:
            self.following.cancel()

    async def _follow(self, caller: Caller, job: Job) -> None:
        sent = None

        async def tell(job: Job) -> None:
            nonlocal sent
            state = await in_thread(receipt, caller, job, with_recording=False)
            if state != sent:
                sent = state
                await self.send_json(state.model_dump(include={"status", "progress", "activity"}))

        code = None
        try:
            await tell(await wait_for(job.id, on_progress=tell))
            code = ENDED
        except Job.DoesNotExist:  # it went with its account
            code = NOT_FOUND
        finally:
            await self.close(code)
