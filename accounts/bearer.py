"""The Authorization header, for MCP and REST alike."""

from accounts.callers import SCOPES, Caller
from accounts.keys import caller_for_key
from accounts.oauth.tokens import caller_for_token
from accounts.rates import count_call

NOT_SIGNED_IN = "Send a valid API key or OAuth token in the header `Authorization: Bearer ...`."


def authenticate(authorization: str, *, origin: str, resource_path: str) -> Caller | None:
    """`resource_path` is "/mcp", "/mcp/advanced", or "/api" for every REST route. It counts the call."""
    scheme, _, token = authorization.strip().partition(" ")
    if scheme.lower() != "bearer":
        return None
    token = token.strip()
    if caller := caller_for_key(token, origin) or caller_for_token(token, origin, resource_path):
        count_call(caller.user)
    return caller


def challenge(
    *, origin: str, resource_path: str, token_sent: bool = False, scopes: tuple[str, ...] = ()
) -> str:
    """The WWW-Authenticate header of a 401 or, given the `scopes` to ask for, of a 403."""
    fields = {
        "error": "insufficient_scope" if scopes else "invalid_token" if token_sent else "",
        "scope": " ".join(scopes or SCOPES),
        "resource_metadata": f"{origin}/.well-known/oauth-protected-resource{resource_path}",
    }
    return "Bearer " + ", ".join(f'{name}="{value}"' for name, value in fields.items() if value)
