"""What a token is for (RFC 8707). Each resource is its own audience: /mcp does not cover /mcp/advanced."""

import re

RESOURCES = {"/mcp": "the MCP tools", "/mcp/advanced": "the advanced MCP tools", "/api": "the REST API"}
DEFAULT_RESOURCE = "/mcp"

_ORIGIN = re.compile(r"(https?)://([^/]+)", re.IGNORECASE)
_DEFAULT_PORTS = {"http": ":80", "https": ":443"}


def audience(url: str) -> str:
    """One spelling of a resource's URL: origin in lower case, no default port, no trailing slash."""
    if not (origin := _ORIGIN.match(url)):
        return url
    scheme, authority = origin[1].lower(), origin[2].lower()
    path = url[origin.end() :].removesuffix("/")
    return f"{scheme}://{authority.removesuffix(_DEFAULT_PORTS[scheme])}{path}"
