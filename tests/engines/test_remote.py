import asyncio
import threading
import time
import traceback
from dataclasses import replace
from email.utils import formatdate

import numpy as np
import pytest

from engines.base import BadTake, Busy, Cancelled, Reference, Unavailable, Unsupported, Utterance
from engines.remote import RemoteCatalog, RemoteSettings
from engines.resident import Resident
from tests.engines.speech_server import QWEN, VOXCPM2, error, reference_in, speech_server, tone

KEY = "sk-not-for-anyone-to-see"
ARABIC = "إزيك، عامل إيه النهارده؟"
VOICE = Reference("a", np.sin(np.arange(32000) / 9).astype(np.float32) / 2, 16000, "صباح الخير")


@pytest.fixture
def server():
    with speech_server(key=KEY) as running:
        yield running


@pytest.fixture
def settings(server):
    return RemoteSettings(
        server.base_url, VOXCPM2, KEY, voices=("default",), languages=("ar", "en"), cloning=True
    )


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    """The pauses between attempts, which are noted and not waited out."""
    noted, sleep = [], asyncio.sleep

    async def note(seconds):
        if seconds:
            noted.append(seconds)
        await sleep(0)

    monkeypatch.setattr(asyncio, "sleep", note)
    return noted


def speak(settings, text="Hello there.", language="en", cancelled=lambda: False, **fields):
    catalog = RemoteCatalog(lambda: settings)
    mode = "clone" if "reference" in fields else "design" if "description" in fields else "custom"
    voice = catalog.voices()[0].id if mode == "custom" else ""
    utterance = Utterance(text, catalog.select(mode=mode).id, language, 7, voice, **fields)
    [chunk] = catalog.runtime(1, Resident(0)).speak(utterance, threads=lambda: 1, cancelled=cancelled)
    return chunk


def test_without_a_server_there_are_no_voices_and_selection_says_why():
    catalog = RemoteCatalog(lambda: None)
    assert (catalog.voices(), catalog.models(), catalog.is_ready("remote:tts-1")) == ([], [], False)
    with pytest.raises(Unsupported, match="System page"):
        catalog.select(mode="custom")


def test_changed_settings_take_effect_at_once(settings):
    current = [settings]
    catalog = RemoteCatalog(lambda: current[0])
    runtime, planned = catalog.runtime(1, Resident(0)), catalog.select(mode="custom", voice="REMOTE:default")
    assert [(voice.id, voice.language) for voice in catalog.voices()] == [("remote:default", "ar")]
    assert catalog.is_ready(planned.id)

    current[0] = replace(settings, model="tts-1", voices=("alloy",), concurrency=9)
    assert ([voice.id for voice in catalog.voices()], runtime.lanes) == (["remote:alloy"], 9)
    with pytest.raises(Unavailable, match="no longer offers"):
        next(runtime.speak(Utterance("Hi.", planned.id, "en", 1), threads=lambda: 1, cancelled=lambda: False))


@pytest.mark.parametrize(
    ("request_", "cause"),
    [
        ({"mode": "design"}, "not set up for design"),
        ({"mode": "custom", "directed": True}, "direction"),
        ({"mode": "custom", "voice": "remote:nobody"}, "no voice named"),
        ({"mode": "clone", "model": "other"}, "not 'other'"),
    ],
)
def test_what_the_server_does_not_offer_is_refused_by_name(settings, request_, cause):
    with pytest.raises(Unsupported, match=cause):
        RemoteCatalog(lambda: settings).select(**request_)


@pytest.mark.parametrize("ending", ["", "/", "/v1", "/v1/ ", "/v1/audio/speech"])
def test_a_voice_speaks_however_the_address_and_key_were_pasted(server, settings, ending):
    pasted = replace(settings, base_url=server.base_url.removesuffix("/v1") + ending, api_key=f"{KEY}\r\n")
    chunk = speak(pasted)
    assert (chunk.sample_rate, chunk.samples.shape, chunk.samples.dtype) == (48000, (48000,), np.float32)
    expected = {"input": "Hello there.", "voice": "default", "language": "English", "seed": 7}
    assert server.requests == [{"model": VOXCPM2, "response_format": "wav", **expected}]


def test_an_arabic_clone_sends_the_reference_and_its_transcript(server, settings):
    speak(settings, ARABIC, "ar", reference=VOICE)
    [request] = server.requests
    samples, sample_rate = reference_in(request)
    assert (request["input"], request["ref_text"], sample_rate) == (ARABIC, VOICE.transcript, 16000)
    assert not request.keys() & {"voice", "language"}
    np.testing.assert_allclose(samples, VOICE.samples, atol=1e-4)


def test_qwen_on_vllm_omni_gets_each_task_as_it_expects():
    with speech_server(QWEN) as server:
        settings = RemoteSettings(
            server.base_url, QWEN, "", ("Ryan",), cloning=True, design=True, direction=True
        )
        speak(settings, direction="Softly.")
        speak(settings, description="An old sailor.", direction="Softly.")
        speak(settings, reference=replace(VOICE, transcript=""))
    sent = [
        [each.get(name) for name in ("task_type", "instructions", "x_vector_only_mode")]
        for each in server.requests
    ]
    assert sent == [
        [None, "Softly.", None],
        ["VoiceDesign", "An old sailor.\nSoftly.", None],
        ["Base", None, True],
    ]


def test_stereo_and_streamed_wav_come_back_mono_and_whole(server, settings):
    wav = tone(channels=2)
    unknown_length = wav[:4] + b"\xff" * 4 + wav[8:40] + b"\xff" * 4 + wav[44:]
    server.replies = [(200, {}, unknown_length)]
    samples = speak(settings).samples
    assert (len(samples), samples.max()) == (24000, pytest.approx(0.3, abs=1e-3))


def test_a_refused_request_gives_the_servers_reason_and_is_not_retried(server, settings):
    with pytest.raises(Unsupported, match="1 to 30 seconds"):
        speak(settings, reference=replace(VOICE, samples=VOICE.samples[:800]))
    assert len(server.requests) == 1


def test_retries_wait_as_long_as_the_server_asks(server, settings, waits):
    date = formatdate(time.time() + 25, usegmt=True)
    server.replies = [error(429, "Busy", {"Retry-After": "7"}), error(503, "Busy", {"Retry-After": date})]
    assert len(speak(settings).samples) == 48000
    assert waits[0] == 7
    assert 2 < waits[1] <= 25


def test_a_reply_that_breaks_off_is_retried_and_not_delivered(server, settings):
    server.replies = [(200, {"Content-Length": 10**5}, tone(0.5)), lambda handler: None]
    assert len(speak(settings).samples) == 48000


@pytest.mark.parametrize(("retry_after", "attempts"), [("soon", 3), ("3600", 1)])
def test_retries_are_bounded(server, settings, retry_after, attempts):
    server.replies = [error(503, "Overloaded", {"Retry-After": retry_after})] * 5
    with pytest.raises(Unavailable, match="HTTP 503: Overloaded"):
        speak(settings)
    assert len(server.requests) == attempts


def test_a_redirect_is_not_followed(server, settings):
    server.replies = [(307, {"Location": f"{server.base_url}/audio/speech"}, b"")]
    with pytest.raises(Unavailable, match="HTTP 307"):
        speak(settings)


@pytest.mark.parametrize("address", ["", "gpu-box/v1", "http://[bad"])
def test_an_unusable_address_points_to_the_settings(settings, address):
    with pytest.raises(Unavailable, match="System page"):
        speak(replace(settings, base_url=address))


def test_a_server_that_never_answers_times_out(server, settings):
    server.replies = [lambda handler: handler.rfile.read(1)]
    with pytest.raises(Unavailable, match=r"within 0\.2 s"):
        speak(replace(settings, timeout_seconds=0.2))


def test_cancelling_hangs_up_on_the_server(server, settings):
    hung_up = threading.Event()
    server.replies = [lambda handler: (handler.rfile.read(1), hung_up.set())]
    with pytest.raises(Cancelled):
        speak(settings, cancelled=lambda: bool(server.requests))
    assert hung_up.wait(30)


def endless(handler):
    handler.send_response(200)
    handler.end_headers()
    while True:
        handler.wfile.write(tone())


@pytest.mark.parametrize(
    ("reply", "failure", "cause"),
    [
        ((200, {}, tone(level=0)), BadTake, "silent"),
        ((200, {}, tone(seconds=0)), BadTake, "silent"),
        ((200, {}, tone(seconds=20)), BadTake, "ran on"),
        (endless, BadTake, "ran on"),
        ((200, {}, b"<html>Please sign in</html>"), Unavailable, "not the WAV"),
        ((200, {}, b""), Unavailable, "not the WAV"),
    ],
    ids=["silent", "no samples", "runaway", "endless", "not audio", "empty"],
)
def test_a_bad_reply_is_never_delivered(server, settings, reply, failure, cause):
    server.replies = [reply]
    with pytest.raises(failure, match=cause):
        speak(settings)


@pytest.mark.parametrize(
    ("key", "reply"),
    [
        (KEY, error(401, f"Wrong key {KEY[:12]}***")),
        (KEY, error(400, f"Bad header: Bearer {KEY}")),
        (f"{KEY}\nsecond line", None),
        (f"“{KEY}”", None),
    ],
)
def test_no_error_shows_the_key(server, settings, key, reply):
    server.replies = [reply]
    with pytest.raises((Unavailable, Unsupported)) as caught:
        speak(replace(settings, api_key=key))
    assert KEY[:12] not in "".join(traceback.format_exception(caught.value)) + repr(settings)


def test_audio_that_the_server_says_it_cut_short_is_a_bad_take(server, settings):
    server.replies = [(200, {"x-audio-truncated": said}, tone()) for said in ("true", "false")]
    with pytest.raises(BadTake, match="before the end"):
        speak(settings)
    assert len(speak(settings).samples) == 24000


def test_what_openais_client_retries_is_retried(server, settings, waits):
    server.replies = [error(409, "Locked", {"Retry-After": "2.5"}), error(524, "The proxy gave up")]
    speak(settings)
    assert waits == [3, 2]


@pytest.mark.parametrize(
    "reply",
    [
        error(503, "No such engine", {"x-should-retry": "false"}),
        (429, {}, b'{"error": {"message": "No credit", "type": "insufficient_quota"}}'),
    ],
)
def test_a_failure_that_waiting_cannot_cure_is_the_operators_at_once(server, settings, reply):
    server.replies = [reply]
    with pytest.raises(Unavailable, match=r"No .* An operator") as raised:
        speak(settings)
    assert not isinstance(raised.value, Busy) and len(server.requests) == 1
