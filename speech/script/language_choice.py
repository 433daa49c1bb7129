"""The language in which each sentence is read, given what its voice speaks."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache

from speech.script.detection import (
    clear_language,
    likeliest_language,
    main_language,
    writing_weights,
    written_words,
)
from speech.script.languages import LANGUAGES_BY_WRITING, language_name, writings_of
from speech.script.passages import Style
from system.errors import Code, Refusal, invalid

_LATIN_WORD_WEIGHT = 10
_LATIN_SENTENCE_WEIGHT = 23  # a capital and two ordinary words; anything less is a name or a label


class Unreadable(Refusal):
    """Text that the voice, or the language asked for, cannot read. A voice for `language` could."""

    def __init__(self, language: str, message: str) -> None:
        super().__init__(Code.INVALID_ARGUMENT, message)
        self.language = language


@dataclass(frozen=True)
class Line:
    """A sentence, with whatever has a fixed reading blanked out."""

    text: str
    style: Style
    paragraph: int


class LanguageChoice:
    """Leans on the paragraph and on all that a voice says, so that a short sentence never flips."""

    def __init__(self, lines: list[Line], languages_of: Callable[[str], tuple[str, ...]]) -> None:
        self._languages_of = cache(languages_of)
        self._writings: dict[Line, tuple[str, int]] = {}
        self._totals: dict[str, Counter[str]] = defaultdict(Counter)
        self._texts: dict[tuple[str, str, int | None], list[str]] = defaultdict(list)
        self._assumed: dict[tuple[str, str, int | None], str] = {}
        for line in lines:
            weights, voice = writing_weights(line.text), line.style.voice
            self._totals[voice].update(weights)
            writing, _ = self._writings[line] = weights.most_common(1)[0] if weights else ("", 0)
            if not line.style.language:
                self._texts[voice, writing, None].append(line.text)
                self._texts[voice, writing, line.paragraph].append(line.text)

    def runs(self, line: Line) -> Iterator[tuple[int, int, str]]:
        """The line as spans with their languages: one, unless it quotes words in another writing system."""
        language, done = self._language(line), 0
        for start, end, writing in _foreign_spans(line.text, language):
            if start > done:
                yield done, start, language
            yield start, end, self._reader(line.text[start:end], writing, line.style.voice)
            done = end
        if done < len(line.text):
            yield done, len(line.text), language

    def _language(self, line: Line) -> str:
        voice, asked = line.style.voice, line.style.language
        spoken = self._languages_of(voice)
        if asked and spoken and asked not in spoken:
            raise Unreadable(asked, f"The voice {voice} does not speak {language_name(asked)}.")
        writing = self._writing(line)
        if not asked and (candidates := self._candidates(voice, writing)):
            return clear_language(line.text, candidates, self._assume(voice, writing, line.paragraph))
        home = asked or (*spoken, "en")[0]
        written = {name for name, _, _ in written_words(line.text)}
        is_a_name = writing == "Latin" and self._totals[voice]["Latin"] < _LATIN_WORD_WEIGHT
        if not written or is_a_name or {writing, *written}.intersection(writings_of(home)):
            return home
        if not asked or not self._candidates(voice, writing):
            raise _unreadable(line.text, writing, voice)
        needed = _language_for(line.text, writing)
        raise Unreadable(
            needed,
            f"{_quoted(line.text)} cannot be read as {language_name(asked)}. "
            f"Set the language to {language_name(needed)} or Auto.",
        )

    def _writing(self, line: Line) -> str:
        """The line's own, unless it only borrows a few words from it."""
        writing, weight = self._writings[line]
        totals = self._totals[line.style.voice]
        main = max(totals, key=totals.__getitem__, default="")
        can_switch = not line.style.language and self._candidates(line.style.voice, "Latin")
        is_borrowed = writing == "Latin" and (weight < _LATIN_SENTENCE_WEIGHT or not can_switch)
        if is_borrowed and self._candidates(line.style.voice, main):
            return main
        if writing == "Han" and main in ("Kana", "Hangul") and len(line.text) < 12:
            return main
        return writing or main

    def _assume(self, voice: str, writing: str, paragraph: int | None) -> str:
        key = (voice, writing, paragraph)
        if key not in self._assumed:
            texts, candidates = self._texts[key], self._candidates(voice, writing)
            if paragraph is None:
                language = main_language(texts, candidates)
            else:
                language = self._assume(voice, writing, None)
                own = clear_language(" ".join(texts), candidates, language)
                if own != language and own == main_language(texts, candidates):
                    language = own
            self._assumed[key] = language
        return self._assumed[key]

    def _candidates(self, voice: str, writing: str) -> tuple[str, ...]:
        usual, spoken = LANGUAGES_BY_WRITING.get(writing, ()), self._languages_of(voice)
        if not spoken:
            return usual
        own = [code for code in spoken if code in usual] or [c for c in spoken if writing in writings_of(c)]
        # A Chinese voice reads doubtful Latin text as English, not as its next language.
        if spoken[0] not in own:
            own.sort(key=lambda code: code not in usual[:1])
        return tuple(own)

    def _reader(self, text: str, writing: str, voice: str) -> str:
        if candidates := self._candidates(voice, writing):
            return likeliest_language(text, candidates)
        raise _unreadable(text, writing, voice)


def check_readable(spoken: str, language: str, voice: str) -> None:
    """For words that were not in the script: an alias, or the reading from a pronunciation."""
    for start, end, writing in _foreign_spans(spoken, language):
        raise _unreadable(spoken[start:end], writing, voice)


def _foreign_spans(text: str, language: str) -> list[tuple[int, int, str]]:
    """Runs of words that the language has no letters for, each with the punctuation that follows it."""
    if text.isascii():
        return []
    readable = ("Latin", *writings_of(language))
    spans: list[tuple[int, int, str]] = []
    in_run = False
    for writing, start, end in written_words(text):
        if writing in readable:
            in_run = False
            continue
        while end < len(text) and not text[end].isalnum() and text[end] not in " \0$€£":
            end += 1
        pair = {writing, spans[-1][2]} if in_run else set()
        if pair in ({writing}, {"Han", "Kana"}) and "\0" not in text[spans[-1][1] : start]:
            start, writing = spans.pop()[0], "Kana" if "Kana" in pair else writing
        elif start and text[start - 1] in "\"'“«(「" and not (spans and spans[-1][1] >= start):
            start -= 1
        spans.append((start, end, writing))
        in_run = True
    return spans


def _language_for(text: str, writing: str) -> str:
    if writing not in LANGUAGES_BY_WRITING:
        raise invalid(f"No voice reads the writing system of {_quoted(text)}. Respell or remove it.")
    return likeliest_language(text, LANGUAGES_BY_WRITING[writing])


def _unreadable(text: str, writing: str, voice: str) -> Unreadable:
    needed = _language_for(text, writing)
    return Unreadable(
        needed,
        f"The voice {voice} cannot read {_quoted(text)}. Respell it, or use a voice for {language_name(needed)}.",
    )


def _quoted(text: str) -> str:
    return '"' + text[:40].replace("\0", "").strip() + ('…"' if len(text) > 40 else '"')
