"""Calling an OpenAI-compatible server that the operator has named. No error quotes its key."""

import asyncio
import json
import math
import re
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from email.utils import parsedate_to_datetime
from typing import Any

import httpx2

from engines.base import Busy, EngineError, Unavailable, Unsupported

_BACKOFF_SECONDS = (0.5, 2.0)  # before the second attempt and the third, which is the last
_LONGEST_RETRY_AFTER_SECONDS = 30
_RETRIED_STATUSES = {408, 409, 429, *range(500, 600)}  # those that OpenAI's own client retries
_CONNECT_SECONDS = 10


@dataclass(frozen=True)
class Reply:
    headers: httpx2.Headers
    content: bytes


@dataclass(frozen=True)
class Service:
    name: str  # as the subject of a sentence
    base_url: str
    api_key: str = field(repr=False)
    timeout_seconds: float  # for each attempt, from connecting to the last byte

    async def post(self, path: str, check_size: Callable[[int], None], **body: Any) -> Reply:
        """`check_size` hears how much of the reply has come, and may raise. A time-out is not retried."""
        request, backoffs = self._request(path, body), iter(_BACKOFF_SECONDS)
        while True:
            try:
                async with asyncio.timeout(self.timeout_seconds):
                    return await self._attempt(request, check_size)
            except TimeoutError:
                raise Busy(f"{self.name} did not answer within {self.timeout_seconds:g} s.") from None
            except Busy as failure:
                backoff, asked = next(backoffs, None), failure.retry_after_seconds or 0
                if backoff is None or asked > _LONGEST_RETRY_AFTER_SECONDS:
                    raise
            await asyncio.sleep(max(backoff, asked))

    def misconfigured(self, what: str) -> Unavailable:
        return Unavailable(f"{self.name} {what}. An operator can check its settings on the System page.")

    def _request(self, path: str, body: dict[str, Any]) -> httpx2.Request:
        headers = {"Accept-Encoding": "identity"}  # so that the cap on a reply's size holds in memory too
        if key := self.api_key.strip():
            if not (key.isascii() and key.isprintable()):
                raise self.misconfigured("has a key with invalid characters")
            headers["Authorization"] = f"Bearer {key}"
        try:
            url = httpx2.URL(self.base_url.strip())
        except httpx2.InvalidURL:
            url = httpx2.URL()
        if url.scheme not in ("http", "https") or not url.raw_host or not 0 < (url.port or 80) < 65536:
            raise self.misconfigured("has an invalid address")
        url = url.copy_with(path=(url.path.rstrip("/").removesuffix(path) or "/v1") + path)
        timeout = {"connect": _CONNECT_SECONDS}
        return httpx2.Request("POST", url, headers=headers, extensions={"timeout": timeout}, **body)

    async def _attempt(self, request: httpx2.Request, check_size: Callable[[int], None]) -> Reply:
        content = bytearray()
        try:
            # A bare transport follows no redirects and uses no proxies.
            async with httpx2.AsyncHTTPTransport() as transport:
                response = await transport.handle_async_request(request)
                async for piece in response.aiter_raw():
                    content += piece
                    check_size(len(content))
        except (httpx2.HTTPError, OSError):  # not chained: the library's messages may quote headers
            raise Busy(f"{self.name} could not be reached. Check its address on the System page.") from None
        if not response.is_success:
            raise self._failure(response, bytes(content))
        return Reply(response.headers, bytes(content))

    def _failure(self, response: httpx2.Response, content: bytes) -> EngineError:
        status = response.status_code
        if status in (401, 403):
            return self.misconfigured(f"refused the key (HTTP {status})")
        answer = ": ".join(filter(None, [f"HTTP {status}", self._reason(content)]))
        if status in (400, 413, 415, 422):
            return Unsupported(f"{self.name} refused the request with {answer}")
        if status in _RETRIED_STATUSES and not _is_lasting(response, content):
            return Busy(
                f"{self.name} answered {answer}", _seconds_in(response.headers.get("Retry-After", ""))
            )
        return self.misconfigured(f"answered {answer}")

    def _reason(self, content: bytes) -> str:
        reply = json_object(content)
        error = reply.get("error") or reply.get("detail") or reply
        reason, key = (
            str((error.get("message") if isinstance(error, dict) else error) or ""),
            self.api_key.strip(),
        )
        # Servers quote keys whole, masked or cut short. A reason with any piece of ours is left out.
        quotes_key = key and any(key[at : at + 4] in reason for at in range(max(1, len(key) - 3)))
        return "" if quotes_key else reason[:300]


def json_object(content: bytes) -> dict[str, object]:
    """Empty if it is anything else."""
    try:
        reply = json.loads(content)
    except (ValueError, RecursionError):
        return {}
    return reply if isinstance(reply, dict) else {}


def _is_lasting(response: httpx2.Response, content: bytes) -> bool:
    """OpenAI answers 429 to an account with no credit, too, and waiting does not cure that."""
    error = json_object(content).get("error")
    no_credit = isinstance(error, dict) and "insufficient_quota" in (error.get("type"), error.get("code"))
    return no_credit or response.headers.get("X-Should-Retry") == "false"


def _seconds_in(retry_after: str) -> int | None:
    if re.fullmatch(r"\d+(\.\d+)?", retry_after):
        return math.ceil(float(retry_after[:9]))
    try:
        return max(math.ceil(parsedate_to_datetime(retry_after).timestamp() - time.time()), 0)
    except ValueError:
        return None
