"""One recording: its page, its audio and its waveform."""

from django.db.models.fields.json import KT
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.shortcuts import redirect, render

from accounts.callers import Caller
from dashboard.pages import page, reported
from dashboard.waveform import BARS, outline_of
from speech import captions
from speech.api.files import send_recording
from speech.audio.formats import FORMATS
from speech.models import Recording, Transcript
from speech.receipts import Verification
from speech.voiceovers import ById, delete_voiceover, find_recording
from system.threads import in_thread


@page("GET")
def show(request: HttpRequest, caller: Caller, recording_id: str) -> HttpResponse:
    recording = find_recording(caller, recording_id)
    transcripts = Transcript.objects.defer("making").annotate(source=KT("making__source"))
    transcript = transcripts.get(recording=recording)
    context = {
        "recording": recording,
        "transcript": transcript,
        "earlier": Recording.objects.filter(user=caller.user, pk=transcript.source).first(),
        "verification": Verification.of(transcript),
        "formats": FORMATS,
        "bars": BARS,
    }
    return render(request, "dashboard/recording.html", context)


@page("GET", "HEAD")
async def audio(request: HttpRequest, caller: Caller, recording_id: str) -> HttpResponseBase:
    recording = await in_thread(find_recording, caller, recording_id)
    # Browsers cannot play raw PCM.
    return await send_recording(request, recording, "wav" if recording.format == "pcm" else None)


@page("GET")
def waveform(request: HttpRequest, caller: Caller, recording_id: str) -> HttpResponse:
    return JsonResponse({"levels": outline_of(find_recording(caller, recording_id))})


@page("GET")
def caption_file(request: HttpRequest, caller: Caller, recording_id: str, name: str) -> HttpResponse:
    if name not in captions.FILES:
        raise Http404
    write, content_type = captions.FILES[name]
    transcripts = Transcript.objects.filter(recording=find_recording(caller, recording_id))
    return HttpResponse(write(transcripts.values_list("sentences", flat=True).get()), content_type)


@page("POST")
def delete(request: HttpRequest, caller: Caller, recording_id: str) -> HttpResponse:
    with reported(request, "The recording is deleted."):
        delete_voiceover(caller, ById(id=recording_id))
    return redirect("history")
