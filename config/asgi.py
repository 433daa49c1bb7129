"""The whole server as one ASGI app."""

from channels.auth import AuthMiddlewareStack
from channels.routing import ProtocolTypeRouter, URLRouter
from channels.security.websocket import WebsocketDenier
from django.conf import settings
from django.core.asgi import get_asgi_application
from django.urls import Resolver404, path, re_path, resolve
from starlette.middleware.cors import CORSMiddleware
from starlette.types import ASGIApp, Receive, Scope, Send

from config.sessionless import SessionlessHandler, needs_no_session
from config.static import StaticFiles
from dashboard.live import Follower
from mcp_app.endpoint import Endpoint
from operations.observing import observed


def _mcp(path: str, *, advanced: bool) -> ASGIApp:
    return CORSMiddleware(
        Endpoint(path, advanced=advanced),
        allow_origins=settings.ALLOWED_ORIGINS,
        allow_methods=["GET", "POST", "DELETE"],
        allow_headers=["*"],
        expose_headers=["WWW-Authenticate", "Retry-After"],
    )


_django: ASGIApp = get_asgi_application()  # type: ignore[assignment]
_sessionless: ASGIApp = SessionlessHandler()  # type: ignore[assignment]
_static = StaticFiles()
_endpoints = {"/mcp": _mcp("/mcp", advanced=False), "/mcp/advanced": _mcp("/mcp/advanced", advanced=True)}


async def _http(scope: Scope, receive: Receive, send: Send) -> None:
    path = scope["path"]
    django = _sessionless if needs_no_session(scope) else _django
    app = _static if path.startswith(settings.STATIC_URL) else _endpoints.get(path.rstrip("/"), django)
    await app(scope, receive, send)


def _route_of(path: str) -> str:
    if path.startswith(settings.STATIC_URL):
        return settings.STATIC_URL
    if path.rstrip("/") in _endpoints:
        return path.rstrip("/")
    try:
        return f"/{resolve(path).route}"
    except Resolver404:
        return "unknown"


_sockets = URLRouter(
    [
        path("dashboard/live", AuthMiddlewareStack(Follower.as_asgi())),
        re_path("", WebsocketDenier.as_asgi()),
    ]
)
application = ProtocolTypeRouter({"http": observed(_http, _route_of), "websocket": _sockets})
