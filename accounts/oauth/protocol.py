"""The toolkit's validator under a server that knows two grants: a code, and its renewal."""

import secrets
from collections.abc import Collection
from datetime import timedelta
from typing import Any
from urllib.parse import urlencode

from django.db.models import Q
from django.http import QueryDict
from django.utils import timezone
from oauth2_provider.models import RefreshToken
from oauth2_provider.oauth2_validators import OAuth2Validator
from oauth2_provider.settings import oauth2_settings
from oauthlib.common import Request
from oauthlib.oauth2 import InvalidRequestFatalError, InvalidScopeError, WebApplicationServer

from accounts.callers import SCOPES
from accounts.models import Client
from accounts.oauth.audiences import audience
from accounts.oauth.clients import is_safe_redirect
from accounts.oauth.connections import lock, mark_in_use
from accounts.oauth.scopes import CONTINUED_ACCESS
from accounts.oauth.tokens import ACCESS_PREFIX, REFRESH_PREFIX
from system.tokens import digest, new_token

ALL_SCOPES = (*SCOPES, CONTINUED_ACCESS)
RENEWAL_GRACE = timedelta(minutes=2)


class Validator(OAuth2Validator):
    def _check_secret(self, provided_secret: str, stored_secret: str) -> bool:
        if not stored_secret:  # some public clients send HTTP Basic with an empty password
            return not provided_secret
        return secrets.compare_digest(digest(provided_secret), stored_secret)

    def validate_redirect_uri(self, client_id: str, redirect_uri: str, request: Request) -> bool:
        return is_safe_redirect(redirect_uri) and super().validate_redirect_uri(
            client_id, redirect_uri, request
        )

    def get_default_scopes(self, client_id: str, request: Request) -> list[str]:
        return list(SCOPES)

    def validate_scopes(self, client_id: str, scopes: list[str], client: Client, request: Request) -> bool:
        if not set(scopes) <= set(ALL_SCOPES):
            raise InvalidScopeError(f"Choose from {' '.join(ALL_SCOPES)}.", request=request)
        return True

    def _validate_resource_uris(self, request: Request, resources: list[str]) -> None:
        """The toolkit's parser raises on some URLs. It goes on to demand an approved one, which is enough."""

    def validate_code(self, client_id: str, code: str, client: Client, request: Request) -> bool:
        lock(client)
        return super().validate_code(client_id, code, client, request) and request.user.is_active

    def validate_refresh_token(self, refresh_token: str, client: Client, request: Request) -> bool:
        lock(client)
        request.successor = _successor_if_just_spent(refresh_token, client)
        if request.successor:
            request.user, request.refresh_token_instance = request.successor.user, request.successor
        elif not super().validate_refresh_token(refresh_token, client, request):
            return False
        return request.user.is_active

    def is_within_original_scope(self, scopes: list[str], refresh_token: str, request: Request) -> bool:
        """An app that renews with the scopes it first asked for gets those that its user left ticked."""
        granted = self.get_original_scopes(refresh_token, request).split()
        request.scopes = [scope for scope in scopes if scope in granted]
        return bool(request.scopes)

    def save_bearer_token(self, token: dict[str, Any], request: Request) -> None:
        if request.grant_type == "refresh_token" and request.successor:
            self._save_beside_successor(token, request)
        else:
            if request.grant_type == "authorization_code" and CONTINUED_ACCESS not in request.scopes:
                del token["refresh_token"]
            super().save_bearer_token(token, request)
        mark_in_use(request.client)

    def _save_beside_successor(self, token: dict[str, Any], request: Request) -> None:
        """The toolkit's own grace period repeats the first answer, which needs tokens stored in the clear."""
        self._check_and_set_request_resource(request)
        expires = timezone.now() + timedelta(seconds=token["expires_in"])
        access = self._create_access_token(expires, request, token)
        self._create_refresh_token(request, token["refresh_token"], access, request.successor)

    def revoke_token(self, token: str, token_type_hint: str, request: Request) -> None:
        lock(request.client)
        checksum = digest(token)
        named = Q(token_checksum=checksum) | Q(access_token__token_checksum=checksum)
        for refresh in RefreshToken.objects.filter(named, application=request.client):
            RefreshToken.revoke_family(refresh.token_family)
        super().revoke_token(token, token_type_hint, request)


def _successor_if_just_spent(refresh_token: str, client: Client) -> RefreshToken | None:
    """Parallel calls and lost replies make honest apps renew twice with one token. Later, it means theft."""
    own = RefreshToken.objects.filter(application=client)
    spent = own.filter(token_checksum=digest(refresh_token), revoked__gt=timezone.now() - RENEWAL_GRACE)
    live = own.filter(token_family__in=spent.values("token_family"), revoked=None).exclude(access_token=None)
    return live.order_by("pk").last()


server = WebApplicationServer(
    Validator(),
    token_generator=lambda _: ACCESS_PREFIX + new_token(),
    refresh_token_generator=lambda _: REFRESH_PREFIX + new_token(),
    token_expires_in=oauth2_settings.ACCESS_TOKEN_EXPIRE_SECONDS,
)


def known_parameters(sent: QueryDict, names: Collection[str]) -> str:
    """As a query string. oauthlib would make any other parameter an attribute of its request."""
    pairs = [(name, value) for name in names for value in sent.getlist(name) if value]
    if any("\0" in value for _, value in pairs):
        raise InvalidRequestFatalError("A parameter holds a NUL character.")
    return urlencode([(name, audience(value) if name == "resource" else value) for name, value in pairs])
