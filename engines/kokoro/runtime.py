"""Speaks with Kokoro."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from engines import espeak
from engines.base import (
    Cancelled,
    Chunk,
    Fitting,
    Reference,
    Runtime,
    Share,
    Unavailable,
    Unsupported,
    Utterance,
)
from engines.devices import use_threads
from engines.kokoro import files, phonemes, voices
from engines.kokoro.decoder import SAMPLE_RATE
from engines.kokoro.likeness.fitting import LikenessFitting
from engines.kokoro.likeness.stored import Likeness
from engines.kokoro.network import Network, best_hardware
from engines.resident import Resident

if TYPE_CHECKING:
    from engines.kokoro.catalog import KokoroCatalog

_RESIDENT_BYTES = 650 * 2**20
# The model takes 510, but memory grows with the length: this is about 15 seconds.
_PIECE_PHONEMES = 250
_CLAUSE_PAUSE_SAMPLES = SAMPLE_RATE // 5
_MOST_LANES = 6
_MOST_THREADS = 16  # a tile has no work for more


class KokoroRuntime(Runtime):
    def __init__(self, catalog: "KokoroCatalog", cores: int, resident: Resident) -> None:
        self._catalog = catalog
        self._resident = resident
        self._hardware = best_hardware(allow_bf16=catalog.precision == "auto")
        self.lanes = 2 if self._hardware.device.type == "cuda" else _cpu_lanes(cores)

    def speak(
        self, utterance: Utterance, *, threads: Share, cancelled: Callable[[], bool]
    ) -> Iterator[Chunk]:
        def checkpoint() -> None:
            if cancelled():
                raise Cancelled
            use_threads(min(threads(), _MOST_THREADS))

        likeness = _likeness(utterance)
        voice = likeness.voice if likeness else self._voice(utterance)
        accent = voices.accent(voice, utterance.language)
        speed = utterance.speed * (likeness.speed if likeness else 1)
        with self._network(threads()) as network:
            styles = self._styles(voice)
            words = phonemes.read(utterance.text, accent, utterance.phonemes, network.vocabulary)
            said = espeak.joined(words)
            if not said.strip(espeak.PUNCTUATION + " "):
                silence = np.zeros(_CLAUSE_PAUSE_SAMPLES, np.float32)
                yield Chunk(silence, SAMPLE_RATE, espeak.word_times(words, [0] * len(said)))
                return
            edges: list[int] = []
            position = 0
            for piece in phonemes.pieces(said, int(_PIECE_PHONEMES * min(speed, 1))):
                checkpoint()
                take = network.say(
                    piece.rstrip() or piece, styles, speed, utterance.seed, checkpoint, likeness
                )
                edges += list(np.pad(take.edges, (0, len(piece)), "edge")[: len(piece)] + position)
                if len(edges) == len(said):
                    seconds = np.diff([*edges, take.edges[-1] + position]) / SAMPLE_RATE
                    times = espeak.word_times(words, seconds.tolist(), edges[0] / SAMPLE_RATE)
                    yield Chunk(take.samples, SAMPLE_RATE, times, is_last=True)
                else:
                    pause = _CLAUSE_PAUSE_SAMPLES if piece.rstrip()[-1:] in espeak.PUNCTUATION else 0
                    position += len(take.samples) + pause
                    yield Chunk(np.pad(take.samples, (0, pause)), SAMPLE_RATE)

    def fit(self, reference: Reference, language: str) -> Fitting:
        return LikenessFitting(reference, language, self._network, self._styles)

    def _voice(self, utterance: Utterance) -> str:
        voice = voices.find(utterance.voice)
        if voice is None:
            raise Unsupported(f"Kokoro has no voice named {utterance.voice!r}.")
        if utterance.language not in voice.languages:
            raise Unsupported(f"The voice {voice.id} speaks {voice.language}, not {utterance.language}.")
        return voice.id

    @contextmanager
    def _network(self, threads: int) -> Iterator[Network]:
        if not self._catalog.is_ready(self._catalog.name):
            raise Unavailable(
                "Kokoro's files are missing. Run `fetch_models`, or `import_model kokoro FOLDER`."
            )
        folder = self._catalog.folder.path
        use_threads(min(threads, _MOST_THREADS))
        with self._resident.use(
            self._catalog.name, _RESIDENT_BYTES, lambda: Network(folder, self._hardware)
        ) as network:
            yield network

    def _styles(self, voice: str) -> NDArray[np.float32]:
        weights = voices.blend(voice)
        parts = [files.read_styles(self._catalog.folder.path / files.voice_file(each)) for each in weights]
        return np.average(parts, axis=0, weights=list(weights.values())).astype(np.float32)


def _likeness(utterance: Utterance) -> Likeness | None:
    if utterance.reference is None:
        return None
    if not utterance.reference.likeness:
        raise Unsupported("Kokoro cannot speak straight from a recording. Clone the voice first.")
    return Likeness.from_bytes(utterance.reference.likeness)


def _cpu_lanes(cores: int) -> int:
    """Sentences side by side scale better than threads within one, but memory allows only about six."""
    return max(range(1, _MOST_LANES + 1), key=lambda lanes: lanes * (cores // lanes) ** 0.8)
