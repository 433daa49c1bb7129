"""REST callers: a bearer key or token, or the dashboard's session."""

from django.conf import settings
from django.contrib.auth import get_user
from django.http import HttpRequest
from ninja.security import APIKeyCookie, HttpBearer

from accounts import bearer
from accounts.callers import Caller
from accounts.models import User
from accounts.rates import count_call
from system.origins import origin_of
from system.threads import in_thread

RESOURCE_PATH = "/api"


class Request(HttpRequest):
    auth: Caller


class Bearer(HttpBearer):
    async def authenticate(self, request: HttpRequest, token: str) -> Caller | None:
        return await in_thread(
            bearer.authenticate, f"Bearer {token}", origin=origin_of(request), resource_path=RESOURCE_PATH
        )


class Session(APIKeyCookie):
    param_name = settings.SESSION_COOKIE_NAME

    def _get_key(self, request: HttpRequest) -> str | None:
        # A caller with no session, or with a bad key, should hear 401 and not about CSRF.
        has_session = self.param_name in request.COOKIES and "Authorization" not in request.headers
        return super()._get_key(request) if has_session else None

    async def authenticate(self, request: HttpRequest, key: str | None) -> Caller | None:
        # On the shared pool: the request's own thread would hold a database connection for as long as it waits.
        return await in_thread(_signed_in, request) if key else None


def _signed_in(request: HttpRequest) -> Caller | None:
    if not isinstance(user := get_user(request), User):
        return None
    count_call(user)
    return Caller(user, origin_of(request))
