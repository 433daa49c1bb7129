"""The Studio. Its script calls the REST API; these views give it the page and its parts."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from accounts.callers import Caller
from dashboard.pages import page
from dashboard.progress import unfinished_voiceovers
from speech.audio.formats import FORMATS
from speech.directory import ByVoiceId, VoiceQuery, get_voice, list_voices, spoken_languages
from speech.library import LibraryQuery, list_voiceovers
from speech.request import MAX_VOICEOVER_CHARACTERS
from system.errors import Refusal
from system.models import Worker
from voices import builtin
from voices.engines import catalogs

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
        voice = get_voice(caller, ByVoiceId(voice_id=voice_id or builtin.AUTO))
    except Refusal:
        usual = builtin.Chooser().choose(builtin.AUTO, "en")
        return {"voice": None, "controls": _controls(usual.engine) if usual else set()}
    return {"voice": voice, "controls": _controls(voice.engine)}


def _controls(engine: str) -> set[str]:
    return {control for model in catalogs()[engine].models() for control in model.controls}
