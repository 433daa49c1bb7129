"""A request as a row of a list, which follows it from acceptance to its result."""

from django.db.models.functions import Left
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from pydantic_core import from_json

from accounts.callers import Caller
from dashboard.pages import page
from speech.models import Job, Keep, Recording, Script
from speech.voiceovers import find_job
from voices.models import VoiceProfile

# Each row has its own socket.
_MOST_FOLLOWED = 20
_OPENING_CHARACTERS = 300


def unfinished(caller: Caller, **filters: str) -> list[Job]:
    """Newest first."""
    # The queue is short and an account's past is long, so the database is not offered the account's index.
    queue = Job.objects.filter(status__in=Job.UNFINISHED, **filters)
    own = [job for job in queue if job.user_id == caller.user.pk]
    return sorted(own, key=lambda job: job.created_at, reverse=True)[:_MOST_FOLLOWED]


def unfinished_voiceovers(caller: Caller) -> list[tuple[Job, str]]:
    jobs = unfinished(caller, keep=Keep.LIBRARY)
    openings = _openings(jobs)
    return [(job, openings.get(job.pk, "")) for job in jobs]


@page("GET")
def request_row(request: HttpRequest, caller: Caller) -> HttpResponse:
    job = find_job(caller, request.GET.get("request_id", ""))
    if job.kind == Job.Kind.VOICE:
        voice = VoiceProfile.objects.filter(pk__in=job.saved_voices.values()).first()
        return render(request, "dashboard/parts/request.html", {"job": job, "new_voice": voice})
    if recording := Recording.available().filter(job=job).first():
        return render(request, "dashboard/parts/recording.html", {"recording": recording})
    return render(
        request, "dashboard/parts/request.html", {"job": job, "title": _openings([job]).get(job.pk)}
    )


def _openings(jobs: list[Job]) -> dict[str, str]:
    """The first words of their scripts. A score can run to megabytes, and it begins with its text."""
    heads = Script.objects.filter(job__in=jobs).values_list("job", Left("score", _OPENING_CHARACTERS))
    return {job: from_json(head, allow_partial="trailing-strings").get("text", "") for job, head in heads}
