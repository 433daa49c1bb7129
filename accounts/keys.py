"""API keys."""

import secrets
from collections.abc import Collection

from django.conf import settings

from accounts.callers import SCOPES, Caller
from accounts.models import ApiKey, User
from accounts.users import first_operator
from system.errors import invalid
from system.tokens import digest, new_token

PREFIX = "vb_"


def create_key(user: User, *, scopes: Collection[str] = SCOPES, name: str = "") -> str:
    """The key itself, which cannot be had again."""
    if unknown := set(scopes) - set(SCOPES):
        raise invalid(f"Unknown scope: {', '.join(sorted(unknown))}. Choose from {', '.join(SCOPES)}.")
    key = PREFIX + new_token()
    ApiKey.objects.create(user=user, name=name, hint=key[:8], digest=digest(key), scopes=sorted(set(scopes)))
    return key


def caller_for_key(key: str, origin: str) -> Caller | None:
    if settings.OPERATOR_API_KEY and secrets.compare_digest(digest(key), digest(settings.OPERATOR_API_KEY)):
        operator = first_operator()
        return Caller(operator, origin) if operator else None
    if not key.startswith(PREFIX):
        return None
    try:
        found = ApiKey.objects.select_related("user").get(digest=digest(key))
    except ApiKey.DoesNotExist:
        return None
    return Caller(found.user, origin, frozenset(found.scopes)) if found.user.is_active else None
