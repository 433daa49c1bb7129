from collections.abc import Callable
from datetime import timedelta
from functools import wraps
from typing import Any, cast

from django.conf import settings
from django.contrib import auth
from django.contrib.auth.decorators import login_required
from django.contrib.auth.forms import AuthenticationForm
from django.contrib.auth.views import LoginView
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET

from accounts.attempts import address_of, count_attempt, forgive_attempt
from accounts.models import User
from accounts.users import redeem_sign_in_link
from system.errors import Refusal
from system.tokens import digest, new_id

BROWSER_COOKIE = "voicebooth_browser"
BROWSER_KNOWN_FOR = timedelta(days=365)


def signed_in_user(request: HttpRequest) -> User:
    """For views behind `login_required`."""
    return cast(User, request.user)


def keeps_its_opener(view: Callable[..., Any]) -> Callable[..., Any]:
    """Apps in a browser connect through a pop-up, which Django's default policy would cut off from them."""

    @wraps(view)
    def opened(request: HttpRequest) -> HttpResponse:
        response = view(request)
        response["Cross-Origin-Opener-Policy"] = "unsafe-none"
        return response

    return opened


class SignIn(LoginView):
    template_name = "accounts/sign_in.html"

    def get(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        # Someone with no password opens their link in another tab, and reloads this one to go on.
        if request.user.is_authenticated and (onward := self.get_redirect_url()):
            return HttpResponseRedirect(onward)
        return super().get(request, *args, **kwargs)

    def post(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        form: AuthenticationForm = self.get_form()
        limits = _sign_in_limits(request, form.fields["username"].to_python(form["username"].data) or "")
        try:
            with transaction.atomic():  # an attempt that one limit refuses counts against neither
                for limit in limits:
                    count_attempt(*limit)
        except Refusal as refusal:
            # A bound form would check the password as it is drawn.
            context = self.get_context_data(form=AuthenticationForm(request), refusal=refusal.message)
            return self.render_to_response(
                context, status=429, headers={"Retry-After": refusal.retry_after_seconds}
            )
        if not form.is_valid():
            return self.form_invalid(form)
        for limit in limits:
            forgive_attempt(*limit)
        return _remember_browser(self.form_valid(form), form.get_user().get_username())


def _sign_in_limits(request: HttpRequest, username: str) -> list[tuple[str, str]]:
    """A browser that has signed in to this account has its own allowance, which no stranger can use up."""
    cookie = request.get_signed_cookie(BROWSER_COOKIE, "", max_age=BROWSER_KNOWN_FOR) or ""
    browser, _, known_as = cookie.partition(":")
    if known_as == digest(username):
        return [("sign-ins by known browser", browser)]
    return [("sign-ins by address", address_of(request)), ("sign-ins by username", username.casefold())]


def _remember_browser(response: HttpResponse, username: str) -> HttpResponse:
    response.set_signed_cookie(
        BROWSER_COOKIE,
        f"{new_id()}:{digest(username)}",
        max_age=BROWSER_KNOWN_FOR,
        secure=settings.SESSION_COOKIE_SECURE,
        httponly=True,
        samesite="Lax",
    )
    return response


@require_GET
@never_cache
def sign_in_with_link(request: HttpRequest, token: str) -> HttpResponse:
    user = redeem_sign_in_link(token)
    if user is None:
        return render(request, "accounts/link_used.html", status=410)
    auth.login(request, user)
    return _remember_browser(redirect("/"), user.username)


@login_required
def admin_sign_in(request: HttpRequest) -> HttpResponse:
    """Takes the place of the admin's own form, so that passwords are tried on one page only."""
    if not signed_in_user(request).is_staff:
        raise PermissionDenied
    return redirect("admin:index")
