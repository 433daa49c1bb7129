"""The Authorization header, for MCP and REST alike."""

from accounts.callers import Caller
from accounts.keys import caller_for_key

NOT_SIGNED_IN = "Send a valid API key or OAuth token in the header `Authorization: Bearer ...`."


def authenticate(authorization: str, *, origin: str, resource_path: str) -> Caller | None:
    """`resource_path` is "/mcp", "/mcp/advanced", or "/api" for every REST route."""
    scheme, _, token = authorization.strip().partition(" ")
    if scheme.lower() != "bearer":
        return None
    return caller_for_key(token.strip(), origin)


def challenge(
    *, origin: str, resource_path: str, token_sent: bool = False, scopes: tuple[str, ...] = ()
) -> str:
    """The WWW-Authenticate header of a 401 or, given the `scopes` to ask for, of a 403."""
    return "Bearer"
