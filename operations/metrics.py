"""/metrics, for Prometheus. Request figures are this web process's own; the rest are the installation's."""

import secrets
from collections.abc import Iterator
from datetime import timedelta

from django import db
from django.conf import settings
from django.db.models import Count, Min, Sum
from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.views.decorators.http import require_safe
from prometheus_client import (
    CONTENT_TYPE_PLAIN_0_0_4,
    CollectorRegistry,
    Counter,
    Histogram,
    ProcessCollector,
    generate_latest,
)
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from speech.models import Job, Keep, Recording
from system.models import Worker
from system.overloads import overloads
from system.threads import in_thread
from system.tokens import digest

_RECENT = timedelta(minutes=5)

_registry = CollectorRegistry()
requests = Counter("voicebooth_requests", "HTTP requests", ["method", "route", "status"], registry=_registry)
first_byte_seconds = Histogram(
    "voicebooth_first_byte_seconds",
    "From a whole request to the start of its reply",
    ["route"],
    buckets=(0.01, 0.05, 0.25, 1, 5, 30),
    registry=_registry,
)


class _Installation(Collector):
    def collect(self) -> Iterator[Metric]:
        refused = CounterMetricFamily("voicebooth_overloads", "Requests turned away", labels=["limit"])
        for limit, count in list(overloads.items()):
            refused.add_metric([limit], count)
        yield refused
        try:
            stored = list(_from_database())
        except db.Error:
            stored = []
        yield GaugeMetricFamily("voicebooth_database_up", "Whether the database answered", bool(stored))
        yield from stored


def _from_database() -> Iterator[Metric]:
    now = timezone.now()
    yield GaugeMetricFamily("voicebooth_workers", "Workers with a heartbeat", Worker.live().count())

    waiting = Job.objects.filter(status=Job.Status.ACCEPTED)
    running = Job.objects.filter(status=Job.Status.RUNNING)
    failed = Job.objects.filter(status=Job.Status.FAILED, finished_at__gt=now - _RECENT)
    yield GaugeMetricFamily("voicebooth_jobs_waiting", "Accepted, and with no worker yet", waiting.count())
    yield GaugeMetricFamily("voicebooth_jobs_running", "With a worker", running.count())
    yield GaugeMetricFamily("voicebooth_jobs_failed_recently", "In the last five minutes", failed.count())

    oldest = waiting.aggregate(at=Min("created_at"))["at"] or now
    waited = (now - oldest).total_seconds()
    yield GaugeMetricFamily("voicebooth_oldest_waiting_seconds", "Of the jobs that no worker has", waited)

    temporary = Recording.objects.filter(keep=Keep.LINK, expires_at__gt=now).aggregate(
        files=Count("pk"), bytes=Sum("size_bytes", default=0)
    )
    for unit, amount in temporary.items():
        yield GaugeMetricFamily(f"voicebooth_temporary_{unit}", "Behind expiring links", amount)


ProcessCollector(registry=_registry)
_registry.register(_Installation())


@require_safe
async def metrics(request: HttpRequest) -> HttpResponse:
    if not settings.METRICS_KEY:
        return HttpResponse("Set VOICEBOOTH_METRICS_KEY to serve metrics.", "text/plain", 404)
    sent = request.headers.get("Authorization", "")
    if not secrets.compare_digest(digest(sent), digest(f"Bearer {settings.METRICS_KEY}")):
        message = "Send VOICEBOOTH_METRICS_KEY as a bearer token."
        return HttpResponse(message, "text/plain", 401, headers={"WWW-Authenticate": "Bearer"})
    return HttpResponse(await in_thread(generate_latest, _registry), CONTENT_TYPE_PLAIN_0_0_4)
