"""Following a request from a second connection, by the label that it was sent with."""

from datetime import timedelta
from typing import Any

from django.utils import timezone
from pydantic import BaseModel, Field

from accounts.callers import Caller, needs
from speech.metrics import metrics_of
from speech.models import Job
from system.errors import not_found


class Activity(BaseModel):
    phase: str
    title: str
    detail: str
    queue_position: int | None = Field(None, description="From 1, until a worker takes the request.")
    metrics: dict[str, Any] | None = Field(None, description="Once completed.")
    committed_profiles: dict[str, str] | None = Field(None, description="Once completed: ids by name.")


@needs("speech:generate")
def get_activity(caller: Caller, label: str) -> Activity:
    job = _latest(caller, label)
    activity = Activity(
        phase=job.status,
        title=job.get_status_display(),
        detail=job.error_message
        or job.activity
        or f"{job.sentences_done} of {job.sentences_total} sentences",
    )
    if job.status == Job.Status.ACCEPTED:
        ahead = Job.objects.filter(status=job.status, engines=job.engines, created_at__lt=job.created_at)
        activity.queue_position = ahead.count() + 1
    elif job.status == Job.Status.COMPLETED:
        activity.committed_profiles = job.saved_voices
        activity.metrics = metrics_of(job)
    return activity


def _latest(caller: Caller, label: str) -> Job:
    if label and label.isascii() and label.isprintable():
        recent = Job.objects.filter(user=caller.user, created_at__gt=timezone.now() - timedelta(hours=24))
        if job := recent.filter(label=label).order_by("-created_at").first():
            return job
    raise not_found("No request was sent with this X-Qwen-Request-ID in the last day.")
