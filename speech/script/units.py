"""What a plan is made of."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Word:
    """A word as written, script[start:end], and as said, Sentence.spoken[spoken_start:spoken_end]."""

    start: int
    end: int
    spoken_start: int
    spoken_end: int
    text: str = ""  # for people to read: the written word without markup or entities


@dataclass(frozen=True)
class Sentence:
    """One call to an engine: a sentence, or a part of one that was too long or changed voice."""

    start: int  # its span in the script as it was sent
    end: int
    text: str  # for people to read: the script's own spelling, without markup
    spoken: str
    words: tuple[Word, ...]
    voice: str  # as the request or the markup named it
    language: str  # ISO 639 code
    language_explicit: bool = False
    rate: float = 1.0
    pitch_semitones: float = 0.0
    volume: float = 1.0  # a factor of amplitude
    direction: str = ""
    phonemes: tuple[tuple[int, int, str], ...] = ()  # spoken[start:end] is said as this IPA
    has_alias: bool = False

    @property
    def billed_characters(self) -> int:
        """An alias can say far more than is written."""
        return max(len(self.text), len(self.spoken) * self.has_alias)


@dataclass(frozen=True)
class Pause:
    """Silence. A plan holds every one, so sentences with none between them are simply joined."""

    start: int  # empty for a gap that nobody wrote
    end: int
    duration_ms: int

    @property
    def is_written(self) -> bool:
        return self.start < self.end


Unit = Sentence | Pause
