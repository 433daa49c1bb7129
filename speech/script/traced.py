"""Text that remembers where in the script each of its characters came from."""

import re
import unicodedata
from array import array
from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass

Edit = tuple[int, int, str]  # text[start:end] becomes this

# Joiners stay: Persian and Indic spelling needs them.
_INVISIBLE = re.compile(
    r"\x1b\[[\d;]{0,20}m|"  # a terminal's colours
    "[\u00ad\u061c\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ufeff\ufffc]+"
)
_LOOSE_SPACE = re.compile(r"[\s\x00-\x1f\x7f-\x9f]{2,}|[^\S ]|[\x00-\x1f\x7f-\x9f]")
_DECOMPOSED = re.compile(".[\u0300-\u036f\u3099\u309a]{1,8}|[\u1100-\u11ff]{2,3}", re.DOTALL)


@dataclass(frozen=True, slots=True)
class Traced:
    """text[i] stands for script[starts[i]:ends[i]]."""

    text: str
    starts: "array[int]"  # the garbage collector would walk lists this long again and again
    ends: "array[int]"

    @classmethod
    def verbatim(cls, text: str, start: int) -> "Traced":
        edges = array("i", range(start, start + len(text) + 1))
        return cls(text, edges[:-1], edges[1:])

    @classmethod
    def standing_for(cls, text: str, start: int, end: int) -> "Traced":
        """The last character takes the whole span, so that words within the text never overlap."""
        return cls(text, array("i", [start] * len(text)), array("i", [start] * (len(text) - 1) + [end]))

    @classmethod
    def joined(cls, parts: list["Traced"]) -> "Traced":
        starts, ends = array("i"), array("i")
        for part in parts:
            starts += part.starts
            ends += part.ends
        return cls("".join(part.text for part in parts), starts, ends)

    def __getitem__(self, cut: slice) -> "Traced":
        return Traced(self.text[cut], self.starts[cut], self.ends[cut])

    def index(self, script_offset: int) -> int:
        return bisect_left(self.starts, script_offset)

    def span(self, start: int, end: int) -> tuple[int, int]:
        """Where a word is in the script, less any punctuation that markup parts from it, as in `**this**,`."""
        if start == end:
            return (self.ends[start - 1],) * 2 if start else (self.starts[0],) * 2
        if self.ends[end - 1] - self.starts[start] > end - start:
            letters = [index for index in range(start, end) if self.text[index].isalnum()] or [start]
            parted = [index for index in range(start + 1, end) if self.starts[index] > self.ends[index - 1]]
            start = max((index for index in parted if index <= letters[0]), default=start)
            end = min((index for index in parted if index > letters[-1]), default=end)
        return self.starts[start], self.ends[end - 1]

    def edited(self, edits: Iterable[Edit]) -> "Traced":
        """Edits come in order and do not overlap. One that adds text replaces at least a character."""
        parts, done = [], 0
        for start, end, text in edits:
            parts.append(self[done:start])
            if text:
                parts.append(Traced.standing_for(text, self.starts[start], self.ends[end - 1]))
            done = end
        return Traced.joined([*parts, self[done:]]) if parts else self

    def replaced(self, pattern: re.Pattern[str], text: str) -> "Traced":
        return self.edited((*found.span(), text) for found in pattern.finditer(self.text))

    def stripped(self) -> "Traced":
        return self[len(self.text) - len(self.text.lstrip()) : len(self.text.rstrip())]

    def tidied(self) -> "Traced":
        """Single spaces, composed accents and no invisible characters."""
        tidy = self.replaced(_INVISIBLE, "").replaced(_LOOSE_SPACE, " ").stripped()
        loose = _DECOMPOSED.finditer(tidy.text)
        return tidy.edited((*found.span(), unicodedata.normalize("NFC", found[0])) for found in loose)
