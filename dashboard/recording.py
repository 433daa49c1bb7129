"""One recording: its page, its audio and its waveform."""

from django.core.files.storage import default_storage
from django.http import HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.shortcuts import redirect, render

from accounts.callers import Caller
from dashboard.pages import page, reported
from dashboard.waveform import BARS, outline
from speech.api.files import send_recording
from speech.audio.formats import FORMATS
from speech.voiceovers import ById, delete_voiceover, find_recording
from system.threads import in_thread


@page("GET")
def show(request: HttpRequest, caller: Caller, recording_id: str) -> HttpResponse:
    context = {"recording": find_recording(caller, recording_id), "formats": FORMATS, "bars": BARS}
    return render(request, "dashboard/recording.html", context)


@page("GET", "HEAD")
async def audio(request: HttpRequest, caller: Caller, recording_id: str) -> HttpResponseBase:
    return await send_recording(request, await in_thread(find_recording, caller, recording_id))


@page("GET")
def waveform(request: HttpRequest, caller: Caller, recording_id: str) -> HttpResponse:
    recording = find_recording(caller, recording_id)
    with default_storage.open(recording.file) as file:
        return JsonResponse({"levels": outline(file, recording.format, recording.seconds)})


@page("POST")
def delete(request: HttpRequest, caller: Caller, recording_id: str) -> HttpResponse:
    with reported(request, "The recording is deleted."):
        delete_voiceover(caller, ById(id=recording_id))
    return redirect("history")
