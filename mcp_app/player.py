"""The inline player, for hosts that show MCP Apps. Any other host has the link."""

from pathlib import Path

from mcp.server.apps import APP_MIME_TYPE
from mcp.server.lowlevel.helper_types import ReadResourceContents

URI = "ui://voicebooth/player.html"
HTML = Path(__file__).with_name("player.html").read_text(encoding="utf-8")
SHOWN = {"ui": {"resourceUri": URI}}


def page(download_origin: str) -> ReadResourceContents:
    """A host lets the page load from only the origins that it names."""
    policy = {"connectDomains": [download_origin], "resourceDomains": [download_origin]}
    return ReadResourceContents(HTML, APP_MIME_TYPE, {"ui": {"csp": policy, "prefersBorder": True}})
