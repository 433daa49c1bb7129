"""Captions, retakes and target lengths, on Piper."""

import io

import httpx2
import numpy as np
import pytest

from speech.audio.encoding import read_file
from speech.audio.formats import FORMATS
from system.tokens import new_id
from tests.listener import heard_in_file, mentions, words

SCRIPT = "The gate opens at nine. Tickets cost $45. Bring a warm coat. The gate opens at nine."


def fetch(url):
    return httpx2.get(url, timeout=60)


def retake(somebody, take, **changes):
    return somebody.call("retake_voiceover", request_id=new_id(), id=take["id"], wait_seconds=50, **changes)


def a_retake_mentions(somebody, take, phrase, **changes):
    """Each has a random seed, and Whisper tiny mishears a few."""
    takes = (retake(somebody, take, **changes)["voiceover"] for _ in range(4))
    return any(mentions(fetch(each["audio"]["url"]).content, phrase) for each in takes)


def sentences_of(somebody, take):
    """The exact samples of each."""
    pcm = np.frombuffer(somebody.http.get(f"/api/voiceovers/{take['id']}/audio?format=pcm").content, "<i2")
    transcript = somebody.user.recording_set.get(pk=take["id"]).transcript
    return [pcm[line["first_sample"] :][: line["samples"]].tobytes() for line in transcript.making["lines"]]


def test_captions_keep_the_scripts_spelling_and_follow_pauses_and_speed(owner):
    take = owner.voiceover("Pay $45 now. [pause:1.5s] Then go.")["voiceover"]
    pay, price, now, then, _ = timed = fetch(take["captions"]["words"]).json()["words"]
    assert [word["text"] for word in timed] == ["Pay", "$45", "now.", "Then", "go."]
    assert price["end"] - price["start"] > 2 * (pay["end"] - pay["start"])
    assert 1.5 <= then["start"] - now["end"] < 2.1 and timed[-1]["end"] <= take["seconds"]
    assert "\nPay $45 now.\n\n2\n" in fetch(take["captions"]["srt"]).text
    assert fetch(take["captions"]["vtt"]).headers["Content-Type"] == "text/vtt; charset=utf-8"

    quick = owner.voiceover("Pay $45 now.", speed=3)["voiceover"]
    assert fetch(quick["captions"]["words"]).json()["words"][2]["start"] < now["start"] / 2
    owner.http.delete(f"/api/voiceovers/{take['id']}")
    assert fetch(take["captions"]["srt"]).status_code == 404


@pytest.mark.parametrize("options", [{}, {"output_format": "mp3", "normalize_loudness": True}])
def test_a_retake_says_and_charges_only_what_changed(owner, options):
    first = owner.voiceover(SCRIPT, **options)["voiceover"]
    receipt = retake(owner, first, text=SCRIPT.replace("a warm coat", "your family"))
    assert receipt["charged_usd"] == "0.000270"  # 18 characters
    second = receipt["voiceover"]
    same = [
        old == new for old, new in zip(sentences_of(owner, first), sentences_of(owner, second), strict=True)
    ]
    assert same == [True, True, False, True]
    assert a_retake_mentions(owner, first, "your family", text=second["text"])
    assert fetch(first["audio"]["url"]).status_code == 200

    shorter = retake(owner, second, text="Bring your family. [pause:1s] Tickets cost $45.")
    assert float(shorter["charged_usd"]) == 0
    assert sentences_of(owner, shorter["voiceover"]) == sentences_of(owner, second)[2:0:-1]


def test_sentences_are_said_again_by_number_or_for_a_new_pronunciation(owner):
    first = owner.voiceover(SCRIPT)["voiceover"]
    body = {"sentences": [1], "wait_seconds": 50}
    replies = [
        owner.http.post(
            f"/api/voiceovers/{first['id']}/retakes", json=body, headers={"Idempotency-Key": "again"}
        )
        for _ in range(2)
    ]
    receipt = replies[0].json()
    assert replies[1].json()["voiceover"]["id"] == receipt["voiceover"]["id"]
    assert "much the same way" in receipt["notes"][0]
    assert "set_pronunciation" not in receipt["notes"][0]  # the dashboard shows it too
    old, new = sentences_of(owner, first), sentences_of(owner, receipt["voiceover"])
    assert old[0] != new[0] and old[1:] == new[1:]

    assert "only 4" in retake(owner, first, sentences=[5])["error"]["message"]
    assert "Nothing would change" in retake(owner, first, text=SCRIPT)["error"]["message"]
    owner.call("set_pronunciation", word="coat", say_as="jacket")
    assert a_retake_mentions(owner, first, "warm jacket")


def test_a_target_within_reach_is_met_and_one_beyond_it_costs_nothing(owner):
    text = (
        "The river runs past the old house. [pause:0.5s] Children play in the water. Nobody minds the noise."
    )
    natural = owner.voiceover(text)["voiceover"]["seconds"]
    for factor in (0.9, 1.15):
        target = round(natural * factor, 2)
        take = owner.voiceover(text, target_seconds=target)["voiceover"]
        assert take["seconds"] == pytest.approx(target, rel=0.02)
        assert take["sentences"][1]["start"] - take["sentences"][0]["end"] == pytest.approx(0.5, abs=0.002)
    assert (
        heard_in_file(fetch(take["audio"]["url"]).content)[:12]
        == words(text.replace("[pause:0.5s]", ""))[:12]
    )

    before = owner.balance
    for factor, advice in [(0.5, "cut about"), (2, "add about")]:
        estimate = owner.call(
            "estimate_voiceover", voice_id="auto", text=text, target_seconds=natural * factor
        )
        assert advice in estimate["error"]["message"]
    near_miss = {"request_id": "near", "voice_id": "auto", "text": text, "wait_seconds": 50}
    missed = owner.call("generate_voiceover", **near_miss, target_seconds=natural * 0.7)
    assert "cut about" in missed["error"]["message"] and owner.balance == before


def test_verification_is_asked_for_on_piper(owner):
    text = "The train leaves at 9:45 from platform 12."
    assert owner.voiceover(text)["verification"] is None
    checked = owner.voiceover(text, verify=True)["verification"]
    assert checked == {"passed": 1, "unchecked": 0, "different": 0, "differences": []}


def test_a_voiceover_is_heard_live_and_downloaded_in_any_format(owner):
    owner.voiceover(SCRIPT, request_id="scene/1", wait_seconds=0, live=True, output_format="opus")
    live = owner.http.get("/api/live/scene/1?format=pcm").content
    take = owner.call("get_voiceover", request_id="scene/1")["voiceover"]
    assert owner.http.get("/api/live/scene/1?format=pcm").content == live
    for format in FORMATS:
        file = owner.http.get(f"/api/voiceovers/{take['id']}/audio", params={"format": format}).content
        samples = sum(map(len, read_file(io.BytesIO(file), format)))
        assert samples == pytest.approx(len(live) / 2, abs=1100)
