"""Voices: the catalog, and a user's pronunciations."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from accounts.callers import Caller
from dashboard.pages import page, reported
from dashboard.progress import unfinished
from speech.dictionary import Rule, list_pronunciations, set_pronunciation
from speech.directory import VoiceQuery, get_voice_filters, list_voices
from speech.models import Job
from system.schemas import NoArguments

PAGE_SIZE = 48
_FILTERS = ("search", "language", "dialect", "gender", "age", "use_case")


@page("GET")
def catalog(request: HttpRequest, caller: Caller) -> HttpResponse:
    filters = {name: request.GET.get(name, "") for name in _FILTERS}
    query = VoiceQuery(**filters, cursor=request.GET.get("cursor"), limit=PAGE_SIZE)
    context = {
        "query": query,
        "filtered": any(filters.values()),
        "found": list_voices(caller, query),
        "unfinished": unfinished(caller, kind=Job.Kind.VOICE),
        "known": get_voice_filters(caller, NoArguments()),
    }
    return render(request, "dashboard/catalog.html", context)


@page("GET", "POST")
def pronunciations(request: HttpRequest, caller: Caller) -> HttpResponse:
    word, say_as = request.POST.get("word", ""), request.POST.get("say_as", "")
    if request.method == "POST":
        with reported(request, f"“{word}” is now said {f'as “{say_as}”' if say_as.strip() else 'as usual'}."):
            set_pronunciation(caller, Rule(word=word, say_as=say_as))
            return redirect("pronunciations")
    rules = list_pronunciations(caller, NoArguments()).pronunciations
    return render(request, "dashboard/pronunciations.html", {"rules": rules, "word": word, "say_as": say_as})
