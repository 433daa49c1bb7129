"""A user's pronunciation dictionary: whole words or short phrases, and how to say them."""

import unicodedata
from collections.abc import Iterator, Mapping

import regex

from speech.script.passages import Reading
from system.errors import invalid

MAX_WORD_CHARACTERS = 80
MAX_WORDS = 6
MAX_SAY_AS_CHARACTERS = 200

# Writing without spaces has no whole words, so there a rule matches at any character.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_ATOM = regex.compile(rf"[\w--[{_UNSPACED}]]+|.", regex.V1 | regex.DOTALL)


def check_word(word: str) -> str:
    """The word as it is stored, or a refusal that says what is wrong with it."""
    word = _one_line(word)
    if not word or len(word) > MAX_WORD_CHARACTERS or word.count(" ") >= MAX_WORDS:
        raise invalid(
            f"A pronunciation is for a word or a phrase of up to {MAX_WORDS} words "
            f"and {MAX_WORD_CHARACTERS} characters."
        )
    return word


def check_rule(word: str, say_as: str) -> tuple[str, str]:
    word, say_as = check_word(word), _one_line(say_as)
    if len(say_as) > MAX_SAY_AS_CHARACTERS or not any(character.isalnum() for character in say_as):
        raise invalid(
            f"Spell how to say {word!r} in letters, with at most {MAX_SAY_AS_CHARACTERS} characters."
        )
    return word, say_as


def _one_line(text: str) -> str:
    text = " ".join(unicodedata.normalize("NFC", text).split())
    if any(unicodedata.category(character) in ("Cc", "Cs") for character in text):
        raise invalid("A pronunciation may not hold control characters.")
    return text


class Dictionary:
    """A rule in lower case matches any case; one with a capital matches only itself, so US is not us."""

    def __init__(self, rules: Mapping[str, str]) -> None:
        self._rules = {word.replace("’", "'"): say_as for word, say_as in rules.items()}
        self._lengths = sorted({len(word) for word in self._rules}, reverse=True)
        self._openings = {first[0].lower() for word in self._rules if (first := _ATOM.match(word))}

    def find(self, text: str) -> Iterator[Reading]:
        """The longest match at each place, in order."""
        if not self._rules:
            return
        text, done = text.replace("’", "'"), 0
        atoms = [atom.span() for atom in _ATOM.finditer(text)]
        ends = {end for _, end in atoms}
        for start, first_end in atoms:
            if start < done or text[start:first_end].lower() not in self._openings:
                continue
            for end in (start + length for length in self._lengths if start + length in ends):
                if say_as := self._rules.get(text[start:end]) or self._rules.get(text[start:end].lower()):
                    if text[end : end + 2] != "'t":  # "don" is not the start of "don't"
                        yield Reading(start, end, say_as)
                        done = end
                    break
