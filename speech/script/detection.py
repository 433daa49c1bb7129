"""Which writing system and language a text is in."""

import re
from collections import Counter
from collections.abc import Iterator

import pycld2
import regex

from speech.script.languages import LANGUAGES_BY_WRITING
from speech.script.tables import table
from speech.script.vocabulary import commonness, frequencies, has_everyday_word, lead, words_of

_LETTERS = {writing: rf"\p{{{writing}}}" for writing in LANGUAGES_BY_WRITING} | {
    "Kana": r"\p{Hiragana}\p{Katakana}"
}
_WORD = regex.compile(
    "|".join(
        rf"(?P<{name}>[\p{{L}}&&[{letters}]][[\p{{L}}&&[{letters}]]\p{{M}}ー]*)"
        for name, letters in _LETTERS.items()
    )
    + r"|(?P<Other>[\p{L}--\p{Common}]+)",
    regex.V1,
)
_ASCII_WORD = re.compile("[A-Za-z]+")
_UNSPACED = ("Han", "Kana", "Thai", "Lao", "Khmer", "Myanmar")
_NOT_PROSE = re.compile(r"[@/_\\=]|\.(?<=\w\.)[^\W\d]")
_CLD_CODES = {"iw": "he", "nn": "no", "bs": "hr", "zh-Hant": "zh"}
_SAMPLE_CHARACTERS, _SAMPLE_SENTENCES = 20_000, 50

_CONTROL = regex.compile(r"\p{C}")
_DIGIT = re.compile(r"\d")
_OFTEN_MET = ("en", "de", "es", "fr", "it", "pt", "nl", "ru", "ar")  # weighed even if CLD2 guesses otherwise
_OWN_MARKS = {
    "es": "[¿¡]",
    "pt": r"R\$",
    "uk": "[їєґі]",
    "kk": "[әғқңөұүһ]",
    "sr": "[ђјљњћџ]",
    "ur": "[ٹڈڑںےھہ]",
    "fa": "[پچژگکی]",
}
_GREETINGS = table(
    "hola=es; gracias=es; adiós=es; bonjour=fr; bonsoir=fr; merci=fr; danke=de; tschüss=de; willkommen=de; "
    "grazie=it; buongiorno=it; buonasera=it; olá=pt; obrigado=pt; obrigada=pt"
)
_ONLY_ENGLISH = re.compile(r"\b(?:[Tt]he|[Tt]his|that|and|with|[Yy]our?|are|were|it|Hello)\b")
_ENOUGH_WORDS = 12  # for CLD2 to be trusted alone
# The lead that a language needs: alone, and against the language of the sentences around it.
_LIKELY, _PLAIN = 2.0, 5.0


def written_words(text: str) -> Iterator[tuple[str, int, int]]:
    """The writing system and span of each word. A Greek letter or two is a symbol, not a word."""
    for word in _WORD.finditer(text):
        if word.lastgroup != "Greek" or len(word[0]) > 2:
            yield word.lastgroup or "Other", word.start(), word.end()


def writing_weights(text: str) -> Counter[str]:
    """Roughly the words in each writing system. Latin names count little: all languages borrow them."""
    weights: Counter[str] = Counter()
    text = _without_addresses(text, "X") if " " in text else text
    if text.isascii():
        return +Counter(Latin=sum(10 if word.islower() else 3 for word in _ASCII_WORD.findall(text)))
    for writing, start, end in written_words(text):
        if writing == "Latin":
            weights[writing] += 10 if text[start:end].islower() else 3
        else:
            weights[writing] += 7 * (end - start) if writing in _UNSPACED else 11
    if weights["Kana"] or weights["Hangul"]:
        weights["Kana" if weights["Kana"] else "Hangul"] += weights.pop("Han", 0)
    return +weights


def likeliest_language(text: str, candidates: tuple[str, ...]) -> str:
    """The candidate that the text is in, or the first when that cannot be told."""
    return _told(text, candidates) or candidates[0]


def main_language(sentences: list[str], candidates: tuple[str, ...]) -> str:
    """The language of most sentences, so that a long quotation does not win."""
    if len(candidates) == 1:
        return candidates[0]
    sample = sentences[:: len(sentences) // _SAMPLE_SENTENCES + 1]
    votes = Counter(_told(sentence, candidates) for sentence in sample if " " in sentence)
    if votes.keys() <= {""}:
        return likeliest_language(" ".join(sentences), candidates)
    return max(candidates, key=votes.__getitem__)


def clear_language(text: str, candidates: tuple[str, ...], assumed: str) -> str:
    """The assumed language, unless the text is plainly in another: names and stock phrases are not."""
    if len(candidates) == 1 or (text.count(" ") < 3 and assumed == candidates[0]):
        return assumed
    text = _prose(text)
    found = _cld(text)
    if found in candidates and _is_sure(text, found):
        return found
    if found == assumed != "en":
        return assumed
    words = words_of(text)
    best = _challenger(text, words, candidates, assumed)
    if not best:
        return assumed
    ahead = _lead(text, words, best, assumed) + _LIKELY * _confirms(found, best, words)
    return best if ahead >= _PLAIN else assumed


def _told(text: str, candidates: tuple[str, ...]) -> str:
    """The language that the text shows by itself, if any."""
    if len(candidates) == 1:
        return candidates[0]
    text, usual = _prose(text), candidates[0]
    found = _cld(text)
    if found in candidates and _is_sure(text, found):
        return found
    words = words_of(text)
    if len(words) == 1 and (greeted := _GREETINGS.get(next(iter(words)))) in candidates:
        return greeted
    if not (best := _challenger(text, words, candidates, usual)):
        return ""
    ahead = _lead(text, words, best, usual) + _LIKELY * _confirms(found, best, words)
    # Without a number to read or an everyday word, a foreign phrase is more likely a dish or a name.
    is_own = _DIGIT.search(text) or has_everyday_word(words, best, usual) or _has_own_mark(text, best)
    needed = _LIKELY if is_own else _PLAIN + (len(words) < 4)
    if len(words) >= _fewest_words(text, best) and ahead >= needed:
        return best
    return usual if found == usual or ahead <= -_LIKELY else ""


def _fewest_words(text: str, language: str) -> int:
    """That can show the language."""
    if _has_own_mark(text, language):
        return 1
    if language not in _OFTEN_MET:
        return 4
    return 1 if "€" in text else 2


def _is_sure(text: str, found: str) -> bool:
    """CLD2 calls itself reliable on a few words too, and is then often wrong."""
    return text.count(" ") >= _ENOUGH_WORDS or (found == "en" and bool(_ONLY_ENGLISH.search(text)))


def _confirms(found: str, language: str, words: dict[str, bool]) -> bool:
    """Whether CLD2 is a second witness, beside a word list."""
    return found == language and len(words) > 2 and bool(frequencies(language))


def _challenger(text: str, words: dict[str, bool], candidates: tuple[str, ...], holder: str) -> str:
    """The best of the other candidates."""
    guess = _cld(text, bestEffort=True)
    others = [
        code
        for code in candidates
        if code != holder and (code in _OFTEN_MET or code == guess or _has_own_mark(text, code))
    ]
    return max(
        others,
        key=lambda code: commonness(words, code) + 0.3 * (code == guess) + _PLAIN * _has_own_mark(text, code),
        default="",
    )


def _lead(text: str, words: dict[str, bool], language: str, over: str) -> float:
    marks = _PLAIN * (_has_own_mark(text, language) - _has_own_mark(text, over))
    if frequencies(language) and frequencies(over):
        return lead(words, language, over) + marks
    # Without a word list, CLD2 has to be sure even when it is told to expect the other language.
    is_strange = sum(word in frequencies(over) for word in words) < len(words) * 0.7
    is_sure = len(words) > 5 and is_strange and _cld(text, hintLanguage=over) == language
    return marks + _PLAIN * is_sure


def _has_own_mark(text: str, language: str) -> bool:
    return language in _OWN_MARKS and bool(re.search(_OWN_MARKS[language], text))


def _prose(text: str) -> str:
    text = _without_addresses(text[:_SAMPLE_CHARACTERS], " ")
    return text if text.isprintable() else _CONTROL.sub(" ", text)  # CLD2 raises on these


def _without_addresses(text: str, stand_in: str) -> str:
    if not _NOT_PROSE.search(text):
        return text
    return " ".join(stand_in if _NOT_PROSE.search(word) else word for word in text.split(" "))


def _cld(text: str, **options: object) -> str:
    reliable, _, languages = pycld2.detect(text, isPlainText=True, **options)
    code = languages[0][1] if reliable or options.get("bestEffort") else ""
    return _CLD_CODES.get(code, code)
