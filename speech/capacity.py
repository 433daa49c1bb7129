"""Room for a request: in the queue, in the store of temporary links, and among its account's recordings."""

import math
import time
from datetime import timedelta

from django.db.models import Count, Min, Q, Sum
from django.utils import timezone

from accounts.models import User
from speech.audio.formats import FORMATS
from speech.models import Job, Keep, Recording
from speech.score import Score
from system.errors import Code, Refusal, invalid
from system.models import System
from system.overloads import overloads

# Speech can run this much longer than its estimate and still fit the room that was reserved for it.
_LENGTH_MARGIN = 1.5
_CROWDED_SECONDS = 5

_crowded_until = 0.0


def refuse_early_if_full(user: User) -> None:
    """For a door, before it plans: in a flood, a refusal then needs neither a plan nor the write lock."""
    if time.monotonic() < _crowded_until:
        require_queue_room(user, System.current())


def require_queue_room(user: User, system: System) -> None:
    global _crowded_until
    waiting = Job.objects.filter(status__in=Job.UNFINISHED).aggregate(
        everyones=Count("pk"), own=Count("pk", filter=Q(user=user))
    )
    if waiting["everyones"] >= system.queue_capacity:
        reason = "The queue is full."
    elif waiting["own"] >= system.queue_capacity_per_user and not user.is_superuser:
        reason = f"This account already has {waiting['own']} unfinished requests."
    else:
        return
    overloads["queue"] += 1
    _crowded_until = time.monotonic() + _CROWDED_SECONDS
    raise Refusal(Code.CAPACITY_FULL, f"{reason} Send the same request again shortly.", retry_after_seconds=1)


def reserve_hours(user: User, score: Score, system: System) -> float:
    """Credit does not bound the disk: pauses and a retake's unchanged sentences are free."""
    needed = score.estimated_seconds
    if user.is_superuser:
        return needed
    # Jobs are read first, for the reason given in `_require_store_room`.
    unfinished = Job.objects.filter(user=user, status__in=Job.UNFINISHED)
    held = unfinished.aggregate(all=Sum("reserved_seconds", default=0))["all"]
    held += Recording.objects.filter(user=user).aggregate(all=Sum("seconds", default=0))["all"]
    if held + needed > system.recording_hours_per_user * 3600:
        raise Refusal(
            Code.CONFLICT,
            f"This would take the account past its {system.recording_hours_per_user} hours of recordings. "
            "Delete some, or ask the operator for more room.",
        )
    return needed


def reserve_temporary_room(user: User, score: Score, system: System) -> int:
    needed = int(FORMATS[score.format].max_bytes(score.estimated_seconds * _LENGTH_MARGIN))
    share = 1 if user.is_superuser else system.temporary_percent_per_user / 100
    files, size = system.temporary_files, system.temporary_mebibytes * 2**20
    if needed > size * share:
        raise invalid(
            f"This recording would not fit this account's {system.temporary_mebibytes * share:g} MiB of the "
            "store of temporary links. Use generate_voiceover, a shorter text or a smaller format."
        )
    _require_store_room("The store", Q(), files, size - needed)
    if share < 1:
        own = "This account's share of the store"
        _require_store_room(own, Q(user=user), files * share, size * share - needed)
    return needed


def _require_store_room(name: str, whose: Q, max_files: float, max_bytes: float) -> None:
    now = timezone.now()
    # Jobs are read first: one that finishes between the two reads then counts twice, never not at all.
    promised = Job.objects.filter(whose, status__in=Job.UNFINISHED, keep=Keep.LINK).aggregate(
        files=Count("pk"), size=Sum("reserved_bytes", default=0)
    )
    stored = Recording.objects.filter(whose, keep=Keep.LINK, expires_at__gt=now).aggregate(
        files=Count("pk"), size=Sum("size_bytes", default=0), next_expiry=Min("expires_at")
    )
    if stored["files"] + promised["files"] >= max_files or stored["size"] + promised["size"] > max_bytes:
        overloads["store"] += 1
        wait = (stored["next_expiry"] or now + timedelta(seconds=60)) - now
        raise Refusal(
            Code.CAPACITY_FULL,
            f"{name} of temporary links is full. Try again when one has expired, or use generate_voiceover.",
            retry_after_seconds=math.ceil(wait.total_seconds()),
        )
