from django.contrib import auth
from django.contrib.auth.decorators import login_required
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET

from accounts.users import redeem_sign_in_link


@require_GET
@never_cache
def sign_in_with_link(request: HttpRequest, token: str) -> HttpResponse:
    user = redeem_sign_in_link(token)
    if user is None:
        return render(request, "accounts/link_used.html", status=410)
    auth.login(request, user)
    return redirect("/")


@login_required
def admin_sign_in(request: HttpRequest) -> HttpResponse:
    """Takes the place of the admin's own form, so that passwords are tried on one page only."""
    if not request.user.is_staff:
        raise PermissionDenied
    return redirect("admin:index")
