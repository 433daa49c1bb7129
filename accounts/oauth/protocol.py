"""The toolkit's validator under a server that knows two grants: a code, and its renewal."""

import secrets
from collections.abc import Collection
from typing import Any
from urllib.parse import urlencode

from django.http import QueryDict
from oauth2_provider.oauth2_validators import OAuth2Validator
from oauth2_provider.settings import oauth2_settings
from oauthlib.common import Request
from oauthlib.oauth2 import InvalidRequestFatalError, WebApplicationServer

from accounts.callers import SCOPES
from accounts.models import Client
from accounts.oauth.audiences import audience
from accounts.oauth.clients import is_safe_redirect
from accounts.oauth.connections import lock, mark_in_use
from accounts.oauth.scopes import CONTINUED_ACCESS
from accounts.oauth.tokens import ACCESS_PREFIX, REFRESH_PREFIX
from system.tokens import digest, new_token

ALL_SCOPES = (*SCOPES, CONTINUED_ACCESS)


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
        return set(scopes) <= set(ALL_SCOPES)

    def validate_code(self, client_id: str, code: str, client: Client, request: Request) -> bool:
        lock(client)
        return super().validate_code(client_id, code, client, request) and request.user.is_active

    def validate_refresh_token(self, refresh_token: str, client: Client, request: Request) -> bool:
        lock(client)
        return super().validate_refresh_token(refresh_token, client, request) and request.user.is_active

    def save_bearer_token(self, token: dict[str, Any], request: Request) -> None:
        if request.grant_type == "authorization_code" and CONTINUED_ACCESS not in request.scopes:
            del token["refresh_token"]
        super().save_bearer_token(token, request)
        mark_in_use(request.client)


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
