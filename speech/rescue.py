"""Jobs that nobody is working on are offered again, or fail visibly. Every worker runs this pass."""

from datetime import timedelta

from django.utils import timezone
from django_q.models import OrmQ

from speech import jobs
from speech.models import Job
from speech.submission import require_worker
from system.errors import Code, Refusal
from system.models import HEARTBEAT_TIMEOUT

MAX_STRIKES = 3
_UNCLAIMED_TIMEOUT = timedelta(seconds=60)


def rescue() -> None:
    now = timezone.now()
    silent = Job.objects.filter(status=Job.Status.RUNNING, heartbeat_at__lt=now - HEARTBEAT_TIMEOUT)
    for job in silent:
        # Filtered again in the update: its worker may have woken up, or another rescuer come first.
        still_silent = silent.filter(pk=job.pk, attempt=job.attempt)
        if job.strikes + 1 < MAX_STRIKES:
            jobs.requeue(job.pk, still_silent, strike=True)
        else:
            message = (
                f"A worker died on this request {MAX_STRIKES} times, perhaps for lack of memory. "
                "Nothing was charged. Try another voice, or tell the operator."
            )
            jobs.fail(job.pk, still_silent, Refusal(Code.UNAVAILABLE, message))

    unclaimed = Job.objects.filter(status=Job.Status.ACCEPTED, heartbeat_at__lt=now - _UNCLAIMED_TIMEOUT)
    for job in unclaimed:
        try:
            require_worker(job.engines.split("+"))
        except Refusal as error:
            jobs.fail(job.pk, unclaimed.filter(pk=job.pk), error)
        else:
            if not OrmQ.objects.filter(
                key=job.engines, lock__lt=job.heartbeat_at + HEARTBEAT_TIMEOUT
            ).exists():
                jobs.requeue(job.pk, unclaimed.filter(pk=job.pk), strike=False)  # its message was lost
