"""Tells languages apart by how common each word is in them, which works on a phrase too short for CLD2."""

import re
from functools import cache

_UNLISTED = 2.0  # on the Zipf scale, where 3 is once in a million words and "the" is near 8
_LISTS = {"no": "nb", "tl": "fil", "hr": "sh"}
_WORD = re.compile(r"(?<![^\W\d_])(?:[cdjlnCDJLN]|[qQ]u)(?=')|[^\W\d_]+(?:'[a-z]{1,2}\b)?")
# English texts borrow so freely that its own words count double, and words that it also knows count little.
_ENGLISH_WEIGHT, _MOST_FOR_A_SHARED_WORD = 2, 1.2
_EVERYDAY = 4.7
_BORROWED = "déjà voilà carne carte hasta fait jour tête raison entrée résumé exposé über niño niña dente"


@cache
def frequencies(language: str) -> dict[str, float]:
    """Empty for a language without a word list."""
    import wordfreq  # slow to import, and most scripts never need it

    path = wordfreq.available_languages("small").get(_LISTS.get(language, language))
    listed = dict.fromkeys(_BORROWED.split(), 3.0) if language == "en" else {}
    for index, band in enumerate(wordfreq.read_cBpack(path) if path else ()):
        listed.update(dict.fromkeys(band, 9 - index / 100))
    return listed


def words_of(text: str) -> dict[str, bool]:
    """Each different word, and whether it might be part of a name."""
    words = _WORD.findall(text.replace("’", "'"))
    opens_with_a_name = len(words) > 1 and words[1].istitle() and len(words[1]) > 1
    return {
        word.casefold(): not word.islower() and (index > 0 or opens_with_a_name)
        for index, word in enumerate(words)
    }


def commonness(words: dict[str, bool], language: str) -> float:
    listed = frequencies(language)
    return sum(listed.get(word, _UNLISTED) for word in words)


def lead(words: dict[str, bool], language: str, over: str) -> float:
    """How much better the words fit one language than the other, in powers of ten."""
    if language == "en":
        return -lead(words, over, language) if over != "en" else 0
    ours, theirs, total = frequencies(language), frequencies(over), 0.0
    for word, may_be_a_name in words.items():
        gain = ours.get(word, _UNLISTED) - theirs.get(word, _UNLISTED)
        if over == "en" and (word in theirs or (may_be_a_name and language != "de")):
            if may_be_a_name:
                gain = gain if gain < 0 and theirs[word] > _EVERYDAY else 0
            else:
                gain = min(gain, _MOST_FOR_A_SHARED_WORD) if gain > 0 else gain * _ENGLISH_WEIGHT
        total += gain
    return total


def has_everyday_word(words: dict[str, bool], language: str, unknown_in: str) -> bool:
    ours, theirs = frequencies(language), frequencies(unknown_in)
    return any(ours.get(word, 0) >= _EVERYDAY and word not in theirs for word in words)
