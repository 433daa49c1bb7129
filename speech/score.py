"""What a job is to do. A score is a script's plan with every voice cast: all that a worker needs."""

from dataclasses import dataclass, field
from typing import Any

from pydantic import BaseModel

from speech.pacing import usual_seconds
from speech.script.passages import VoiceDefinition
from speech.script.units import Pause, Sentence
from system.tokens import digest
from voices.making import NewVoice
from voices.models import VoiceProfile
from voices.references.transcripts import Granularity

MAX_RECORDING_HOURS = 12


@dataclass(frozen=True)
class Sound:
    """What an engine is told about a voice. It speaks as `speaker`, as an imitation, or as described."""

    engine: str
    model: str
    speaker: str = ""
    imitation: str = ""
    description: str = ""
    speed: float = 1.0
    pitch_semitones: float = 0.0

    def pace_key(self, language: str) -> str:
        return digest(repr((self.speaker, self.imitation, self.description, language)))


@dataclass(frozen=True)
class Role:
    """Who speaks a sentence, and how."""

    sound: Sound
    voice_id: str
    voice_name: str
    fidelity: str = "built_in"
    direction: str = ""
    sets_own_speed: bool = False
    slowness: float = 1.0  # its seconds for each of a usual voice's

    @property
    def label(self) -> str:
        """Its id or, for a voice that lasts one request, its name."""
        return self.voice_name if self.voice_id in VoiceProfile.Kind else self.voice_id


@dataclass(frozen=True)
class Line:
    sentence: Sentence
    role: Role
    seed: int
    controls: dict[str, float | int | bool] = field(default_factory=dict)
    reuses: int | None = None  # the sentence of the earlier recording that it repeats

    @property
    def rate(self) -> float:
        return self.sentence.rate * self.role.sound.speed

    @property
    def estimated_seconds(self) -> float:
        return usual_seconds(self.sentence.spoken, self.sentence.language) * self.role.slowness / self.rate

    @property
    def key(self) -> str:
        """Equal for lines that sound the same but for their seeds. Recordings keep it, for retakes."""
        said, sound = self.sentence, self.role.sound
        voice = [sound.engine, sound.speaker, sound.imitation, sound.description, self.role.direction]
        prosody = [self.rate, said.pitch_semitones + sound.pitch_semitones, said.volume]
        return digest(repr([said.spoken, said.language, said.phonemes, voice, [*map(float, prosody)]]))[:20]


class Score(BaseModel):
    text: str
    spoken_text: str
    units: list[Line | Pause]
    seed: int
    billed_characters: int
    format: str
    normalize_loudness: bool = False
    streamed: bool = False
    in_order: bool = False  # someone may be listening
    verify: bool | None = None
    ignored: list[str] = []  # controls that a lenient door let pass
    notes: list[str] = []  # for the receipt

    definitions: list[VoiceDefinition] = []
    new_voices: list[NewVoice] = []
    app: str = ""  # through which they were asked for

    target_seconds: float | None = None
    pace: float = 1.0  # on top of each line's own rate
    gap_scale: float = 1.0  # of the pauses that nobody wrote

    # For retakes: how this one was asked for, and what it takes from an earlier one.
    request: dict[str, Any] = {}
    voices: dict[str, str] = {}  # what each name meant, by language
    source: str = ""
    gain: float | None = None

    @property
    def lines(self) -> list[Line]:
        return [unit for unit in self.units if isinstance(unit, Line)]

    @property
    def roles(self) -> list[Role]:
        return list(dict.fromkeys(line.role for line in self.lines))

    @property
    def engines(self) -> list[str]:
        return sorted({role.sound.engine for role in self.roles} | {new.engine for new in self.new_voices})

    @property
    def saved_voices(self) -> dict[str, str]:
        return {new.name: new.id for new in self.new_voices if new.to_save}

    @property
    def steps(self) -> int:
        return len(self.lines)

    @property
    def estimated_seconds(self) -> float:
        return self.target_seconds or sum(
            unit.estimated_seconds / self.pace if isinstance(unit, Line) else self.seconds_of(unit)
            for unit in self.units
        )

    def seconds_of(self, pause: Pause) -> float:
        return pause.duration_ms / 1000 * (1 if pause.is_written else self.gap_scale)


class Dictation(BaseModel):
    """A recording to write down."""

    reference: str
    language: str = ""
    times: list[Granularity] = []
    engines: list[str] = ["whisper"]
    steps: int = 1
