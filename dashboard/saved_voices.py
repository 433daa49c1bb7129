"""A user's own voices: making one, and its page."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from accounts.callers import Caller
from dashboard.pages import page, reported
from engines.base import Mode
from speech.account import get_account
from speech.directory import ByVoiceId, Labels, get_voice_filters
from speech.saved_voices import VoiceEdit, delete_voice, update_voice
from system.errors import Refusal
from system.schemas import NoArguments
from voices import making, profiles
from voices.references.store import MAX_UPLOAD_BYTES, UPLOAD_SECONDS


@page("GET")
def clone(request: HttpRequest, caller: Caller) -> HttpResponse:
    context = {
        "price": get_account(caller, NoArguments()).prices.usd_per_clone,
        "most_bytes": MAX_UPLOAD_BYTES,
        "most_seconds": UPLOAD_SECONDS,
        "known": get_voice_filters(caller, NoArguments()),
    }
    return render(request, "dashboard/clone.html", context | _maker("clone"))


@page("GET")
def design(request: HttpRequest, caller: Caller) -> HttpResponse:
    context = {"known": get_voice_filters(caller, NoArguments())}
    return render(request, "dashboard/design.html", context | _maker("design"))


@page("GET", "POST")
def show(request: HttpRequest, caller: Caller, voice_id: str) -> HttpResponse:
    voice = profiles.owned(caller.user, voice_id)
    values: dict[str, Any] = {"name": voice.name, "description": voice.description, "tags": voice.tags}
    values |= voice.labels
    if request.method == "POST":
        values = {name: request.POST.get(name, "") for name in ("name", "description", *Labels.model_fields)}
        values["tags"] = [tag.strip() for tag in request.POST.get("tags", "").split(",")]
        with reported(request, "The voice is saved."):
            update_voice(caller, VoiceEdit(voice_id=voice_id, **values))
            return redirect("voice", voice_id)
    context = {"voice": voice, "values": values, "known": get_voice_filters(caller, NoArguments())}
    if voice.fidelity == "likeness":
        context["better_engine"] = _maker("clone", voice.language).get("engine") not in (None, voice.engine)
    return render(request, "dashboard/voice.html", context)


@page("POST")
def delete(request: HttpRequest, caller: Caller, voice_id: str) -> HttpResponse:
    with reported(request, "The voice is deleted. Its recordings are still in History."):
        delete_voice(caller, ByVoiceId(voice_id=voice_id))
    return redirect("voices")


def _maker(mode: Mode, language: str = "") -> dict[str, Any]:
    """The engine that would make the voice, or why none can."""
    try:
        return {"engine": making.best_engine(mode, language)}
    except Refusal as refusal:
        return {"unavailable": refusal.message}
