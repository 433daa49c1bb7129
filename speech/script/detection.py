"""Which writing system and language a text is in."""

import re
from collections import Counter
from collections.abc import Iterator

import pycld2
import regex

from speech.script.languages import LANGUAGES_BY_WRITING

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
_UNSPACED = ("Han", "Kana", "Thai", "Lao", "Khmer", "Myanmar")
_NOT_PROSE = re.compile(r"(?<!\S)\S*(?:[@/_\\=]|\w\.\w)\S*")
_CLD_CODES = {"iw": "he", "nn": "no", "bs": "hr", "zh-Hant": "zh"}
_SAMPLE_CHARACTERS = 20_000

# CLD2 needs about a sentence. Below that, words that belong to one big language and are not English decide.
_TELLTALES = {
    "en": "the and is are was were of to you your it this that with for from have has not be we they he she "
    "my at on by will what how hello thanks thank please yes i'm it's",
    "de": "der das und ist sind ich nicht ein eine einen wir sie für auf zu von dem habe haben bitte danke "
    "guten hallo kostet kosten uhr bis wie heute um sehr nein tschüss zum beträgt gibt",
    "fr": "les et est sont je j'ai c'est vous nous une des du au avec pas il-y-a bonjour bonsoir merci oui "
    "coûte ça elle très dans qui sur fait",
    "es": "el y hola gracias buenos buenas tengo tiene tenemos cuesta cuestan muy usted qué cómo años días "
    "adiós hoy unos señor precio",
    "it": "gli è sono ciao grazie buongiorno buonasera che della alle ho abbiamo anni molto questo oggi "
    "prezzo arrivederci siamo",
    "pt": "olá obrigado obrigada não você são tenho temos custa custam uma bom muito às hoje reais preço em é",
}
_TELLTALE_LANGUAGE = {word: code for code, words in _TELLTALES.items() for word in words.split()}
_OWN_LETTERS = {"uk": "їєґі", "kk": "әғқңөұүһ", "sr": "ђјљњћџ", "ur": "ٹڈڑںےھہ", "fa": "پچژگکی"}
_GUESSABLE = ("de", "fr", "es", "it", "pt", "nl")


def written_words(text: str) -> Iterator[tuple[str, int, int]]:
    """The writing system and span of each word. A Greek letter or two is a symbol, not a word."""
    for word in _WORD.finditer(text):
        if word.lastgroup != "Greek" or len(word[0]) > 2:
            yield word.lastgroup or "Other", *word.span()


def writing_weights(text: str) -> Counter[str]:
    """Roughly the words in each writing system. Latin names count little: all languages borrow them."""
    weights: Counter[str] = Counter()
    text = _NOT_PROSE.sub("X", text) if text.count(" ") else text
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
    if len(candidates) == 1:
        return candidates[0]
    text = _prose(text)
    words = re.findall(r"[\w'-]+", text.lower().replace("’", "'").replace("il y a", "il-y-a"))
    votes = Counter(_TELLTALE_LANGUAGE[word] for word in words if word in _TELLTALE_LANGUAGE)
    voted = [code for code, count in votes.items() if count == max(votes.values()) and code in candidates]
    sure, guess = _cld(text), _cld(text, bestEffort=True)
    ordinary_words = sum(word.islower() for word in text.split())
    if len(words) < 8 and voted:
        if "en" in voted or sure not in candidates or sure == "en":
            return "en" if "en" in voted else guess if guess in voted else voted[0]
        return voted[0] if sure not in voted and text.isascii() and sure not in _GUESSABLE else sure
    if sure in candidates and (ordinary_words > 1 or len(words) >= 8 or not text.isascii()):
        return sure
    if voted:
        return guess if guess in voted else voted[0]
    for code, letters in _OWN_LETTERS.items():
        if code in candidates and any(letter in text.lower() for letter in letters):
            return guess if guess in candidates[1:] else code
    if guess in candidates and ordinary_words and len(words) > 1:
        is_accented = any(word.islower() and not word.isascii() for word in text.split())
        if "en" in candidates and (is_accented or (guess in _GUESSABLE and len(words) > 2)):
            return guess
    return candidates[0]


def clear_language(text: str, candidates: tuple[str, ...], assumed: str) -> str:
    """The assumed language, unless the text is plainly in another: names and stock phrases are not."""
    if len(candidates) == 1 or sum(not word.istitle() and word[0].isalpha() for word in text.split()) < 3:
        return assumed
    text = _prose(text)
    found = _cld(text)
    if found == assumed or found not in candidates:
        return assumed
    told = [_TELLTALE_LANGUAGE.get(word) for word in re.findall(r"[\w']+", text.lower())]
    if told.count(assumed) > told.count(found):
        return assumed
    if told.count(found) > told.count(assumed) + 1:
        return found
    hint = {"he": "iw"}.get(assumed, assumed)
    return found if len(told) >= 5 and _cld(text, hintLanguage=hint) == found else assumed


def _prose(text: str) -> str:
    # CLD2 raises on control characters and noncharacters.
    return regex.sub(r"\p{C}", " ", _NOT_PROSE.sub(" ", text[:_SAMPLE_CHARACTERS]))


def _cld(text: str, **options: object) -> str:
    reliable, _, languages = pycld2.detect(text, isPlainText=True, **options)
    code = languages[0][1] if reliable or options.get("bestEffort") else ""
    return _CLD_CODES.get(code, code)
