"""How a request would be read, without speaking it."""

from dataclasses import asdict
from typing import Any, Literal

from pydantic import BaseModel

from accounts.callers import Caller, needs
from speech.casting import cast
from speech.request import InputType, Language, SpeechRequest, TalkText, VoiceName
from speech.score import Line
from speech.script.languages import language_name
from speech.script.units import Pause
from system.schemas import Arguments


class InspectSpeech(Arguments):
    text: TalkText
    input_type: InputType = "text"
    language: Language = "Auto"
    voice_id: VoiceName = "auto"


class Prosody(BaseModel):
    rate: float = 1
    pitch_semitones: float = 0
    volume: float = 1


class InspectedUnit(BaseModel):
    kind: Literal["speech", "break"]
    text: str = ""
    duration_ms: int = 0
    language: str | None = None
    language_explicit: bool = False
    voice: str | None = None
    prosody: Prosody = Prosody()
    direction: str | None = None


class Inspection(BaseModel):
    input_type: str
    seed: int
    voices: list[str]
    languages: list[str]
    voice_definitions: list[dict[str, Any]] = []
    units: list[InspectedUnit]
    spoken_text: str
    estimated_seconds: float
    notes: list[str]


@needs("voices:read")
def inspect_speech(caller: Caller, query: InspectSpeech) -> Inspection:
    """Validate text or markup, and see each sentence as it will be said and by which voice. Free."""
    request = SpeechRequest(
        text=query.text, input_type=query.input_type, language=query.language, voice=query.voice_id
    )
    return inspect_request(caller, request)


@needs("voices:read")
def inspect_request(caller: Caller, request: SpeechRequest) -> Inspection:
    score = cast(caller.user, request)
    # The gaps that the planner adds between sentences are no part of the script.
    written = [unit for unit in score.units if isinstance(unit, Line) or unit.is_written]
    return Inspection(
        input_type=request.input_type,
        seed=score.seed,
        voices=list(dict.fromkeys(role.label for role in score.roles)),
        languages=list(dict.fromkeys(language_name(line.sentence.language) for line in score.lines)),
        voice_definitions=[asdict(definition) for definition in score.definitions],
        units=[_inspected(unit) for unit in written],
        spoken_text=score.spoken_text,
        estimated_seconds=round(score.estimated_seconds, 1),
        notes=score.notes,
    )


def _inspected(unit: Line | Pause) -> InspectedUnit:
    if isinstance(unit, Pause):
        return InspectedUnit(kind="break", duration_ms=unit.duration_ms)
    sentence = unit.sentence
    return InspectedUnit(
        kind="speech",
        text=sentence.spoken,
        language=language_name(sentence.language),
        language_explicit=sentence.language_explicit,
        voice=unit.role.label,
        prosody=Prosody(rate=sentence.rate, pitch_semitones=sentence.pitch_semitones, volume=sentence.volume),
        direction=unit.role.direction or None,
    )
