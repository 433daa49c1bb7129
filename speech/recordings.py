"""A recording's audio in the storage: reading it, and removing it."""

from collections.abc import Iterator
from typing import BinaryIO, cast

from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from engines.base import Samples
from speech.audio.encoding import read_file
from speech.models import Link, Recording, Script
from system.storage import delete_after_commit


def read_samples(recording: Recording) -> Iterator[Samples]:
    """Exactly as they were made, for any recording in the library."""
    with default_storage.open(recording.master or recording.file) as file:
        yield from read_file(cast(BinaryIO, file), "flac" if recording.master else recording.format)


def erase(recordings: QuerySet[Recording]) -> int:
    """Their audio, scripts and live links go. Their receipts stay."""
    erased = 0
    while batch := {pk: files for pk, *files in recordings.values_list("pk", "file", "master")[:500]}:
        with transaction.atomic():
            Link.objects.filter(recording__in=batch, expires_at__gt=timezone.now()).delete()
            scripts = Script.objects.filter(job__recording__in=batch)
            scripts.filter(result__isnull=True).delete()
            scripts.update(score="{}")  # a reply's metrics stay for their day, without its text
            Recording.objects.filter(pk__in=batch).only("pk").delete()
            delete_after_commit(name for files in batch.values() for name in files)
        erased += len(batch)
    return erased
