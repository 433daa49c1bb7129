"""The whole server as one ASGI app."""

from asgiref.wsgi import WsgiToAsgi
from channels.auth import AuthMiddlewareStack
from channels.routing import ProtocolTypeRouter, URLRouter
from channels.security.websocket import WebsocketDenier
from django.conf import settings
from django.contrib.staticfiles import finders
from django.core.asgi import get_asgi_application
from django.urls import path, re_path
from starlette.middleware.cors import CORSMiddleware
from starlette.types import ASGIApp, Receive, Scope, Send
from whitenoise import WhiteNoise

from dashboard.live import Follower
from mcp_app.endpoint import Endpoint


def _static_files() -> ASGIApp:
    """Beside Django and not in its middleware, where WhiteNoise would make every request synchronous."""

    def missing(environ, start_response):  # type: ignore[no-untyped-def]
        start_response("404 Not Found", [("Content-Length", "0")])
        return []

    files = WhiteNoise(missing)
    for finder in finders.get_finders():
        for storage in finder.storages.values():  # type: ignore[attr-defined]
            files.add_files(storage.location, prefix=settings.STATIC_URL)
    return WsgiToAsgi(files)


def _mcp(path: str, *, advanced: bool) -> ASGIApp:
    return CORSMiddleware(
        Endpoint(path, advanced=advanced),
        allow_origins=settings.ALLOWED_ORIGINS,
        allow_methods=["GET", "POST", "DELETE"],
        allow_headers=["*"],
        expose_headers=["WWW-Authenticate"],
    )


_django: ASGIApp = get_asgi_application()  # type: ignore[assignment]
_static = _static_files()
_endpoints = {"/mcp": _mcp("/mcp", advanced=False), "/mcp/advanced": _mcp("/mcp/advanced", advanced=True)}


async def _http(scope: Scope, receive: Receive, send: Send) -> None:
    path = scope["path"]
    app = _static if path.startswith(settings.STATIC_URL) else _endpoints.get(path.rstrip("/"), _django)
    await app(scope, receive, send)


_sockets = URLRouter(
    [
        path("dashboard/live", AuthMiddlewareStack(Follower.as_asgi())),
        re_path("", WebsocketDenier.as_asgi()),
    ]
)
application = ProtocolTypeRouter({"http": _http, "websocket": _sockets})
