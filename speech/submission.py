"""Accepting a request: its receipt, its hold on credit and its queue message are written together."""

import logging
import math

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from accounts import ledger
from accounts.callers import Caller
from accounts.models import User
from accounts.users import require_open
from speech import capacity, jobs
from speech.models import Job, Keep, Script
from speech.score import Dictation, Score
from system.errors import Code, Refusal
from system.installation import fingerprint
from system.models import System, Worker
from system.tokens import new_id

logger = logging.getLogger(__name__)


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
        capacity.require_queue_room(caller.user, system)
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
        if isinstance(work, Score) and keep != Keep.PREVIEW:
            job.reserved_seconds = capacity.reserve_hours(caller.user, work, system)
        if isinstance(work, Score) and keep == Keep.LINK:
            job.reserved_bytes = capacity.reserve_temporary_room(caller.user, work, system)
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
