import os
from collections.abc import Iterable
from functools import partial
from pathlib import Path

from django.core.files import File
from django.core.files.storage import FileSystemStorage, default_storage
from django.db import transaction


class DurableStorage(FileSystemStorage):
    """Flushes each file to disk, so that a power cut cannot leave a charge without its recording."""

    def _save(self, name: str, content: File) -> str:
        name = super()._save(name, content)  # type: ignore[misc]
        path = Path(self.path(name))
        for written in (path, path.parent):
            descriptor = os.open(written, os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)
        return name


def delete_after_commit(names: Iterable[str]) -> None:
    """A file that cannot be deleted now is left for cleanup to find."""
    for name in filter(None, names):
        transaction.on_commit(partial(default_storage.delete, name), robust=True)
