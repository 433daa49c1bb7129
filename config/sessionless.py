"""Django without sessions, for links, probes and API calls that carry a key.

Under ASGI, each stock middleware goes to a thread and back twice, and in a flood every return waits for a turn
of the event loop. These requests need only the middleware that never blocks, so it runs on the loop.
"""

from typing import Any

from django.core.handlers.asgi import ASGIHandler
from django.core.handlers.exception import convert_exception_to_response
from django.http import HttpRequest, HttpResponseBase
from django.middleware.clickjacking import XFrameOptionsMiddleware
from django.middleware.common import CommonMiddleware
from django.middleware.security import SecurityMiddleware
from starlette.types import Scope

from dashboard.middleware import page_policy
from operations.middleware import Outages


def needs_no_session(scope: Scope) -> bool:
    path = scope["path"]
    has_key = any(name == b"authorization" for name, _ in scope["headers"])
    is_api = path.startswith(("/api/", "/tts/", "/v1/")) and path != "/api/docs"
    return path == "/healthz" or path.startswith("/tts/artifacts/") or (has_key and is_api)


class SessionlessHandler(ASGIHandler):
    def load_middleware(self, is_async: bool = False) -> None:
        view: Any = convert_exception_to_response(self._get_response_async)  # type: ignore[attr-defined]
        security, common = SecurityMiddleware(view), CommonMiddleware(view)
        frames = XFrameOptionsMiddleware(view)

        async def respond(request: HttpRequest) -> HttpResponseBase:
            early = security.process_request(request) or common.process_request(request)
            response: Any = early or await view(request)
            for middleware in (frames, common, security):
                response = middleware.process_response(request, response)
            return response

        self._view_middleware: list[Any] = []
        self._template_response_middleware: list[Any] = []
        self._exception_middleware = [Outages(view).process_exception]
        self._middleware_chain = convert_exception_to_response(page_policy(respond))
