"""Pairs each written word with what is said for it, and cuts long sentences between words."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import accumulate

from speech.script.passages import Reading
from speech.script.reading.rules import blanked
from system.errors import invalid

MAX_UNIT_CHARACTERS = 400
MAX_UNPROTECTED_CHARACTERS = 1000
_QUICK_START_FROM_CHARACTERS, _SECOND_PART_CHARACTERS = 45, 140

# Writing without spaces is taken a clause at a time.
_TOKEN = re.compile(r"[^ ，、；：。！？]+[，、；：。！？」』）”]*|[，、；：。！？]+")
_ARABIC_PREFIXES = ("و", "ف", "ب", "ل", "بـ", "لـ", "ال", "الـ", "لل", "للـ")
_CLAUSE_END = re.compile(r"(?:[,;:—–.!?…，、；：،؛]| -)[\"')»]*$")
_CONJUNCTION = re.compile(
    "and|but|or|because|which|while|when|where|although|that|so|if|who|after|before|until|unless|"
    "und|aber|oder|et|mais|qui|que|y|pero|e|ma|che|mas|и|но|لكن"
)
_PREPOSITION = re.compile("in|on|at|to|for|with|from|by|into|about|through|over|under|during|without")
_LEANS_ON_NEXT = re.compile(r"(?i:the|an?|of|and|to|in|my|doctor|mister|missus|saint)|(?:[A-Z]\.)+")
_YEAR_OF_A_DATE = re.compile(r"(?:st|nd|rd|th), (?:\w+teen |twenty |two thousand)")


@dataclass(slots=True)
class Token:
    start: int
    end: int
    spoken: str
    spaced: bool  # a space is said before it
    phonemes: list[tuple[int, int, str]] = field(default_factory=list)


def tokens_of(text: str, readings: list[Reading]) -> list[Token]:
    """Punctuation that stands alone joins a neighbour, and a word with nothing to say is left out."""
    readings = [part for reading in readings for part in _word_by_word(text, reading)][::-1]
    tokens: list[Token] = []
    has_words, previous_end = False, 0
    for found in _TOKEN.finditer(blanked(text, readings[::-1])):
        token = _said(text, found.start(), found.end(), readings)
        token.spaced = " " in text[previous_end : token.start]
        if not token.spoken:
            continue
        is_word = bool(token.phonemes) or any(map(str.isalnum, token.spoken))
        if tokens and not (is_word and has_words) and len(tokens[-1].spoken) < MAX_UNIT_CHARACTERS // 2:
            last = tokens[-1]
            last.spoken += " " * (
                token.spaced
                and (is_word or token.spoken == "—" or text[token.start] == token.spoken[0] not in ",.")
            )
            last.phonemes += [
                (a + len(last.spoken), b + len(last.spoken), ipa) for a, b, ipa in token.phonemes
            ]
            last.spoken, last.end = last.spoken + token.spoken, token.end
        else:
            tokens.append(token)
        has_words, previous_end = has_words or is_word, token.end
    return tokens if has_words else []


def _word_by_word(text: str, reading: Reading) -> Iterator[Reading]:
    """Shares a reading among the written words that it covers. A tab in it marks where one ends."""
    written = text[reading.start : reading.end].split(" ")
    parts = reading.spoken.split("\t")
    if len(parts) != len(written):
        parts = reading.spoken.replace("\t", " ").rsplit(" ", len(written) - 1)
    if len(written) == 1 or reading.ipa or len(parts) != len(written) or not all(written):
        yield replace(reading, spoken=reading.spoken.replace("\t", " "))
        return
    start = reading.start
    for word, part in zip(written, parts, strict=True):
        yield Reading(start, start + len(word), part)
        start += len(word) + 1


def _said(text: str, start: int, end: int, readings: list[Reading]) -> Token:
    """Takes the readings that lie in the word off the end of the list."""
    if not readings or readings[-1].start >= end:
        return Token(start, end, text[start:end], True)
    token, done = Token(start, end, "", True), start
    pieces: list[tuple[str, str]] = []
    while readings and readings[-1].start < end:
        reading = readings.pop()
        pieces += [(text[done : reading.start], ""), (reading.spoken, reading.ipa)]
        done = reading.end
    said, length = [" "], 0
    for piece, ipa in [*pieces, (text[done:end], "")]:
        if said[-1].endswith(" "):
            piece = piece.lstrip(" ")
        elif (
            said[-1] not in _ARABIC_PREFIXES
            and _is_spaced_letter(said[-1][-1])
            and _is_spaced_letter(piece[:1])
        ):
            said.append(" ")
            length += 1
        if ipa:
            token.phonemes.append((length, length + len(piece), ipa))
        if piece:
            said.append(piece)
            length += len(piece)
    token.spoken = "".join(said).strip()
    return token


def _is_spaced_letter(character: str) -> bool:
    return character.isalnum() and not "\u3040" <= character <= "\ud7af"


def cut(tokens: list[Token], *, protect: bool, quick_start: bool) -> Iterator[list[Token]]:
    """The sentence in parts short enough for an engine, each ending at the most natural place in reach."""
    if protect and any(len(token.spoken) > MAX_UNIT_CHARACTERS for token in tokens):
        tokens = [piece for token in tokens for piece in _shortened(token)]
    ends = [0, *accumulate(len(token.spoken) + token.spaced for token in tokens)]
    total, done = ends[-1] - tokens[0].spaced, 0
    if not protect and total > MAX_UNPROTECTED_CHARACTERS:
        raise invalid(
            f"A sentence is {total:,} characters long when spoken, over the limit of "
            f"{MAX_UNPROTECTED_CHARACTERS:,}. Split it, or set protect_long_audio to true."
        )
    if quick_start and total > _QUICK_START_FROM_CHARACTERS:
        for end in _opening_cuts(tokens, ends):
            yield tokens[done:end]
            done = end
    while protect and (left := ends[-1] - ends[done] - tokens[done].spaced) > MAX_UNIT_CHARACTERS:
        even = left // (left // MAX_UNIT_CHARACTERS + 1)
        end = _best_cut(tokens, ends, done, 80, min(MAX_UNIT_CHARACTERS, left - 40), even)
        end = end or _best_cut(tokens, ends, done, 0, MAX_UNIT_CHARACTERS, even) or done + 1
        yield tokens[done:end]
        done = end
    yield tokens[done:]


def _opening_cuts(tokens: list[Token], ends: list[int]) -> Iterator[int]:
    """A few words first, then no more than can be made while those play."""
    total = ends[-1]
    first = _best_cut(tokens, ends, 0, 12, min(45, total - 15), 22, least=1)
    first = first or _best_cut(tokens, ends, 0, 5, min(70, total - 15), 22, least=1)
    first = first or (_best_cut(tokens, ends, 0, 20, 50, 30) if total > 80 else 0)
    if not first:
        return
    yield first
    left = total - ends[first]
    if left > _SECOND_PART_CHARACTERS and (second := _best_cut(tokens, ends, first, 40, 120, 80, least=1)):
        yield second


def _best_cut(
    tokens: list[Token], ends: list[int], first: int, shortest: int, longest: int, ideal: int, least: int = -1
) -> int:
    """The index of the token that should open the next part, or 0 if no place is as natural as `least`."""
    best, best_score = 0, (least, -MAX_UNPROTECTED_CHARACTERS)
    for index in range(first + 1, len(tokens)):
        length = ends[index] - ends[first]
        if length > longest:
            break
        score = (_naturalness(tokens[index - 1].spoken, tokens[index].spoken), -abs(length - ideal))
        if length >= shortest and score > best_score:
            best, best_score = index, score
    return best


def ends_clause(spoken: str) -> bool:
    return bool(_CLAUSE_END.search(spoken[-6:]))


def _naturalness(before: str, after: str) -> int:
    if _LEANS_ON_NEXT.fullmatch(before) or _YEAR_OF_A_DATE.search(f"{before[-3:]} {after[:12]}"):
        return -1
    if ends_clause(before):
        return 3
    return 2 if _CONJUNCTION.fullmatch(after) else 1 if _PREPOSITION.fullmatch(after) else 0


def _shortened(token: Token) -> Iterator[Token]:
    """A word too long for any unit, in pieces that share its written span."""
    spoken, size = token.spoken, MAX_UNIT_CHARACTERS
    if len(spoken) <= size:
        yield token
        return
    if token.phonemes:
        raise invalid(f"The word that holds a <phoneme> may be at most {size} characters long.")
    scale = (token.end - token.start) / len(spoken)
    for piece in re.finditer(rf"\S.{{0,{size // 2}}}(?<! )(?= |$)|\S{{1,{size // 2}}}", spoken):
        start, end = (token.start + round(offset * scale) for offset in piece.span())
        spaced = spoken[piece.start() - 1] == " " if piece.start() else token.spaced
        yield Token(start, end, piece[0], spaced)
