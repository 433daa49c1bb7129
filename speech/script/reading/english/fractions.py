"""Fractions, and other numbers with a slash between them."""

import re
import unicodedata

from speech.script.reading.english.numbers import DECIMAL, START, cardinal, decimal, fraction
from speech.script.reading.rules import AMOUNT, followed, phrase, preceded, rule, word_rule

VULGARS = "¼½¾⅐⅑⅒⅓⅔⅕⅖⅗⅘⅙⅚⅛⅜⅝⅞"
_VULGAR = f"[{VULGARS}]"
FRACTION = rf"(?:\d{{1,3}}[ -](?=\d\d?/))?\d\d?/(?:1000|\d{{1,3}})(?![\d/]|\.\d)|(?:\d{{1,3}} ?)?{_VULGAR}"


def said_fraction(written: str) -> str | None:
    plain = re.sub(_VULGAR, lambda m: " " + unicodedata.normalize("NFKC", m[0]), written)
    *whole, top, bottom = map(int, re.findall(r"\d+", plain))
    if not 0 < top < bottom or not (bottom <= 10 or top == 1 or bottom in (12, 16, 32, 64, 100)):
        return None
    if not whole:
        return fraction(top, bottom)
    part = re.sub("^one (?=e)", "an ", fraction(top, bottom)).replace("one ", "a ", top == 1)
    return phrase(cardinal(whole[0]), f"and {part}")


def _lone_fraction(found: re.Match[str]) -> str | None:
    rated = preceded(found, r"(?:rat(?:ed|ing)|scored?|gave it|give it|step|page|part)(?: of| is| an?|:)? ")
    is_a_mark = found[0].endswith(("/10", "/100")) and not followed(found, r" (?:of|inch|mile)|th")
    if "/" in found[0] and (rated or is_a_mark or followed(found, " stars")):
        return None
    if found[0] in ("1/2", "½") and followed(found, " an? "):
        return "half"
    spoken = said_fraction(found[0])
    return (
        part_of(spoken, "cup")
        if spoken and followed(found, r" (?:cup|teaspoon|tablespoon|pound)\b")
        else spoken
    )


def part_of(fraction: str, unit: str) -> str:
    """A fraction as it is said before a unit: "three quarters of a", but "one half"."""
    if re.search(r"\band ", fraction) or fraction == "one half":
        return fraction
    return f"{fraction} of {'an' if unit.startswith(('inch', 'ounce', 'hour')) else 'a'}"


def _slashed(found: re.Match[str]) -> str:
    left, right = decimal(found[1]), decimal(found[2])
    if found[0] in ("24/7", "50/50", "9/11", "20/20", "60/40", "80/20", "70/30"):
        return f"{left} {right}"
    top, bottom = (float(side.replace(",", "")) for side in found.groups())
    return f"{left} {'out of' if top <= bottom else 'over'} {right}"


FRACTION_RULES = (
    word_rule(rf"{START}(?<![/A-Za-z])(?:{FRACTION})", _lone_fraction, AMOUNT, needs="/" + VULGARS),
    rule(rf"{START}(?<!/)(?!\d{{4}}/)({DECIMAL})/({DECIMAL})(?!/)", _slashed, AMOUNT),
    word_rule(r"(?<=\x03)(?:rd|th)s?\b", "", needs=AMOUNT),
)
