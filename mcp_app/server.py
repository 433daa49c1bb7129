"""An MCP server over the tools: who sees which, and how results and errors are written."""

import json
import logging
from contextvars import ContextVar
from typing import Any

from mcp import types
from mcp.server import MCPServer
from mcp.server.apps import Apps
from mcp.server.mcpserver import Context
from pydantic import BaseModel, ValidationError

from accounts.callers import Caller
from mcp_app import player
from mcp_app.prompts import narrate_video
from mcp_app.tools import TOOLS, Tool
from speech.health import Health
from speech.links import download_origin
from speech.models import Job
from speech.receipts import Receipt
from speech.talk import TemporaryLink
from speech.waiting import OnProgress
from system.build import VERSION
from system.errors import Refusal, invalid, not_found, unexpected
from system.outages import outage
from system.schemas import explain
from system.threads import in_thread

logger = logging.getLogger(__name__)

INSTRUCTIONS = """\
Voicebooth turns scripts into speech, paid for from the user's credit. Results hold links, never audio.

To narrate: pick a voice with list_voices (or use "auto"), then call generate_voiceover with a fresh request_id \
and wait_seconds=50. While the outcome is pending, call get_voiceover with that request_id. Give the user \
voiceover.audio.url, and time any video by voiceover.seconds. Make one voiceover per scene. \
voiceover.captions has SRT, WebVTT and word times. target_seconds fits a fixed slot, verify=true checks the words \
for you, and retake_voiceover fixes one line without paying for the rest. Pass on a receipt's notes.

Send the user's words unchanged. Numbers, dates, money and Markdown are read properly, and [pause:1.5s] is a pause. \
estimate_voiceover shows the price and the words as they will be said; set_pronunciation corrects a word.

Never pay twice. After a lost reply or a time-out, repeat the call with the same request_id and inputs. For an \
expired link or an earlier recording, use get_voiceover and list_voiceovers, which are free. A failed or \
cancelled take costs nothing; do not start another without telling the user. An error is JSON whose message says \
what to do; retry only if it is retryable.

To clone, with the speaker's consent: prepare_voice_reference, PUT the file, clone_voice, then get_voice_clone.

talk_simple is for a quick line that need not be kept."""

current_caller: ContextVar[Caller] = ContextVar("current_caller")


class Server(MCPServer):
    def __init__(self, path: str, *, advanced: bool) -> None:
        self.path, self.tier = path, "advanced" if advanced else "compact"
        self.tools = {tool.name: tool for tool in TOOLS if advanced or not tool.advanced}
        apps = Apps()
        apps.add_html_resource(player.URI, player.HTML, name="player")
        super().__init__(
            f"voicebooth-{self.tier}",
            "Voicebooth",
            instructions=INSTRUCTIONS,
            version=VERSION,
            log_level=None,
            subscriptions=False,
            extensions=[apps],
        )
        self.prompt(title="Narrate a video")(narrate_video)

    async def read_resource(self, uri: Any, context: Context[Any, Any] | None = None) -> Any:
        if str(uri) != player.URI:
            return await super().read_resource(uri, context)
        return [player.page(await in_thread(download_origin, current_caller.get().origin))]

    async def list_tools(self) -> list[types.Tool]:
        caller = current_caller.get()
        # An OAuth client can ask for more scopes when it needs them; a key cannot.
        return [
            tool.definition for tool in self.tools.values() if caller.app or not caller.lacks(tool.scopes)
        ]

    async def call_tool(
        self, name: str, arguments: dict[str, Any], context: Context[Any, Any] | None = None
    ) -> types.CallToolResult:
        try:
            if name not in self.tools:
                advanced = any(tool.name == name for tool in TOOLS)
                raise not_found(
                    "This tool is served at /mcp/advanced/." if advanced else "There is no such tool."
                )
            result = await self._run(self.tools[name], arguments, context)
        except Refusal as refusal:
            return _error(refusal)
        except Exception as error:
            logger.exception("Tool %s failed", name)
            return _error(outage(error) or unexpected())
        content = result.model_dump(mode="json")
        return types.CallToolResult(
            content=[_text(content), *_audio_links(result)], structured_content=content
        )

    async def _run(
        self, tool: Tool, arguments: dict[str, Any], context: Context[Any, Any] | None
    ) -> BaseModel:
        caller = current_caller.get()
        caller.require(*tool.scopes)
        try:
            parsed = tool.arguments.model_validate(arguments)
        except ValidationError as error:
            raise invalid(explain(error.errors())) from None
        if tool.waits:
            return await tool.operation(caller, parsed, _reporter(context) if context else None)
        result = await in_thread(tool.operation, caller, parsed)
        if isinstance(result, Health):
            origin = await in_thread(download_origin, caller.origin)
            result.mcp = {
                "tier": self.tier,
                "endpoint": f"{self.path}/",
                "download_base_url": origin,
                "returns_raw_audio": False,
            }
        return result


def _reporter(context: Context[Any, Any]) -> OnProgress:
    last = -1.0

    async def report(job: Job) -> None:
        nonlocal last
        # Progress must rise with every notice, and clients that hear none may give up on a long wait.
        last = max(last + 0.0001, job.sentences_done)
        message = job.activity or f"{job.sentences_done} of {job.sentences_total} sentences spoken"
        await context.report_progress(
            min(round(last, 4), job.sentences_total + 1), job.sentences_total + 1, message
        )

    return report


def _text(content: dict[str, Any]) -> types.TextContent:
    return types.TextContent(type="text", text=json.dumps(content, ensure_ascii=False))


def _error(refusal: Refusal) -> types.CallToolResult:
    return types.CallToolResult(content=[_text({"error": refusal.as_json()})], is_error=True)


def _audio_links(result: BaseModel) -> list[types.ResourceLink]:
    if isinstance(result, TemporaryLink):
        url, mime_type, size = result.download_url, result.mime_type, result.size_bytes
    elif isinstance(result, Receipt) and result.voiceover:
        audio = result.voiceover.audio
        url, mime_type, size = audio.url, audio.mime_type, audio.size_bytes
    else:
        return []
    return [
        types.ResourceLink(type="resource_link", uri=url, name="recording", mime_type=mime_type, size=size)
    ]
