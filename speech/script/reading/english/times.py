"""Times of day and durations, and the ratios and verses that look like them."""

import re

from speech.script.reading.english.numbers import START, cardinal, pair
from speech.script.reading.rules import TIME, followed, phrase, preceded, rule, word_rule

_MERIDIEM = r"(?P<half>[ap]\.m\b\.?|[AP]\.M\b\.?|[ap]m\b|[AP]M\b)"
_BOOKS = (
    "(?:Genesis|Exodus|Psalms?|Proverbs|Isaiah|Matthew|Mark|Luke|John|Acts|Romans|Corinthians|Revelation) "
)


def _counted(number: int, noun: str) -> str:
    return f"{cardinal(number)} {noun}{'' if number == 1 else 's'}"


def _clock(found: re.Match[str]) -> str | None:
    hour, minute, half = int(found["hour"]), int(found["minute"] or 0), found["half"]
    if hour > 24 or (found["mark"] == "." and not half):
        return None
    spoken = cardinal(hour)
    if minute:
        spoken += f" {pair(minute)}"
    elif not half and not followed(
        found, r" (?:o'clock|noon|midnight)|(?:[-–]| [-–] | to )[\d:]+ ?[apAP]\.?[mM]\b"
    ):
        spoken = "midnight" if hour in (0, 24) else spoken + (" hundred" if hour > 12 else " o'clock")
    if found["second"] and int(found["second"]):
        spoken += f" and {_counted(int(found['second']), 'second')}"
    return phrase(spoken, half and f"{half[0].upper()}M")


def _hundred_hours(found: re.Match[str]) -> str:
    return f"{pair(int(found[1]))} {pair(int(found[2])) if int(found[2]) else 'hundred'}"


def _duration(found: re.Match[str]) -> str | None:
    if preceded(found, r"at |\x02 ?|\x02T") or followed(
        found, r" ?(?:[apAP]\.?[mM]|UTC|GMT|Z|[A-Z]{1,2}[SD]T)\b"
    ):
        return None
    if (
        len(found[1]) == 2
        and found[1] != "00"
        and not preceded(found, r"(?:in|of|took|lasted|ran|duration:?) ")
    ):
        return None
    nouns = zip(map(int, found.groups()), ("hour", "minute", "second"), strict=True)
    return " ".join(_counted(number, noun) for number, noun in nouns if number) or "zero"


def _colon(found: re.Match[str]) -> str | None:
    """A ratio or a verse. Anything else with two digits after the colon is left to the clock."""
    left, right = cardinal(int(found[1])), cardinal(int(found[2]))
    is_ratio = preceded(found, r"(?:ratio|odds|scale)(?: of| is| are)? ") or followed(
        found, r" (?:\w+ )?(?:ratio|scale|split)"
    )
    if is_ratio or (len(found[2]) != 2 and not preceded(found, _BOOKS)) or found[1] == found[2] == "50":
        return f"{left} to {right}"
    if preceded(found, _BOOKS):
        return f"{left} {right}"
    return None if int(found[1]) <= 24 and int(found[2]) < 60 else f"{left} {pair(int(found[2]))}"


TIME_RULES = (
    rule(r"\b([01]\d|2[0-3])h([0-5]\d)\b", lambda m: _hundred_hours(m).removesuffix(" hundred"), TIME),
    rule(
        r"(?<=at )([01]\d|2[0-3])([0-5]\d) ?(?:hrs|hours)\b",
        lambda m: phrase(_hundred_hours(m), "hours"),
        TIME,
    ),
    rule(rf"{START}(?<!:)(\d\d?):([0-5]\d):([0-5]\d)(?!\d)", _duration, TIME),
    rule(rf"{START}(?<!:)(\d{{1,4}}):(\d{{1,7}})(?![\d:])", _colon, TIME),
    rule(
        rf"{START}(?<![$€£])(?P<hour>\d\d?)(?=[:.]\d| ?[apAP]\.?[mM]\b)"
        rf"(?:(?P<mark>[:.])(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d))?)?(?!\d)(?: ?{_MERIDIEM}|(?<=[:.]\d\d))",
        _clock,
        TIME,
    ),
    word_rule(r"(?<=\x01)Z\b", "UTC", needs=TIME),
)
