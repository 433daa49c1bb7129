from django.db import Error as DatabaseError
from django.http import HttpRequest, HttpResponse, JsonResponse

from system.models import Worker
from system.threads import in_thread


async def healthz(request: HttpRequest) -> HttpResponse:
    try:
        problem = "" if await in_thread(Worker.live().exists) else "No worker is running."
    except DatabaseError:
        problem = "The database cannot be reached."
    return JsonResponse({"status": problem or "ok"}, status=503 if problem else 200)
