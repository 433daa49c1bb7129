"""What an app may say about itself, by registering (RFC 7591) or in its metadata document."""

import re
import unicodedata
from typing import Annotated, Any
from urllib.parse import urlsplit

from oauthlib.oauth2.rfc6749.errors import CustomOAuth2Error
from oauthlib.uri_validate import is_absolute_uri
from pydantic import AfterValidator, BaseModel, Field, ValidationError, field_validator, model_validator

from accounts.models import Client
from system.schemas import explain
from system.tokens import digest, new_id, new_token

GRANT_TYPES = ("authorization_code", "refresh_token")
AUTH_METHODS = ("none", "client_secret_basic", "client_secret_post")
MAX_METADATA_BYTES = 16_384

_MAX_REDIRECT_LENGTH = 500
_LOOPBACK_HOSTS = ("localhost", "127.0.0.1", "::1")
# Schemes that the browser itself acts on, or that reach a network in the clear. Any other belongs to an app.
_NOT_APP_SCHEMES = re.compile(
    "about|blob|data|file|filesystem|intent|jar|javascript|vbscript|view-source|"
    "ftp|gopher|mailto|smb|telnet|ws|wss"
)


def is_safe_redirect(uri: str) -> bool:
    if len(uri) > _MAX_REDIRECT_LENGTH or not uri.isprintable() or not is_absolute_uri(uri):
        return False
    try:
        parts = urlsplit(uri)
        if parts.port == 0 or "@" in parts.netloc:
            return False
    except ValueError:
        return False
    if parts.scheme == "http":
        return parts.hostname in _LOOPBACK_HOSTS
    if parts.scheme == "https":
        return bool(parts.hostname)
    return not _NOT_APP_SCHEMES.fullmatch(parts.scheme) and bool(parts.netloc or parts.path.startswith("/"))


def destination(redirect_uri: str) -> str:
    """Where an approval goes: the one thing about an app that it cannot make up."""
    parts = urlsplit(redirect_uri)
    if parts.scheme == "https":
        return parts.netloc.lower()
    return "a program on your computer" + ("" if parts.scheme == "http" else f" ({parts.scheme}:)")


def _checked_redirect(uri: str) -> str:
    if not is_safe_redirect(uri):
        raise ValueError(
            "use https, http on localhost, or an app's own scheme, "
            f"with no fragment or credentials, in at most {_MAX_REDIRECT_LENGTH} characters"
        )
    return uri


class Metadata(BaseModel):
    """RFC 7591 has servers ignore the fields that they do not know."""

    client_id: str = ""
    client_name: str = Field("", max_length=200)
    redirect_uris: list[Annotated[str, AfterValidator(_checked_redirect)]] = Field(
        min_length=1, max_length=10
    )
    grant_types: list[str] = ["authorization_code"]
    token_endpoint_auth_method: str = ""
    token_endpoint_auth_methods_supported: list[str] = []

    @model_validator(mode="before")
    @classmethod
    def _null_is_absent(cls, fields: Any) -> Any:
        return {k: v for k, v in fields.items() if v is not None} if isinstance(fields, dict) else fields

    @field_validator("client_name")
    @classmethod
    def _one_plain_line(cls, name: str) -> str:
        # Direction overrides could reorder the words around a name. Joiners are part of Persian and of emoji.
        kept = (
            c
            for c in " ".join(name.split())
            if unicodedata.category(c) not in ("Cc", "Cf") or c in "\u200c\u200d"
        )
        return "".join(kept).strip()

    @field_validator("grant_types")
    @classmethod
    def _only_with_consent(cls, asked: list[str]) -> list[str]:
        if "authorization_code" not in asked:
            raise ValueError(
                "must include authorization_code, since every app acts for a user who approves it"
            )
        return [grant for grant in GRANT_TYPES if grant in asked]

    def client_fields(self) -> dict[str, Any]:
        return {
            "name": self.client_name or "Unnamed app",
            "redirect_uris": " ".join(self.redirect_uris),
            "renews": "refresh_token" in self.grant_types,
            "authorization_grant_type": Client.GRANT_AUTHORIZATION_CODE,
            "client_type": Client.CLIENT_PUBLIC,
            "client_secret": "",
            # A secret is random, so its digest is enough, and a password hash would let strangers burn CPU.
            "hash_client_secret": False,
        }


def unusable(description: str, error: str = "invalid_client_metadata") -> CustomOAuth2Error:
    return CustomOAuth2Error(error, description=description)


def read_metadata(body: bytes) -> Metadata:
    if len(body) > MAX_METADATA_BYTES:
        raise unusable(f"The metadata is over the limit of {MAX_METADATA_BYTES:,} bytes.")
    try:
        return Metadata.model_validate_json(body.decode("utf-8-sig", errors="replace"))
    except ValidationError as error:
        problems = error.errors()
        if problems[0]["loc"][:1] == ("redirect_uris",):
            raise unusable(explain(problems), "invalid_redirect_uri") from None
        raise unusable(explain(problems)) from None


def register(metadata: Metadata) -> dict[str, Any]:
    """The registration as it was accepted, with the only copy of any secret."""
    method = metadata.token_endpoint_auth_method or "client_secret_basic"
    if method not in AUTH_METHODS:
        raise unusable(f"token_endpoint_auth_method must be one of {', '.join(AUTH_METHODS)}.")
    client = Client(
        client_id=new_id(), registration_source=Client.RegistrationSource.DCR, **metadata.client_fields()
    )
    credentials: dict[str, Any] = {}
    if method != "none":
        secret = new_token()
        client.client_type, client.client_secret = Client.CLIENT_CONFIDENTIAL, digest(secret)
        credentials = {"client_secret": secret, "client_secret_expires_at": 0}
    client.save()
    return {
        **metadata.model_dump(include={"redirect_uris", "grant_types"}),
        **credentials,
        "client_id": client.client_id,
        "client_id_issued_at": int(client.created.timestamp()),
        "client_name": client.name,
        "response_types": ["code"],
        "token_endpoint_auth_method": method,
    }
