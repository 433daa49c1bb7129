"""The Studio. Its script calls the REST API; these views give it the page and its parts."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from accounts.callers import Caller
from dashboard.pages import page
from dashboard.progress import unfinished_voiceovers
from speech.audio.formats import FORMATS
from speech.casting import cast
from speech.directory import ByVoiceId, VoiceQuery, get_voice, list_voices, spoken_languages
from speech.library import LibraryQuery, list_voiceovers
from speech.previews import sample_text
from speech.request import MAX_VOICEOVER_CHARACTERS, SpeechRequest
from system.errors import Refusal
from system.models import Worker
from voices.builtin import AUTO
from voices.making import USUAL_LANGUAGE

_RECENT = 5
_PICKER_VOICES = 40


@page("GET")
def studio(request: HttpRequest, caller: Caller) -> HttpResponse:
    context = {
        "languages": spoken_languages(),
        "formats": [name for name in FORMATS if name != "pcm"],
        "most_characters": MAX_VOICEOVER_CHARACTERS,
        "has_worker": Worker.live().exists(),
        "unfinished": unfinished_voiceovers(caller),
        "recent": list_voiceovers(caller, LibraryQuery(limit=_RECENT)).voiceovers,
    }
    return render(request, "dashboard/studio.html", context | _choice(caller, request.GET.get("voice", "")))


@page("GET")
def chosen_voice(request: HttpRequest, caller: Caller) -> HttpResponse:
    return render(request, "dashboard/parts/chosen_voice.html", _choice(caller, request.GET.get("voice", "")))


@page("GET")
def picker(request: HttpRequest, caller: Caller) -> HttpResponse:
    query = VoiceQuery(
        search=request.GET.get("search", ""),
        language=request.GET.get("language", ""),
        cursor=request.GET.get("cursor"),
        limit=_PICKER_VOICES,
    )
    context = {"found": list_voices(caller, query), "query": query}
    return render(request, "dashboard/parts/picker.html", context)


def _choice(caller: Caller, voice_id: str) -> dict[str, object]:
    """The voice, and the controls that suit it. One that has gone leaves the choice automatic."""
    try:
        voice = get_voice(caller, ByVoiceId(voice_id=voice_id or AUTO))
    except Refusal:
        return {"voice": None, "takes_direction": _takes_direction(caller, AUTO, "")}
    return {"voice": voice, "takes_direction": _takes_direction(caller, voice.id, voice.language)}


def _takes_direction(caller: Caller, voice_id: str, language: str) -> bool:
    """Casting a sample asks the very rule that would refuse the take."""
    language = language or USUAL_LANGUAGE
    request = SpeechRequest(text=sample_text(language), voice=voice_id, language=language, instruct="Calmly.")
    try:
        cast(caller.user, request)
    except Refusal:
        return False
    return True
