"""Which files the database names, and which the storage holds."""

from collections.abc import Iterator
from datetime import datetime
from typing import cast

from django.core.files.storage import default_storage
from django.db import DEFAULT_DB_ALIAS
from django.db.migrations.recorder import MigrationRecorder

from speech.models import Recording
from system.storage import DurableStorage, StoredFile
from voices.models import Reference

_FOLDERS = ("recordings", "references")


def named_files(database: str = DEFAULT_DB_ALIAS) -> dict[str, int | None]:
    """Each one's size in bytes, where it is on record."""
    recordings, references = Recording.objects.using(database), Reference.objects.using(database)
    return {
        **dict.fromkeys(recordings.exclude(master="").values_list("master", flat=True)),
        **dict(recordings.values_list("file", "size_bytes")),
        **dict(references.exclude(file="").values_list("file", "size_bytes")),
    }


def stored_files() -> Iterator[StoredFile]:
    for folder in _FOLDERS:
        yield from cast(DurableStorage, default_storage).walk(folder)


def unclaimed_files() -> list[StoredFile]:
    named = named_files()
    return [file for file in stored_files() if file.name not in named]


def database_made_at() -> datetime:
    return MigrationRecorder.Migration.objects.earliest("applied").applied
