"""The Connected apps page."""

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET, require_POST

from accounts.oauth import connections
from accounts.oauth.forms import CapForm, dollars
from accounts.views import signed_in_user
from system.errors import Refusal


@require_GET
@never_cache
@login_required
def connected_apps(request: HttpRequest) -> HttpResponse:
    rows = [
        (
            app,
            dollars(app.spent_this_month_micros),
            CapForm(initial={"monthly_cap": dollars(app.monthly_cap_micros)}, auto_id=f"%s_{app.id}"),
        )
        for app in connections.connected_apps(signed_in_user(request))
    ]
    return render(request, "oauth/connected_apps.html", {"rows": rows})


@require_POST
@login_required
def change_cap(request: HttpRequest, app_id: int) -> HttpResponse:
    form = CapForm(request.POST)
    if not form.is_valid():
        messages.error(request, f"The cap was not changed. {form.errors['monthly_cap'][0]}")
        return redirect("connected_apps")
    try:
        connections.set_monthly_cap(signed_in_user(request), app_id, form.micros)
        messages.success(request, "The cap is saved.")
    except Refusal as refusal:
        messages.error(request, refusal.message)
    return redirect("connected_apps")


@require_POST
@login_required
def disconnect(request: HttpRequest, app_id: int) -> HttpResponse:
    try:
        connections.disconnect(signed_in_user(request), app_id)
        messages.success(request, "The app is disconnected.")
    except Refusal as refusal:
        messages.error(request, refusal.message)
    return redirect("connected_apps")
