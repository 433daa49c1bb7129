"""An MCP server as an ASGI app, behind the checks that have to be answered in HTTP."""

import asyncio
import logging

import anyio
import pydantic_core
from django import db
from django.conf import settings
from mcp.server.streamable_http import check_accept_headers
from mcp.server.transport_security import TransportSecuritySettings
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.types import Message, Receive, Scope, Send

from accounts import bearer
from accounts.callers import Caller, MissingScopes
from mcp_app.server import Server, current_caller
from mcp_app.tools import Tool
from system.errors import Code, Refusal, unexpected
from system.models import System
from system.origins import is_allowed_host, is_allowed_origin, public_origin
from system.outages import outage
from system.threads import in_thread

logger = logging.getLogger(__name__)


class _Transport:
    """The SDK's side of an endpoint, which replies either in JSON or in events."""

    def __init__(self, server: Server, *, json_response: bool) -> None:
        server.streamable_http_app(
            stateless_http=True,
            json_response=json_response,
            max_request_body_size=settings.DATA_UPLOAD_MAX_MEMORY_SIZE,
            # The endpoint checks hosts and origins, by the rules that the rest of the server follows.
            transport_security=TransportSecuritySettings(enable_dns_rebinding_protection=False),
        )
        self.server = server
        self._manager: asyncio.Task[None] | None = None
        self._ready = asyncio.Event()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        # Daphne has no lifespan events, so the first request starts the SDK's session manager.
        self._manager = self._manager or asyncio.create_task(self._run_manager())
        await self._ready.wait()
        await self.server.session_manager.handle_request(scope, receive, send)

    async def _run_manager(self) -> None:
        async with self.server.session_manager.run():
            self._ready.set()
            await asyncio.Future()


class Endpoint:
    def __init__(self, path: str, *, advanced: bool) -> None:
        self.path = path
        switch = "mcp_advanced_enabled" if advanced else "mcp_enabled"
        self._switch_sql = f"SELECT 1 FROM {System._meta.db_table} WHERE {switch}"
        self._events = _Transport(Server(path, advanced=advanced), json_response=False)
        self._plain = _Transport(Server(path, advanced=advanced), json_response=True)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        try:
            body = await request.body()
        except ClientDisconnect:
            return
        try:
            admitted = await in_thread(self._admit, request, body)
        except Refusal as too_many_calls:
            admitted = _come_back(429, too_many_calls)
        except db.Error as error:
            logger.error("A call could not be admitted: %s", error)
            admitted = _come_back(503, outage(error) or unexpected())
        if isinstance(admitted, Response):
            await admitted(scope, receive, send)
            return
        unread: list[Message] = [{"type": "http.request", "body": body}]

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        caller, tool = admitted
        current_caller.set(caller)
        # Only events carry progress, but they cost more.
        _, takes_events = check_accept_headers(request)
        if takes_events and (tool is None or tool.waits):
            await self._events(scope, replay, send)
        elif tool and tool.waits:
            # In JSON, the SDK can notice a dropped connection only on the 2026 revision.
            async with anyio.create_task_group() as call:
                call.start_soon(_cancel_on_disconnect, receive, call.cancel_scope)
                await self._plain(scope, replay, send)
                call.cancel_scope.cancel()
        else:
            await self._plain(scope, replay, send)

    def _admit(self, request: Request, body: bytes) -> tuple[Caller, Tool | None] | Response:
        headers = request.headers
        host, authorization = headers.get("host", ""), headers.get("authorization", "")
        if not is_allowed_host(host):
            return _refuse(421, Code.INVALID_ARGUMENT, "This host is not in VOICEBOOTH_ALLOWED_HOSTS.")
        if "origin" in headers and not is_allowed_origin(headers["origin"], host):
            return _refuse(403, Code.INVALID_ARGUMENT, "This origin is not in VOICEBOOTH_ALLOWED_ORIGINS.")
        if not self._is_switched_on():
            message = (
                f"{self.path}/ is switched off. An operator can switch it on in the admin, under System."
            )
            return _refuse(403, Code.NO_BACKEND, message)
        origin = public_origin(host)
        caller = bearer.authenticate(authorization, origin=origin, resource_path=self.path)
        # Some clients compare the discovered resource with their own URL, trailing slash and all.
        as_called = self.path + "/" * request.scope["path"].endswith("/")
        if caller is None:
            challenge = bearer.challenge(
                origin=origin, resource_path=as_called, token_sent=bool(authorization)
            )
            return _refuse(401, Code.UNAUTHENTICATED, bearer.NOT_SIGNED_IN, {"WWW-Authenticate": challenge})
        if request.method != "POST":
            return _refuse(405, Code.INVALID_ARGUMENT, "Send MCP messages by POST.", {"Allow": "POST"})
        tool = self._tool_called(body)  # only now, so that a stranger's body is never parsed
        if caller.app and tool and (missing := caller.lacks(tool.scopes)):
            lack = MissingScopes(caller.scopes, missing)
            challenge = bearer.challenge(origin=origin, resource_path=as_called, scopes=lack.to_ask_for)
            return _refuse(403, lack.code, lack.message, {"WWW-Authenticate": challenge})
        return caller, tool

    def _is_switched_on(self) -> bool:
        """Asked on every call, so without the cost of the ORM."""
        with db.connection.cursor() as cursor:
            cursor.execute(self._switch_sql)
            return cursor.fetchone() is not None

    def _tool_called(self, body: bytes) -> Tool | None:
        try:
            message = pydantic_core.from_json(body)  # the SDK's parser, so that both see the same call
            return (
                self._events.server.tools[message["params"]["name"]]
                if message["method"] == "tools/call"
                else None
            )
        except (ValueError, LookupError, TypeError):
            return None  # the SDK has the answer to a malformed message


async def _cancel_on_disconnect(receive: Receive, call: anyio.CancelScope) -> None:
    await receive()  # the body has been read, so no other message can come
    call.cancel()


def _refuse(status: int, code: Code, message: str, headers: dict[str, str] | None = None) -> Response:
    return JSONResponse({"error": Refusal(code, message).as_json()}, status, headers)


def _come_back(status: int, refusal: Refusal) -> Response:
    return JSONResponse(
        {"error": refusal.as_json()}, status, {"Retry-After": str(refusal.retry_after_seconds or 1)}
    )
