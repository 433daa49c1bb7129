"""Text to the phoneme ids that one voice was trained on."""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial

from piper.config import PhonemeType, PiperConfig
from piper.const import BOS, EOS, PAD
from piper.hebrew import DEFAULT_MODEL_PATH, NakdimonDiacritizer
from piper.hebrew.hebrew_ipa import hebrew_to_ipa
from piper.tashkeel import TASHKEEL_DIR, TashkeelDiacritizer

from engines import espeak
from engines.base import Unsupported
from engines.espeak import Overrides, PhonemeWord
from engines.piper.network import session


@dataclass(frozen=True)
class Encoded:
    ids: list[int]
    owners: list[int]  # for each id, the character of the phoneme string that it sounds; -1 comes before all


def read(text: str, overrides: Overrides, config: PiperConfig) -> list[PhonemeWord]:
    if config.phoneme_type == PhonemeType.TEXT:
        words = _word_by_word(text, (), lambda word: _known_case(word, config))
    elif config.phoneme_type == PhonemeType.HEBREW:
        pointed = text if re.search("[\u05b0-\u05bc]", text) else _nakdimon()(text)
        words = _with_marks(text, pointed, overrides, partial(_word_by_word, convert=hebrew_to_ipa))
    else:
        marked = _add_tashkeel(text) if config.espeak_voice == "ar" else text
        words = _with_marks(text, marked, overrides, lambda t, o: espeak.phonemize(t, config.espeak_voice, o))
    for word in words:
        written = text[word.start : word.end]
        if not word.phonemes and any(
            unicodedata.category(char) in ("Lu", "Ll", "Lo", "Nd") for char in written
        ):
            raise Unsupported(f"This voice cannot read {written!r}. Respell it, or choose another voice.")
    return words


def encode(words: list[PhonemeWord], text: str, config: PiperConfig) -> Encoded:
    """Every symbol is followed by a pad, as in training."""
    known = config.phoneme_id_map
    clusters = sorted(("".join(each) for each in config.vowel_clusters or ()), key=len, reverse=True)
    symbols = re.compile("|".join([*map(re.escape, clusters), "."]))
    ids = [*known[BOS], *known[PAD]]
    owners = [-1] * len(ids)
    position = 0
    for word in words:
        for match in symbols.finditer(word.phonemes + word.separator):
            for symbol in [match[0]] if match[0] in clusters else unicodedata.normalize("NFD", match[0]):
                if symbol in known and symbol not in (BOS, EOS, PAD):
                    ids += [*known[symbol], *known[PAD]]
                elif _is_a_sound(symbol, config):
                    raise Unsupported(
                        f"This voice has no sound for {symbol!r} in {text[word.start : word.end]!r}. "
                        "Respell the word, or choose another voice."
                    )
            owners += [position + match.start()] * (len(ids) - len(owners))
        position += len(word.phonemes + word.separator)
    ids += known[EOS]
    owners += [position] * (len(ids) - len(owners))
    # The pad that leads into a pause is already part of it.
    pauses = {known[mark][0] for mark in [*espeak.PUNCTUATION, " ", EOS] if mark in known}
    for index in range(2, len(ids)):
        if ids[index] in pauses:
            owners[index - 1] = owners[index]
    return Encoded(ids, owners)


def _is_a_sound(symbol: str, config: PiperConfig) -> bool:
    """Older voices lack some accents and tone numbers, and were trained with those left out."""
    category = unicodedata.category(symbol)
    return category in ("Lu", "Ll", "Lo") or (category == "Nd" and config.phoneme_type == PhonemeType.TEXT)


def _known_case(word: str, config: PiperConfig) -> str:
    return "".join(char if char in config.phoneme_id_map else char.lower() for char in word)


def _word_by_word(text: str, overrides: Overrides, convert: Callable[[str], str]) -> list[PhonemeWord]:
    words, position = [], 0
    for start, end, ipa in (*sorted(overrides), (len(text), len(text), "")):
        for match in re.finditer(r"\S+", text[position:start]):
            words.append(PhonemeWord(position + match.start(), position + match.end(), convert(match[0])))
        if end > start:
            words.append(PhonemeWord(start, end, espeak.respell(ipa, "")))
        position = end
    return words[:-1] + [replace(word, separator="") for word in words[-1:]]


def _with_marks(
    text: str, marked: str, overrides: Overrides, phonemize: Callable[[str, Overrides], list[PhonemeWord]]
) -> list[PhonemeWord]:
    """Phonemize `marked`, which is `text` with other vowel marks, and give the spans in `text`."""
    if marked == text:
        return phonemize(text, overrides)
    plain_places, marked_places = (
        [index for index, char in enumerate(each + " ") if unicodedata.category(char) != "Mn"]
        for each in (text, marked)
    )

    def to_marked(index: int) -> int:
        return marked_places[bisect_left(plain_places, index)]

    def to_plain(index: int) -> int:
        return plain_places[bisect_left(marked_places, index)]

    words = phonemize(marked, tuple((to_marked(start), to_marked(end), ipa) for start, end, ipa in overrides))
    return [replace(word, start=to_plain(word.start), end=to_plain(word.end)) for word in words]


def _add_tashkeel(text: str) -> str:
    """Arabic is written without its short vowels, which espeak-ng cannot guess."""
    return text.replace(text.strip(), _tashkeel()(text), 1)


@cache
def _tashkeel() -> TashkeelDiacritizer:
    diacritizer = TashkeelDiacritizer()
    diacritizer.session = session(TASHKEEL_DIR / "model.onnx")  # its own would take every core
    return diacritizer


@cache
def _nakdimon() -> NakdimonDiacritizer:
    diacritizer = NakdimonDiacritizer()
    diacritizer.session = session(DEFAULT_MODEL_PATH)
    return diacritizer
