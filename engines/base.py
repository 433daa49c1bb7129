"""What an engine is: a light Catalog that any process may use, and a Runtime that only workers load."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from engines.resident import Resident

Samples = NDArray[np.float32]  # mono, within [-1, 1]
Mode = Literal["custom", "clone", "design"]
Precision = Literal["auto", "fp32"]  # auto: bf16 products where they are quicker
Share = Callable[[], int]  # how many threads a piece of work may use just now
Progress = Callable[[str, int, int], None]  # file name, bytes done, bytes in all


class EngineError(Exception):
    """The message is shown to users, so it names the cause and the fix and holds no server path."""


class Unavailable(EngineError):
    """The model cannot be fetched, loaded or reached."""


class Busy(Unavailable):
    """The same request may succeed later."""

    def __init__(self, message: str, retry_after_seconds: int | None = None) -> None:
        super().__init__(message)
        self.retry_after_seconds = retry_after_seconds


class Unsupported(EngineError):
    """The request asks for something that this engine cannot do."""


class BadTake(EngineError):
    """The model ran away or fell silent. Another seed may succeed."""


class Cancelled(Exception):
    """Nobody wants the utterance any more."""


@dataclass(frozen=True)
class Voice:
    """A built-in voice. A label that is not really known stays empty."""

    id: str
    name: str
    engine: str
    language: str  # its own language, as an ISO 639 code
    languages: tuple[str, ...]  # all that it can speak; empty means any
    dialect: str = ""  # "en-US"
    gender: str = ""
    age: str = ""
    quality: str = ""
    licence: str = ""
    description: str = ""


@dataclass(frozen=True)
class Model:
    id: str
    engine: str
    label: str
    revision: str
    licence: str
    mode: Mode = "custom"
    # What it honours: "speed", "direction", "phonemes", and any key of Utterance.controls.
    controls: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Reference:
    """A speaker's recording to imitate."""

    key: str  # equal keys mean equal contents, so that prompts can be cached
    samples: Samples
    sample_rate: int
    transcript: str = ""  # empty: take the identity only
    likeness: bytes = b""  # what Runtime.fit made of it, on an engine that cannot clone


@dataclass(frozen=True)
class Utterance:
    """One sentence to speak. It sets only what its model lists in `controls`."""

    text: str
    model: str
    language: str  # ISO 639 code
    seed: int
    voice: str = ""  # custom mode: a built-in voice's id
    reference: Reference | None = None  # clone mode
    description: str = ""  # design mode
    direction: str = ""
    speed: float = 1.0  # 0.5 to 2
    phonemes: tuple[tuple[int, int, str], ...] = ()  # text[start:end] is said as this IPA
    controls: Mapping[str, float | int | bool] = field(default_factory=dict)
    streamed: bool = False  # someone is listening, so early chunks are worth their cost


@dataclass(frozen=True)
class WordTime:
    """When text[start:end] of the utterance is heard, in seconds from the utterance's start."""

    start: int
    end: int
    start_seconds: float
    end_seconds: float


@dataclass(frozen=True)
class Chunk:
    samples: Samples
    sample_rate: int
    words: tuple[WordTime, ...] = ()
    is_last: bool = False  # set if the engine knows, which saves a stream from storing the ending apart


class Catalog(ABC):
    """An engine's voices, models and files. It imports neither torch nor ONNX, and only `refresh` and
    `fetch` use the network."""

    name: str
    # Whether it samples: its takes differ, may stray from the text, and come without word times.
    improvises: bool = False
    longest_reference_seconds: int = 30

    @abstractmethod
    def voices(self) -> Sequence[Voice]:
        """Best first, within each language."""

    def find(self, name: str) -> Voice | None:
        wanted = name.casefold()
        return next((voice for voice in self.voices() if voice.id.casefold() == wanted), None)

    def languages(self) -> tuple[str, ...]:
        """What a voice that it clones or designs can speak. Empty means any."""
        return tuple(dict.fromkeys(language for voice in self.voices() for language in voice.languages))

    @abstractmethod
    def models(self) -> Sequence[Model]:
        """The models worth showing in a health report."""

    @abstractmethod
    def select(self, *, mode: Mode, voice: str = "", model: str = "auto", directed: bool = False) -> Model:
        """The model that serves such a request, or Unsupported."""

    @abstractmethod
    def is_ready(self, model: str) -> bool:
        """Whether the model's files are all on this machine."""

    def refresh(self) -> None:  # noqa: B027
        """Download the list of voices, if the engine keeps it elsewhere and it is not here yet."""

    @abstractmethod
    def fetch(self, model: str, progress: Progress) -> None:
        """Make the model ready, or raise Unavailable."""

    @abstractmethod
    def import_folder(self, folder: Path) -> list[str]:
        """Copy in this engine's files from an operator's folder, and return their names."""

    @abstractmethod
    def runtime(self, cores: int, resident: Resident) -> "Runtime":
        """Import and build the runtime. Models load on first use."""


class Fitting(ABC):
    """The slow work of imitating a speaker, in short steps so that speech can go in between."""

    steps: int

    @abstractmethod
    def step(self, threads: int) -> None:
        """Called `steps` times, one after another, from any lane."""

    @abstractmethod
    def likeness(self) -> bytes:
        """The result, to store with the voice. Later versions must still read it."""


class Runtime(ABC):
    # How many calls to `speak` are worth running side by side. An engine that batches merges them.
    lanes: int
    # Whether its lanes compete for the cores, so that a call is quicker alone.
    splits_cores: bool = True
    resident: Resident | None = None  # where its models are, if not in the worker's own budget

    @abstractmethod
    def speak(
        self, utterance: Utterance, *, threads: Share, cancelled: Callable[[], bool]
    ) -> Iterator[Chunk]:
        """The utterance's audio, in order. Called from up to `lanes` threads at once.

        `threads` changes as other calls come and go, so it is worth asking again between layers.
        The same utterance gives the same audio, whatever else is running.
        """

    def fit(self, reference: Reference, language: str) -> Fitting | None:
        """None from an engine that clones straight from the reference. It returns at once."""
        return None
