"""What the dashboard's views share. They hold no rules: each calls the operations that the other doors call."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Any

import pydantic
from asgiref.sync import iscoroutinefunction
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods

from accounts.callers import Caller
from accounts.views import signed_in_user
from speech.api.errors import STATUSES
from system.errors import Refusal, invalid
from system.origins import origin_of
from system.schemas import explain
from system.threads import in_thread

View = Callable[..., Any]
REFUSALS = (Refusal, pydantic.ValidationError)


def page(*methods: str) -> Callable[[View], View]:
    """For signed-in users. The view gets their Caller after the request, and a refusal becomes a page."""

    def decorate(view: View) -> View:
        def respond(request: HttpRequest, **parameters: Any) -> Any:
            try:
                return view(request, Caller(signed_in_user(request), origin_of(request)), **parameters)
            except REFUSALS as error:
                return _refused(request, error)

        async def respond_async(request: HttpRequest, **parameters: Any) -> Any:
            user: Any = await request.auser()
            try:
                return await view(request, Caller(user, origin_of(request)), **parameters)
            except REFUSALS as error:
                return await in_thread(_refused, request, error)

        chosen = wraps(view)(respond_async if iscoroutinefunction(view) else respond)
        return require_http_methods(list(methods))(never_cache(login_required(chosen)))

    return decorate


def as_refusal(error: Refusal | pydantic.ValidationError) -> Refusal:
    return error if isinstance(error, Refusal) else invalid(explain(error.errors()))


@contextmanager
def reported(request: HttpRequest, success: str = "") -> Iterator[None]:
    """Tells the user how the block ended, on the next page that they see."""
    try:
        yield
    except REFUSALS as error:
        messages.error(request, as_refusal(error).message)
    else:
        messages.success(request, success)


def _refused(request: HttpRequest, error: Refusal | pydantic.ValidationError) -> HttpResponse:
    refusal = as_refusal(error)
    status = STATUSES[refusal.code]
    template = "404.html" if status == 404 else "dashboard/refused.html"
    return render(request, template, {"reason": refusal.message}, status=status)
