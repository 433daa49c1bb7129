"""From an access token to its caller, in one query."""

from django.db.models import F
from django.utils import timezone
from oauth2_provider.models import AccessToken

from accounts.callers import SCOPES, Caller
from accounts.oauth.audiences import audience
from system.tokens import digest

ACCESS_PREFIX = "vba_"
REFRESH_PREFIX = "vbr_"

# The join leaves out any token with no user, or with no consent behind it.
_CONSENTED = (
    AccessToken.objects.filter(application__connection__user=F("user"))
    .annotate(
        app=F("application__client_id"),
        approved=F("application__connection__scopes"),
        cap=F("application__connection__monthly_cap_micros"),
    )
    .select_related("user")
    .only("user", "scope", "resource", "expires")
)


def caller_for_token(token: str, origin: str, resource_path: str) -> Caller | None:
    if not token.startswith(ACCESS_PREFIX):
        return None
    try:
        found = _CONSENTED.get(token_checksum=digest(token))
    except AccessToken.DoesNotExist:
        return None
    if found.expires <= timezone.now() or not found.user.is_active:
        return None
    if audience(origin + resource_path) not in found.resource:
        return None
    scopes = frozenset(SCOPES).intersection(found.scope.split(), found.approved)
    return Caller(found.user, origin, scopes, found.app, found.cap)
