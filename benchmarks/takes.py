"""Real Piper and Kokoro speech, for the benchmarks that listen to it."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import cycle
from pathlib import Path

import numpy as np

from engines.base import Catalog, Runtime, Samples, Utterance, WordTime
from engines.piper.catalog import PiperCatalog
from engines.resident import Resident
from engines.whisper.files import WhisperFiles
from engines.whisper.recognizer import Recognizer
from speech.script.plan import plan
from tests.engines.kokoro_files import ensure_kokoro
from tests.models import MODELS

SENTENCES = Path(__file__).with_name("verification_sentences.txt")  # a language's code opens each line
VOICES = {
    ("piper", "en"): [f"en_US-{name}-medium" for name in ("john", "kristin", "ljspeech", "bryce", "norman")],
    ("kokoro", "en"): [
        *("af_heart", "am_fenrir", "bf_emma", "af_bella", "bm_george", "am_michael"),
        *("af_nicole", "am_puck", "af_kore", "bm_fable", "af_nova"),
    ],
    ("kokoro", "es"): ["ef_dora", "em_alex", "em_santa"],
    ("kokoro", "fr"): ["ff_siwis"],
    ("kokoro", "it"): ["if_sara", "im_nicola"],
    ("kokoro", "pt"): ["pf_dora", "pm_alex", "pm_santa"],
}


@dataclass(frozen=True)
class Take:
    engine: str
    voice: str
    language: str
    spoken: str
    samples: Samples
    sample_rate: int
    words: tuple[WordTime, ...]  # the engine's own
    cpu_seconds: float


def takes(*languages: str, every: int = 1) -> Iterator[Take]:
    """The sentences in those languages, from each engine that has voices for it here."""
    lines = [line.split(" ", 1) for line in SENTENCES.read_text(encoding="utf-8").splitlines()]
    for (engine, language), voices in VOICES.items():
        if language in languages:
            say("This loads the model.", engine, voices[0], language)
            sentences = [sentence for its_language, sentence in lines if its_language == language]
            for sentence, voice in zip(sentences[::every], cycle(voices)):
                yield say(plan(sentence, language=language).spoken_text, engine, voice, language)


def say(spoken: str, engine: str, voice: str, language: str) -> Take:
    """On one thread."""
    catalog, runtime = engine_of(engine)
    model = catalog.select(mode="custom", voice=voice).id
    catalog.fetch(model, lambda *_: None)
    began = time.process_time()
    chunks = list(
        runtime.speak(
            Utterance(spoken, model, language, 0, voice), threads=lambda: 1, cancelled=lambda: False
        )
    )
    cpu_seconds = time.process_time() - began
    samples = np.concatenate([chunk.samples for chunk in chunks])
    words = tuple(word for chunk in chunks for word in chunk.words)
    return Take(engine, voice, language, spoken, samples, chunks[0].sample_rate, words, cpu_seconds)


def loaded_recognizer() -> Recognizer:
    files = WhisperFiles(MODELS)
    files.fetch(lambda *_: None)
    recognizer = Recognizer(files, Resident(2**31))
    recognizer.transcribe(np.zeros(1, np.float32), 16_000, threads=1)
    return recognizer


@cache
def engine_of(name: str, cores: int = 1) -> tuple[Catalog, Runtime]:
    catalog = PiperCatalog(MODELS) if name == "piper" else ensure_kokoro()
    catalog.refresh()
    return catalog, catalog.runtime(cores, Resident(2**31))
