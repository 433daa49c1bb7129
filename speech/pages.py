from django.contrib.auth.decorators import login_required
from django.db import Error as DatabaseError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render

from system.models import Worker
from system.threads import in_thread
from voices import builtin


@login_required
def studio(request: HttpRequest) -> HttpResponse:
    voices = sorted(builtin.all_voices(), key=lambda voice: not builtin.is_ready(voice))
    return render(request, "studio.html", {"voices": voices})


async def healthz(request: HttpRequest) -> HttpResponse:
    try:
        problem = "" if await in_thread(Worker.live().exists) else "No worker is running."
    except DatabaseError:
        problem = "The database cannot be reached."
    return JsonResponse({"status": problem or "ok"}, status=503 if problem else 200)
