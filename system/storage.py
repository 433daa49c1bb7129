import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from django.core.files import File
from django.core.files.storage import FileSystemStorage, default_storage
from django.db import transaction


@dataclass(frozen=True)
class StoredFile:
    name: str
    size_bytes: int
    modified_at: datetime


class DurableStorage(FileSystemStorage):
    """Flushes each file to disk, so that a power cut cannot leave a charge without its recording."""

    def _save(self, name: str, content: File) -> str:
        try:
            name = super()._save(name, content)  # type: ignore[misc]
            flush(Path(self.path(name)))
        except OSError:
            self.delete(name)  # a full disk needs the room
            raise
        return name

    def walk(self, folder: str) -> Iterator[StoredFile]:
        for path in Path(self.path(folder)).rglob("*"):
            with suppress(FileNotFoundError):
                if path.is_file():
                    status, name = path.stat(), path.relative_to(self.location).as_posix()
                    yield StoredFile(name, status.st_size, datetime.fromtimestamp(status.st_mtime, UTC))


def flush(path: Path) -> None:
    for written in (path, path.parent):
        descriptor = os.open(written, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def delete_after_commit(names: Iterable[str]) -> None:
    """A file that cannot be deleted now is left for cleanup to find."""
    for name in filter(None, names):
        transaction.on_commit(partial(default_storage.delete, name), robust=True)
