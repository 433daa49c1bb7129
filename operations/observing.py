"""Each HTTP request gets an id, a log line and a place in the metrics."""

import logging
import secrets
import time
from collections.abc import Callable
from http import HTTPMethod

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from operations import metrics
from system.logs import log_id

logger = logging.getLogger(__name__)

_CLIENT_LEFT = 499


def observed(app: ASGIApp, route_of: Callable[[str], str]) -> ASGIApp:
    """A request is known by its route's pattern, since its path and query may hold a token or a search."""

    async def observe(scope: Scope, receive: Receive, send: Send) -> None:
        own_id, started, status = secrets.token_hex(8), time.monotonic(), _CLIENT_LEFT
        log_id.set(own_id)
        route = route_of(scope["path"])
        method = scope["method"] if scope["method"] in HTTPMethod.__members__ else "OTHER"

        async def send_with_id(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [*message.get("headers", ()), (b"X-Log-Id", own_id.encode())]
                metrics.first_byte_seconds.labels(route).observe(time.monotonic() - started)
            await send(message)

        try:
            await app(scope, receive, send_with_id)
        except Exception:
            status = 500
            raise
        finally:
            metrics.requests.labels(method, route, status).inc()
            logger.info("%s %s %s in %.0f ms", method, route, status, (time.monotonic() - started) * 1000)

    return observe
