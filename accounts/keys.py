"""API keys."""

import json
import secrets
from collections.abc import Collection
from typing import Any

from django.conf import settings

from accounts.callers import SCOPES, Caller
from accounts.models import ApiKey, User
from accounts.users import first_operator
from system.errors import invalid
from system.tokens import digest, new_token

PREFIX = "vb_"

# Every call runs this, and the ORM takes longer to build it than the database to answer.
_HOLDER = """
    SELECT holder.*, api_key.scopes
    FROM accounts_apikey api_key JOIN accounts_user holder ON holder.id = api_key.user_id
    WHERE api_key.digest = %s AND holder.is_active
"""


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
    holder: Any = next(iter(User.objects.raw(_HOLDER, [digest(key)])), None)
    return Caller(holder, origin, frozenset(json.loads(holder.scopes))) if holder else None
