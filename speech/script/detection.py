"""Which writing system and language a text is in."""

import re
from collections import Counter, defaultdict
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
_SAMPLE_CHARACTERS, _SAMPLE_SENTENCES = 20_000, 50

# CLD2 needs about a sentence. Below that, the commonest words of the big languages tip the balance.
_COMMON_WORDS = {
    "en": "the a an and or is are was were of to in you your it this that with for from have has not no be we "
    "they he she i me my at on by as do so will can what how hello thanks thank please yes i'm it's don't "
    "all up out new now per each add go get one two more only about won cups miles minutes days years people",
    "de": "der die das und ist sind ich nicht ein eine einen wir sie er es du für auf zu von dem den mit im am "
    "in an habe haben hat war bitte danke guten hallo kostet kosten uhr bis wie heute um sehr nein ja zum "
    "beträgt gibt möchte können schön über jahre tage oder noch nur auch kein preis tschüss euro",
    "fr": "le la les l' d' et est sont je j' c' qu' n' vous nous un une de des du au à en a avec pas il y ce "
    "bonjour bonsoir merci oui coûte ça elle très dans qui que sur fait pour ans jours prix ou se ne heures euros",
    "es": "el la los las un una y es son de del en a al con por para que no se su hay hola gracias buenos buenas "
    "tengo tiene tenemos cuesta cuestan muy usted qué cómo años días adiós hoy señor precio está más sí euros",
    "it": "il lo la le gli i l' un una e è sono di del della in a al alle con per che non si ciao grazie ho ha "
    "buongiorno buonasera abbiamo anni giorni molto questo oggi prezzo costa costano arrivederci più ci euro",
    "nl": "de het een en is zijn ik je niet van op voor met dat dit te in er we heb heeft wordt naar ook uur",
    "pt": "o a os as um uma e é são de do da dos em no na com por para que não se olá obrigado obrigada você "
    "tenho tem temos custa custam bom boa muito às hoje r$ reais preço anos dias está mais sim há eu euros",
}
_LANGUAGES_OF_WORD: dict[str, list[str]] = defaultdict(list)
for _code, _words in _COMMON_WORDS.items():
    for _word in _words.split():
        _LANGUAGES_OF_WORD[_word].append(_code)
_OWN_LETTERS = {
    "es": "ñ¿¡",
    "pt": "ãõ",
    "de": "ßä",
    "tr": "ğış",
    "uk": "їєґі",
    "kk": "әғқңөұүһ",
    "sr": "ђјљњћџ",
    "ur": "ٹڈڑںےھہ",
    "fa": "پچژگکی",
}
_ENOUGH_WORDS = 12  # for CLD2 to be trusted alone
_HEAD_START = 1.6  # of the first candidate: more than CLD2's guess or one shared word can make up
_OPENS_GERMAN = ("Der", "Die", "Das", "Ein", "Eine", "Guten")
_NAMES = re.compile(r"(?<!\S)(?:[A-Z]\w+ )+[A-Z]\w+")


def written_words(text: str) -> Iterator[tuple[str, int, int]]:
    """The writing system and span of each word. A Greek letter or two is a symbol, not a word."""
    for word in _WORD.finditer(text):
        if word.lastgroup != "Greek" or len(word[0]) > 2:
            yield word.lastgroup or "Other", word.start(), word.end()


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
    if text.count(" ") >= _ENOUGH_WORDS and (sure := _cld(text)) in candidates:
        return sure
    evidence = _evidence(text)
    evidence[candidates[0]] += _HEAD_START
    return max(candidates, key=evidence.__getitem__)


def main_language(sentences: list[str], candidates: tuple[str, ...]) -> str:
    """The language of the whole, unless more of its sentences are in another: a long quotation does not win."""
    whole = likeliest_language(" ".join(sentences), candidates)
    if len(candidates) == 1 or len(sentences) == 1:
        return whole
    votes: Counter[str] = Counter()
    for sentence in sentences[:_SAMPLE_SENTENCES]:
        evidence = _evidence(_prose(sentence))
        best = max((whole, *candidates), key=evidence.__getitem__)
        votes[best] += evidence[best] >= 2 and (best == whole or evidence[whole] <= 0)
    return max((whole, *candidates), key=votes.__getitem__)


def clear_language(text: str, candidates: tuple[str, ...], assumed: str) -> str:
    """The assumed language, unless the text is plainly in another: names and stock phrases are not."""
    ordinary_words = sum(not word.istitle() and word[0].isalpha() for word in text.split())
    if len(candidates) == 1 or ordinary_words < 2 or text.count(" ") < 3:
        return assumed
    text = _prose(text)
    found = _cld(text)
    if found == assumed:
        return assumed
    evidence = _evidence(text)
    best = max(candidates, key=evidence.__getitem__)
    lead = evidence[best] - evidence[assumed]
    has_no_case = assumed in _COMMON_WORDS and evidence[assumed] <= 0
    if lead >= (3.3 if has_no_case else 5) and (has_no_case or best == found):
        return best
    hint = {"he": "iw"}.get(assumed, assumed)
    return best if lead >= 2 and ordinary_words > 3 and _cld(text, hintLanguage=hint) == best else assumed


def _evidence(text: str) -> dict[str, float]:
    evidence: dict[str, float] = defaultdict(float)
    if any(word.islower() for word in text.split()):
        text = _NAMES.sub(lambda name: name[0] if name[0].split()[0] in _OPENS_GERMAN else "", text)
    lowered = text.lower().replace("’", "'")
    words = re.findall(r"\b(?:[cdjln]|qu)'|r\$|[^\W\d]+(?:'\w+)?", lowered)
    for word in words:
        languages = _LANGUAGES_OF_WORD.get(word, ())
        for code in languages:
            evidence[code] += 1.7 if len(languages) == 1 and (len(word) > 3 or not word.isascii()) else 1
    for code, letters in _OWN_LETTERS.items():
        evidence[code] += 1.7 * any(letter in lowered for letter in letters)
    evidence["en"] -= 0.5 * sum(not word.isascii() for word in words)
    is_a_phrase = len(words) > 2 and not text.istitle()
    guess = _cld(text, bestEffort=True)
    evidence[guess] += 1.5 if is_a_phrase and guess != "en" else 0.7  # English is also its shrug
    evidence[_cld(text)] += 1.2 * is_a_phrase
    return evidence


def _prose(text: str) -> str:
    # CLD2 raises on control characters and noncharacters.
    return regex.sub(r"\p{C}", " ", _NOT_PROSE.sub(" ", text[:_SAMPLE_CHARACTERS]))


def _cld(text: str, **options: object) -> str:
    reliable, _, languages = pycld2.detect(text, isPlainText=True, **options)
    code = languages[0][1] if reliable or options.get("bestEffort") else ""
    return _CLD_CODES.get(code, code)
