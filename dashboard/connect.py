"""Connect: where the MCP endpoints are, and what to give each client."""

import json
import shlex
from dataclasses import dataclass

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from accounts.callers import Caller
from dashboard.pages import page
from system.errors import invalid
from system.models import System

# Each endpoint's switch in System, its path and what it is for.
_ENDPOINTS = {
    "mcp_enabled": ("/mcp/", "Standard", "Speech, voices and your library. Right for most assistants."),
    "mcp_advanced_enabled": (
        "/mcp/advanced/",
        "Advanced",
        "Adds voice design, cloning from a URL and sampling controls.",
    ),
}


@dataclass(frozen=True)
class Recipe:
    client: str
    where: str
    text: str


@page("GET")
def connect(request: HttpRequest, caller: Caller) -> HttpResponse:
    system = System.current()
    endpoints = [
        {
            "switch": switch,
            "on": getattr(system, switch),
            "url": caller.origin + path,
            "name": name,
            "use": use,
        }
        for switch, (path, name, use) in _ENDPOINTS.items()
    ]
    chosen = next((endpoint for endpoint in endpoints if endpoint["on"]), endpoints[0])
    context = {
        "endpoints": endpoints,
        "assistants": _assistants(chosen["url"]),
        "programs": _programs(caller.origin),
    }
    return render(request, "dashboard/connect.html", context)


@page("POST")
def switch(request: HttpRequest, caller: Caller) -> HttpResponse:
    if not caller.user.is_superuser:
        raise PermissionDenied
    name, on = request.POST.get("switch", ""), request.POST.get("on") == "true"
    if name not in _ENDPOINTS:
        raise invalid("There is no such endpoint.")
    System.objects.filter(pk=System.current().pk).update(**{name: on})
    messages.success(request, f"{_ENDPOINTS[name][0]} is switched {'on' if on else 'off'}.")
    return redirect("connect")


def _assistants(url: str) -> list[Recipe]:
    def config(key: str, **server: object) -> str:
        return json.dumps({key: {"voicebooth": server}}, indent=2)

    quoted = shlex.quote(url)
    bridge = ["-y", "mcp-remote", url, *(["--allow-http"] if url.startswith("http:") else [])]
    return [
        Recipe(
            "Claude Code",
            "Run this, then /mcp in Claude Code to sign in.",
            f"claude mcp add --transport http voicebooth {quoted}",
        ),
        Recipe(
            "Claude and ChatGPT on the web",
            "Add a custom connector with this URL. They call from their own servers, "
            "so it must be a public https address.",
            url,
        ),
        Recipe(
            "Claude Desktop",
            "For a server on your own machine or network, add this to claude_desktop_config.json. It needs Node.",
            config("mcpServers", command="npx", args=bridge),
        ),
        Recipe("Cursor", "Add this to ~/.cursor/mcp.json.", config("mcpServers", url=url)),
        Recipe("VS Code", "Add this to .vscode/mcp.json.", config("servers", type="http", url=url)),
        Recipe("Codex", "Run these.", f"codex mcp add voicebooth --url {quoted}\ncodex mcp login voicebooth"),
        Recipe("Gemini CLI", "Run this.", f"gemini mcp add --transport http voicebooth {quoted}"),
        Recipe(
            "Any client, with an API key",
            "Where a client cannot sign in, put one of your keys in place of YOUR_KEY.",
            config("mcpServers", type="http", url=url, headers={"Authorization": "Bearer YOUR_KEY"}),
        ),
    ]


def _programs(origin: str) -> list[Recipe]:
    return [
        Recipe(
            "curl",
            "Put one of your keys in place of YOUR_KEY.",
            f"curl {shlex.quote(origin + '/tts/generate')} -o hello.wav \\\n"
            "  -H 'Authorization: Bearer YOUR_KEY' \\\n"
            """  -H 'Content-Type: application/json' -d '{"text": "Hello."}'""",
        ),
        Recipe(
            "OpenAI’s Python library",
            "Anything that speaks OpenAI’s speech API works with this base URL.",
            "from openai import OpenAI\n\n"
            f'client = OpenAI(base_url="{origin}/v1", api_key="YOUR_KEY")\n'
            'speech = client.audio.speech.create(model="tts-1", voice="alloy", input="Hello.")\n'
            'speech.write_to_file("hello.mp3")',
        ),
    ]
