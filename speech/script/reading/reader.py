"""Finds everything in a sentence that is not said as it is written."""

import re
import unicodedata
from dataclasses import replace
from functools import cache

import regex

from speech.script.languages import READ_IN_FULL
from speech.script.passages import Reading
from speech.script.reading.rules import Rule, apply_rules, blanked, word_rule
from speech.script.traced import Traced
from system.errors import invalid

# Styled and wide letters, ligatures, Arabic presentation forms, and Roman numerals or units as one character.
_STYLED = re.compile(
    "[\U0001d400-\U0001d7ff０-９Ａ-Ｚａ-ｚ％＄\ufb00-\ufb06\ufb50-\ufdff\ufe70-\ufefc\u2160-\u217f\u3380-\u33df℃℉]"
)
_TYPOGRAPHY = str.maketrans("’‘‚ʼ“”„‐‑‒−′″⁄µ", "''''\"\"\"----'\"/μ")
_EASTERN_DIGITS = str.maketrans("٠١٢٣٤٥٦٧٨٩۰۱۲۳۴۵۶۷۸۹٫٬٪", "01234567890123456789.,%")
_COMMA_IN_A_NUMBER = re.compile(r"،(?<=\d،)(?=\d)")
_EMOJI = regex.compile(
    r"[\p{Extended_Pictographic}\p{Regional_Indicator}\p{Emoji_Modifier}\p{Co}"
    r"\ufe0e\ufe0f\u20e3\u2500-\u27bf\u2b00-\u2bff\U000e0020-\U000e007f--[©↔➡➔➜♯♭]]\u200d?",
    regex.V1,
)
_SILENT = (
    word_rule(
        r"¯\\?_\(ツ\)_/¯|(?<![^ ])(?:[:;]-?[)(DP]|<3(?![ ]?[a-z])|\^_\^)(?![^ .,!?])", "", needs="¯:;<^"
    ),
    word_rule(
        r"(?<![^ ]):(?=[a-z_]*[a-z]{3})[a-z_]{3,30}:(?![^ .,!?])",
        lambda m: m[0].replace("_", " ")[1:-1],
        needs=":",
    ),
)
_DASH = word_rule(r"(?<= )(?:--?|–)(?= )", "—", needs="-–")  # the one that engines pause at


def plain_letters(written: Traced) -> Traced:
    styled = _STYLED.finditer(written.text)
    return written.edited(
        (*found.span(), unicodedata.normalize("NFKC", found[0]).strip()) for found in styled
    )


def read(text: str, language: str, fixed: list[Reading], *, normalize: bool) -> tuple[str, list[Reading]]:
    """The text in plain typography, character for character, and its readings in order."""
    readings = [_said_as(text, one, language) if one.interpret_as else one for one in fixed]
    if not normalize:
        return text, readings
    text = _plain_typography(text, language)
    left = blanked(text, readings)
    readings += apply_rules(_rules(language), left)
    readings.sort(key=lambda reading: reading.start)
    if not text.isascii():
        readings += map(_for_emoji, _EMOJI.finditer(blanked(text, readings)))
    return text, sorted(readings, key=lambda reading: reading.start)


def _for_emoji(emoji: regex.Match[str]) -> Reading:
    """Nothing is said, but words on both sides stay apart and a keycap that opens a line numbers it."""
    start, end = emoji.span()
    if emoji[0] == "\u20e3" and start <= 2:
        return Reading(start, end, ".")
    return Reading(start, end, " " * emoji.string.startswith("\0", end))


def _plain_typography(text: str, language: str) -> str:
    if text.isascii() or language in ("zh", "ja", "el"):
        return text
    text = text.translate(_TYPOGRAPHY)
    if language not in READ_IN_FULL:
        return text
    return _COMMA_IN_A_NUMBER.sub(",", text.translate(_EASTERN_DIGITS))


@cache
def _rules(language: str) -> tuple[Rule, ...]:
    """Built on first use, since compiling a language's patterns takes a moment."""
    if language == "en":
        from speech.script.reading.english.rules import RULES

        return (*_SILENT, *RULES, _DASH)
    if language in READ_IN_FULL:
        from speech.script.reading.localized.rules import rules_for

        return (*_SILENT, *rules_for(language), _DASH)
    return _SILENT


def _said_as(text: str, reading: Reading, language: str) -> Reading:
    from speech.script.reading.say_as import in_plain_form

    value = _plain_typography(text[reading.start : reading.end], language)
    value = in_plain_form(value, reading.interpret_as, reading.format, language)
    parts, done = [], 0
    for one in read(value, language, [], normalize=True)[1]:
        parts += [value[done : one.start], f" {one.spoken} "]
        done = one.end
    spoken = re.sub(r" (?=[,.;:!?])", "", " ".join("".join([*parts, value[done:]]).split()))
    if not spoken:
        raise invalid(f"<say-as> has nothing to say for {value[:40]!r}.")
    return replace(reading, spoken=spoken)
