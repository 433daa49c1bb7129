"""What plain text and markup both become before they are split into sentences."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import IntEnum

from speech.script.traced import Traced
from speech.script.units import Pause
from system.errors import invalid

MAX_PAUSE_MS = 10_000
_BARE_PAUSE_MS = 500
PAUSE_TAG = re.compile(r"\[ ?pause(?: ?[:=]([^\[\]]{0,30})| ([-\d.][^\[\]]{0,30}))? ?\]", re.IGNORECASE)
_DURATION = re.compile(r"(\d+(?:[.,]\d+)?|\.\d+) ?(ms|milliseconds?|s|secs?|seconds?)?", re.IGNORECASE)
_LEADING_PUNCTUATION = re.compile(r"[.,;:!?…。，、！？؟،]+(?!\d)[)\"”’]*")


class Boundary(IntEnum):
    """What separates a piece of text from the one before it."""

    NONE = 0
    SENTENCE = 1
    PARAGRAPH = 2


@dataclass(frozen=True)
class Style:
    voice: str
    language: str = ""  # empty for Auto
    rate: float = 1.0
    pitch_semitones: float = 0.0
    volume: float = 1.0
    direction: str = ""


@dataclass(frozen=True)
class Reading:
    """How the text from start to end is said."""

    start: int
    end: int
    spoken: str = ""
    ipa: str = ""
    interpret_as: str = ""  # of <say-as>, which is put into words once the language is known
    format: str = ""
    is_alias: bool = False


@dataclass(frozen=True)
class Passage:
    """A stretch of text in one style."""

    written: Traced
    style: Style
    boundary: Boundary
    needs_full_stop: bool = False  # a heading, list item or line that ends without one
    readings: tuple[Reading, ...] = ()  # those the markup asks for, by their place in the script


@dataclass(frozen=True)
class VoiceDefinition:
    """A voice that SSML-H describes, for this request or to be saved."""

    name: str
    scope: str = "request"
    replace: bool = False
    seed: int | None = None
    gender: str | None = None
    age: str | None = None
    pitch: str | None = None
    style: str | None = None
    languages: tuple[str, ...] = ()
    accent: str | None = None
    dialect: str | None = None
    description: str | None = None
    sample: str | None = None
    sample_language: str | None = None


def leading_punctuation(text: str) -> int:
    """How many characters at the start of text close the words before it."""
    found = _LEADING_PUNCTUATION.match(text)
    return found.end() if found else 0


def around_pause_tags(passage: Passage) -> Iterator[Passage | Pause]:
    written, done, boundary = passage.written, 0, passage.boundary
    for tag in PAUSE_TAG.finditer(written.text):
        yield replace(passage, written=written[done : tag.start()], boundary=boundary, needs_full_stop=False)
        yield Pause(written.starts[tag.start()], written.ends[tag.end() - 1], _duration_ms(tag))
        done, boundary = (
            tag.end() + leading_punctuation(written.text[tag.end() : tag.end() + 8]),
            Boundary.NONE,
        )
    yield replace(passage, written=written[done:], boundary=boundary) if done else passage


def _duration_ms(tag: re.Match[str]) -> int:
    if tag[1] is None and tag[2] is None:
        return _BARE_PAUSE_MS
    duration = _DURATION.fullmatch((tag[1] or tag[2] or "").strip())
    if not duration:
        raise invalid(f"Cannot read the pause {tag[0]}. Write it as [pause:1.5s] or [pause:500ms].")
    in_ms = (duration[2] or "s").lower().startswith("m")
    duration_ms = round(float(duration[1].replace(",", ".")) * (1 if in_ms else 1000))
    if duration_ms > MAX_PAUSE_MS:
        raise invalid(
            f"The pause {tag[0]} is too long. One may last {MAX_PAUSE_MS // 1000} seconds; repeat it for more."
        )
    return duration_ms
