"""The Connected apps page."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from accounts.callers import Caller
from accounts.oauth import connections
from accounts.oauth.forms import CapForm, dollars
from dashboard.pages import page, reported
from system.errors import invalid


@page("GET")
def show(request: HttpRequest, caller: Caller) -> HttpResponse:
    rows = [
        (
            app,
            dollars(app.spent_this_month_micros),
            CapForm(initial={"monthly_cap": dollars(app.monthly_cap_micros)}, auto_id=f"%s_{app.id}"),
        )
        for app in connections.connected_apps(caller.user)
    ]
    return render(request, "dashboard/connected_apps.html", {"rows": rows})


@page("POST")
def change_cap(request: HttpRequest, caller: Caller, app_id: int) -> HttpResponse:
    with reported(request, "The cap is saved."):
        if not (form := CapForm(request.POST)).is_valid():
            raise invalid(f"The cap was not changed. {form.errors['monthly_cap'][0]}")
        connections.set_monthly_cap(caller.user, app_id, form.micros)
    return redirect("connected_apps")


@page("POST")
def disconnect(request: HttpRequest, caller: Caller, app_id: int) -> HttpResponse:
    with reported(request, "The app is disconnected."):
        connections.disconnect(caller.user, app_id)
    return redirect("connected_apps")
