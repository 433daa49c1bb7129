"""The Account pages: usage and receipts, API keys, the password, and deletion."""

from datetime import timedelta

from django import forms
from django.contrib import auth, messages
from django.contrib.auth.forms import PasswordChangeForm, SetPasswordForm
from django.db.models import Count, Sum
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import dateformat, timezone

from accounts.callers import SCOPES, Caller
from accounts.keys import create_key
from accounts.models import ApiKey
from accounts.oauth.scopes import permissions
from dashboard.charts import chart, totals_between
from dashboard.days import start_of
from dashboard.pages import page, reported
from dashboard.templatetags.dashboard import dollars
from speech.account import delete_account, get_account
from speech.models import Job
from system.cursors import PagedQuery
from system.errors import invalid
from system.schemas import NoArguments

CHART_DAYS = 30


@page("GET")
def usage(request: HttpRequest, caller: Caller) -> HttpResponse:
    jobs = Job.objects.filter(user=caller.user)
    days = [timezone.localdate() + timedelta(days=ahead) for ahead in range(1 - CHART_DAYS, 2)]
    totals = totals_between(
        jobs, list(map(start_of, days)), micros=Sum("charged_micros", default=0), requests=Count("*")
    )
    labels = [dateformat.format(day, "j M") for day in days[:-1]]
    query = PagedQuery(cursor=request.GET.get("cursor"))
    newest = query.newest_first(jobs.select_related("recording"), caller.user.pk)
    receipts, next_cursor = query.page_of(list(newest[: query.limit + 1]), caller.user.pk)
    context = {
        "account": get_account(caller, NoArguments()),
        "days": CHART_DAYS,
        "spent": sum(day["micros"] for day in totals),
        "requests": sum(day["requests"] for day in totals),
        "chart": chart("Spent each day", labels, [day["micros"] for day in totals], dollars),
        "receipts": receipts,
        "next_cursor": next_cursor,
    }
    return render(request, "dashboard/usage.html", context)


class NewKey(forms.Form):
    name = forms.CharField(max_length=80, help_text="What will use it, such as “video scripts”.")
    scope = forms.MultipleChoiceField(
        choices=[(scope, scope) for scope in SCOPES],
        initial=SCOPES,
        error_messages={"required": "Tick at least one permission."},
    )


@page("GET", "POST")
def keys(request: HttpRequest, caller: Caller) -> HttpResponse:
    form, key = NewKey(request.POST or None, label_suffix=""), None
    if form.is_valid():
        # Shown in this reply alone: to survive a redirect, it would have to be stored.
        key = create_key(caller.user, scopes=form.cleaned_data["scope"], name=form.cleaned_data["name"])
        form = NewKey(label_suffix="")
    context = {
        "form": form,
        "new_key": key,
        "permissions": permissions(SCOPES),
        "keys": ApiKey.objects.filter(user=caller.user).order_by("-pk"),
    }
    return render(request, "dashboard/keys.html", context)


@page("POST")
def revoke_key(request: HttpRequest, caller: Caller, key_id: int) -> HttpResponse:
    get_object_or_404(ApiKey, user=caller.user, pk=key_id).delete()
    messages.success(request, "The key is revoked.")
    return redirect("keys")


@page("GET", "POST")
def security(request: HttpRequest, caller: Caller) -> HttpResponse:
    kind = PasswordChangeForm if caller.user.has_usable_password() else SetPasswordForm
    form = kind(caller.user, request.POST or None, label_suffix="")
    if form.is_valid():
        auth.update_session_auth_hash(request, form.save())
        messages.success(request, "The password is saved, and your other browsers are signed out.")
        return redirect("security")
    form.fields["new_password1"].help_text = "At least 8 characters, and not a common one."
    form.fields["new_password2"].label, form.fields["new_password2"].help_text = "New password again", ""
    return render(request, "dashboard/security.html", {"form": form})


@page("POST")
def delete(request: HttpRequest, caller: Caller) -> HttpResponse:
    with reported(request, "Your account and everything in it have been deleted."):
        if request.POST.get("username", "").strip() != caller.user.username:
            raise invalid("Nothing was deleted. Type your username to confirm.")
        delete_account(caller.user)
        auth.logout(request)
        return redirect("sign_in")
    return redirect("security")
