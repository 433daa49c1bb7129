"""Jobs that nobody is working on are offered again, or fail visibly. Every worker runs this pass."""

from datetime import timedelta

from django.db.models import QuerySet
from django.utils import timezone
from django_q.models import OrmQ

from speech import jobs
from speech.models import Job
from speech.submission import require_worker
from system.errors import Code, Refusal
from system.models import HEARTBEAT_TIMEOUT, Worker

# Long enough for the only worker with a job's engine to restart.
_NO_WORKER_TIMEOUT = timedelta(seconds=60)
_KILLER = (
    f"A worker died on this request {jobs.MAX_STRIKES} times, perhaps for lack of memory. "
    "Nothing was charged. Try another voice, or tell the operator."
)


def rescue() -> None:
    now = timezone.now()
    silent = Job.objects.filter(heartbeat_at__lt=now - HEARTBEAT_TIMEOUT)
    _take_back(silent)
    unclaimed = silent.filter(status=Job.Status.ACCEPTED)
    for job in unclaimed:
        try:
            require_worker(job.engines.split("+"))
        except Refusal as error:
            if job.heartbeat_at < now - _NO_WORKER_TIMEOUT:
                jobs.fail(job.pk, unclaimed.filter(pk=job.pk), error)
        else:
            messages = OrmQ.objects.filter(key=job.engines, lock__lt=job.heartbeat_at + HEARTBEAT_TIMEOUT)
            if not messages.exists():
                jobs.requeue(job.pk, unclaimed.filter(pk=job.pk), strike=False)  # its message was lost


def rescue_from(dead_worker: str) -> None:
    """For whoever saw it die, and need not wait for its silence."""
    Worker.objects.filter(name=dead_worker).delete()
    _take_back(Job.objects.filter(worker=dead_worker))


def _take_back(abandoned: QuerySet[Job]) -> None:
    running = abandoned.filter(status=Job.Status.RUNNING)
    for job_id, attempt in list(running.values_list("pk", "attempt")):
        # Filtered again in the update: its worker may have woken up, or another rescuer come first.
        rows = running.filter(pk=job_id, attempt=attempt)
        jobs.retry_or_fail(job_id, rows, Refusal(Code.UNAVAILABLE, _KILLER))
