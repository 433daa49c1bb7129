"""Every change of a job's state. Each is a conditional update, so of two that race only one happens.

accepted -> running -> completed, failed or cancelled; running -> accepted when its worker goes.
"""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from django.db import transaction
from django.db.models import F, QuerySet
from django.db.models.functions import Least
from django.utils import timezone
from django_q.tasks import async_task

from accounts import ledger
from speech.models import Job, Piece, Script
from system.errors import Code, Refusal
from system.wakeups import notify

QUEUE_TOPIC = "queue"
CANCEL_TOPIC = "cancel"
# A worker's death is a strike against all its jobs, since any may be to blame. So a job makes its last
# attempt alone, and only that attempt can give it the last strike.
MAX_STRIKES = 3


@dataclass(frozen=True)
class Lease:
    """A worker's right to one attempt at a job. It lapses when the job moves on without that worker."""

    job_id: str
    attempt: int

    def rows(self) -> QuerySet[Job]:
        return Job.objects.filter(pk=self.job_id, attempt=self.attempt, status=Job.Status.RUNNING)


def topic(job_id: str) -> str:
    return f"job {job_id}"


def enqueue(job: Job) -> None:
    # Longer than SQLite waits for its write lock, since a task that times out takes the cluster down.
    async_task("speech.worker.tasks.take_job", job.id, cluster=job.engines, timeout=40)
    notify(QUEUE_TOPIC)


@transaction.atomic
def claim(job_id: str, worker: str) -> Lease | None:
    now = timezone.now()
    job = Job.objects.filter(pk=job_id, status=Job.Status.ACCEPTED).first()
    if job is None or not Job.objects.filter(pk=job_id, status=job.status, attempt=job.attempt).update(
        status=Job.Status.RUNNING,
        attempt=job.attempt + 1,
        worker=worker,
        heartbeat_at=now,
        started_at=job.started_at or now,
    ):
        return None
    if job.attempt:
        whole = Piece.objects.filter(job=job, is_last=True).values("unit")
        Piece.objects.filter(job=job).exclude(unit__in=whole).delete()
    notify(topic(job_id))
    return Lease(job_id, job.attempt + 1)


def keep_alive(worker: str, leases: Collection[Lease]) -> set[Lease]:
    """Renew these leases, and return those that still hold."""
    if not leases:
        return set()
    rows = Job.objects.filter(
        pk__in=[lease.job_id for lease in leases], worker=worker, status=Job.Status.RUNNING
    )
    rows.update(heartbeat_at=timezone.now())
    return {Lease(*row) for row in rows.values_list("pk", "attempt")}


def begin_last_attempt(lease: Lease) -> None:
    """The strike is written beforehand, since a dead worker cannot say what it was doing."""
    lease.rows().update(strikes=MAX_STRIKES)


def report(lease: Lease, activity: str) -> None:
    if lease.rows().update(activity=activity[:200]):
        notify(topic(lease.job_id))


@transaction.atomic
def store_pieces(lease: Lease, *pieces: Piece) -> bool:
    finished = sum(piece.is_last for piece in pieces)
    progress = {"sentences_done": F("sentences_done") + finished, "strikes": 0} if finished else {}
    if not lease.rows().update(heartbeat_at=timezone.now(), activity="", **progress):
        return False
    for piece in pieces:
        piece.job_id = lease.job_id
    Piece.objects.bulk_create(pieces)
    notify(topic(lease.job_id))
    return True


def complete(lease: Lease, charge_micros: int, **fields: Any) -> bool:
    """Call it in the transaction that saves the job's result."""
    return _end(lease.job_id, lease.rows(), Job.Status.COMPLETED, charge_micros, **fields)


@transaction.atomic
def complete_with_result(lease: Lease, result: dict[str, Any]) -> None:
    if complete(lease, 0, sentences_done=1):
        Script.objects.filter(job_id=lease.job_id).update(result=result)


def fail(job_id: str, rows: QuerySet[Job], error: Refusal) -> bool:
    """`rows` holds the job only while the reason for failing it stands."""
    return _end(job_id, rows, Job.Status.FAILED, error_code=error.code, error_message=error.message)


def cancel(job_id: str) -> bool:
    cancelled = _end(job_id, Job.objects.filter(pk=job_id), Job.Status.CANCELLED)
    if cancelled:
        notify(CANCEL_TOPIC)
    return cancelled


def retry_or_fail(job_id: str, rows: QuerySet[Job], error: Refusal) -> bool:
    """After an attempt that was cut short."""
    return fail(job_id, rows.filter(strikes=MAX_STRIKES), error) or requeue(job_id, rows, strike=True)


@transaction.atomic
def requeue(job_id: str, rows: QuerySet[Job], *, strike: bool) -> bool:
    """Offer the job to workers again. Its stored units stay."""
    if not rows.filter(status__in=Job.UNFINISHED).update(
        status=Job.Status.ACCEPTED,
        worker="",
        activity="",
        heartbeat_at=timezone.now(),
        strikes=Least(F("strikes") + int(strike), MAX_STRIKES - 1),
    ):
        return False
    enqueue(Job.objects.get(pk=job_id))
    return True


def failure(job: Job) -> Refusal | None:
    return Refusal(Code(job.error_code), job.error_message) if job.error_code else None


@transaction.atomic
def _end(job_id: str, rows: QuerySet[Job], status: Job.Status, charge_micros: int = 0, **fields: Any) -> bool:
    if not rows.filter(status__in=Job.UNFINISHED).update(
        status=status, finished_at=timezone.now(), activity="", charged_micros=charge_micros, **fields
    ):
        return False
    ledger.settle(job_id, charge_micros)
    Piece.objects.filter(job_id=job_id).delete()
    notify(topic(job_id))
    return True
