"""Which hosts and addresses a reference URL may lead to."""

from collections.abc import Sequence
from ipaddress import ip_address

import httpx2

from system.addresses import Reach
from system.errors import invalid


def permitted_reach(url: httpx2.URL, allowed_hosts: Sequence[str], lan: bool) -> set[Reach]:
    """Refuses a host that is not listed. Only an entry without `*` vouches for a private address."""
    host, port = _canonical(url), url.port or (443 if url.scheme == "https" else 80)
    patterns = [name for name, only_port in map(_entry, allowed_hosts) if only_port in (None, port)]
    if host in patterns and "*" not in host:
        return {Reach.PUBLIC, Reach.LAN, Reach.LOOPBACK}
    if any(name == "*" or (name.startswith("*.") and host.endswith(name[1:])) for name in patterns):
        return {Reach.PUBLIC, Reach.LAN} if lan else {Reach.PUBLIC}
    raise invalid(f"{url.netloc.decode()} is not among this server's allowed hosts. Upload the file instead.")


def _entry(entry: str) -> tuple[str, int | None]:
    """An allow-list entry's host pattern and port. One that cannot be read matches nothing."""
    entry = entry.strip()
    if entry.count(":") > 1 and "[" not in entry:
        entry = f"[{entry}]"
    wildcard = "*." if entry.startswith("*.") else ""
    try:
        url = httpx2.URL("//" + entry.removeprefix(wildcard))
    except httpx2.InvalidURL:
        return "", None
    return wildcard + _canonical(url), url.port


def _canonical(url: httpx2.URL) -> str:
    host = url.raw_host.decode().lower().removesuffix(".")
    try:
        return str(ip_address(host))
    except ValueError:
        return host
