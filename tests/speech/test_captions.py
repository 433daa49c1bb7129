import io
import json
from itertools import pairwise

import av
from hypothesis import given, settings
from hypothesis import strategies as st

from speech import captions


def timed(text, seconds_a_word=0.4, split=str.split):
    words = [[word, n * seconds_a_word, (n + 1) * seconds_a_word] for n, word in enumerate(split(text))]
    return [{"text": text, "start": 0, "end": words[-1][2], "words": words}]


def test_a_long_sentence_is_shared_evenly_and_breaks_at_a_clause():
    text = "When the tide had gone out past the last marker, we walked to the island with our boots in our hands."
    assert [cue.text for cue in captions.cues(timed(text))] == [
        "When the tide had gone\nout past the last marker,",
        "we walked to the island with\nour boots in our hands.",
    ]


def test_chinese_gets_short_lines_and_no_spaces():
    text = "今天早上我们沿着河边走了很久，看见许多白色的鸟在水面上飞来飞去，孩子们都非常高兴地叫了起来。"
    lines = [line for cue in captions.cues(timed(text, 0.2, list)) for line in cue.text.split("\n")]
    assert "".join(lines) == text and max(map(len, lines)) <= 20


def test_markup_in_a_script_stays_text():
    sentences = timed(r"Use <b>bold</b> & {\an8} --> now")
    assert r"Use &lt;b&gt;bold&lt;/b&gt; &amp; {\an8} --&gt; now" in captions.webvtt(sentences)
    with av.open(io.BytesIO(captions.subrip(sentences).encode()), format="srt") as file:
        [[cue]] = [packet.decode() for packet in file.demux() if packet.size]
    assert cue.dialogue.decode().replace("\u2060", "").startswith("Use <b>bold</b> &")


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.lists(st.text("ab,-é<", min_size=1, max_size=20), min_size=1, max_size=60), st.floats(0.05, 2))
def test_cues_hold_every_word_in_order_and_are_readable(words, seconds_a_word):
    sentences = timed(" ".join(words), seconds_a_word)
    cues = list(captions.cues(sentences))
    assert " ".join(cue.text for cue in cues).split() == words
    assert all(a.start < a.end <= b.start for a, b in pairwise(cues))
    for cue in cues:
        lines = cue.text.split("\n")
        assert len(lines) <= 2 and max(map(len, lines)) <= 42 and cue.end - cue.start <= 7.001
    assert [word["text"] for word in json.loads(captions.word_times(sentences))["words"]] == words


def test_a_long_clause_without_spaces_is_shared_among_cues():
    text = "今天早上我们沿着河边走了很久才找到那家卖热汤面的小店可是老板已经关门回家去了只好明天再来看看吧。"
    found = list(captions.cues([{"text": text, "start": 0, "end": 10.6, "words": [[text, 0, 10.6]]}]))
    assert "".join(cue.text for cue in found).replace("\n", "") == text
    assert all(cue.text.count("\n") < 2 and cue.end - cue.start <= 7 for cue in found)
