import pytest

from mcp_app.tools import TOOLS
from tests.live.test_native_api import generate
from tests.server import PIPER_VOICE


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ({"voice_id": "auto", "text": "สวัสดีครับ"}, "No voice here speaks Thai"),
        ({"voice_id": "nobody", "text": "Hello."}, "no voice “nobody”"),
        ({"voice_id": PIPER_VOICE, "text": "Hello.", "instruct": "Whisper."}, "cannot honour"),
    ],
)
def test_a_refusal_that_the_studio_shows_names_no_tool(owner, script, cause):
    message = owner.http.post("/api/estimates", json=script).json()["detail"]
    assert cause in message and not any(tool.name in message for tool in TOOLS)


def test_an_estimate_warns_of_a_download(owner):
    assert owner.call("estimate_voiceover", voice_id=PIPER_VOICE, text="Hello.")["notes"] == []
    [note] = owner.call("estimate_voiceover", voice_id="en_GB-alan-low", text="Hello.")["notes"]
    assert "Alan" in note and "download" in note


def test_an_empty_voice_profile_leaves_the_choice_to_voice(owner):
    assert generate(owner, voice=PIPER_VOICE, voice_profile="").headers["X-Voicebooth-Voice"] == PIPER_VOICE


@pytest.mark.parametrize(("voice_id", "mode"), [("auto", "custom"), (PIPER_VOICE, "saved")])
def test_talk_simple_takes_a_named_voice_as_its_voice_profile(owner, voice_id, mode):
    link = owner.call("talk_simple", text="Hello.", voice_id=voice_id)
    assert (link["voice"], link["voice_mode"]) == (PIPER_VOICE, mode)
