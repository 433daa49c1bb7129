"""Which Voicebooth this is, whether it runs from a wheel or from a checkout."""

import hashlib
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache

from django.conf import settings

VERSION = "0.2.0"
_PACKAGES = (
    "engines",
    "system",
    "accounts",
    "voices",
    "speech",
    "mcp_app",
    "dashboard",
    "operations",
    "config",
)


@dataclass(frozen=True)
class Build:
    version: str
    id: str  # a digest of the source
    date: str  # when the source last changed on this machine


@cache
def build() -> Build:
    files = sorted(file for package in _PACKAGES for file in (settings.BASE_DIR / package).rglob("*.py"))
    digest = hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()
    changed = datetime.fromtimestamp(max(file.stat().st_mtime for file in files), UTC)
    return Build(VERSION, digest[:12], changed.date().isoformat())
