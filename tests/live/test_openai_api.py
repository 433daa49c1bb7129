import base64
import io
import json

import av
import openai
import pytest

from speech.audio.formats import FORMATS
from system.models import System
from tests.engines.speech_server import tone
from tests.listener import heard_in_file
from tests.live.test_native_api import seconds_of
from tests.references.conftest import names, serve  # noqa: F401

SPEECH = {
    "model": "tts-1",
    "voice": "alloy",
    "input": "The door is open. Please come in.",
    "extra_body": {"seed": 1},
}


@pytest.fixture
def client(server, owner):
    with openai.OpenAI(base_url=f"{server.url}/v1", api_key=owner.key) as client:
        yield client


def decoded_seconds(data, format):
    if format == "pcm":
        return len(data) / 48_000
    with av.open(io.BytesIO(data)) as file:
        return sum(frame.samples / frame.sample_rate for frame in file.decode(audio=0))


@pytest.mark.parametrize("format", FORMATS)
def test_every_format_comes_whole_and_streamed(client, format):
    expected = seconds_of(client.audio.speech.create(**SPEECH, response_format="wav").content)
    whole = client.audio.speech.create(**SPEECH, response_format=format)
    with client.audio.speech.with_streaming_response.create(
        **SPEECH, response_format=format, stream_format="audio"
    ) as reply:
        assert "content-length" not in reply.headers
        streamed = b"".join(reply.iter_bytes())
    assert whole.response.headers["Content-Type"] == FORMATS[format].mime_type
    assert [decoded_seconds(data, format) for data in (whole.content, streamed)] == pytest.approx(
        [expected] * 2, abs=0.12
    )


def test_stream_false_gives_a_true_header_whatever_the_stream_format(owner):
    wav = owner.http.post(
        "/v1/audio/speech",
        json={"input": "Hi.", "response_format": "wav", "stream_format": "audio", "stream": False},
    ).content
    assert int.from_bytes(wav[4:8], "little") == len(wav) - 8


def test_sse_gives_deltas_of_one_stream_and_then_done(client):
    reply = client.audio.speech.create(**SPEECH | {"model": "gpt-4o-mini-tts"}, stream_format="sse")
    *deltas, done = [json.loads(line.removeprefix("data: ")) for line in reply.text.split("\n\n") if line]
    assert {delta["type"] for delta in deltas} == {"speech.audio.delta"} and done[
        "type"
    ] == "speech.audio.done"
    assert heard_in_file(b"".join(base64.b64decode(delta["audio"]) for delta in deltas))[:4] == [
        "the",
        "door",
        "is",
        "open",
    ]


def test_a_field_sent_by_habit_is_reported_and_not_refused(client):
    reply = client.audio.speech.create(**SPEECH | {"extra_body": {"volume": 2}}, instructions="Cheerfully.")
    assert reply.response.headers["X-Voicebooth-Ignored"] == "instructions, volume"


def test_listed_models_and_voices_can_be_used(client, owner):
    assert {"tts-1", "kokoro"} < {model.id for model in client.models.list()}
    listed = owner.http.get("/v1/audio/voices").json()["data"]
    assert all(voice["id"] and voice["name"] for voice in listed)
    assert client.audio.speech.create(model="tts-1", voice={"id": listed[0]["id"]}, input="Hello.").content


def test_errors_have_openais_shape(server, client):
    with pytest.raises(openai.BadRequestError) as raised:
        client.audio.speech.create(**SPEECH | {"voice": "nobody"})
    assert raised.value.type == "invalid_request_error" and "nobody" in raised.value.body["message"]
    with pytest.raises(openai.AuthenticationError):
        client.with_options(api_key="wrong").models.list()


def test_a_listed_model_can_be_retrieved_and_another_is_not_found(client):
    listed = {model.id: model for model in client.models.list()}
    for name in ("tts-1", next(name for name in listed if "/" in name)):
        assert client.models.retrieve(name) == listed[name]
    with pytest.raises(openai.NotFoundError, match="no such model"):
        client.models.retrieve("nothing")


@pytest.mark.parametrize(
    ("languages", "language", "ignored"),
    [(["de"], "german", "prompt"), (["de", "fr"], "", "languages, prompt")],
)
def test_a_transcription_takes_one_of_languages_and_names_what_it_ignores(
    client,
    serve,  # noqa: F811
    languages,
    language,
    ignored,
):
    service = serve((200, {}, b'{"text": "Hallo."}'))
    System.objects.update(asr_url=f"http://{service.address}")
    reply = client.audio.transcriptions.with_raw_response.create(
        model="gpt-transcribe",
        file=tone(),
        languages=languages,
        response_format="verbose_json",
        prompt="Greetings.",
    )
    assert (reply.parse().language, reply.headers["X-Voicebooth-Ignored"]) == (language, ignored)
