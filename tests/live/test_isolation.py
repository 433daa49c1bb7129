"""Every tool and route: the scopes that it needs, and that another account finds nothing of the owner's in it."""

import json
import re

import pytest

from accounts.callers import SCOPES
from mcp_app.tools import TOOLS
from speech.api.root import api
from tests.references.recordings import SENTENCE, encode, speech

ACCOUNT, VOICES, EDIT, RECORDINGS, SPEAK = SCOPES
SECRET = "xyzzy"

TALK = {"text": "Hello.", "voice": "{voice}"}
NARRATION = {"text": "Hello.", "voice_id": "{voice}"}
CLONE = {"request_id": "new", "reference_id": "{reference}", "name": "Mine"}
DESIGN = {"name": "Mine", "description": "Deep.", "sample_text": "Hi.", "language": "Thai"}
FILE = {"size_bytes": 1, "sha256": "0" * 64, "mime_type": "audio/wav"}
RULE = {"word": "a", "say_as": "b"}

# The scopes, and arguments that name the owner's things where they can.
TOOL_CASES = {
    "get_health": ((), {}),
    "find_languages": ((), {}),
    "get_saved_voices_catalog": ((VOICES,), {}),
    "inspect_speech": ((VOICES,), NARRATION),
    "talk_simple": ((SPEAK,), NARRATION),
    "talk_advanced": ((SPEAK,), {"request": TALK}),
    "get_account": ((ACCOUNT,), {}),
    "list_voices": ((VOICES,), {}),
    "get_voice_filters": ((VOICES,), {}),
    "get_voice": ((VOICES,), {"voice_id": "{voice}"}),
    "estimate_voiceover": ((VOICES, ACCOUNT), NARRATION),
    "generate_voiceover": ((SPEAK,), NARRATION | {"request_id": "new"}),
    "get_voiceover": ((RECORDINGS,), {"id": "{recording}"}),
    "retake_voiceover": ((SPEAK, RECORDINGS), {"id": "{recording}", "request_id": "new", "sentences": [1]}),
    "list_voiceovers": ((RECORDINGS,), {}),
    "cancel_request": ((SPEAK,), {"request_id": "{request}"}),
    "set_pronunciation": ((EDIT,), RULE),
    "prepare_voice_reference": ((EDIT,), FILE),
    "import_voice_reference": ((EDIT,), {"file": {"download_url": "nowhere", "file_id": "1"}}),
    "clone_voice": ((EDIT,), CLONE),
    "get_voice_clone": ((VOICES,), {"request_id": "{clone}"}),
    "update_voice": ((EDIT,), {"voice_id": "{voice}", "name": "Mine"}),
    "delete_voice": ((EDIT,), {"voice_id": "{voice}"}),
    "delete_saved_voice": ((EDIT,), {"voice_id": "{voice}"}),
    "transcribe_reference": ((EDIT,), {"audio_location": "a.wav"}),
    "create_cloned_voice_profile": ((EDIT,), {"name": "Mine", "audio_location": "a.wav"}),
    "create_designed_voice_profile": ((EDIT, SPEAK), DESIGN),
}
UPLOAD = {"data": {"payload": '{"text": "Hi."}'}, "files": {"reference_audio": b"x", "file": b"x"}}
ROUTE_CASES = {
    "POST /tts/generate": ((SPEAK,), TALK),
    "POST /tts/convert": ((SPEAK,), TALK),
    "POST /tts/stream": ((SPEAK,), TALK),
    "POST /tts/events": ((SPEAK,), TALK),
    "POST /tts/generate-upload": ((SPEAK,), UPLOAD),
    "POST /tts/stream-upload": ((SPEAK,), UPLOAD),
    "POST /tts/plan": ((VOICES,), TALK),
    "POST /tts/metrics": ((VOICES,), TALK),
    "GET /tts/activity?request_id={label}": ((SPEAK,), None),
    "GET /tts/voices": ((VOICES,), None),
    "GET /tts/languages": ((), None),
    "GET /tts/formats": ((), None),
    "GET /tts/voice-profiles/{voice}/original": ((VOICES, EDIT), None),
    "GET /studio/voices/{voice}/audio": ((VOICES, EDIT), None),
    "PUT /tts/uploads/{reference}": ((), None),
    "GET /system/health": ((), None),
    "GET /system/mcp": ((), None),
    "GET /api/account": ((ACCOUNT,), None),
    "GET /api/voices": ((VOICES,), None),
    "GET /api/voice-filters": ((VOICES,), None),
    "GET /api/voices/{voice}": ((VOICES,), None),
    "PATCH /api/voices/{voice}": ((EDIT,), {"name": "Mine"}),
    "DELETE /api/voices/{voice}": ((EDIT,), None),
    "POST /api/voices/{voice}/preview": ((VOICES, SPEAK), None),
    "POST /api/references": ((EDIT,), UPLOAD),
    "POST /api/uploads": ((EDIT,), FILE),
    "POST /api/clones": ((EDIT,), CLONE),
    "GET /api/clones/{clone}": ((VOICES,), None),
    "POST /api/designs": ((EDIT, SPEAK), DESIGN),
    "POST /api/estimates": ((VOICES, ACCOUNT), NARRATION),
    "POST /api/voiceovers": ((SPEAK,), NARRATION | {"request_id": "new"}),
    "GET /api/voiceovers": ((RECORDINGS,), None),
    "GET /api/voiceovers/{recording}": ((RECORDINGS,), None),
    "DELETE /api/voiceovers/{recording}": ((RECORDINGS, SPEAK), None),
    "GET /api/voiceovers/{recording}/audio": ((RECORDINGS,), None),
    "POST /api/voiceovers/{recording}/retakes": (
        (SPEAK, RECORDINGS),
        {"request_id": "new", "sentences": [1]},
    ),
    "GET /api/live/{request}": ((RECORDINGS,), None),
    "GET /api/requests/{request}": ((RECORDINGS,), None),
    "DELETE /api/requests/{request}": ((SPEAK,), None),
    "GET /api/pronunciations": ((VOICES,), None),
    "POST /api/pronunciations": ((EDIT,), RULE),
    "POST /v1/audio/speech": ((SPEAK,), {"input": "Hello.", "voice": "{voice}"}),
    "POST /v1/audio/transcriptions": ((SPEAK,), UPLOAD),
    "GET /v1/audio/voices": ((VOICES,), None),
    "GET /v1/models": ((), None),
    "GET /v1/models/{voice}": ((), None),
}
_NAME = re.compile(r"\{(\w+)\}")


def test_every_tool_and_route_has_a_case():
    assert TOOL_CASES.keys() == {tool.name for tool in TOOLS}
    paths = api.get_openapi_schema()["paths"]
    routes = {f"{method.upper()} {path}" for path, methods in paths.items() for method in methods}
    assert {_NAME.sub("*", case.partition("?")[0]) for case in ROUTE_CASES} == {
        _NAME.sub("*", r) for r in routes
    }


@pytest.fixture
def things(owner, remote):
    reference = owner.upload(encode(speech()))
    clone = owner.clone(reference, name=SECRET, transcript=SENTENCE, description=SECRET)
    take = owner.voiceover(f"Say {SECRET}.")
    owner.call("set_pronunciation", word=SECRET, say_as="magic")
    owner.http.post("/tts/generate", json={"text": "Hi."}, headers={"X-Qwen-Request-ID": "mine"})
    return {
        "reference": reference,
        "voice": clone["voice_id"],
        "clone": clone["request_id"],
        "request": take["request_id"],
        "recording": take["voiceover"]["id"],
        "label": "mine",
    }


def test_an_outsider_finds_nothing_and_a_missing_scope_is_refused(server, owner, outsider, things):
    def filled(value):
        return json.loads(_NAME.sub(lambda name: things[name[1]], json.dumps(value)))

    def ask(key, case, arguments):
        """The reply's text, and its error code if it has one."""
        if case in TOOL_CASES:
            call = {"name": case, "arguments": filled(arguments)}
            reply = outsider.http.post(
                "/mcp/advanced/",
                json={"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call},
                headers={"Authorization": f"Bearer {key}", "Accept": "application/json, text/event-stream"},
            )
            text = json.loads(reply.text.rpartition("data: ")[2])["result"]["content"][0]["text"]
        else:
            body = UPLOAD if arguments is UPLOAD else {"json": filled(arguments)}
            headers = {"Authorization": f"Bearer {key}"}
            text = outsider.http.request(*filled(case).split(), headers=headers, **body).text
        return text, (json.loads(text).get("error") or {}).get("code")

    lacking = {scope: owner.key_with(*set(SCOPES) - {scope}) for scope in SCOPES}
    for case, (scopes, arguments) in (TOOL_CASES | ROUTE_CASES).items():
        for scope in scopes:
            assert ask(lacking[scope], case, arguments)[1] == "insufficient_scope", (case, scope)
        text, code = ask(outsider.key_with(*scopes), case, arguments)
        assert SECRET not in text and owner.user.username not in text, case
        if _NAME.search(f"{case} {arguments}"):
            assert code == "NOT_FOUND", case
        else:
            assert code != "insufficient_scope" and not any(thing in text for thing in things.values()), case
        if case in ROUTE_CASES and not case.startswith("PUT"):
            assert ask("wrong", case, arguments)[1] == "UNAUTHENTICATED", case
    assert owner.call("get_voice", voice_id=things["voice"])["name"] == SECRET
    assert owner.call("get_voiceover", id=things["recording"])["outcome"] == "recorded"
