from django.db import Error as DatabaseError
from django.http import HttpRequest, HttpResponse, JsonResponse

from system.models import Worker
from system.threads import Lane

_probes = Lane("probes", 2)


async def healthz(request: HttpRequest) -> HttpResponse:
    try:
        problem = "" if await _probes.run(Worker.live().exists) else "No worker is running."
    except DatabaseError:
        problem = "The database cannot be reached."
    return JsonResponse({"status": problem or "ok"}, status=503 if problem else 200)
