"""Accepting a request: its receipt, its hold on credit and its queue message are written together."""

import logging
import math
import time
from datetime import timedelta

from django.conf import settings
from django.db import transaction
from django.db.models import Count, Min, Q, Sum
from django.utils import timezone

from accounts import ledger
from accounts.callers import Caller
from accounts.models import User
from accounts.users import require_open
from speech import jobs
from speech.audio.formats import FORMATS
from speech.models import Job, Keep, Recording, Script
from speech.score import Dictation, Score
from system.errors import Code, Refusal, invalid
from system.installation import fingerprint
from system.models import System, Worker
from system.overloads import overloads
from system.tokens import new_id

logger = logging.getLogger(__name__)

# Speech can run this much longer than its estimate and still fit the room that was reserved for it.
_LENGTH_MARGIN = 1.5
_CROWDED_SECONDS = 5

_crowded_until = 0.0


def speech_price_micros(score: Score, system: System) -> int:
    return math.ceil(score.billed_characters * system.usd_per_million_characters)


def earlier_acceptance(user: User, request_id: str, input_digest: str) -> Job | None:
    job = Job.objects.filter(user=user, request_id=request_id).first()
    if job and job.input_digest != input_digest:
        raise Refusal(
            Code.CONFLICT,
            "This request_id was already used with other inputs. Use a fresh one for a new take.",
        )
    return job


def submit(
    caller: Caller,
    work: Score | Dictation,
    *,
    keep: Keep,
    kind: Job.Kind = Job.Kind.SPEECH,
    price_micros: int | None = None,
    keep_seconds: int = 0,
    request_id: str = "",
    input_digest: str = "",
    label: str = "",
) -> Job:
    """The new job, or the one that this request id already has. A refusal writes nothing.

    Without a price, a score costs what its characters do.
    """
    if isinstance(work, Score) and work.saved_voices:
        caller.require("voices:write")
        work = work.model_copy(update={"app": caller.app})
    require_worker(work.engines)
    score_json = work.model_dump_json(exclude_defaults=True)
    with transaction.atomic():
        system = System.lock()
        if request_id and (job := earlier_acceptance(caller.user, request_id, input_digest)):
            return job
        require_open(caller.user)
        _require_queue_room(caller.user, system)
        job = Job(
            user=caller.user,
            request_id=request_id or new_id(),
            input_digest=input_digest,
            label=label,
            keep=keep,
            kind=kind,
            keep_seconds=keep_seconds,
            engines="+".join(work.engines),
            heartbeat_at=timezone.now(),
            sentences_total=work.steps,
            price_micros=price_micros or 0,
        )
        if isinstance(work, Score) and price_micros is None:
            job.price_micros = speech_price_micros(work, system)
        if isinstance(work, Score) and keep == Keep.LINK:
            job.reserved_bytes = _reserve_temporary_room(caller.user, work, system)
        ledger.hold(caller, job.id, job.price_micros)
        job.save(force_insert=True)
        Script.objects.create(job=job, score=score_json)
        jobs.enqueue(job)
    logger.info("Accepted job %s", job.id)
    return job


def require_worker(engines: list[str]) -> None:
    """With no worker up at all, one is presumably starting, and the job may wait for it."""
    offered = list(Worker.live().values_list("engines", "fingerprint"))
    # Such a worker would charge for audio that nobody can fetch.
    if settings.SHARES_DATABASE and any(theirs not in ("", fingerprint()) for _, theirs in offered):
        raise Refusal(
            Code.UNAVAILABLE,
            "A worker has another VOICEBOOTH_SECRET_KEY or storage than this server. Tell the operator.",
        )
    if offered and not any(set(engines) <= set(theirs) for theirs, _ in offered):
        raise Refusal(
            Code.NO_BACKEND,
            f"No running worker has {' and '.join(engines)}. Choose another voice, "
            "or ask the operator to start one with that in VOICEBOOTH_ENGINES.",
        )


def refuse_early_if_full(user: User) -> None:
    """For a door, before it plans: in a flood, a refusal then needs neither a plan nor the write lock."""
    if time.monotonic() < _crowded_until:
        _require_queue_room(user, System.current())


def _require_queue_room(user: User, system: System) -> None:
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


def _reserve_temporary_room(user: User, score: Score, system: System) -> int:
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
