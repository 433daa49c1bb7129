"""WhiteNoise as an ASGI app. As middleware, it would make every request synchronous."""

import io

from django.conf import settings
from django.contrib.staticfiles import finders
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import Receive, Scope, Send
from whitenoise import WhiteNoise

from system.threads import in_thread


class StaticFiles:
    def __init__(self) -> None:
        self._whitenoise = WhiteNoise(None)
        for finder in finders.get_finders():
            for storage in finder.storages.values():  # type: ignore[attr-defined]
                self._whitenoise.add_files(storage.location, prefix=settings.STATIC_URL)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        response = await in_thread(self._respond, Request(scope))
        await response(scope, receive, send)

    def _respond(self, request: Request) -> Response:
        if not (known := self._whitenoise.files.get(request.scope["path"])):
            return Response(status_code=404)
        asked = {f"HTTP_{name.upper().replace('-', '_')}": value for name, value in request.headers.items()}
        reply = known.get_response(request.method, asked)
        with reply.file or io.BytesIO() as file:
            return Response(file.read(), int(reply.status), dict(reply.headers))
