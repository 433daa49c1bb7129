"""The admin's first page: how the installation is doing."""

import shutil
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.contrib import admin
from django.db.models import Count, F, Min, Q, Sum
from django.http import HttpRequest, HttpResponse
from django.utils import dateformat, timezone

from dashboard.charts import Chart, chart, totals_between
from speech.models import Job, Keep, Recording
from system.build import build
from system.models import System, Worker

HOURS = 24
_FAILURES_SHOWN = 5


def overview(request: HttpRequest) -> HttpResponse:
    live = set(Worker.live().values_list("pk", flat=True))
    failures = Job.objects.filter(status=Job.Status.FAILED).select_related("user").order_by("-created_at")
    context = {
        "system": System.current(),
        "build": build(),
        "workers": [(worker, worker.pk in live) for worker in Worker.objects.order_by("-heartbeat_at")],
        "live_workers": len(live),
        "queue": Job.objects.filter(status__in=Job.UNFINISHED).aggregate(
            running=Count("pk", filter=Q(status=Job.Status.RUNNING)),
            waiting=Count("pk", filter=Q(status=Job.Status.ACCEPTED)),
            oldest=Min("created_at", filter=Q(status=Job.Status.ACCEPTED)),
        ),
        "hours": HOURS,
        "charts": _charts(),
        "failures": failures[:_FAILURES_SHOWN],
        "storage": _storage(),
    }
    return admin.site.index(request, context)


def _charts() -> list[Chart]:
    this_hour = timezone.now().replace(minute=0, second=0, microsecond=0)
    edges = [this_hour + timedelta(hours=ahead) for ahead in range(1 - HOURS, 2)]
    hours = totals_between(
        Job.objects.all(),
        edges,
        requests=Count("*"),
        failures=Count("status", filter=Q(status=Job.Status.FAILED)),
        speech=Sum("recording__seconds"),
        work=Sum(F("finished_at") - F("started_at"), filter=Q(recording__isnull=False)),
    )
    labels = [dateformat.format(timezone.localtime(edge), "H:i") for edge in edges[:-1]]
    speeds = [hour["speech"] / hour["work"].total_seconds() if hour["work"] else 0 for hour in hours]
    return [
        chart("Requests", labels, [hour["requests"] for hour in hours], "{:,}".format),
        chart("Speed (× real time)", labels, speeds, "{:.1f}×".format),
        chart("Failures", labels, [hour["failures"] for hour in hours], "{:,}".format),
    ]


def _storage() -> dict[str, Any]:
    def held(*keeps: Keep) -> dict[str, int]:
        recordings = Recording.objects.filter(keep__in=keeps)
        return recordings.aggregate(files=Count("*"), size=Sum("size_bytes", default=0))

    return {
        "library": held(Keep.LIBRARY),
        "other": held(*(keep for keep in Keep if keep != Keep.LIBRARY)),
        "models": sum(file.stat().st_size for file in settings.MODELS_DIR.rglob("*") if file.is_file()),
        "disk": shutil.disk_usage(settings.DATA_DIR),
    }
