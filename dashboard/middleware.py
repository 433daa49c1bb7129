"""What holds for every page: its content security policy, and its reader's time zone."""

import zoneinfo
from collections.abc import Callable
from functools import cache
from typing import Any

from asgiref.sync import iscoroutinefunction
from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.utils.decorators import sync_and_async_middleware

ZONE_COOKIE = "voicebooth_zone"

_STRICT = {
    "default-src": "'none'",
    "script-src": "'self'",
    "style-src": "'self'",
    "img-src": "'self'",
    "media-src": "'self' blob:",  # a reference is heard before it is sent
    "connect-src": "'self'",
    "form-action": "'self'",
    "base-uri": "'none'",
    "frame-ancestors": "'none'",
}


def _policy(changes: dict[str, str]) -> str:
    return "; ".join(f"{name} {sources}" for name, sources in (_STRICT | changes).items() if sources)


_POLICY = _policy({})
_POLICY_BY_PATH = {
    # Browsers apply form-action to each redirect, and signing in for an app can end at that app.
    "/sign-in/": _policy({"form-action": ""}),
    "/api/docs": _policy({"img-src": "'self' data:"}),
}


@sync_and_async_middleware
def page_policy(get_response: Callable[[HttpRequest], Any]) -> Callable[[HttpRequest], Any]:
    def respond(request: HttpRequest) -> HttpResponse:
        with timezone.override(_zone(request)):
            return _protected(request, get_response(request))

    async def respond_async(request: HttpRequest) -> HttpResponse:
        with timezone.override(_zone(request)):
            return _protected(request, await get_response(request))

    return respond_async if iscoroutinefunction(get_response) else respond


def _zone(request: HttpRequest) -> str | None:
    name = request.COOKIES.get(ZONE_COOKIE)
    return name if name and name in _zones() else None


@cache
def _zones() -> set[str]:
    return zoneinfo.available_timezones()


def _protected(request: HttpRequest, response: HttpResponse) -> HttpResponse:
    if response.get("Content-Type", "").startswith("text/html"):
        response.setdefault("Content-Security-Policy", _POLICY_BY_PATH.get(request.path, _POLICY))
    return response
