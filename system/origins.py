"""The addresses under which this server is known."""

from pathlib import Path
from urllib.parse import urlsplit

from django.conf import settings
from django.http.request import HttpRequest, split_domain_port, validate_host

DEFAULT_PORT = 7860


def clean_origin(url: str) -> str:
    """`scheme://host[:port]`, or ValueError if the URL is anything more or less."""
    parts = urlsplit(url.strip().rstrip("/").lower())
    if parts.scheme not in ("http", "https") or not split_domain_port(parts.netloc)[0] or any(parts[2:]):
        raise ValueError(url)
    return f"{parts.scheme}://{parts.netloc}"


def is_allowed_host(authority: str) -> bool:
    domain, _ = split_domain_port(authority)
    return bool(domain) and validate_host(domain, settings.ALLOWED_HOSTS)


def is_allowed_origin(origin: str, host: str) -> bool:
    """Whether a page from `origin` may call the server that it reached as `host`."""
    origin = origin.lower()
    return origin in (
        f"http://{host.lower()}",
        f"https://{host.lower()}",
        settings.BASE_URL,
        *settings.ALLOWED_ORIGINS,
    )


def public_origin(host: str) -> str:
    """Where a client that sent this (allowed) Host header finds the server."""
    return settings.BASE_URL or f"http://{host}"


def origin_of(request: HttpRequest) -> str:
    return public_origin(request.get_host())


def _address_file() -> Path:
    return settings.DATA_DIR / "address"


def remember_address(origin: str) -> None:
    _address_file().write_text(origin)


def last_origin() -> str:
    """For commands, which have no request to tell them."""
    served = _address_file().read_text() if _address_file().exists() else f"http://127.0.0.1:{DEFAULT_PORT}"
    return settings.BASE_URL or served
