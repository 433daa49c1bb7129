"""Strict readers for the VOICEBOOTH_* variables. A bad value stops the boot and names the variable."""

import os
import secrets
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from django.core.exceptions import ImproperlyConfigured
from filelock import FileLock

from system.origins import clean_origin


def _refuse(name: str, expected: str) -> NoReturn:
    raise ImproperlyConfigured(f"VOICEBOOTH_{name} must be {expected}.")


def text(name: str, default: str = "") -> str:
    return os.environ.get(f"VOICEBOOTH_{name}", default).strip()


def items(name: str, default: str = "") -> list[str]:
    return [item.strip() for item in text(name, default).split(",") if item.strip()]


def folder(name: str, default: Path) -> Path:
    path = Path(text(name) or default).expanduser().resolve()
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


def origins(name: str) -> list[str]:
    try:
        return [clean_origin(item) for item in items(name)]
    except ValueError:
        _refuse(name, "like https://speech.example.com, with no path")


def secret_key(data_dir: Path) -> str:
    path = data_dir / "secret_key"
    with FileLock(data_dir / "secret_key.lock"):
        if not path.exists() or not path.stat().st_size:
            path.touch(mode=0o600)
            path.write_text(secrets.token_urlsafe(50))
    return path.read_text().strip()
