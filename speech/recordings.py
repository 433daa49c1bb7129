"""Removing recordings."""

from functools import partial

from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from speech.models import Link, Recording, Script


def erase(recordings: QuerySet[Recording]) -> int:
    """Their audio, scripts and live links go. Their receipts stay."""
    erased = 0
    while batch := dict(recordings.values_list("pk", "file")[:500]):
        with transaction.atomic():
            Link.objects.filter(recording__in=batch, expires_at__gt=timezone.now()).delete()
            Script.objects.filter(job__recording__in=batch).delete()
            Recording.objects.filter(pk__in=batch).only("pk").delete()
            for name in batch.values():
                transaction.on_commit(partial(default_storage.delete, name), robust=True)
        erased += len(batch)
    return erased
