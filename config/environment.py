"""Strict readers for the VOICEBOOTH_* variables. A bad value stops the boot and names the variable."""

import secrets
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NoReturn
from urllib.parse import parse_qsl, unquote, urlsplit

import dj_database_url
from django.core.exceptions import ImproperlyConfigured
from filelock import FileLock

from config import variables
from config.variables import text
from system.origins import clean_origin


def _refuse(name: str, expected: str) -> NoReturn:
    raise ImproperlyConfigured(f"VOICEBOOTH_{name} must be {expected}.")


def items(name: str, default: str = "") -> list[str]:
    return [item.strip() for item in text(name, default).split(",") if item.strip()]


def folder(name: str, default: Path) -> Path:
    path = variables.path(name, default)
    try:
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        _refuse(name, f"a folder that this user can write to ({path}: {error.strerror})")
    return path


def count(name: str) -> int | None:
    if not (value := text(name)):
        return None
    if not value.isdecimal() or not int(value):
        _refuse(name, "a whole number above zero")
    return int(value)


def choices(name: str, allowed: Sequence[str]) -> list[str]:
    chosen = items(name)
    if not set(chosen) <= set(allowed):
        _refuse(name, f"made of {', '.join(allowed)}")
    return chosen


def choice(name: str, default: str, *others: str) -> str:
    if (value := text(name) or default) not in (default, *others):
        _refuse(name, f"one of {', '.join([default, *others])}")
    return value


def origin(name: str) -> str:
    if len(found := origins(name)) > 1:
        _refuse(name, "a single address")
    return "".join(found)


def origins(name: str) -> list[str]:
    try:
        return [clean_origin(item) for item in items(name)]
    except ValueError:
        _refuse(name, "like https://speech.example.com, with no path")


def url(name: str, example: str, *schemes: str) -> str:
    value = text(name)
    try:
        if value and urlsplit(value).scheme not in schemes:
            raise ValueError(name)
        _ = urlsplit(value).port
    except ValueError:
        _refuse(name, f"like {example}, with any special character in the password percent-encoded")
    return value


def postgresql(name: str) -> dict[str, Any] | None:
    value = url(name, "postgresql://user:password@host/voicebooth", "postgres", "postgresql")
    return dict(dj_database_url.parse(value)) if value else None


def bucket(name: str) -> dict[str, Any] | None:
    """Options for django-storages."""
    example = "s3://KEY:SECRET@bucket/folder?endpoint=https://s3.example.com&region=eu-west-1"
    if not (value := url(name, example, "s3")):
        return None
    parts = urlsplit(value)
    query = dict(parse_qsl(parts.query))
    if not parts.hostname or query.keys() - {"endpoint", "region"}:
        _refuse(name, f"like {example}")
    options = {
        "bucket_name": parts.hostname,
        "access_key": unquote(parts.username or ""),
        "secret_key": unquote(parts.password or ""),
        "endpoint_url": query.get("endpoint"),
        "region_name": query.get("region"),
    }
    return {"location": parts.path.strip("/")} | {option: given for option, given in options.items() if given}


def secret_key(name: str, data_dir: Path, *, shared: bool) -> str:
    """Processes that share a database but no disk could not agree on a key of their own making."""
    if text(name) or shared:
        if len(text(name)) < 50:
            _refuse(
                name, "the same 50 or more random characters on every machine (try `openssl rand -hex 32`)"
            )
        return text(name)
    path = data_dir / "secret_key"
    with FileLock(data_dir / "secret_key.lock"):
        if not path.exists() or not path.stat().st_size:
            path.touch(mode=0o600)
            path.write_text(secrets.token_urlsafe(50))
    return path.read_text().strip()
