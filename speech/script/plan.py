"""From a script to the units that engines speak. Pure and quick: inspection, estimates and synthesis share it."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import pairwise

from speech.script.language_choice import LanguageChoice, Line, Unreadable, check_readable
from speech.script.languages import full_stop
from speech.script.markdown import read_text
from speech.script.passages import Boundary, Passage, Reading, Style, VoiceDefinition, around_pause_tags
from speech.script.pronunciations import Dictionary
from speech.script.reading.reader import plain_letters, read
from speech.script.reading.rules import blanked
from speech.script.sentences import is_finished, is_punctuated, sentence_spans
from speech.script.tokens import Token, cut, ends_clause, tokens_of
from speech.script.traced import Traced
from speech.script.units import Pause, Sentence, Unit, Word
from system.errors import invalid

__all__ = ["Plan", "Unreadable", "VoiceDefinition", "plan"]

GAP_MS = {Boundary.NONE: 0, Boundary.SENTENCE: 120, Boundary.PARAGRAPH: 400}
CLAUSE_GAP_MS = 150  # engines trim their own silence, so a cut at a comma would lose its breath
MIN_RATE, MAX_RATE = 0.25, 4.0
MAX_PAUSES = 5_000
_MAX_GROWTH = 5
# Silence is not charged for, so its allowance grows only with the words around it.
_PAUSE_ALLOWANCE_MS, _PAUSE_MS_PER_CHARACTER = 300_000, 20

_NOT_TEXT = re.compile("[\0\ud800-\udfff]")
_LOOKS_LIKE_SSML = re.compile(r"[\s\ufeff]*(?:<\?xml[^>]{0,200}>\s*)?<speak\b", re.IGNORECASE)


@dataclass(frozen=True)
class Plan:
    units: tuple[Unit, ...]
    definitions: tuple[VoiceDefinition, ...] = ()

    @property
    def sentences(self) -> tuple[Sentence, ...]:
        return tuple(unit for unit in self.units if isinstance(unit, Sentence))

    @property
    def spoken_text(self) -> str:
        """The whole script as it will be said."""
        spoken = (sentence.spoken for sentence in self.sentences)
        return "".join(text if text[-1] in "。！？，、；：」" else f"{text} " for text in spoken).rstrip()


@dataclass(frozen=True)
class _Draft:
    """A sentence before it has a language."""

    written: Traced
    line: Line
    fixed: list[Reading]
    boundary: Boundary
    needs_full_stop: bool


def plan(
    script: str,
    *,
    input_type: str = "text",
    language: str = "",
    voice: str = "auto",
    speed: float = 1.0,
    normalize: bool = True,
    protect_long_audio: bool = True,
    quick_start: bool = False,
    pronunciations: Mapping[str, str] = {},
    languages_of: Callable[[str], tuple[str, ...]] = lambda voice: (),
) -> Plan:
    """`language` is a code, or empty for Auto. `languages_of` gives what a voice speaks; empty means any."""
    pieces, definitions = _pieces(script, input_type, Style(voice, language), normalize)
    drafts = list(_drafts(pieces, Dictionary(pronunciations), normalize))
    _check_growth(script, drafts)
    defined = {definition.name for definition in definitions}
    languages = LanguageChoice(
        [draft.line for draft in drafts if isinstance(draft, _Draft)],
        lambda name: () if name in defined else languages_of(name),
    )
    units: list[Unit] = []
    boundary, has_spoken = Boundary.NONE, False
    for draft in drafts:
        if isinstance(draft, Pause):
            units.append(draft)
            continue
        boundary, has_alias = max(boundary, draft.boundary), any(one.is_alias for one in draft.fixed)
        for written, tokens, code in _runs(draft, languages, normalize):
            for part in cut(tokens, protect=protect_long_audio, quick_start=quick_start and not has_spoken):
                sentence = _sentence(written, part, draft.line.style, code, speed)
                if has_alias:
                    sentence = replace(sentence, has_alias=True)
                before = units[-1] if units else None
                if isinstance(before, Sentence) and (gap_ms := _gap_ms(before, sentence, boundary)):
                    units.append(Pause(sentence.start, sentence.start, gap_ms))
                units.append(sentence)
                boundary, has_spoken = Boundary.NONE, True
    if not has_spoken:
        raise invalid("The script has nothing to say. Send some words.")
    _check_pauses(units)
    return Plan(tuple(_covering(script, units) if input_type == "text" else units), definitions)


def _pieces(
    script: str, input_type: str, style: Style, normalize: bool
) -> tuple[list[Passage | Pause], tuple[VoiceDefinition, ...]]:
    if found := _NOT_TEXT.search(script):
        raise invalid(
            f"The script holds U+{ord(found[0]):04X} at character {found.start()}, which is not text. "
            "Check its encoding and send it as UTF-8."
        )
    if input_type in ("ssml", "ssml-h"):
        from speech.script.ssml import read_markup  # the XML libraries load only for markup

        return read_markup(script, input_type, style)
    if input_type != "text":
        raise invalid(f"Unknown input_type {input_type[:40]!r}. Use text, ssml or ssml-h.")
    if _LOOKS_LIKE_SSML.match(script):
        raise invalid("This looks like SSML, which would be read out. Set input_type to ssml or ssml-h.")
    return list(read_text(script, style, markdown=normalize)), ()


def _drafts(
    pieces: list[Passage | Pause], dictionary: Dictionary, normalize: bool
) -> Iterator[_Draft | Pause]:
    paragraph = 0
    for whole in pieces:
        for passage in [whole] if isinstance(whole, Pause) else around_pause_tags(whole):
            if isinstance(passage, Pause):
                yield passage
                continue
            paragraph += passage.boundary == Boundary.PARAGRAPH
            written = (plain_letters(passage.written) if normalize else passage.written).stripped()
            fixed = _fixed_readings(written, passage.readings, dictionary)
            starts, text = [reading.start for reading in fixed], blanked(written.text, fixed)
            for start, end in sentence_spans(blanked(written.text, fixed, "X")):
                yield _Draft(
                    written[start:end],
                    Line(text[start:end], passage.style, paragraph),
                    _shifted(fixed[bisect_left(starts, start) : bisect_left(starts, end)], start),
                    Boundary.SENTENCE if start else passage.boundary,
                    passage.needs_full_stop and end == len(text),
                )


def _fixed_readings(written: Traced, asked: tuple[Reading, ...], dictionary: Dictionary) -> list[Reading]:
    """What the markup asks for, then the dictionary in the text that is left."""
    fixed = [replace(one, start=written.index(one.start), end=written.index(one.end)) for one in asked]
    fixed = [reading for reading in fixed if reading.start < reading.end]
    return sorted([*fixed, *dictionary.find(blanked(written.text, fixed))], key=lambda reading: reading.start)


def _shifted(readings: list[Reading], origin: int) -> list[Reading]:
    return [replace(one, start=one.start - origin, end=one.end - origin) for one in readings]


def _runs(
    draft: _Draft, languages: LanguageChoice, normalize: bool
) -> Iterator[tuple[Traced, list[Token], str]]:
    starts = [reading.start for reading in draft.fixed]
    for start, end, language in languages.runs(draft.line):
        written = draft.written[start:end]
        fixed = _shifted(draft.fixed[bisect_left(starts, start) : bisect_left(starts, end)], start)
        for reading in fixed:
            check_readable("" if reading.ipa else reading.spoken, language, draft.line.style.voice)
        if tokens := tokens_of(*read(written.text, language, fixed, normalize=normalize)):
            if draft.needs_full_stop and end == len(draft.line.text) and not is_punctuated(tokens[-1].spoken):
                tokens[-1].spoken += full_stop(language)
            yield written, tokens, language


def _sentence(written: Traced, tokens: list[Token], style: Style, language: str, speed: float) -> Sentence:
    rate = style.rate * speed
    if not MIN_RATE <= rate <= MAX_RATE:
        raise invalid(
            f"Speed times the SSML rate is {rate:g}. Keep it between {MIN_RATE:g} and {MAX_RATE:g}."
        )
    spoken, words, phonemes = "", [], []
    for token in tokens:
        spoken += " " * (token.spaced and bool(spoken))
        at = len(spoken)
        span = written.span(token.start, token.end)
        words.append(Word(*span, at, at + len(token.spoken), written.text[token.start : token.end].strip()))
        for start, end, ipa in token.phonemes:
            phonemes.append((at + start, at + end, ipa))
        spoken += token.spoken
    first, last = tokens[0].start, tokens[-1].end
    return Sentence(
        words[0].start,
        written.ends[last - 1] if first < last else words[-1].end,
        written.text[first:last].strip(),
        spoken,
        tuple(words),
        style.voice,
        language,
        language == style.language,
        rate,
        style.pitch_semitones,
        style.volume,
        style.direction,
        tuple(phonemes),
    )


def _gap_ms(before: Sentence, after: Sentence, boundary: Boundary) -> int:
    if before.voice != after.voice or (boundary == Boundary.NONE and is_finished(before.spoken)):
        return GAP_MS[Boundary.SENTENCE]
    return CLAUSE_GAP_MS if boundary == Boundary.NONE and ends_clause(before.spoken) else GAP_MS[boundary]


def _check_growth(script: str, drafts: list[_Draft | Pause]) -> None:
    sentences = [draft for draft in drafts if isinstance(draft, _Draft)]
    length = sum(len(draft.line.text) + sum(len(one.spoken) for one in draft.fixed) for draft in sentences)
    if length > _MAX_GROWTH * len(script) + 1000:
        raise invalid(
            f"Pronunciations or ligatures make this script over {_MAX_GROWTH} times as long. "
            "Shorten the readings, or write them out in the script."
        )


def _check_pauses(units: list[Unit]) -> None:
    written = [unit.duration_ms for unit in units if isinstance(unit, Pause) and unit.is_written]
    characters = sum(len(unit.spoken) for unit in units if isinstance(unit, Sentence))
    allowed_ms = max(_PAUSE_ALLOWANCE_MS, characters * _PAUSE_MS_PER_CHARACTER)
    if len(written) > MAX_PAUSES:
        raise invalid(f"The script has {len(written):,} pauses, over the limit of {MAX_PAUSES:,}.")
    if sum(written) > allowed_ms:
        raise invalid(
            f"The pauses add up to {sum(written) / 1000:g} seconds. "
            f"A script of this length may have {allowed_ms // 1000}; shorten or remove some."
        )


def _covering(script: str, units: list[Unit]) -> Iterator[Unit]:
    """Widens the spans over Markdown marks and emoji, so that only white space lies between units."""
    written = [unit for unit in units if isinstance(unit, Sentence) or unit.is_written]
    edges = [0]
    for before, after in pairwise(written):
        between = script[before.end : after.start]
        split = between.rfind("\n") if "\n" in between else between.rfind(" ")
        edges.append(before.end + split if split >= 0 else after.start)
    spans = []
    for unit, (start, end) in zip(written, pairwise([*edges, len(script)]), strict=True):
        lead, tail = script[start : unit.start], script[unit.end : end]
        spans.append((unit.start - len(lead.lstrip()), unit.end + len(tail.rstrip())))
    spans.reverse()
    for unit in units:
        start, end = spans.pop() if isinstance(unit, Sentence) or unit.is_written else (spans[-1][0],) * 2
        yield replace(unit, start=start, end=end)
