import base64
import io
import json
import re
import socket
import struct
import wave
from concurrent.futures import ThreadPoolExecutor

import av
import numpy as np
import pyloudnorm
import pytest

from speech.audio.formats import from_pcm
from speech.models import Job, Recording, Script
from speech.recordings import erase
from system.models import System
from tests.listener import heard_in_file
from tests.live.test_mcp import LONG_TEXT
from tests.server import eventually

THREE_SENTENCES = "The door is open. Please come in. Dinner is on the table."


def seconds_of(wav):
    with wave.open(io.BytesIO(wav)) as file:
        assert len(file.readframes(10**9)) == 2 * file.getnframes()
        assert (file.getframerate(), file.getnchannels()) == (24_000, 1)
        return file.getnframes() / 24_000


def generate(person, **body):
    reply = person.http.post("/tts/generate", json={"text": "Testing the file.", "seed": 1} | body)
    assert reply.status_code == 200, reply.text
    return reply


def test_generate_replies_with_a_true_wav_and_charges_by_the_character(owner):
    before = owner.balance
    reply = generate(owner)
    assert seconds_of(reply.content) == pytest.approx(
        json.loads(reply.headers["X-Qwen-Metrics"])["duration_s"], abs=0.001
    )
    assert heard_in_file(reply.content) == ["testing", "the", "file"]
    assert before - owner.balance == 15 * len("Testing the file.")


def test_a_lost_reply_can_be_fetched_by_its_request_id(server, owner):
    reply = generate(owner)
    receipt = owner.http.get(f"/api/requests/{reply.headers['X-Request-Id']}").json()
    assert owner.http.get(receipt["voiceover"]["audio"]["url"]).content == reply.content


def test_the_same_seed_gives_the_same_audio(owner):
    takes = [generate(owner, text=THREE_SENTENCES, seed=seed).content for seed in (5, 5, 6)]
    assert takes[0] == takes[1] != takes[2]


def test_an_mp3_of_several_units_is_one_stream_with_a_true_duration(owner):
    with av.open(io.BytesIO(generate(owner, text=THREE_SENTENCES, output_format="mp3").content)) as file:
        declared = file.duration / av.time_base
        decoded = sum(frame.samples / frame.sample_rate for frame in file.decode(audio=0))
    assert declared == pytest.approx(decoded, abs=0.08)


def test_a_pause_is_silence_of_its_length(owner):
    samples = from_pcm(generate(owner, text="Wait. [pause:1.5s] Now go.", format="pcm").content)
    assert np.diff(np.flatnonzero(np.abs(samples) > 0.01)).max() / 24_000 == pytest.approx(1.5, abs=0.3)


@pytest.mark.parametrize("speed", [0.3, 1.5, 3])
def test_speed_sets_the_length(owner, speed):
    text = "The train to the coast leaves from the second platform this evening."
    usual = seconds_of(generate(owner, text=text).content)
    assert seconds_of(generate(owner, text=text, speed=speed).content) == pytest.approx(
        usual / speed, rel=0.12
    )


@pytest.mark.parametrize("route", ["generate", "stream"])
def test_loudness_is_set_over_the_whole_recording(owner, route):
    body = {"text": THREE_SENTENCES, "normalize_loudness": True, "format": "pcm", "stream_format": "pcm"}
    samples = from_pcm(owner.http.post(f"/tts/{route}", json=body).content)
    assert pyloudnorm.Meter(24_000).integrated_loudness(samples) == pytest.approx(-16, abs=0.7)


def test_a_stream_holds_the_same_samples_as_the_whole_file(owner):
    body = {
        "text": "[pause:0.2s] " + THREE_SENTENCES + " [pause:0.3s]",
        "seed": 3,
        "format": "pcm",
        "stream_format": "pcm",
    }
    assert owner.http.post("/tts/stream", json=body).content == generate(owner, **body).content


def test_a_streamed_wav_has_one_open_header_and_starts_before_the_end(owner):
    with owner.http.stream(
        "POST", "/tts/stream", json={"text": LONG_TEXT[:2500], "stream_format": "wav"}
    ) as reply:
        chunks = reply.iter_bytes()
        data = next(chunks)
        assert not owner.jobs.get().is_finished
        data += b"".join(chunks)
    assert data.count(b"RIFF") == 1 and struct.unpack("<I", data[4:8])[0] > 2**31 - 100
    assert owner.jobs.get().status == Job.Status.COMPLETED


def test_events_carry_small_wavs_and_end_with_the_metrics(owner):
    reply = owner.http.post("/tts/events", json={"text": THREE_SENTENCES})
    *chunks, done = [json.loads(line.removeprefix("data: ")) for line in reply.text.split("\n\n") if line]
    assert done["type"] == "done" and len(chunks) > 1
    assert sum(seconds_of(base64.b64decode(chunk["audio_b64"])) for chunk in chunks) == pytest.approx(
        done["duration_s"], abs=0.01
    )


def test_one_listener_leaving_stops_only_their_own_stream(owner, outsider):
    before = outsider.balance
    words = ["window", "garden", "yellow"]

    def hear(word):
        body = {"text": f"The word is {word}. That is all.", "seed": 1, "stream_format": "pcm"}
        return from_pcm(owner.http.post("/tts/stream", json=body).content)

    with (
        ThreadPoolExecutor() as pool,
        outsider.http.stream("POST", "/tts/stream", json={"text": LONG_TEXT}) as leaving,
    ):
        together = pool.map(hear, words)
        next(leaving.iter_bytes())
        leaving.close()
    for word, samples in zip(words, together, strict=True):
        np.testing.assert_allclose(samples, hear(word), atol=1e-3)
    eventually(lambda: outsider.jobs.get().is_finished)
    assert (outsider.jobs.get().status, outsider.balance) == (Job.Status.CANCELLED, before)


def test_leaving_before_a_whole_file_is_ready_stops_it(server, owner):
    body = json.dumps({"text": LONG_TEXT}).encode()
    head = f"POST /tts/generate HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {owner.key}\r\n"
    head += "X-Qwen-Request-ID: mine\r\n"
    with socket.create_connection(("127.0.0.1", server.port)) as connection:
        connection.sendall(f"{head}Content-Length: {len(body)}\r\n\r\n".encode() + body)
        eventually(lambda: owner.http.get("/tts/activity?request_id=mine").json().get("phase") == "running")
    eventually(lambda: owner.jobs.get().status == Job.Status.CANCELLED)


def test_a_stream_has_a_file_name(owner):
    reply = owner.http.post("/tts/stream", json={"text": "Hello.", "stream_format": "flac"})
    assert re.fullmatch(r'inline; filename="voicebooth-\w{8}\.flac"', reply.headers["Content-Disposition"])


def test_activity_ends_with_the_metrics_and_the_saved_voices(owner, outsider):
    reply = owner.http.post("/tts/generate", json={"text": "Hello."}, headers={"X-Qwen-Request-ID": "mine"})
    assert owner.http.get("/tts/activity?request_id=mine").json() == {
        "phase": "completed",
        "title": "Completed",
        "detail": "1 of 1 sentences",
        "metrics": json.loads(reply.headers["X-Qwen-Metrics"]),
        "committed_profiles": {},
    }
    assert outsider.http.get("/tts/activity?request_id=mine").status_code == 404


def test_the_metrics_outlast_the_audio_and_the_text_does_not(owner):
    reply = owner.http.post("/tts/generate", json={"text": "Hello."}, headers={"X-Qwen-Request-ID": "mine"})
    assert erase(Recording.objects.filter(user=owner.user)) == 1
    metrics = owner.http.get("/tts/activity?request_id=mine").json()["metrics"]
    assert metrics == json.loads(reply.headers["X-Qwen-Metrics"])
    assert "Hello" not in str(list(Script.objects.filter(job__user=owner.user).values()))


def test_a_stream_that_fails_midway_does_not_look_complete(owner):
    with (
        pytest.raises(Exception, match=r"incomplete|reset|ReadError"),
        owner.http.stream("POST", "/tts/stream", json={"text": LONG_TEXT}) as reply,
    ):
        owner.http.delete(f"/api/requests/{reply.headers['X-Request-Id']}")
        reply.read()


@pytest.mark.parametrize("same_user", [True, False])
def test_a_short_request_overtakes_a_long_one(owner, outsider, same_user):
    owner.voiceover(LONG_TEXT * 2, wait_seconds=0)
    eventually(lambda: owner.jobs.get().sentences_done)
    generate(owner if same_user else outsider)
    assert not owner.jobs.first().is_finished


def test_a_full_queue_says_when_to_retry(owner):
    System.objects.update(queue_capacity=1)
    owner.voiceover(LONG_TEXT, wait_seconds=0)
    reply = owner.http.post("/tts/generate", json={"text": "Hello."})
    assert (reply.status_code, reply.headers["Retry-After"], reply.json()["code"]) == (
        429,
        "1",
        "inference_queue_full",
    )


@pytest.mark.parametrize(
    ("content", "status", "named"),
    [
        (b'{"text": "Hi.", "sped": 2}', 422, "sped"),
        (b'{"text": "Hi.", "speed": NaN}', 422, "speed"),
        (b'{"text": "\\ud800"}', 422, "U+D800"),
        (b'{"text": "Hi.", "model": "nonesuch"}', 422, "nonesuch"),
        (b'{"text": "Hi.", "voice": "nobody"}', 404, "nobody"),
        (b'{"text": ', 400, "JSON"),
        (b"[" * 100_000, 400, "JSON"),
        (b"", 422, "body"),
        (b" " * 4_000_000, 413, "limit"),
    ],
    ids=range(9),
)
def test_a_bad_body_is_explained_in_one_string(owner, content, status, named):
    reply = owner.http.post("/tts/generate", content=content)
    assert reply.status_code == status and named in reply.json()["detail"]
    assert not owner.jobs.exists()


def test_an_oversized_body_is_refused_before_it_is_sent_or_as_it_arrives(server, owner):
    with socket.create_connection(("127.0.0.1", server.port)) as connection:
        connection.sendall(b"POST /mcp/ HTTP/1.1\r\nHost: localhost\r\nContent-Length: 2000000000\r\n\r\n")
        assert connection.recv(100).startswith(b"HTTP/1.1 413")
    assert owner.http.post("/tts/generate", content=(b" " * 100_000 for _ in range(50))).status_code == 413


def test_metrics_count_what_would_be_said(owner):
    sizes = owner.http.post("/tts/metrics", json={"text": "Pay $5. [pause] Go."}).json()["metrics"]
    assert (sizes["words"], sizes["segments"]) == (4, 2) and not owner.jobs


def test_discovery_and_the_openapi_page(server, owner):
    assert "en_US-ljspeech-medium" in owner.http.get("/tts/voices").json()["built_in_voices"]
    assert "Arabic" in owner.http.get("/tts/languages").json()["languages"]
    assert len(owner.http.get("/tts/formats").json()["formats"]) == 7
    assert (
        owner.http.post("/tts/plan", json={"text": "It is 5%."}).json()["spoken_text"]
        == "It is five percent."
    )
    with server.http() as anyone:
        assert "/tts/generate" in anyone.get("/api/openapi.json").json()["paths"]
        assert "/static/ninja/" in anyone.get("/api/docs").text
        assert anyone.get("/static/admin/css/base.css").status_code == 200
        assert anyone.post("/tts/generate", json={"text": "Hi."}).status_code == 401
