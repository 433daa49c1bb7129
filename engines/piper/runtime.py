"""Speaks with Piper voices, one sentence to a core."""

from collections.abc import Callable, Iterator
from math import ceil
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray
from piper.config import PiperConfig

from engines import espeak
from engines.base import Cancelled, Chunk, Runtime, Samples, Share, Unavailable, Unsupported, Utterance
from engines.espeak import PhonemeWord
from engines.piper import reading
from engines.piper.entries import Entry, read_settings
from engines.piper.network import Network
from engines.resident import Resident
from engines.tempo import Stretcher

if TYPE_CHECKING:
    from engines.piper.catalog import PiperCatalog

_MEMORY_PER_FILE_BYTE = 4  # rewritten weights are larger, and each lane has its working space
_PASSAGE_PHONEMES = 400  # attention costs the square of this, and voices ramble beyond it
_SPEECH_RMS = 0.09
_HIGHEST_PEAK = 0.98
_PROBE_IPA = "mˈama lˈina sˈoto bˈedu, kˈare nˈomi."


class PiperRuntime(Runtime):
    def __init__(self, catalog: "PiperCatalog", cores: int, resident: Resident) -> None:
        self.lanes = cores
        self._catalog = catalog
        self._resident = resident

    def speak(
        self, utterance: Utterance, *, threads: Share, cancelled: Callable[[], bool]
    ) -> Iterator[Chunk]:
        entry = self._catalog.entry(utterance.model)
        if not self._catalog.folder.has(entry.files):
            raise Unavailable(f"The voice {entry.voice.id} is not on this server. {_remedy(entry)}")
        size_bytes = (self._catalog.folder.path / entry.model_file).stat().st_size * _MEMORY_PER_FILE_BYTE
        with self._resident.use(entry.voice.id, size_bytes, lambda: self._load(entry)) as voice:
            yield from voice.speak(
                utterance, _speaker(entry, utterance.voice, voice.config), threads, cancelled
            )

    def _load(self, entry: Entry) -> "_LoadedVoice":
        settings, model = (self._catalog.folder.path / name for name in entry.files)
        try:
            config = PiperConfig.from_dict(read_settings(settings))
            voice = _LoadedVoice(config, Network(model, allow_bf16=self._catalog.precision == "auto"))
            voice.gain(voice.config.default_speaker_id)
        except Exception as error:  # JSON, protobuf and ONNX Runtime share no narrower type
            raise Unavailable(
                f"The voice {entry.voice.id} is damaged, or is not a Piper voice. Delete "
                f"piper/{entry.model_file} and its .json from the models folder. {_remedy(entry)}"
            ) from error
        return voice


class _LoadedVoice:
    def __init__(self, config: PiperConfig, network: Network) -> None:
        self.config = config
        self._network = network
        self._gains: dict[int, float] = {}

    def speak(
        self, utterance: Utterance, speaker: int, threads: Share, cancelled: Callable[[], bool]
    ) -> Iterator[Chunk]:
        rate = self.config.sample_rate
        random = np.random.default_rng(utterance.seed % 2**64)
        elapsed = 0.0
        passages = list(_passages(reading.read(utterance.text, utterance.phonemes, self.config)))
        for words in passages:
            if cancelled():
                raise Cancelled
            encoded = reading.encode(words, utterance.text, self.config)
            samples, counts = self._run(encoded.ids, speaker, utterance.speed, random, threads, cancelled)
            before, *seconds = np.bincount(np.add(encoded.owners, 1), counts) / rate
            gain = min(self.gain(speaker), _HIGHEST_PEAK / float(np.abs(samples).max(initial=1e-9)))
            times = espeak.word_times(words, seconds, elapsed + before)
            yield Chunk(samples * np.float32(gain), rate, times, is_last=words is passages[-1])
            elapsed += len(samples) / rate

    def gain(self, speaker: int) -> float:
        """One level for all that a speaker says, from a fixed phrase: voices differ, sentences should not."""
        if speaker not in self._gains:
            ids = reading.encode([PhonemeWord(0, 0, _probe(self.config), "")], "", self.config).ids
            samples, _ = self._run(ids, speaker, 1.0, np.random.default_rng(0), lambda: 1, lambda: False)
            powers = np.square(samples[: len(samples) // 256 * 256]).reshape(-1, 256).mean(axis=1)
            if not powers.max() > 0:
                raise ValueError("The model gives silence or NaN.")
            self._gains[speaker] = _SPEECH_RMS / float(powers[powers > powers.mean() / 10].mean()) ** 0.5
        return self._gains[speaker]

    def _run(
        self,
        ids: list[int],
        speaker: int,
        speed: float,
        random: np.random.Generator,
        threads: Share,
        cancelled: Callable[[], bool],
    ) -> tuple[Samples, NDArray[np.float64]]:
        scales = (self.config.noise_scale, self.config.length_scale, self.config.noise_w_scale)
        samples, counts = self._network.run(
            ids,
            scales=scales,
            speaker=speaker,
            speed=min(speed, 1.0),
            random=random,
            threads=threads,
            cancelled=cancelled,
        )
        if speed <= 1:
            return samples, counts
        # Many phonemes are already one frame long, so a hurried model swallows them.
        stretcher = Stretcher(self.config.sample_rate, self.config.sample_rate, speed)
        faster = np.concatenate([stretcher.push(samples), stretcher.finish()])
        return faster[: ceil(len(samples) / speed)], counts / speed


def _probe(config: PiperConfig) -> str:
    known = config.phoneme_id_map
    if "a" not in known:  # it reads the letters of another alphabet
        return "".join([symbol for symbol in known if symbol.islower()][:30])
    return "".join(symbol for symbol in _PROBE_IPA if symbol in known)


def _speaker(entry: Entry, voice: str, config: PiperConfig) -> int:
    _, mark, wanted = voice.partition("#")
    if not mark:
        return config.default_speaker_id
    if (name := entry.speaker(wanted)) is None:
        raise Unsupported(f"The voice {entry.voice.id} has no speaker {wanted!r}.")
    return entry.speakers[name]


def _remedy(entry: Entry) -> str:
    if entry.imported:
        return "Run `import_model piper FOLDER` with a good copy."
    return "It is downloaded when next asked for, or by `fetch_models`."


def _passages(words: list[PhonemeWord]) -> Iterator[list[PhonemeWord]]:
    """Usually one. An overlong sentence is cut after its last pause that leaves a passage short enough."""
    start = size = 0
    pause = None
    for index, word in enumerate(words):
        if size + len(word.phonemes) > _PASSAGE_PHONEMES and index > start:
            cut = pause or index
            yield words[start:cut]
            start, pause = cut, None
            size = len(espeak.joined(words[start:index]))
        size += len(word.phonemes) + len(word.separator)
        if size > _PASSAGE_PHONEMES // 4 and word.phonemes.endswith(tuple(espeak.PUNCTUATION)):
            pause = index + 1
    yield words[start:]
