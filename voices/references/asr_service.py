"""The operator's OpenAI-compatible transcription service."""

import asyncio
import json

import httpx2

from system.errors import Code, Refusal
from voices.references.fetching import read_at_most

_SECONDS = 120  # for all attempts together
_CONNECT_SECONDS = 10
_BACKOFF_SECONDS = (0.5, 2.0)  # before the second attempt and the third, which is the last
_LONGEST_RETRY_AFTER_SECONDS = 10
_RETRIED_STATUSES = {408, 429, 500, 502, 503, 504}
_MAX_REPLY_BYTES = 1_000_000
_ASK_OPERATOR = "An operator can check its settings on the System page."


def transcribe_remotely(wav: bytes, *, base_url: str, api_key: str, model: str, language: str = "") -> str:
    """The words in `wav`, which may be none. Blocks, so call it outside the event loop."""
    key = api_key.strip()
    if not (key.isascii() and key.isprintable()):
        raise _misconfigured("has a key with invalid characters")
    fields = {"model": model.strip(), "language": language, "response_format": "json"}
    request = httpx2.Request(
        "POST",
        _endpoint(base_url),
        headers={"Accept-Encoding": "identity"} | ({"Authorization": f"Bearer {key}"} if key else {}),
        data={name: value for name, value in fields.items() if value},
        files={"file": ("reference.wav", wav, "audio/wav")},
        extensions={"timeout": {"connect": _CONNECT_SECONDS}},
    )
    try:
        # Only an asynchronous request can be held to a total deadline.
        return asyncio.run(asyncio.wait_for(_transcribe(request, key), _SECONDS))
    except TimeoutError:
        raise _unavailable(f"did not answer within {_SECONDS:g} seconds") from None


def _endpoint(base_url: str) -> httpx2.URL:
    try:
        url = httpx2.URL(base_url.strip())
    except httpx2.InvalidURL:
        url = httpx2.URL()
    if url.scheme not in ("http", "https") or not url.raw_host or not 0 < (url.port or 80) < 65536:
        raise _misconfigured("has an invalid address")
    root = url.path.rstrip("/").removesuffix("/audio/transcriptions") or "/v1"
    return url.copy_with(path=f"{root}/audio/transcriptions")


async def _transcribe(request: httpx2.Request, key: str) -> str:
    for backoff in _BACKOFF_SECONDS:
        try:
            return await _attempt(request, key)
        except Refusal as failure:
            asked = failure.retry_after_seconds or 0
            if failure.code is not Code.UNAVAILABLE or asked > _LONGEST_RETRY_AFTER_SECONDS:
                raise
        await asyncio.sleep(max(backoff, asked))
    return await _attempt(request, key)


async def _attempt(request: httpx2.Request, key: str) -> str:
    try:
        async with httpx2.AsyncHTTPTransport() as transport:
            response = await transport.handle_async_request(request)
            body = await read_at_most(response, _MAX_REPLY_BYTES)
    except (httpx2.HTTPError, OSError):  # not chained: the library's messages may quote headers
        raise _unavailable("could not be reached") from None
    reply = _json_object(body or b"")
    if not response.is_success:
        raise _refusal(response, reply, key)
    if body is None:
        raise _misconfigured("sent a reply that is too large")
    if not isinstance(text := reply.get("text"), str):
        raise _misconfigured("sent a reply without a transcript")
    return " ".join(text.split())


def _json_object(body: bytes) -> dict[str, object]:
    try:
        reply = json.loads(body)
    except (ValueError, RecursionError):
        return {}
    return reply if isinstance(reply, dict) else {}


def _refusal(response: httpx2.Response, reply: dict[str, object], key: str) -> Refusal:
    status = response.status_code
    if status in _RETRIED_STATUSES:
        asked = response.headers.get("Retry-After", "")
        return _unavailable(f"answered HTTP {status}", int(asked[:9]) if asked.isdecimal() else None)
    if status in (401, 403):
        return _misconfigured(f"refused the key (HTTP {status})")
    if status not in (400, 413, 415, 422):
        return _misconfigured(f"answered HTTP {status}")
    error = reply.get("error") or reply.get("detail") or reply
    reason = str((error.get("message") if isinstance(error, dict) else error) or "")[:300]
    # Services quote keys whole, masked or cut short. A reason with any piece of ours is left out.
    if not reason or (key and any(key[at : at + 4] in reason for at in range(max(1, len(key) - 3)))):
        reason = f"HTTP {status}"
    return Refusal(Code.INVALID_ARGUMENT, f"The transcription service refused the request: {reason}")


def _unavailable(what: str, retry_after_seconds: int | None = None) -> Refusal:
    message = f"The transcription service {what}. Try again, or give the transcript yourself."
    return Refusal(Code.UNAVAILABLE, message, retry_after_seconds=retry_after_seconds)


def _misconfigured(what: str) -> Refusal:
    return Refusal(Code.NO_BACKEND, f"The transcription service {what}. {_ASK_OPERATOR}")
