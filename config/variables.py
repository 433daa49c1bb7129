"""The few settings that are needed before Django is loaded."""

import os
from pathlib import Path

import platformdirs


def text(name: str, default: str = "") -> str:
    return os.environ.get(f"VOICEBOOTH_{name}", default).strip()


def path(name: str, default: Path) -> Path:
    return Path(text(name) or default).expanduser().resolve()


def default_data_dir() -> Path:
    return platformdirs.user_data_path("voicebooth")
