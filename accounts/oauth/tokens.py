"""From an access token to its caller, in one query."""

import json
from typing import Any

from django.db import connection
from django.utils import timezone
from oauth2_provider.models import AccessToken

from accounts.callers import SCOPES, Caller
from accounts.models import User
from accounts.oauth.audiences import audience
from system.tokens import digest

ACCESS_PREFIX = "vba_"
REFRESH_PREFIX = "vbr_"

# Every call runs this, and the ORM takes longer to build it than the database to answer.
# The joins leave out any token with no user, or with no consent behind it.
_HOLDER = """
    SELECT holder.*, token.scope, token.resource, client.client_id, consent.scopes, consent.monthly_cap_micros
    FROM oauth2_provider_accesstoken token
    JOIN accounts_user holder ON holder.id = token.user_id
    JOIN accounts_client client ON client.id = token.application_id
    JOIN accounts_connection consent ON consent.user_id = holder.id AND consent.client_id = client.id
    WHERE token.token_checksum = %s AND token.expires > %s AND holder.is_active
"""


def caller_for_token(token: str, origin: str, resource_path: str) -> Caller | None:
    if not token.startswith(ACCESS_PREFIX):
        return None
    now = connection.ops.adapt_datetimefield_value(timezone.now())
    holder: Any = next(iter(User.objects.raw(_HOLDER, [digest(token), now])), None)
    if holder is None or audience(origin + resource_path) not in json.loads(holder.resource):
        return None
    scopes = frozenset(SCOPES).intersection(holder.scope.split(), json.loads(holder.scopes))
    return Caller(holder, origin, scopes, holder.client_id, holder.monthly_cap_micros)


def holder_id(token: str) -> int | None:
    """The account of an unexpired token, whatever it was made for."""
    live = AccessToken.objects.filter(token_checksum=digest(token), expires__gt=timezone.now())
    return live.values_list("user_id", flat=True).first()
