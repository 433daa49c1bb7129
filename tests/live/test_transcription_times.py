"""Captions and times from /v1/audio/transcriptions, through OpenAI's own client."""

import io
import json

import av
import numpy as np
import openai
import pytest
from openai.types.audio import TranscriptionVerbose
from rapidfuzz.distance import Levenshtein

from system.models import System
from tests.live.test_cloning import words
from tests.live.test_openai_api import client  # noqa: F401
from tests.references.conftest import names, serve  # noqa: F401
from tests.references.recordings import RATE, encode, silence, speech, tone

SENTENCES = [
    "The train leaves early in the morning.",
    "Please bring a warm coat, because the wind on the bridge is very cold, and we will have to wait there "
    "until the boat comes back from the island.",
    "We will eat together in the garden.",
    "Thank you for listening.",
]
SEGMENTS = [{"id": 0, "start": 0.25, "end": 1.5, "text": " Guten <b>Tag."}]
WORDS = [{"word": "Guten", "start": 0.25, "end": 0.75}, {"word": "Tag", "start": 0.75, "end": 1.5}]


@pytest.fixture(scope="module")
def talk():
    """Over 30 seconds, so more than one of Whisper's windows, and where each sentence lies in it."""
    samples, spans = silence(0), []
    for sentence, pause_seconds in zip(SENTENCES, (2, 1, 14, 4), strict=True):
        said = speech(sentence)
        start = len(samples) / RATE + pause_seconds
        spans.append((start, start + len(said) / RATE))
        samples = np.concatenate([samples, silence(pause_seconds), said])
    assert spans[-1][0] > 30
    return encode(samples), spans


@pytest.fixture
def transcribe(client):  # noqa: F811
    def create(file, response_format, **fields):
        return client.audio.transcriptions.create(
            model="whisper-1", file=file, response_format=response_format, **fields
        )

    return create


@pytest.fixture
def service(server, serve):  # noqa: F811
    def start(*replies):
        started = serve(*((status, {}, json.dumps(body).encode()) for status, body in replies))
        System.objects.update(asr_url=f"http://{started.address}")
        return started

    return start


def is_like(heard, said):
    return Levenshtein.distance(words(heard), words(said)) <= 2


def cues(text, format):
    """As FFmpeg reads them."""
    with av.open(io.BytesIO(text.encode()), format=format) as file:
        return [
            (cue.pts / 1000, (cue.pts + cue.duration) / 1000, bytes(cue).decode())
            for cue in file.demux()
            if cue.size
        ]


def test_segments_and_words_lie_where_they_were_said(transcribe, talk):
    file, spans = talk
    heard = transcribe(file, "verbose_json", timestamp_granularities=["word", "segment"])
    TranscriptionVerbose.model_validate(heard.to_dict())  # the client itself checks nothing
    for segment, sentence, (start, end) in zip(heard.segments, SENTENCES, spans, strict=True):
        assert is_like(segment.text, sentence)
        assert (segment.start, segment.end) == pytest.approx((start, end), abs=0.4)
        within = [word.word for word in heard.words if segment.start <= word.start < word.end <= segment.end]
        assert [word.lower() for word in within] == words(segment.text)
        assert segment.tokens and segment.avg_logprob > -1


def test_verbose_json_has_segments_unless_only_words_are_asked_for(transcribe):
    file = encode(speech(SENTENCES[0]))
    usual = transcribe(file, "verbose_json")
    assert ([segment.text for segment in usual.segments], usual.words) == ([usual.text], None)
    worded = transcribe(file, "verbose_json", timestamp_granularities=["word"])
    assert (worded.segments, worded.words[0].word) == (None, "The")


@pytest.mark.parametrize(("format", "reader"), [("srt", "srt"), ("vtt", "webvtt")])
def test_captions_are_short_and_shown_while_their_words_are_said(transcribe, talk, format, reader):
    file, spans = talk
    shown = cues(transcribe(file, format), reader)
    assert len(shown) > len(SENTENCES)
    assert all(end - start <= 7 and text.count("\n") <= 1 for start, end, text in shown)
    for sentence, (first, last) in zip(SENTENCES, spans, strict=True):
        during = [text for start, end, text in shown if first - 0.4 < start < end < last + 0.4]
        assert is_like(" ".join(during), sentence)


def test_a_recording_without_speech_has_no_times(transcribe):
    file = encode(tone(2))
    heard = transcribe(file, "verbose_json", timestamp_granularities=["word", "segment"])
    assert (heard.text, heard.segments, heard.words) == ("", [], [])
    assert transcribe(file, "vtt") == "WEBVTT\n\n"


def test_times_that_cannot_be_had_are_refused_before_any_work(transcribe, owner):
    with pytest.raises(openai.BadRequestError, match="timestamp_granularities"):
        transcribe(encode(tone(1)), "verbose_json", timestamp_granularities=["letter"])
    with pytest.raises(openai.BadRequestError, match="srt cannot be streamed"):
        transcribe(encode(tone(1)), "srt", stream=True)
    assert not owner.jobs.exists()


def test_a_services_own_times_are_passed_on(transcribe, service):
    asked = service((200, {"text": "Guten Tag.", "segments": SEGMENTS, "words": WORDS})).requests
    heard = transcribe(encode(tone(2)), "verbose_json", timestamp_granularities=["word", "segment"]).to_dict()
    assert (heard["segments"], heard["words"]) == (SEGMENTS, WORDS)
    assert asked[0].body.count(b'name="timestamp_granularities[]"') == 2 and b"verbose_json" in asked[0].body
    assert cues(transcribe(encode(tone(2)), "vtt"), "webvtt") == [(0.25, 1.5, "Guten &lt;b&gt;Tag.")]


@pytest.mark.parametrize("refuses", [True, False])
def test_a_service_without_times_is_named_and_still_gives_text(transcribe, service, refuses):
    def attempt(response_format, **fields):
        service(*[(400, {"error": {"message": "No verbose_json"}})] * refuses, (200, {"text": "Hallo."}))
        return transcribe(encode(tone(1)), response_format, **fields)

    with pytest.raises(openai.BadRequestError, match=r"response_format srt.*no segment times"):
        attempt("srt")
    with pytest.raises(openai.BadRequestError, match=r"timestamp_granularities.*no word times"):
        attempt("verbose_json", timestamp_granularities=["word"])
    plain = attempt("verbose_json")
    assert (plain.text, plain.segments) == ("Hallo.", None)
