"""A backup is a folder laid out like a data folder, whatever database and storage it came from."""

import shutil
import tempfile
from datetime import datetime
from pathlib import Path
from typing import IO

from django.conf import settings
from django.core.files.storage import default_storage
from django.utils import timezone
from pydantic import BaseModel

from accounts.models import User
from engines.hub import sha256_of
from operations import databases
from speech.inventory import named_files
from system.build import VERSION
from system.errors import Code, Refusal, invalid
from system.storage import flush

DATABASE = "voicebooth.sqlite3"
AUDIO = "audio"
SECRET_KEY = "secret_key"
MANIFEST = "manifest.json"
_SNAPSHOTS = 10


class Manifest(BaseModel):
    version: str
    made_at: datetime
    sha256: dict[str, str]  # by path within the backup
    lost: list[str]  # audio that the installation itself had lost


def back_up(target: Path) -> Manifest:
    """The server may be running. The folder appears only once it is whole."""
    if target.exists() or not target.parent.is_dir():
        raise invalid(f"{target} cannot be written: name a new folder inside one that exists.")
    if not User.objects.exists():
        raise invalid(f"The installation at {settings.DATA_DIR} is empty. Check VOICEBOOTH_DATA_DIR.")
    with tempfile.TemporaryDirectory(prefix=f".{target.name}-", dir=target.parent) as scratch:
        folder = Path(scratch) / "backup"
        folder.mkdir(mode=0o700)
        lost = _copy_database_and_audio(folder)
        (folder / SECRET_KEY).write_text(settings.SECRET_KEY)
        files = sorted(path for path in folder.rglob("*") if path.is_file())
        digests = {path.relative_to(folder).as_posix(): sha256_of(path) for path in files}
        manifest = Manifest(version=VERSION, made_at=timezone.now(), sha256=digests, lost=sorted(lost))
        (folder / MANIFEST).write_text(manifest.model_dump_json(indent=1))
        for path in [*files, folder / MANIFEST]:
            flush(path)
        folder.rename(target)
    flush(target)
    return manifest


def _copy_database_and_audio(folder: Path) -> set[str]:
    """Audio never changes, but can be deleted after the snapshot that names it. Then another is taken."""
    copied: set[str] = set()
    for _ in range(_SNAPSHOTS):
        databases.snapshot(folder / DATABASE)
        with databases.opened(folder / DATABASE) as alias:
            named = set(named_files(alias))
        for name in copied - named:
            (folder / AUDIO / name).unlink()
        copied = {name for name in named if name in copied or _copy(name, folder / AUDIO / name)}
        if named - copied <= named_files().keys():
            return named - copied
    raise Refusal(Code.UNAVAILABLE, "Recordings were being deleted faster than they were copied. Try again.")


def _copy(name: str, target: Path) -> bool:
    target.parent.mkdir(parents=True, exist_ok=True)
    source: IO[bytes]
    try:
        with default_storage.open(name) as source, target.open("wb") as copy:
            shutil.copyfileobj(source, copy)
    except FileNotFoundError:
        target.unlink(missing_ok=True)
        return False
    return True
