"""Whether a take says its text."""

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from rapidfuzz.distance import Levenshtein

from engines.base import Samples
from speech.script.reading.reader import read
from speech.script.tokens import tokens_of
from system.folding import fold

if TYPE_CHECKING:
    from engines.whisper.recognizer import Recognizer

_JUDGED = ("en", "es", "pt", "it", "de", "ru", "fr")


@dataclass(frozen=True)
class Verdict:
    status: Literal["passed", "differs", "unchecked"]
    heard: str = ""
    badness: float = 0.0  # lower is better; from 1 up, the take differs


def check(
    recognizer: "Recognizer", samples: Samples, sample_rate: int, spoken: str, language: str, *, threads: int
) -> Verdict:
    if language not in _JUDGED:
        return Verdict("unchecked")
    heard = recognizer.hear(samples, sample_rate, spoken, language, threads=threads).text
    badness = Levenshtein.distance(_letters(spoken, language), _letters(heard, language)) / 6
    return Verdict("passed" if badness < 1 else "differs", heard, badness)


def _letters(text: str, language: str) -> str:
    tokens = tokens_of(*read(text, language, [], normalize=True))
    return re.sub(r"\W", "", fold("".join(token.spoken for token in tokens)))
