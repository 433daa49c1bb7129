"""A score: a script's plan with every voice cast. It is all that a worker needs to make the recording."""

from dataclasses import dataclass, field

from pydantic import BaseModel

from speech.script.units import Pause, Sentence

# Letters and spaces of spoken text per second, at a voice's own pace.
_CHARACTERS_PER_SECOND = {"zh": 4.5, "ja": 7.0, "ko": 7.0, "ar": 11.0}
_USUAL_CHARACTERS_PER_SECOND = 15.5


@dataclass(frozen=True)
class Role:
    """Who speaks a sentence, and on what."""

    engine: str
    model: str
    voice_id: str
    voice_name: str
    description: str = ""  # of a designed voice
    direction: str = ""
    sets_own_speed: bool = False


@dataclass(frozen=True)
class Line:
    sentence: Sentence
    role: Role
    seed: int
    controls: dict[str, float | int | bool] = field(default_factory=dict)

    @property
    def estimated_seconds(self) -> float:
        pace = _CHARACTERS_PER_SECOND.get(self.sentence.language, _USUAL_CHARACTERS_PER_SECOND)
        return len(self.sentence.spoken) / pace / self.sentence.rate


class Score(BaseModel):
    text: str
    spoken_text: str
    units: list[Line | Pause]
    seed: int
    billed_characters: int
    format: str
    normalize_loudness: bool = False
    streamed: bool = False
    ignored: list[str] = []  # controls that a lenient door let pass

    @property
    def lines(self) -> list[Line]:
        return [unit for unit in self.units if isinstance(unit, Line)]

    @property
    def roles(self) -> list[Role]:
        return list(dict.fromkeys(line.role for line in self.lines))

    @property
    def engines(self) -> list[str]:
        return sorted({role.engine for role in self.roles})

    @property
    def estimated_seconds(self) -> float:
        return sum(
            unit.estimated_seconds if isinstance(unit, Line) else unit.duration_ms / 1000
            for unit in self.units
        )
