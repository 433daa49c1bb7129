"""A recording's timings as SubRip, WebVTT or JSON, in the script's own spelling."""

import html
import json
import math
import re
import textwrap
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

LINE_CHARACTERS = 42
_WIDE_LINE_CHARACTERS = 20
_CUE_SECONDS = 7
_WIDE = re.compile("[\u3040-\u9fff\uac00-\ud7af]")
_CLAUSE_END = tuple(",;:—–，、；：،")
# SubRip has no escapes. An invisible word joiner keeps players from taking text for a tag or a time.
_SUBRIP_MARKUP = re.compile(r"<(?=\S)|\{(?=\S)|--(?=>)|\\(?=[Nnh])")
_wrap = partial(textwrap.wrap, break_on_hyphens=False)

Sentences = list[dict[str, Any]]


@dataclass(frozen=True)
class Cue:
    start: float
    end: float
    text: str


def cues(sentences: Sentences) -> Iterator[Cue]:
    """Of at most two lines and seven seconds, and never across sentences. One without word times stays whole."""
    for sentence in sentences:
        text, words = " ".join(sentence["text"].split()), sentence["words"]
        width = _WIDE_LINE_CHARACTERS if _WIDE.search(text) else LINE_CHARACTERS
        if text and not words:
            end = max(sentence["end"], sentence["start"] + 0.001)
            yield Cue(sentence["start"], end, "\n".join(_lines(text, width)))
        words = [part for word in words for part in _parts(word, width)]
        offsets = _offsets(text, words)
        first = 0
        while first < len(words):
            last = _cue_end(text, words, offsets, first, width)
            end = words[last][1] if last < len(words) else sentence["end"]
            if lines := _lines(text[offsets[first] : offsets[last]], width):
                yield Cue(words[first][1], max(end, words[first][1] + 0.001), "\n".join(lines))
            first = last


def _parts(word: list[Any], width: int) -> Iterator[list[Any]]:
    """Writing without spaces comes a clause to a word. One too long for a line shares its time evenly."""
    text, start, end = word
    if len(text) <= width or not _WIDE.search(text):
        yield word
        return
    size, each = math.ceil(len(text) / math.ceil(len(text) / width)), (end - start) / len(text)
    for at in range(0, len(text), size):
        yield [text[at : at + size], start + at * each, start + min(at + size, len(text)) * each]


def _offsets(text: str, words: list[list[Any]]) -> list[int]:
    """Where each word starts in the text, and where the text ends."""
    offsets, position = [], 0
    for word, *_ in words:
        found = text.find(word := " ".join(word.split()), position)
        offsets.append(max(found, position))
        position = position if found < 0 else found + len(word)
    return [0, *offsets[1:], len(text)]


def _cue_end(text: str, words: list[list[Any]], offsets: list[int], first: int, width: int) -> int:
    """The rest is shared evenly among the cues that it needs, at a clause's end where one is near."""
    most = first + 1
    while (
        most < len(words)
        and words[most][2] - words[first][1] <= _CUE_SECONDS
        and len(_wrap(text[offsets[first] : offsets[most + 1]], width)) <= 2
    ):
        most += 1
    if most == len(words):
        return most
    rest, room = len(text) - offsets[first], max(offsets[most] - offsets[first], 1)
    even = offsets[first] + rest / max(math.ceil(rest / room), 1)

    def cost(last: int) -> float:
        return abs(offsets[last] - even) - width * 0.6 * words[last - 1][0].endswith(_CLAUSE_END)

    return min(range(first + 1, most + 1), key=cost)


def _lines(text: str, width: int) -> list[str]:
    """Two lines are made as even as they can be."""
    lines = _wrap(text, width)
    if len(lines) == 2:
        splits_words = " " not in text.strip()
        for narrower in range(len(text) // 2, width):
            even = _wrap(text, narrower, break_long_words=splits_words)
            if len(even) == 2:
                return even
    return lines


def _span(cue: Cue, decimal_mark: str) -> str:
    def clock(seconds: float) -> str:
        whole, milliseconds = divmod(round(seconds * 1000), 1000)
        return f"{whole // 3600:02}:{whole // 60 % 60:02}:{whole % 60:02}{decimal_mark}{milliseconds:03}"

    return f"{clock(cue.start)} --> {clock(cue.end)}"


def subrip(sentences: Sentences) -> str:
    return "".join(
        f"{number}\n{_span(cue, ',')}\n" + _SUBRIP_MARKUP.sub("\\g<0>\u2060", cue.text) + "\n\n"
        for number, cue in enumerate(cues(sentences), 1)
    )


def webvtt(sentences: Sentences) -> str:
    blocks = (f"{_span(cue, '.')}\n{html.escape(cue.text, quote=False)}\n\n" for cue in cues(sentences))
    return "WEBVTT\n\n" + "".join(blocks)


def word_times(sentences: Sentences) -> str:
    timings = {
        "sentences": [{name: each[name] for name in ("text", "start", "end")} for each in sentences],
        "words": [
            {"text": text, "start": start, "end": end, "sentence": number}
            for number, sentence in enumerate(sentences, 1)
            for text, start, end in sentence["words"]
        ],
    }
    return json.dumps(timings, ensure_ascii=False)


# By the file's name under a recording's link.
FILES: dict[str, tuple[Callable[[Sentences], str], str]] = {
    "captions.srt": (subrip, "application/x-subrip; charset=utf-8"),
    "captions.vtt": (webvtt, "text/vtt; charset=utf-8"),
    "words.json": (word_times, "application/json"),
}
