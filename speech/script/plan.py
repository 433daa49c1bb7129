"""From a script to the units that engines speak."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from speech.script.languages import language_name
from speech.script.units import Pause, Sentence, Unit, Word
from system.errors import Code, Refusal, invalid


@dataclass(frozen=True)
class VoiceDefinition:
    name: str
    scope: str = "request"
    replace: bool = False
    seed: int | None = None
    gender: str | None = None
    age: str | None = None
    pitch: str | None = None
    style: str | None = None
    languages: tuple[str, ...] = ()
    accent: str | None = None
    dialect: str | None = None
    description: str | None = None
    sample: str | None = None
    sample_language: str | None = None


class Unreadable(Refusal):
    def __init__(self, language: str, voice: str) -> None:
        super().__init__(Code.INVALID_ARGUMENT, f"{voice} cannot read {language_name(language)}.")
        self.language = language
        self.voice = voice


@dataclass(frozen=True)
class Plan:
    units: tuple[Unit, ...]
    definitions: tuple[VoiceDefinition, ...] = ()

    @property
    def sentences(self) -> tuple[Sentence, ...]:
        return tuple(unit for unit in self.units if isinstance(unit, Sentence))

    @property
    def spoken_text(self) -> str:
        return " ".join(sentence.spoken for sentence in self.sentences)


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
    code = language or (*languages_of(voice), "en")[0]
    units: list[Unit] = []
    for found in re.finditer(r"\S.{0,398}?(?:[.!?](?=\s)|$)|\S.{0,399}", script, re.MULTILINE):
        text, start = found.group(), found.start()
        words = tuple(Word(start + w.start(), start + w.end(), *w.span()) for w in re.finditer(r"\S+", text))
        if units:
            units.append(Pause(start, start, 120))
        units.append(Sentence(start, found.end(), text, text, words, voice, code, bool(language), speed))
    if not units:
        raise invalid("The script has nothing to say.")
    return Plan(tuple(units))
