"""Hears speech with Whisper: what was said, and when."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from rapidfuzz.distance import Levenshtein

from engines.base import Samples, Unavailable, Unsupported, WordTime
from engines.devices import best_device, use_threads
from engines.resident import Resident
from engines.whisper import alignment, decoding, levels, sound
from engines.whisper.files import WEIGHTS, WhisperFiles
from engines.whisper.network import ROW_STEP, Context, Network
from engines.whisper.repetition import repetition
from engines.whisper.vocabulary import Span, Vocabulary, word_spans

MOST_SECONDS = 600

_RESIDENT_BYTES = 600 * 2**20
_MARGIN_FRAMES = 25  # of silence after the audio, encoded along with it
_MOST_FRAMES = 1250
_MOST_THREADS = 8
_LEAST_NO_SPEECH = 0.4  # from here, words are dropped if silence is likelier than they are


@dataclass(frozen=True)
class Passage:
    """What was heard in one window. Spans are of its own text, and times of the whole audio."""

    text: str
    first_frame: int
    words: tuple[WordTime, ...]
    tokens: list[tuple[int, Span]]
    confidence: float  # the mean log-probability
    no_speech: float


@dataclass(frozen=True)
class Transcription:
    text: str
    language: str  # empty if it was to be detected, and nobody spoke
    passages: tuple[Passage, ...] = ()  # only if times were asked for


@dataclass(frozen=True)
class HeardWord:
    time: WordTime
    sounding_seconds: float


@dataclass(frozen=True)
class Hearing:
    text: str
    words: tuple[HeardWord, ...]  # of the expected text, whether or not they were said
    repetition: float  # see repetition.py


@dataclass(frozen=True)
class _Window:
    first_frame: int
    samples: Samples
    levels: NDArray[np.float32]


class Recognizer:
    """Safe to call from several threads at once. `threads` is the call's share of the cores."""

    def __init__(self, files: WhisperFiles, resident: Resident) -> None:
        self._files = files
        self._resident = resident

    def transcribe(
        self,
        samples: Samples,
        sample_rate: int,
        *,
        language: str = "",
        timed: bool = False,
        threads: int,
        cancelled: Callable[[], bool] = lambda: False,
    ) -> Transcription:
        windows = _windows(samples, sample_rate)
        text, passages = "", []
        with self._model(threads) as model:
            if language and language not in model.vocabulary.languages:
                raise Unsupported(f"Whisper cannot transcribe the language {language[:40]!r}.")
            for window in windows:
                context = model.listen(window)
                likely = language or decoding.detect_language(model.network, model.vocabulary, context)
                decoded = decoding.decode(model.network, model.vocabulary, context, likely, [], cancelled)
                if said := model.text_of(decoded):
                    text, language = text + said, likely
                    if timed and said.strip():
                        passages.append(model.time(window, context, decoded, language))
        return Transcription(text.strip(), language, tuple(passages))

    def hear(
        self, samples: Samples, sample_rate: int, expected: str, language: str, *, threads: int
    ) -> Hearing:
        """What was said, spelled like `expected` wherever the audio allows. Quickest when they agree."""
        windows = _windows(samples, sample_rate)
        with self._model(threads) as model:
            return model.follow(windows, expected, language, transcribe_last=True)

    def align(
        self, samples: Samples, sample_rate: int, text: str, language: str, *, threads: int
    ) -> tuple[WordTime, ...]:
        """A time for each word between spaces, and for each Chinese or Japanese character.

        Empty if Whisper does not know the language, or nobody speaks.
        """
        windows = _windows(samples, sample_rate)
        with self._model(threads) as model:
            if language not in model.vocabulary.languages:
                return ()
            hearing = model.follow(windows, text, language, transcribe_last=False)
        return alignment.as_heard([word.time for word in hearing.words], len(samples) / sample_rate)

    @contextmanager
    def _model(self, threads: int) -> Iterator["_Model"]:
        if not self._files.is_ready():
            raise Unavailable(
                "Whisper's files are missing. Run `fetch_models`, or `import_model whisper FOLDER`."
            )
        use_threads(min(threads, _MOST_THREADS))
        with (
            torch.inference_mode(),
            self._resident.use(self._files.name, _RESIDENT_BYTES, lambda: _Model(self._files)) as model,
        ):
            yield model


class _Model:
    def __init__(self, files: WhisperFiles) -> None:
        files.check()
        self.vocabulary = Vocabulary(files.folder.path)
        self.network = Network(files.folder.path / WEIGHTS, self.vocabulary.alignment_heads, best_device())

    def listen(self, window: _Window) -> Context:
        frames = math.ceil((len(window.levels) + _MARGIN_FRAMES) / ROW_STEP) * ROW_STEP
        return self.network.listen(sound.spectrogram(window.samples, frames))

    def decode(self, context: Context, language: str, expected: str) -> str:
        draft = self.vocabulary.encode(expected)[0] if expected else []
        return self.text_of(
            decoding.decode(self.network, self.vocabulary, context, language, draft, lambda: False)
        )

    def text_of(self, decoded: decoding.Decoded) -> str:
        invented = decoded.no_speech > max(_LEAST_NO_SPEECH, math.exp(decoded.confidence))
        return "" if invented else self.vocabulary.decode(decoded.tokens)

    def time(self, window: _Window, context: Context, decoded: decoding.Decoded, language: str) -> Passage:
        """From the context that was just decoded, so the audio is not encoded again."""
        text, sounding = " ".join(self.text_of(decoded).split()), levels.sounding(window.levels)
        aligned = alignment.align_words(self.network, self.vocabulary, context, text, language, sounding)
        end_seconds = window.first_frame * levels.FRAME_SECONDS + len(window.samples) / sound.SAMPLE_RATE
        words = alignment.as_heard(
            [_placed(word, 0, window.first_frame).time for word in aligned], end_seconds
        )
        tokens = list(zip(*self.vocabulary.encode(text), strict=True))
        return Passage(text, window.first_frame, words, tokens, decoded.confidence, decoded.no_speech)

    def follow(self, windows: list[_Window], text: str, language: str, *, transcribe_last: bool) -> Hearing:
        """Each window's transcript tells how much of the text it holds. The last holds the rest."""
        transcripts: list[str] = []
        words: list[HeardWord] = []
        start, repeated = 0, 0.0
        for window in windows:
            context, part = self.listen(window), text[start:].strip()
            start = text.index(part, start)
            if transcribe_last or window is not windows[-1]:
                transcripts.append(self.decode(context, language, part).strip())
            if window is not windows[-1]:
                part = part[: _reach(transcripts[-1], part)]
            sounding = levels.sounding(window.levels)
            aligned = alignment.align_words(self.network, self.vocabulary, context, part, language, sounding)
            words += [_placed(word, start, window.first_frame) for word in aligned]
            repeated = max(repeated, repetition(context.encoded.cpu().numpy(), sounding, part, aligned))
            start += len(part)
        return Hearing(" ".join(filter(None, transcripts)), tuple(words), repeated)


def _placed(word: alignment.AlignedWord, offset: int, first_frame: int) -> HeardWord:
    start, end = ((first_frame + frame) * levels.FRAME_SECONDS for frame in word.frames)
    time = WordTime(offset + word.text[0], offset + word.text[1], start, end)
    return HeardWord(time, word.sounding_frames * levels.FRAME_SECONDS)


def _windows(samples: Samples, sample_rate: int) -> list[_Window]:
    """The parts of the audio that may hold speech, each short enough for Whisper."""
    if len(samples) > MOST_SECONDS * sample_rate:
        raise Unsupported(f"The audio is over {MOST_SECONDS // 60} minutes long. Send it in shorter parts.")
    samples = sound.resampled(samples, sample_rate)
    decibels = levels.decibels(samples, sound.SAMPLE_RATE)
    return [
        _Window(
            part.start,
            samples[part.start * sound.FRAME_SAMPLES : part.stop * sound.FRAME_SAMPLES],
            its_levels,
        )
        for part in levels.windows(decibels, _MOST_FRAMES)
        if levels.could_be_speech(its_levels := decibels[part.start : part.stop])
    ]


def _reach(heard: str, text: str) -> int:
    """How far into the text the speaker has come: the end of the word up to which it is most like `heard`."""
    ends = [0, *(end for _, end in word_spans(text[: 2 * len(heard) + 100]))]
    return min(ends, key=lambda end: Levenshtein.distance(heard, text[:end]))
