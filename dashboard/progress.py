"""A request as a row of a list, which follows it from acceptance to its result."""

from django.db.models import QuerySet
from django.db.models.functions import Left
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from pydantic_core import from_json

from accounts.callers import Caller
from dashboard.pages import page
from speech.models import Job, Keep, Recording

# Each row has its own socket.
_MOST_FOLLOWED = 20
_OPENING_CHARACTERS = 300


def unfinished_voiceovers(caller: Caller) -> list[tuple[Job, str]]:
    """Each with the opening of its script, newest first."""
    # The queue is short and an account's past is long, so the search starts from the queue.
    queue = Job.objects.filter(status__in=Job.UNFINISHED, keep=Keep.LIBRARY).order_by("-created_at")
    own = [pk for pk, user_id in queue.values_list("pk", "user") if user_id == caller.user.pk]
    jobs = _with_openings(Job.objects.filter(pk__in=own[:_MOST_FOLLOWED])).order_by("-created_at")
    return [(job, _opening(job)) for job in jobs]


@page("GET")
def request_row(request: HttpRequest, caller: Caller) -> HttpResponse:
    own = _with_openings(Job.objects.filter(user=caller.user))
    job = get_object_or_404(own, request_id=request.GET.get("request_id", ""))
    if recording := Recording.available().filter(job=job).first():
        return render(request, "dashboard/parts/recording.html", {"recording": recording})
    return render(request, "dashboard/parts/request.html", {"job": job, "title": _opening(job)})


def _with_openings(jobs: QuerySet[Job]) -> QuerySet[Job]:
    """A score can run to megabytes, and it begins with its text."""
    return jobs.annotate(score_opening=Left("script__score", _OPENING_CHARACTERS))


def _opening(job: Job) -> str:
    return from_json(vars(job)["score_opening"] or "{}", allow_partial="trailing-strings").get("text", "")
