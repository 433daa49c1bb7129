"""Downloading a reference. Each hop is checked, and the connection goes to the address that was checked."""

import asyncio
import re
import socket
import ssl
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import aclosing, asynccontextmanager, suppress
from ipaddress import ip_address

import httpx2
from django.conf import settings

from system.addresses import Reach, reach_of
from system.errors import Code, Refusal, invalid
from voices.references.addresses import permitted_reach

_CHATGPT_DOMAIN = ".oaiusercontent.com"
_CHATGPT_AZURE_HOST = re.compile(r"oaisdmntpr[a-z0-9]+\.blob\.core\.windows\.net")
_SECONDS = 30
_SECONDS_BEFORE_NEXT_ADDRESS = 4
_ENDS_IN_A_NUMBER = re.compile(r"(^|\.)(\d+|0x[0-9a-f]*)\.?$")

Policy = Callable[[httpx2.URL], set[Reach]]


async def fetch_url(
    url: str,
    *,
    allowed_hosts: Sequence[str],
    lan: bool,
    max_bytes: int,
    max_redirects: int = 3,
    seconds: float = _SECONDS,
) -> bytes:
    if not any(entry.strip() for entry in allowed_hosts):
        raise invalid("This server does not fetch audio from URLs. Upload the file instead.")
    return await _download(
        url, lambda hop: permitted_reach(hop, allowed_hosts, lan), max_bytes, max_redirects, seconds
    )


async def fetch_chatgpt_file(url: str, *, max_bytes: int) -> bytes:
    return await _download(url, _only_chatgpt, max_bytes, 0, _SECONDS)


async def _read_at_most(response: httpx2.Response, max_bytes: int) -> bytes | None:
    """The body as sent, never decompressed, or None as soon as it proves too large."""
    if int(response.headers.get("Content-Length", 0)) > max_bytes:
        return None
    body = bytearray()
    async for piece in response.aiter_raw():
        body += piece
        if len(body) > max_bytes:
            return None
    return bytes(body)


def _only_chatgpt(url: httpx2.URL) -> set[Reach]:
    host, is_https = url.raw_host.decode(), (url.scheme, url.port or 443) == ("https", 443)
    if is_https and host.endswith(_CHATGPT_DOMAIN):
        return {Reach.PUBLIC}
    if is_https and _CHATGPT_AZURE_HOST.fullmatch(host):
        # Any Azure customer may take such a name, so it gets no more trust than any other URL.
        return permitted_reach(url, settings.AUDIO_URL_ALLOWED_HOSTS, lan=False) & {Reach.PUBLIC}
    raise invalid(
        f"Only attachments at https://*{_CHATGPT_DOMAIN}, or in ChatGPT's Azure storage, can be imported. "
        "Upload other files with prepare_voice_reference."
    )


async def _download(link: str, policy: Policy, max_bytes: int, max_redirects: int, seconds: float) -> bytes:
    # No message quotes a path or a query, which may hold a signature.
    url = httpx2.URL()
    try:
        async with asyncio.timeout(seconds):
            for _ in range(max_redirects + 1):
                url = _parse(link, url)
                async with _get(url, await _vetted_addresses(url, policy(url))) as response:
                    if not response.has_redirect_location:
                        return await _content(response, max_bytes)
                    link = response.headers["Location"]
    except TimeoutError:
        raise Refusal(Code.UNAVAILABLE, f"The download took more than {seconds:g} seconds.") from None
    except (httpx2.HTTPError, OSError) as error:
        if _is_bad_certificate(error):
            raise invalid(f"The TLS certificate of {url.host} is not trusted for that name.") from None
        raise Refusal(Code.UNAVAILABLE, f"The connection to {url.host} failed. Check the URL.") from None
    times = f" more than {max_redirects} times" if max_redirects else ""
    raise invalid(f"The URL redirects{times}. Give the file's direct address.")


def _parse(link: str, previous: httpx2.URL) -> httpx2.URL:
    try:
        url = previous.join(link.strip())
        is_valid = url.host and 0 < (80 if url.port is None else url.port) < 65536
    except (httpx2.InvalidURL, ValueError):
        raise invalid("The URL is not valid.") from None
    if url.scheme not in ("http", "https"):
        raise invalid("The URL must start with http:// or https://.")
    if url.userinfo:
        raise invalid("The URL must not hold a user name or password.")
    if not is_valid or "%" in url.host:
        raise invalid("The URL is not valid.")
    return url


async def _vetted_addresses(url: httpx2.URL, permitted: set[Reach]) -> list[str]:
    addresses = await _resolve(url.raw_host.decode())
    refused = {reach_of(ip_address(address)) for address in addresses} - permitted
    if Reach.NEVER in refused:
        raise invalid(f"{url.host} has a link-local, multicast or reserved address, which is never fetched.")
    if refused:
        raise invalid(
            f"{url.host} has a private address. Upload the file, "
            "or ask the operator to name the host in VOICEBOOTH_AUDIO_URL_ALLOWED_HOSTS."
        )
    return addresses


async def _resolve(host: str) -> list[str]:
    with suppress(ValueError):
        return [str(ip_address(host))]
    if _ENDS_IN_A_NUMBER.search(host):  # 2130706433, 0x7f.1: systems disagree on what these mean
        raise invalid("The URL is not valid. Write an IPv4 address as four decimal numbers.")
    try:
        found = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
    except (socket.gaierror, UnicodeError) as error:
        is_temporary = error.args[0] == socket.EAI_AGAIN
        code = Code.UNAVAILABLE if is_temporary else Code.INVALID_ARGUMENT
        raise Refusal(code, f"The host {host[:253]} was not found. Check the URL.") from None
    return list(dict.fromkeys(str(entry[4][0]) for entry in found))


@asynccontextmanager
async def _get(url: httpx2.URL, addresses: list[str]) -> AsyncIterator[httpx2.Response]:
    # A bare transport has no proxies, cookies or logging of URLs. A new one for each hop keeps a connection
    # that was verified for one name from serving another.
    async with httpx2.AsyncHTTPTransport() as transport:
        for address in addresses:
            is_last = address == addresses[-1]
            try:
                response = await transport.handle_async_request(_pinned(url, address, is_last))
                break
            except (httpx2.ConnectError, httpx2.ConnectTimeout) as error:
                if is_last or _is_bad_certificate(error):
                    raise
        async with aclosing(response):
            yield response


def _pinned(url: httpx2.URL, address: str, is_last: bool) -> httpx2.Request:
    headers = {"Host": url.netloc.decode(), "User-Agent": "Voicebooth", "Accept": "*/*"}
    return httpx2.Request(
        "GET",
        url.copy_with(host=address),
        headers=headers | {"Accept-Encoding": "identity"},
        extensions={
            "sni_hostname": url.raw_host.decode(),
            "timeout": {"connect": None if is_last else _SECONDS_BEFORE_NEXT_ADDRESS},
        },
    )


async def _content(response: httpx2.Response, max_bytes: int) -> bytes:
    status = response.status_code
    if status in (408, 429) or response.is_server_error:
        raise Refusal(Code.UNAVAILABLE, f"The URL's server answered HTTP {status}. Try again later.")
    if status != 200:
        raise invalid(f"The URL's server answered HTTP {status}. Check that the link is public and current.")
    if response.headers.get("Content-Encoding", "").lower() not in ("", "identity"):
        raise invalid("The URL's server sent a compressed reply unasked. Upload the file instead.")
    if (body := await _read_at_most(response, max_bytes)) is None:
        raise invalid(f"The file is larger than {max_bytes:,} bytes. Use a shorter or compressed clip.")
    return body


def _is_bad_certificate(error: BaseException | None) -> bool:
    while error and not isinstance(error, ssl.SSLCertVerificationError):
        error = error.__cause__ or error.__context__
    return error is not None
