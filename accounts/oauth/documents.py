"""Apps whose client id is the URL of their metadata. A stranger chose that URL.

The toolkit's own fetcher is off: it would fetch for anonymous callers, and times each read instead of the whole.
"""

import socket
from contextlib import suppress
from datetime import timedelta
from ipaddress import ip_address
from urllib.parse import urlsplit

import anyio
import httpx2
from asgiref.sync import async_to_sync
from django.utils import timezone
from oauthlib.uri_validate import is_absolute_uri

from accounts.attempts import count_attempt
from accounts.models import Client, User
from accounts.oauth.clients import MAX_METADATA_BYTES, read_metadata, unusable
from system.addresses import Reach, reach_of

FETCH_SECONDS = 5.0
KEPT_FOR = timedelta(minutes=5)

_MAX_URL_LENGTH = 255
_CONNECT_SECONDS = 2


def names_a_document(client_id: str) -> bool:
    return client_id.startswith("https://")


def load_document(url: str, *, user: User) -> None:
    """Create or update the app from its document, unless that was read a moment ago."""
    if not _is_document_url(url):
        raise unusable(
            f"A client id must be an https URL of at most {_MAX_URL_LENGTH} characters, "
            "with a path and no credentials, dot segments or fragment."
        )
    if Client.objects.filter(client_id=url, cimd_expires_at__gt=timezone.now()).exists():
        return
    count_attempt("client documents by user", str(user.pk))
    metadata = read_metadata(async_to_sync(_fetch)(url))
    if metadata.client_id != url:
        raise unusable("The client_id in the app's metadata document is not that document's URL.")
    # ChatGPT prefers private_key_jwt, and falls back to a method that it lists as supported.
    methods = {metadata.token_endpoint_auth_method or "none", *metadata.token_endpoint_auth_methods_supported}
    if "none" not in methods:
        raise unusable("An app with a metadata document must support the token_endpoint_auth_method none.")
    source = {
        "registration_source": Client.RegistrationSource.CIMD,
        "cimd_expires_at": timezone.now() + KEPT_FOR,
    }
    Client.objects.update_or_create(client_id=url, defaults=metadata.client_fields() | source)


def _is_document_url(url: str) -> bool:
    if len(url) > _MAX_URL_LENGTH or not url.isprintable() or not is_absolute_uri(url):
        return False
    try:
        parts = urlsplit(url)
        plain_host = bool(parts.hostname) and parts.port != 0 and "@" not in parts.netloc
    except ValueError:
        return False
    return plain_host and bool(parts.path) and not {".", ".."} & set(parts.path.split("/"))


async def _fetch(document_url: str) -> bytes:
    with (
        suppress(OSError, UnicodeError, httpx2.HTTPError, httpx2.InvalidURL),
        anyio.move_on_after(FETCH_SECONDS),
    ):
        url = httpx2.URL(document_url)
        found = await anyio.to_thread.run_sync(
            socket.getaddrinfo, url.raw_host.decode(), None, 0, socket.SOCK_STREAM, abandon_on_cancel=True
        )
        addresses = [str(entry[4][0]) for entry in found]
        if all(reach_of(ip_address(address)) is Reach.PUBLIC for address in addresses):
            for address in addresses:
                with suppress(httpx2.ConnectError, httpx2.ConnectTimeout):
                    return await _download(url, address)
    # One answer for every cause, so that it tells nothing about the names on this network.
    raise unusable("The app's metadata document could not be fetched from a public address in time.")


async def _download(url: httpx2.URL, address: str) -> bytes:
    """From the address that was checked: a second look-up could give another. Redirects are not followed."""
    headers = {"Host": url.netloc.decode(), "Accept": "application/json", "Accept-Encoding": "identity"}
    pinned, name = url.copy_with(host=address), {"sni_hostname": url.raw_host.decode()}
    async with (
        httpx2.AsyncClient(trust_env=False, timeout=httpx2.Timeout(None, connect=_CONNECT_SECONDS)) as http,
        http.stream("GET", pinned, headers=headers, extensions=name) as reply,
    ):
        if reply.status_code != 200:
            raise unusable(f"The app's metadata document answered with HTTP {reply.status_code}.")
        body = b""
        async for chunk in reply.aiter_raw():
            body += chunk
            if len(body) > MAX_METADATA_BYTES:
                break  # read_metadata refuses it
        return body
