import io
import json
import traceback
import wave
from email import message_from_bytes
from itertools import repeat

import pytest

from engines import service
from speech.casting import engine_refusals
from speech.transcription import MAX_SECONDS
from system.errors import Code
from tests.engines.speech_server import tone
from tests.references.refusals import drip, refused
from voices.references import asr_service

KEY = "sk-7Qm2xVb9Lp4Zr8"
WAV = bytes(range(256))


def reply(status, **body):
    return status, {}, json.dumps(body).encode()


HEARD = reply(200, text=" Grüß dich,\n Welt. ")


@pytest.fixture(autouse=True)
def _no_backoff(monkeypatch):
    monkeypatch.setattr(service, "_BACKOFF_SECONDS", (0, 0))


def transcript(server, path="/v1", wav=WAV, **changes):
    settings = {"base_url": f"http://{server.address}{path}", "api_key": KEY, "model": "whisper-1"}
    with engine_refusals():
        return asr_service.transcribe_remotely(wav, **settings | changes)


def transcribe(*arguments, **changes):
    return transcript(*arguments, **changes).text


def form(request):
    message = message_from_bytes(
        f"Content-Type: {request.headers['Content-Type']}\n\n".encode() + request.body
    )
    return {
        part.get_param("name", header="Content-Disposition"): part.get_payload(decode=True)
        for part in message.get_payload()
    }


def test_the_request_is_openais_and_the_reply_is_tidied(serve):
    server = serve(HEARD)
    assert transcribe(server, language="de", api_key=f" {KEY}\n") == "Grüß dich, Welt."
    [request] = server.requests
    assert request.headers["Authorization"] == f"Bearer {KEY}"
    assert form(request) == {
        "model": b"whisper-1",
        "language": b"de",
        "response_format": b"json",
        "file": WAV,
    }


@pytest.mark.parametrize(
    "segments",
    [
        None,
        [],
        "soon",
        [{"text": "Hi."}],
        *([{"text": "Hi.", "start": at, "end": 1}] for at in (2, -1, "NaN")),
    ],
)
def test_what_is_not_times_is_not_taken_for_them(serve, segments):
    heard = transcript(serve(reply(200, text="Hi.", segments=segments)), times=["segment"])
    assert (heard.text, heard.segments) == ("Hi.", None)


def test_gpt_transcribe_gets_its_language_as_a_list(serve):
    server = serve(HEARD)
    transcribe(server, model="gpt-transcribe", language="de")
    sent = form(server.requests[0])
    assert sent["languages[]"] == b"de" and "language" not in sent


def test_the_longest_recording_fits_openais_limit_whole(serve):
    server = serve(HEARD)
    transcribe(server, wav=tone(MAX_SECONDS))
    [request] = server.requests
    assert len(request.body) < 25_000_000
    with wave.open(io.BytesIO(request.body[request.body.index(b"RIFF") :])) as sent:
        assert sent.getnframes() / sent.getframerate() == pytest.approx(MAX_SECONDS, abs=0.01)


@pytest.mark.parametrize("path", ["", "/", "/v1/", "/v1/audio/transcriptions"])
def test_the_address_may_be_given_in_any_usual_way_and_needs_no_key(serve, path):
    server = serve(HEARD)
    transcribe(server, path, api_key="")
    [request] = server.requests
    assert request.path == "/v1/audio/transcriptions"
    assert "Authorization" not in request.headers
    assert "language" not in form(request)


def test_passing_failures_are_retried_with_the_whole_file(serve):
    server = serve(reply(503), (None, {}, b""), HEARD)
    assert transcribe(server) == "Grüß dich, Welt."
    assert [form(request)["file"] for request in server.requests] == [WAV] * 3


def test_a_long_retry_after_is_passed_on_and_not_waited_for(serve):
    server = serve((429, {"Retry-After": 600}, b""))
    with refused("HTTP 429", Code.UNAVAILABLE) as caught:
        transcribe(server)
    assert (caught.value.retry_after_seconds, len(server.requests)) == (600, 1)


@pytest.mark.parametrize(
    ("answer", "words", "code", "attempts"),
    [
        (reply(500, error=KEY), "HTTP 500", Code.UNAVAILABLE, 3),
        ((None, {}, f"{KEY}\r\n\r\n".encode()), "not be reached", Code.UNAVAILABLE, 3),
        (reply(401, error={"message": KEY}), "refused the key", Code.NO_BACKEND, 1),
        ((307, {"Location": "/elsewhere"}, b""), "HTTP 307", Code.NO_BACKEND, 1),
        (reply(400, error={"message": "Unknown language"}), "Unknown language", Code.INVALID_ARGUMENT, 1),
        (reply(400, detail=f"Bad key ****{KEY[-4:]}"), "HTTP 400", Code.INVALID_ARGUMENT, 1),
        (reply(200, text=None), "without a transcript", Code.NO_BACKEND, 1),
        ((200, {}, b"<html>"), "without a transcript", Code.NO_BACKEND, 1),
        ((200, {}, repeat(bytes(65536))), "too large", Code.NO_BACKEND, 1),
    ],
)
def test_failures_name_their_cause_and_never_the_key(serve, answer, words, code, attempts):
    server = serve(answer)
    with refused(words, code) as caught:
        transcribe(server)
    assert KEY[-4:] not in "".join(traceback.format_exception(caught.value))
    assert len(server.requests) == attempts


def test_a_slow_drip_meets_the_deadline(serve, monkeypatch):
    monkeypatch.setattr(asr_service, "_SECONDS", 0.2)
    with refused("did not answer", Code.UNAVAILABLE):
        transcribe(serve((200, {}, drip())))


@pytest.mark.parametrize("change", [{"api_key": "a\nb"}, {"api_key": "“a”"}, {"base_url": "asr:80"}])
def test_bad_settings_are_named(serve, change):
    server = serve(HEARD)
    with refused("invalid", Code.NO_BACKEND):
        transcribe(server, **change)
    assert not server.requests
