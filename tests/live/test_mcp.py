import asyncio
import json
import re
from contextlib import closing
from http.client import HTTPConnection

import httpx2
import pytest

from mcp_app.tools import TOOLS
from speech.models import Job
from system.models import System
from tests.listener import heard_in_file
from tests.server import PIPER_VOICE, eventually

LONG_TEXT = "The harbour lights came on one by one as the boats returned. " * 300
INITIALIZE = {
    "jsonrpc": "2.0",
    "id": 1,
    "method": "initialize",
    "params": {
        "protocolVersion": "2025-06-18",
        "capabilities": {},
        "clientInfo": {"name": "test", "version": "1"},
    },
}
ACCEPT = {"Accept": "application/json, text/event-stream"}


def tools(server, key, path="/mcp/"):
    async def run():
        async with server.mcp(key, path) as client:
            return {tool.name: tool for tool in (await client.list_tools()).tools}

    return asyncio.run(run())


def test_talk_simple_gives_a_link_to_an_mp3_of_the_words(owner):
    link = owner.call("talk_simple", text="Good morning from the garden.", ttl_seconds=300)
    audio = httpx2.get(link["download_url"])
    assert (audio.headers["Content-Type"], len(audio.content)) == ("audio/mpeg", link["size_bytes"])
    assert heard_in_file(audio.content) == ["good", "morning", "from", "the", "garden"]
    assert (link["voice"], link["engine"], link["seed"], link["ttl_seconds"]) == (
        PIPER_VOICE,
        "piper",
        42,
        300,
    )
    assert re.fullmatch(r"http://127.0.0.1:\d+/tts/artifacts/[\w-]{43}", link["download_url"])


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_a_take_reports_rising_progress_and_returns_a_small_result(server, owner, mode):
    progress = []

    async def note(done, total, message):
        progress.append(done)

    async def run():
        async with server.mcp(owner.key, mode=mode) as client:
            return await client.call_tool(
                "talk_simple", {"text": "One more line. " * 8}, progress_callback=note
            )

    result = asyncio.run(run())
    assert progress and progress == sorted(set(progress))
    assert [block.type for block in result.content] == ["text", "resource_link"]
    assert len(result.model_dump_json()) < 2500


@pytest.mark.parametrize("version", ["2025-06-18", "2026-07-28"])
@pytest.mark.parametrize("accept", [ACCEPT["Accept"], "application/json"])
def test_a_dropped_connection_stops_the_talk_and_costs_nothing(owner, version, accept):
    before = owner.balance
    meta = {
        "progressToken": 1,
        "io.modelcontextprotocol/protocolVersion": version,
        "io.modelcontextprotocol/clientCapabilities": {},
    }
    params = {
        "name": "talk_simple",
        "arguments": {"text": LONG_TEXT},
        "_meta": meta if version > "2026" else {"progressToken": 1},
    }
    headers = {
        "Accept": accept,
        "Authorization": f"Bearer {owner.key}",
        "Content-Type": "application/json",
        "MCP-Protocol-Version": version,
        "Mcp-Method": "tools/call",
        "Mcp-Name": "talk_simple",
    }
    message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
    with closing(HTTPConnection("127.0.0.1", owner.server.port)) as connection:
        connection.request("POST", "/mcp/", json.dumps(message), headers)
        eventually(lambda: owner.jobs.filter(sentences_done__gt=0).exists())
    eventually(lambda: owner.jobs.get().is_finished)
    assert (owner.jobs.get().status, owner.balance) == (Job.Status.CANCELLED, before)


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        ({"text": ""}, "text"),
        ({"text": " \n "}, "nothing"),
        ({"text": "a\0b"}, "U+0000"),
        ({"text": "x" * 50_001}, "50000"),
        ({"text": "Hi.", "voice_id": "en_US-ljspeech-medum"}, PIPER_VOICE),
        ({"text": "Hi.", "voice": PIPER_VOICE}, "voice: there is no such argument"),
        ({"text": "Hi.", "language": "Klingonese"}, "Klingonese"),
        ({"text": "Hi.", "ttl_seconds": 59}, "ttl_seconds"),
        ({"text": "Hi.", "ttl_seconds": 86_401}, "ttl_seconds"),
        ({"text": "<speak>Hi.</speak>"}, "input_type"),
        ({"text": "Привет, как дела сегодня?", "voice_id": PIPER_VOICE}, "ru_RU"),
    ],
)
def test_bad_input_is_named_and_queues_nothing(owner, arguments, named):
    error = owner.call("talk_simple", **arguments)["error"]
    assert named in error["message"] and error["retryable"] is False
    assert not owner.jobs.exists()


def test_the_advanced_endpoint_adds_to_the_compact_one(server, owner):
    compact, advanced = tools(server, owner.key), tools(server, owner.key, "/mcp/advanced/")
    assert "talk_advanced" in advanced.keys() - compact.keys() and compact.keys() < advanced.keys()
    assert all(
        re.fullmatch(r"[\w-]{1,64}", name) and tool.description and tool.output_schema
        for name, tool in advanced.items()
    )
    assert (
        compact["inspect_speech"].annotations.read_only_hint
        and not compact["talk_simple"].annotations.read_only_hint
    )
    assert "/mcp/advanced/" in server.call(owner.key, "talk_advanced", path="/mcp/")["error"]["message"]


def test_a_key_lists_only_the_tools_that_it_may_call(server, owner):
    listed = tools(server, owner.key_with("recordings:read"))
    assert listed.keys() == {"get_health", "find_languages", "get_voiceover", "list_voiceovers"}


@pytest.mark.parametrize("path", ["/mcp", "/mcp/", "/mcp/advanced", "/mcp/advanced/"])
def test_the_trailing_slash_is_optional(owner, path):
    assert owner.http.post(path, json=INITIALIZE, headers=ACCEPT).status_code == 200


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Authorization": "Bearer vb_wrong"}, 401),
        ({"Authorization": ""}, 401),
        ({"Host": "rebound.example.com"}, 421),
        ({"Origin": "https://elsewhere.example.com"}, 403),
        ({"Origin": "https://app.example.com"}, 200),
    ],
)
def test_key_host_and_origin_are_checked(owner, headers, status):
    reply = owner.http.post("/mcp/", json=INITIALIZE, headers=ACCEPT | headers)
    assert reply.status_code == status
    assert reply.headers.get("WWW-Authenticate", "").startswith("Bearer") == (status == 401)


def test_the_switches_are_independent_and_links_outlive_them(owner):
    link = owner.call("talk_simple", text="Still here.")
    System.objects.update(mcp_enabled=False)
    assert owner.http.post("/mcp/", json=INITIALIZE, headers=ACCEPT).status_code == 403
    assert owner.http.post("/mcp/advanced/", json=INITIALIZE, headers=ACCEPT).status_code == 200
    System.objects.update(mcp_advanced_enabled=False)
    assert owner.http.post("/mcp/advanced/", json=INITIALIZE, headers=ACCEPT).status_code == 403
    assert httpx2.get(link["download_url"]).status_code == 200


def test_discovery_tools_describe_this_server(server, owner):
    health = owner.call("get_health")
    assert (
        health["runtime"]["default_voice"] == PIPER_VOICE
        and PIPER_VOICE in health["runtime"]["resident_models"]
    )
    assert health["mcp"] == {
        "tier": "advanced",
        "endpoint": "/mcp/advanced/",
        "download_base_url": server.url,
        "returns_raw_audio": False,
    }
    assert owner.call("find_languages", query="ARAB") == {"count": 1, "languages": ["Arabic"]}
    assert owner.call("find_languages")["languages"][:3] == ["Auto", "Chinese", "English"]
    built_in = owner.call("get_saved_voices_catalog")["built_in_voices"]
    assert {PIPER_VOICE, "ar_JO-kareem-medium", "af_heart", "Ryan"} < set(built_in) and len(built_in) > 150


def test_inspection_shows_the_reading_and_costs_nothing(owner):
    seen = owner.call("inspect_speech", text="Pay $45 now. [pause:1.5s] Thanks.")
    assert seen["spoken_text"] == "Pay forty-five dollars now. Thanks."
    assert [(unit["kind"], unit["duration_ms"]) for unit in seen["units"]] == [
        ("speech", 0),
        ("break", 1500),
        ("speech", 0),
    ]
    assert (seen["voices"], seen["languages"]) == ([PIPER_VOICE], ["English"])
    assert not owner.jobs.exists()


def test_talk_advanced_speaks_a_dialogue_across_voices(server, owner):
    ssml = '<speak>Who is there?<break time="2s"/><voice name="en_US-john-medium">Only the postman.</voice></speak>'
    link = owner.call(
        "talk_advanced", request={"text": ssml, "input_type": "ssml", "format": "flac", "seed": 7}
    )
    assert heard_in_file(httpx2.get(link["download_url"]).content)[:5] == [
        "who",
        "is",
        "there",
        "only",
        "the",
    ]
    assert link["format"] == "flac" and 3 < link["duration_seconds"] < 6


@pytest.mark.parametrize("control", [{"instruct": "Whisper it."}, {"temperature": 0.3}, {"top_k": 5}])
def test_a_control_that_the_engine_lacks_is_refused_by_name(owner, control):
    error = owner.call("talk_advanced", request={"text": "Hello."} | control)["error"]
    assert error["code"] == "INVALID_ARGUMENT" and error["message"].startswith(*control)
    assert not owner.jobs.exists()


def test_a_client_that_takes_only_json_gets_json(owner):
    def send(message):
        return owner.http.post("/mcp/", json=message, headers={"Accept": "application/json"}).json()["result"]

    assert send(INITIALIZE)["serverInfo"]
    call = {"method": "tools/call", "params": {"name": "talk_simple", "arguments": {"text": "Hello."}}}
    assert send(INITIALIZE | call)["structuredContent"]["duration_seconds"] > 0


def test_an_optional_argument_is_described_where_clients_look():
    [tool] = [tool for tool in TOOLS if tool.name == "generate_voiceover"]
    assert "within 2%" in tool.definition.input_schema["properties"]["target_seconds"]["description"]
