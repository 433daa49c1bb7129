"""Rules claim parts of a sentence in order of priority, and later rules see only what is left."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache

from speech.script.passages import Reading

# Claimed text is blanked with its kind, so that a later rule can tell that a dash lies between two times.
OTHER, TIME, DATE, AMOUNT, NUMBER = "\0\1\2\3\4"
BLANK = r"\x00-\x04"  # for use inside a character class
BLANKS, DIGITS = OTHER + TIME + DATE + AMOUNT + NUMBER, "0123456789"

Say = Callable[[re.Match[str]], str | None]  # None leaves the match to later rules


@dataclass(frozen=True)
class Rule:
    pattern: re.Pattern[str]
    say: Say
    kind: str
    needs: frozenset[str]  # a sentence with none of these characters is not searched


def rule(pattern: str, say: Say | str, kind: str = OTHER, *, needs: str = DIGITS) -> Rule:
    return Rule(re.compile(pattern), (lambda _: say) if isinstance(say, str) else say, kind, frozenset(needs))


def word_rule(pattern: str, say: Say | str, kind: str = OTHER, *, needs: str = "") -> Rule:
    """A rule for text that may hold no digit."""
    return rule(pattern, say, kind, needs=needs)


_ONLY_CLOSERS = re.compile(r"[\"')\]» ]*\Z")


def apply_rules(rules: Sequence[Rule], text: str) -> list[Reading]:
    readings: list[Reading] = []
    present = set(text)
    for one in rules:
        if (one.needs and one.needs.isdisjoint(present)) or not (first := one.pattern.search(text)):
            continue
        claimed = [
            Reading(*found.span(), spoken + "." * _took_full_stop(found))
            for found in one.pattern.finditer(text, first.start())
            if (spoken := one.say(found)) is not None
        ]
        if claimed:
            readings += claimed
            text = blanked(text, claimed, one.kind)
            present = set(text)
    return readings


def _took_full_stop(found: re.Match[str]) -> bool:
    return found[0].endswith(".") and bool(_ONLY_CLOSERS.match(found.string, found.end()))


def blanked(text: str, readings: Sequence[Reading], blank: str = OTHER) -> str:
    parts, done = [], 0
    for reading in readings:
        parts += [text[done : reading.start], blank * (reading.end - reading.start)]
        done = reading.end
    return "".join(parts) + text[done:]


def preceded(found: re.Match[str], pattern: str) -> bool:
    """Whether the text just before the match ends in whole words that fit the pattern, in any case."""
    start = found.start()
    return bool(_ending_in(pattern).search(found.string, max(0, start - 40), start))


@cache
def _ending_in(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?i)(?<!\w)(?:{pattern})\Z")


def followed(found: re.Match[str], pattern: str) -> bool:
    return bool(re.compile(pattern).match(found.string, found.end(), found.end() + 60))


def mentions(found: re.Match[str], pattern: str) -> bool:
    """Whether a word near the match starts with the pattern, in any case."""
    return bool(
        re.compile(rf"(?i)\b(?:{pattern})").search(found.string, max(0, found.start() - 80), found.end() + 60)
    )


def either(words: Iterable[str]) -> str:
    """A pattern for any of the words, the longest first."""
    return "|".join(re.escape(word) for word in sorted(words, key=lambda word: (-len(word), word)))


def phrase(*parts: str | None) -> str:
    """Joins what is said for neighbouring written words, so that each keeps its own for captions."""
    return "\t".join(part for part in parts if part)


def abbreviation_rule(entries: dict[str, str]) -> Rule:
    """An entry also matches with a capital, and without the spaces inside it."""
    spoken = {
        written[0].upper() + written[1:]: said[0].upper() + said[1:] for written, said in entries.items()
    }
    spoken |= entries
    spoken |= {written.replace(". ", "."): said for written, said in spoken.items()}
    return word_rule(
        rf"(?<![\w./])(?:{either(spoken)})(?:(?![^\W\d])|(?<=[a-zа-я]{{3}}\.))", lambda m: spoken[m[0]]
    )


ROMAN = r"(?=[IVXLCDM])M{0,3}(?:CM|CD|D?C{0,3})(?:XC|XL|L?X{0,3})(?:IX|IV|V?I{0,3})(?<=[IVXLCDM])"


def roman_value(numeral: str) -> int:
    values = [{"I": 1, "V": 5, "X": 10, "L": 50, "C": 100, "D": 500, "M": 1000}[c] for c in numeral.upper()]
    return sum(-value if value < max(values[index:]) else value for index, value in enumerate(values))
