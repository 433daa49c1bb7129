"""Whether a take says its text.

Whisper tidies what it hears: it finishes a word that was cut off, skips a stammer, and hears through noise.
So the transcript is one of several tests. Each gives a score that reaches 1 where a take should be refused.
"""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import groupby
from typing import TYPE_CHECKING, Literal

from num2words import num2words
from rapidfuzz.distance import Levenshtein

from engines.base import Samples
from engines.whisper import levels
from speech.script.reading.reader import read
from speech.script.tokens import tokens_of
from system.folding import fold

if TYPE_CHECKING:
    from engines.whisper.recognizer import HeardWord, Recognizer

JUDGED_LANGUAGES = ("en", "es", "pt", "it", "de", "ru", "fr")

Fault = Literal["words", "repetition", "ending", "noise"]

_MISSING_LETTERS = 2  # in words that are left out, or added
_CHANGED_LETTERS = 4  # in one place. A changed letter counts half, since names are often misheard
_CHANGED_SHARE = 0.4  # of all the letters
_REPETITION = 0.065
_LAST_WORD_SHARE = 0.5  # of its usual length
_LAST_SOUND_DB = -12
_NOISE_DB = -35


@dataclass(frozen=True)
class Verdict:
    status: Literal["passed", "differs", "unchecked"]
    heard: str = ""
    badness: float = 0.0  # lower is better; from 1 up, the take differs
    fault: Fault | None = None  # why it differs. Only "words" need show in `heard`


def check(
    recognizer: "Recognizer", samples: Samples, sample_rate: int, spoken: str, language: str, *, threads: int
) -> Verdict:
    if language not in JUDGED_LANGUAGES or not (expected := _words(spoken, language)):
        return Verdict("unchecked")
    hearing = recognizer.hear(samples, sample_rate, spoken, language, threads=threads)
    scores: dict[Fault, float] = {"words": _difference(expected, _words(hearing.text, language), language)}
    if any(word.sounding_seconds for word in hearing.words):
        scores["repetition"] = hearing.repetition / _REPETITION
        scores["ending"] = max(
            (1 - _last_word_share(spoken, hearing.words)) / (1 - _LAST_WORD_SHARE),
            _doubling(levels.last_sound_db(samples, sample_rate) - _LAST_SOUND_DB),
        )
        scores["noise"] = _doubling(levels.steady_noise_db(samples, sample_rate) - _NOISE_DB)
    fault = max(scores, key=scores.__getitem__)
    if (badness := float(scores[fault])) < 1:
        return Verdict("passed", hearing.text, badness)
    return Verdict("differs", hearing.text, badness, fault)


def _difference(expected: list[str], heard: list[str], language: str) -> float:
    letters = "".join(expected)
    if not heard:
        return 1.0 + len(letters)
    overall = Levenshtein.distance(letters, "".join(heard)) / (_CHANGED_SHARE * len(letters) + 1)
    return max([overall, *(_change(*place, language) for place in _differing_places(expected, heard))])


def _words(text: str, language: str) -> list[str]:
    """As they are said, without case, accents or punctuation."""
    spoken = " ".join(token.spoken for token in tokens_of(*read(text, language, [], normalize=True)))
    return re.findall(r"\w+", re.sub("['\u0300-\u036f]", "", unicodedata.normalize("NFD", fold(spoken))))


def _differing_places(expected: list[str], heard: list[str]) -> Iterator[tuple[list[str], list[str]]]:
    for same, group in groupby(Levenshtein.opcodes(expected, heard), lambda edit: edit.tag == "equal"):
        if not same:
            edits = list(group)
            first, last = edits[0], edits[-1]
            yield expected[first.src_start : last.src_end], heard[first.dest_start : last.dest_end]


def _change(expected: list[str], heard: list[str], language: str) -> float:
    before, after = "".join(expected), "".join(heard)
    gap = abs(len(before) - len(after))
    if not (before and after):
        return (gap + 2) / (_MISSING_LETTERS + 2)
    is_other_number = before != after and _number_words(language).issuperset(expected + heard)
    return is_other_number + (Levenshtein.distance(before, after) + gap) / 2 / _CHANGED_LETTERS


@cache
def _number_words(language: str) -> frozenset[str]:
    numbers = [
        num2words(number, lang=language) for number in (*range(100), *range(100, 1001, 100), 10**6, 10**9)
    ]
    days = [num2words(day, lang=language, to="ordinal") for day in range(1, 32)]
    return frozenset(_words(" ".join(numbers + days), language))


def _last_word_share(spoken: str, words: Sequence["HeardWord"]) -> float:
    """The last word's length, against what is usual for it at the take's pace."""
    usual = [_usual_seconds(spoken[word.time.start : word.time.end]) for word in words]
    pace = sum(word.sounding_seconds for word in words) / sum(usual)
    return words[-1].sounding_seconds / (usual[-1] * pace)


def _usual_seconds(word: str) -> float:
    """Fitted to Piper and Kokoro. The word before a pause is drawn out."""
    word = unicodedata.normalize("NFD", word)
    seconds = 0.04 + 0.2 * (not re.search("[\\w\u0300-\u036f]$", word)) + 0.3 * len(re.findall(r"\d", word))
    letters = sum(map(str.isalpha, word))
    if sum(map(str.isupper, word)) > 1:
        return seconds + 0.11 * letters
    return seconds + 0.028 * letters + 0.055 * len(re.findall("[aeiouy]+|[аеиоуыэюя]", word.lower()))


def _doubling(excess_db: float) -> float:
    return 2 ** (excess_db / 10)
