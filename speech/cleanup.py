"""Housekeeping. It is safe to repeat, and never touches a valid link or an unfinished job."""

import logging
import threading
from datetime import timedelta
from typing import Any

from django import db
from django.contrib.sessions.models import Session
from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone
from django_q.models import OrmQ, Schedule, Task

from accounts.models import SignInLink
from accounts.oauth import housekeeping
from speech.inventory import database_made_at, unclaimed_files
from speech.models import Job, Link, Recording, Script
from speech.recordings import erase
from system.models import System, Worker
from voices.models import Reference
from voices.references import store

logger = logging.getLogger(__name__)

DAY = timedelta(days=1)
# A file is stored just before the row that names it.
_ORPHANED_AFTER = timedelta(hours=1)
_MINUTES_BETWEEN = {"clean_up": 5, "remove_orphans": 6 * 60}


def clean_up(*, dry_run: bool = False) -> dict[str, int]:
    """How many of each thing it removed, or would."""
    now = timezone.now()
    # A request that was made before a reference expired may still need it.
    unneeded = ~Exists(
        Job.objects.filter(
            user=OuterRef("user"), status__in=Job.UNFINISHED, created_at__lt=OuterRef("erase_at")
        )
    )
    expired: dict[str, QuerySet] = {
        "temporary recordings": Recording.objects.filter(expires_at__lt=now),
        "unused uploads": store.expired_references().filter(unneeded),
        "unused imitations": store.expired_imitations().filter(unneeded),
        "scripts of finished requests": Script.objects.filter(job__finished_at__lt=now - DAY),
        "expired links": Link.objects.filter(expires_at__lt=now - DAY),
        "expired sign-in links": SignInLink.objects.filter(expires_at__lt=now),
        "expired sessions": Session.objects.filter(expire_date__lt=now),
        "departed workers": Worker.objects.filter(heartbeat_at__lt=now - DAY),
        "stale queue messages": OrmQ.objects.filter(lock__lt=now - DAY),
        "failed queue tasks": Task.objects.filter(stopped__lt=now - DAY),
        **housekeeping.expired(),
    }
    return {name: rows.count() if dry_run else _remove(rows) for name, rows in expired.items()}


def remove_orphans(*, dry_run: bool = False) -> dict[str, int]:
    """Files that a crash left without a row. Any older than the database were another database's, and stay."""
    earliest, latest = database_made_at(), timezone.now() - _ORPHANED_AFTER
    orphans = [file.name for file in unclaimed_files() if earliest < file.modified_at < latest]
    if not dry_run:
        for name in orphans:
            default_storage.delete(name)
    return {"orphaned files": len(orphans)}


def _remove(rows: QuerySet) -> int:
    if rows.model is Recording:
        return erase(rows)
    if rows.model is Reference:
        return store.erase(rows)
    return rows.only("pk").delete()[1].get(rows.model._meta.label, 0)


@transaction.atomic
def schedule_cleanup() -> None:
    System.lock()  # or two workers that start together would each add the schedules
    for chore, minutes in _MINUTES_BETWEEN.items():
        task: dict[str, Any] = {"func": f"{__name__}.in_background", "args": repr(chore)}
        Schedule.objects.update_or_create(
            name=chore, defaults=task | {"schedule_type": Schedule.MINUTES, "minutes": minutes}
        )


def in_background(chore: str) -> None:
    """The scheduled task. It returns at once, since new jobs wait behind it in the queue."""

    def run() -> None:
        try:
            {"clean_up": clean_up, "remove_orphans": remove_orphans}[chore]()
        except Exception:
            logger.exception("Cleanup failed, and will run again")
        finally:
            db.connections.close_all()

    threading.Thread(target=run, name="cleanup", daemon=True).start()
