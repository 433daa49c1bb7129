"""A second server, on tiny random Qwen checkpoints. They say noise, so these tests follow only the way through."""

import io
import json
import wave

import httpx2
import pytest

from engines.qwen.checkpoints import CHECKPOINTS
from system.models import System
from tests.engines.qwen.tiny import write_checkpoint
from tests.listener import heard_in_file, words
from tests.live.conftest import attached
from tests.live.test_cloning import DIALOGUE
from tests.references.recordings import SENTENCE, encode, speech
from tests.server import PIPER_VOICE, Server, eventually

TEXT = "Good morning to you. It is a fine day."
OUTLASTS_THE_LEAST_CAP = "1.7B-CustomVoice"


@pytest.fixture(scope="module")
def qwen(tmp_path_factory):
    folder = tmp_path_factory.mktemp("qwen")
    for checkpoint in CHECKPOINTS:
        frames = 26 if checkpoint.name == OUTLASTS_THE_LEAST_CAP else None
        write_checkpoint(folder / "checkpoints" / checkpoint.name, checkpoint.name, frames=frames)
    server = Server(
        folder / "data", "--mcp", MODELS_DIR=folder / "models", ENGINES="qwen,remote", API_KEY="key"
    )
    server.manage("import_model", "qwen", folder / "checkpoints")
    (server.data_dir / "input/speaker.wav").write_bytes(encode(speech()))
    (folder / "models/whisper").write_text("in the way, so that nothing is downloaded to judge noise")
    with server:
        yield server


def talk(server, location="", **request):
    arguments = {"request": {"text": TEXT, "seed": 5} | request, "reference_audio_location": location}
    link = server.call("key", "talk_advanced", arguments)
    assert "error" not in link, link
    return link, httpx2.get(link["download_url"]).content


@pytest.mark.parametrize(
    ("fields", "mode"),
    [
        ({"voice": "Ryan", "temperature": 0.5}, "custom"),
        ({"voice": "nova", "model": "qwen3-tts", "instruct": "Whisper it."}, "custom"),
        ({"mode": "design", "instruct": "A warm narrator."}, "design"),
        ({"model": "1.7B-VoiceDesign", "instruct": "A warm narrator."}, "design"),
        ({"ref_audio": "speaker.wav", "ref_text": SENTENCE}, "reference"),
        (
            {"location": "speaker.wav", "xvec_only": True, "model": "Qwen/Qwen3-TTS-12Hz-1.7B-Base"},
            "reference",
        ),
    ],
)
def test_each_mode_gives_the_same_recording_for_the_same_seed(qwen, fields, mode):
    link, audio = talk(qwen, **fields)
    assert (link["engine"], link["voice_mode"], link["verification"]["unchecked"]) == ("qwen", mode, 2)
    with wave.open(io.BytesIO(audio)) as file:
        assert file.getnframes() / 24000 == pytest.approx(link["duration_seconds"], abs=0.001)
    assert talk(qwen, **fields)[1] == audio != talk(qwen, **fields, seed=6)[1]


def test_what_a_checkpoint_cannot_do_is_refused_by_name(qwen):
    for fields, name in [
        ({"voice": "Ryan", "model": "0.6B-CustomVoice", "instruct": "Shout."}, "instruct"),
        ({"voice": "Ryan", "model": "0.6B-Base"}, "clone needs"),
        ({"ref_audio": "speaker.wav", "model": "0.6B-CustomVoice"}, "not cloning"),
        ({"voice": PIPER_VOICE}, "No running worker has piper"),
    ]:
        assert (
            name
            in qwen.call("key", "talk_advanced", {"request": {"text": TEXT} | fields})["error"]["message"]
        )


def test_reaching_the_callers_token_cap_is_bad_input(qwen):
    body = {"text": TEXT, "model": OUTLASTS_THE_LEAST_CAP, "max_new_tokens": 24}
    with qwen.http("key") as http:
        reply = http.post("/tts/generate", json=body)
    assert reply.status_code == 422 and "max_new_tokens" in reply.json()["detail"]


def test_saved_and_defined_voices_are_true_clones(qwen):
    cloned = {"name": "Reader", "audio_location": "speaker.wav", "tags": ["Calm", "calm", "slow"]}
    reader = qwen.call("key", "create_cloned_voice_profile", cloned)
    assert (reader["fidelity"], reader["transcript"], reader["tags"]) == ("clone", "", ["Calm", "slow"])
    again = qwen.call(
        "key", "create_cloned_voice_profile", cloned | {"reference_text": SENTENCE, "replace": True}
    )
    assert (again["id"], again["ref_text"], again["created_at"]) == (
        reader["id"],
        SENTENCE,
        reader["created_at"],
    )
    designed = {"name": "Host", "description": "A bright voice.", "sample_text": "Hello there, everyone."}
    host = qwen.call("key", "create_designed_voice_profile", designed)
    assert (host["engine"], host["recipe"]["settings"]["seed"]) == ("qwen", 42)

    assert (
        talk(qwen, voice_profile="reader", language="German", text="Guten Morgen.")[0]["voice_mode"]
        == "saved"
    )
    link, _ = talk(qwen, text=DIALOGUE.format(scope="profile", host="Host"), input_type="ssml-h")
    assert len(link["created_profiles"]) == 1
    assert qwen.call("key", "delete_saved_voice", {"voice_id": host["id"]}) == {
        "deleted": True,
        "id": host["id"],
    }
    runtime = qwen.call("key", "get_health")["runtime"]
    assert runtime["available_backends"] == ["qwen", "remote"] and runtime["workers"][0]["device"] == "cpu"


def test_an_uploaded_reference_streams(qwen):
    payload = json.dumps(
        {"text": TEXT, "ref_text": SENTENCE, "stream_format": "pcm", "format": "pcm", "seed": 1}
    )
    with qwen.http("key") as http:
        whole, streamed = (
            http.post(route, data={"payload": payload}, files={"reference_audio": encode(speech(), "mp3")})
            for route in ("/tts/generate-upload", "/tts/stream-upload")
        )
    assert whole.headers["X-Voicebooth-Fidelity"] == "clone"
    assert len(whole.content) == len(streamed.content) > 48_000


def test_another_voicebooth_serves_as_the_remote_engine(qwen, owner, django_db_blocker):
    remote = {"remote_url": owner.server.url, "remote_key": owner.key, "remote_model": "tts-1"}
    before = owner.balance
    with attached(qwen, django_db_blocker):
        System.objects.update(**remote, remote_voices=PIPER_VOICE)
    eventually(lambda: "id" in qwen.call("key", "get_voice", {"voice_id": f"remote:{PIPER_VOICE}"}))
    link, audio = talk(qwen, voice=f"remote:{PIPER_VOICE}")
    assert (link["engine"], heard_in_file(audio)) == ("remote", words(TEXT))
    assert owner.balance < before
