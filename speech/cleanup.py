"""Housekeeping. It is safe to repeat, and never touches a valid link or an unfinished job."""

import threading
from datetime import timedelta

from django import db
from django.contrib.sessions.models import Session
from django.utils import timezone

from accounts.models import SignInLink
from accounts.oauth import housekeeping
from speech.models import Link, Recording, Script
from speech.recordings import erase
from system.models import Worker
from voices.references import store

DAY = timedelta(days=1)


def clean_up() -> dict[str, int]:
    """How many of each thing it removed."""
    now = timezone.now()
    expired = {
        "scripts of finished requests": Script.objects.filter(job__finished_at__lt=now - DAY),
        "expired links": Link.objects.filter(expires_at__lt=now - DAY),
        "expired sign-in links": SignInLink.objects.filter(expires_at__lt=now),
        "expired sessions": Session.objects.filter(expire_date__lt=now),
        "unused imitations": store.expired_imitations().only("pk"),
        "departed workers": Worker.objects.filter(heartbeat_at__lt=now - DAY),
        **housekeeping.expired(),
    }
    removed = {"temporary recordings": erase(Recording.objects.filter(expires_at__lt=now))}
    removed["unused references"] = store.erase(store.expired_references())
    return removed | {name: rows.delete()[0] for name, rows in expired.items()}


def clean_up_in_background() -> None:
    """The scheduled task. It returns at once, since new jobs wait behind it in the queue."""

    def run() -> None:
        clean_up()
        db.connections.close_all()

    threading.Thread(target=run, name="cleanup", daemon=True).start()
