"""Text to IPA with espeak-ng, word by word, and the times at which those words are heard."""

import re
import threading
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from itertools import accumulate, pairwise

from piper import espeakbridge
from piper.phonemize_espeak import ESPEAK_DATA_DIR
from rapidfuzz.distance import Levenshtein

from engines.base import Unsupported, WordTime

Overrides = tuple[tuple[int, int, str], ...]

PUNCTUATION = ".,;:!?"
_STRESS = "ˈˌ"
_VOWELS = "aeiouyæøœɐɑɒɔɘəɚɛɜɞɤɨɪɯɵɶʉʊʌʏᵻãẽĩõũ"
_LANGUAGE_SWITCH = re.compile(r"\([^)]*\)")
# A stress mark goes before the vowel, not before the syllable.
_STRESSED_ONSET = re.compile(f"([{_STRESS}])([^{_STRESS} {_VOWELS}]+)(?=[{_VOWELS}])")
_RESPELLINGS = str.maketrans(
    {"g": "ɡ", "'": "ˈ", "’": "ˈ", ":": "ː", "ɝ": "ɜː", "ɫ": "l", "ʧ": "tʃ", "ʤ": "dʒ", "ʦ": "ts", "ʣ": "dz"}
    | dict.fromkeys("./[]()‿\u0361\u035c", "")  # syllable breaks, brackets and ties
)
# espeak-ng silently drops what overflows its buffers: 200 phonemes a word and 1,000 a clause.
_FULL_WORD_PHONEMES = 120
_SAFE_WORD_LETTERS = 12
_SAFE_CALL_PHONEMES = 700
_IDEOGRAPHS = re.compile("[\u4e00-\u9fff]")  # it finds the words in a run of these by itself

_lock = threading.Lock()  # espeak-ng keeps its voice and its place in the text in globals


@dataclass(frozen=True)
class PhonemeWord:
    """How text[start:end] is said. A word with no sound, such as a dash, has no phonemes."""

    start: int
    end: int
    phonemes: str  # IPA with stress marks, then any of PUNCTUATION
    separator: str = " "  # what follows: nothing after the last word, or inside a fused "in the"


@dataclass(frozen=True)
class _Piece:
    """A word, an override, or the part of a word beside an override."""

    start: int
    end: int
    text: str
    alone: str  # its phonemes out of context
    override: str | None


def phonemize(text: str, espeak_voice: str, overrides: Overrides = ()) -> list[PhonemeWord]:
    """One entry for each whitespace-separated word. An override of several words makes them one entry.

    `espeak_voice` is a voice file's name, such as "en-us", "en" (British), "fr" or "pt-br".
    """
    with _lock:
        _select(espeak_voice)
        pieces = list(_pieces(text, espeak_voice, overrides))
        parts = [part for call in _calls(pieces) for part in _in_context(call)]
    words: list[PhonemeWord] = []
    for part in parts:
        if words and words[-1].end == part.start:
            before = words.pop()
            gap = before.separator if part.phonemes else ""
            separator = part.separator if part.phonemes else before.separator
            part = PhonemeWord(before.start, part.end, before.phonemes + gap + part.phonemes, separator)
        words.append(part)
    for index in reversed(range(len(words))):
        if words[index].phonemes:
            words[index] = replace(words[index], separator="")
            break
    return words


def joined(words: Sequence[PhonemeWord]) -> str:
    """The phonemes of the whole text, spaced as espeak-ng spaces them."""
    return "".join(word.phonemes + word.separator for word in words)


def word_times(
    words: Sequence[PhonemeWord], seconds: Sequence[float], start_seconds: float = 0.0
) -> tuple[WordTime, ...]:
    """`seconds` holds one duration for each character of `joined(words)`, which begins at `start_seconds`.

    Punctuation and separators are the pauses between words. A word with no sound takes no time.
    """
    edges = list(accumulate(map(float, seconds), initial=float(start_seconds)))
    times, position = [], 0
    for word in words:
        sounded = len(word.phonemes.rstrip(PUNCTUATION + " "))
        times.append(WordTime(word.start, word.end, edges[position], edges[position + sounded]))
        position += len(word.phonemes) + len(word.separator)
    return tuple(times)


def respell(ipa: str, espeak_voice: str) -> str:
    """A dictionary's IPA as espeak-ng would write it, which is the only way that the models have seen."""
    ipa = " ".join(ipa.translate(_RESPELLINGS).split())
    if espeak_voice.partition("-")[0] == "en":
        ipa = ipa.replace("r", "ɹ")
    return _STRESSED_ONSET.sub(r"\2\1", ipa)


@cache
def _start() -> None:
    espeakbridge.initialize(str(ESPEAK_DATA_DIR))


def _select(espeak_voice: str) -> None:
    _start()
    try:
        espeakbridge.set_voice(espeak_voice)
    except RuntimeError as error:
        raise Unsupported(f"espeak-ng has no voice named {espeak_voice!r}.") from error


def _read(text: str) -> str:
    clauses = [
        (_LANGUAGE_SWITCH.sub("", phonemes).strip(), mark, ends_sentence)
        for phonemes, mark, ends_sentence in espeakbridge.get_phonemes(text)
    ]
    clauses = [clause for clause in clauses if clause[0]]
    # An ellipsis or a CJK full stop ends a clause with no mark, and would get no pause.
    marked = [phonemes + (mark or ("." if ends else ",")) for phonemes, mark, ends in clauses[:-1]]
    return " ".join(marked + [phonemes + mark for phonemes, mark, _ in clauses[-1:]])


@lru_cache(maxsize=20_000)
def _read_alone(text: str, espeak_voice: str) -> str:
    return _read(text)


def _pieces(text: str, espeak_voice: str, overrides: Overrides) -> Iterator[_Piece]:
    def plain(start: int, end: int) -> Iterator[_Piece]:
        # Control characters are commands to espeak-ng, and it cannot take a lone surrogate.
        word = "".join(char for char in text[start:end] if unicodedata.category(char) not in ("Cc", "Cs"))
        # Join accents to their letters. Where that only reorders marks, espeak-ng misreads Arabic.
        word = min(word, unicodedata.normalize("NFC", word), key=len)
        alone = _read_alone(word, espeak_voice)
        full = _SAFE_CALL_PHONEMES if _IDEOGRAPHS.match(word) else _FULL_WORD_PHONEMES
        if len(alone) > full and end - start > _SAFE_WORD_LETTERS:
            middle = (start + end) // 2
            yield from plain(start, middle)
            yield from plain(middle, end)
        else:
            yield _Piece(start, end, word, alone, None)

    position = 0
    for start, end, ipa in (*sorted(overrides), (len(text), len(text), "")):
        for match in re.finditer(r"\S+", text[position:start]):
            yield from plain(position + match.start(), position + match.end())
        if end > start:
            # Its first word stands in for it, so that its neighbours keep their context.
            stand_in = "".join(re.findall(r"[^\W\d_]{1,20}", text[start:end])[:1]) or "1"
            yield _Piece(
                start, end, stand_in, _read_alone(stand_in, espeak_voice), respell(ipa, espeak_voice)
            )
        position = end


def _calls(pieces: list[_Piece]) -> Iterator[list[_Piece]]:
    call: list[_Piece] = []
    size = 0
    for piece in pieces:
        cost = max(len(piece.alone), len(piece.text)) + 1
        if call and size + cost > _SAFE_CALL_PHONEMES:
            yield call
            call, size = [], 0
        call.append(piece)
        size += cost
    if call:
        yield call


def _in_context(pieces: list[_Piece]) -> Iterator[PhonemeWord]:
    """Read the pieces together, then find each in the result by its likeness to the piece read alone."""
    text = pieces[0].text
    for before, piece in pairwise(pieces):
        beside_override = before.override is not None or piece.override is not None
        text += ("" if beside_override and before.end == piece.start else " ") + piece.text
    said = _read(text)
    sounding = [piece for piece in pieces if piece.alone] or pieces[:1]
    shares = dict(zip(sounding, _share_out(said, [piece.alone for piece in sounding]), strict=True))
    for piece in pieces:
        share = shares.get(piece, "")
        phonemes = share.strip()
        separator = " " if share.endswith(" ") or (phonemes and piece is sounding[-1]) else ""
        if piece.override is not None:
            phonemes = piece.override + phonemes[len(phonemes.rstrip(PUNCTUATION)) :]
        yield PhonemeWord(piece.start, piece.end, phonemes, separator)


def _share_out(said: str, expected: list[str]) -> list[str]:
    """Cut `said` into one part for each of `expected`, where the two agree best."""
    landing: list[int] = []  # for each expected character, its place in `said`
    for run in Levenshtein.opcodes(" ".join(expected), said):
        landing += [min(run.dest_start + step, run.dest_end) for step in range(run.src_end - run.src_start)]
    cuts = [0]
    for after in accumulate(len(word) + 1 for word in expected[:-1]):
        cut = min(max(landing[after - 1], cuts[-1] + 1), len(said))
        while cut < len(said) and (_trails(said[cut]) or said[cut - 1] in _STRESS):
            cut += 1
        cuts.append(cut)
    return [said[start:end] for start, end in zip(cuts, [*cuts[1:], len(said)], strict=True)]


def _trails(char: str) -> bool:
    """Whether the character belongs with the one before it, as length marks and accents do."""
    return char in PUNCTUATION + " " or (char not in _STRESS and unicodedata.category(char) in ("Lm", "Mn"))
