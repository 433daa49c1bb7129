"""Text to the phonemes that Kokoro was trained on, in pieces that it can take."""

import re
import unicodedata
from collections.abc import Container, Iterator
from dataclasses import replace

from engines import espeak
from engines.base import Unsupported
from engines.espeak import Overrides, PhonemeWord

# Kokoro has one symbol for each of these pairs.
_PAIRS = {"aɪ": "I", "aʊ": "W", "eɪ": "A", "oʊ": "O", "ɔɪ": "Y", "dʒ": "ʤ", "tʃ": "ʧ"}
_ENGLISH = {**_PAIRS, "ɚ": "əɹ", "r": "ɹ", "ʔˌn̩": "tᵊn", "ʔn̩": "tᵊn", "n̩": "ᵊn", "l̩": "ᵊl", "ʲ": ""}
_AMERICAN = {**_ENGLISH, "ɜːɹ": "ɜɹ", "ɜː": "ɜɹ", "oːɹ": "ɔɹ", "oː": "ɔ", "ː": "", "ɾ": "T"}
_BRITISH = {**_ENGLISH, "əʊ": "Q", "eə": "ɛː", "iə": "ɪə"}
_OTHER = {**_PAIRS, "ts": "ʦ", "dz": "ʣ"}
_SPELLINGS = {"en-us": _AMERICAN, "en": _BRITISH}

# The nearest sound to IPA that it has no symbol for.
_NEAREST = str.maketrans(
    {"g": "ɡ", "ɝ": "ɜɹ", "ɫ": "l", "ɬ": "l", "ɭ": "l", "ʍ": "w", "ɦ": "h", "ħ": "h", "ɱ": "m", "ʀ": "ʁ"}
    | {"ʏ": "y", "ʉ": "u", "ɵ": "ə", "ɘ": "ə", "ʐ": "ʒ", "ʑ": "ʒ", "ʕ": "ʔ", "ɶ": "œ", "'": "ˈ"}
)
_TIES = re.compile("[\u035c\u0361‿]")
# Where to end a piece, best first.
_BREAKS = [re.compile(pattern) for pattern in (r".*[.!?] ", r".*[,;:] ", r".* ")]


def read(text: str, espeak_voice: str, overrides: Overrides, vocabulary: Container[str]) -> list[PhonemeWord]:
    """Words whose phonemes are all in the vocabulary. An override that cannot be said is refused."""
    overrides = tuple((start, end, _override(ipa, vocabulary)) for start, end, ipa in overrides)
    return [
        replace(word, phonemes=_known(respelled(word.phonemes, espeak_voice), vocabulary))
        for word in espeak.phonemize(text, espeak_voice, overrides)
    ]


def respelled(ipa: str, espeak_voice: str) -> str:
    """From espeak-ng's conventions to those of misaki, which phonemized Kokoro's training text."""
    spelling = _SPELLINGS.get(espeak_voice, _OTHER)
    longest_first = "|".join(sorted(spelling, key=len, reverse=True))
    return re.sub(longest_first, lambda match: spelling[match[0]], ipa)


def pieces(phonemes: str, limit: int) -> Iterator[str]:
    """Parts that join to make `phonemes`, none over `limit` long nor needlessly short."""
    start = 0
    while len(phonemes) - start > limit:
        shortest = start + limit // 4
        longest = min(start + limit, len(phonemes) - limit // 4)
        matches = (pattern.match(phonemes, shortest, longest) for pattern in _BREAKS)
        end = next((match.end() for match in matches if match), longest)
        yield phonemes[start:end]
        start = end
    yield phonemes[start:]


def _known(ipa: str, vocabulary: Container[str]) -> str:
    # Decomposed, a nasal vowel is a vowel and a tilde, which it knows.
    symbols = (char if char in vocabulary else unicodedata.normalize("NFD", char) for char in ipa)
    return "".join(char for char in "".join(symbols).translate(_NEAREST) if char in vocabulary)


def _override(ipa: str, vocabulary: Container[str]) -> str:
    for char in ipa:
        if unicodedata.category(char) in ("Ll", "Lu", "Lo", "Nd") and not _known(char, vocabulary):
            raise Unsupported(f"Kokoro has no sound for {char!r} in the phonemes {ipa!r}. Use a similar one.")
    # In IPA a full stop parts syllables; to Kokoro it would end the sentence.
    return _TIES.sub("", ipa).replace(".", "")
