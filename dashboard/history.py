"""History: the library, searched as list_voiceovers searches it."""

from datetime import date, timedelta
from typing import Any

from django import forms
from django.core.validators import MaxValueValidator, MinValueValidator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from accounts.callers import Caller
from dashboard.days import start_of
from dashboard.pages import page
from dashboard.progress import unfinished_voiceovers
from speech.library import LibraryQuery, list_voiceovers
from system.schemas import timestamp

PAGE_SIZE = 30


def _day(label: str) -> forms.DateField:
    return forms.DateField(
        label=label,
        required=False,
        widget=forms.DateInput({"type": "date"}),
        validators=[MinValueValidator(date(1970, 1, 1)), MaxValueValidator(date(9998, 12, 31))],
    )


class Search(forms.Form):
    search = forms.CharField(required=False, max_length=200)
    full_text = forms.BooleanField(required=False)
    voice_id = forms.CharField(required=False, max_length=200, widget=forms.HiddenInput)
    first_day = _day("From")
    last_day = _day("To")

    def clean(self) -> None:
        first, last = self.cleaned_data.get("first_day"), self.cleaned_data.get("last_day")
        if first and last and last < first:
            self.add_error("last_day", "The last day cannot be before the first.")

    def filters(self) -> dict[str, Any]:
        found = dict(self.cleaned_data)
        if first := found.pop("first_day"):
            found["created_after"] = timestamp(start_of(first))
        if last := found.pop("last_day"):
            found["created_before"] = timestamp(start_of(last + timedelta(days=1)))
        return found


@page("GET")
def history(request: HttpRequest, caller: Caller) -> HttpResponse:
    form = Search(request.GET, label_suffix="")
    context: dict[str, Any] = {"form": form}
    if form.is_valid():
        query = LibraryQuery(**form.filters(), cursor=request.GET.get("cursor"), limit=PAGE_SIZE)
        context["found"] = list_voiceovers(caller, query)
    if not form.has_changed() and "cursor" not in request.GET:
        context["unfinished"] = unfinished_voiceovers(caller)
    return render(request, "dashboard/history.html", context)
