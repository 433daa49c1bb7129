import json

from tests.engines.speech_server import tone
from tests.live.test_native_api import THREE_SENTENCES, generate
from tests.references.recordings import encode, speech
from tests.server import PIPER_VOICE


def metrics(reply):
    return json.loads(reply.headers["X-Qwen-Metrics"])


def test_a_built_in_voice_reports_loading_and_first_audio(owner):
    found = metrics(generate(owner, text=THREE_SENTENCES, voice=PIPER_VOICE))
    assert found["queue_ms"] + found["model_load_ms"] < found["ttfa_ms"] < found["total_ms"]
    assert found["retries"] == 0
    assert found["reference_preparation_ms"] is found["reference_cache_hit"] is None


def test_a_sentence_said_again_is_counted(owner, remote):
    remote.replies.append((200, {"Content-Type": "audio/wav"}, tone(seconds=90)))
    found = metrics(generate(owner, voice="remote:default"))
    assert (found["retries"], found["model_load_ms"]) == (1, None)


def test_a_reference_is_prepared_once(owner, remote):
    payload = json.dumps({"text": "Hello.", "model": "remote", "xvec_only": True})
    form = {"data": {"payload": payload}, "files": {"reference_audio": encode(speech())}}
    first, second = (metrics(owner.http.post("/tts/generate-upload", **form)) for _ in range(2))
    assert (first["reference_cache_hit"], second["reference_cache_hit"]) == (False, True)
    assert 0 < first["reference_preparation_ms"] < first["ttfa_ms"]
