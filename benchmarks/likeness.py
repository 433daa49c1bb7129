"""How like real speakers are Kokoro's likenesses, how clear, and how long does one take?

python -m benchmarks.likeness FOLDER

FOLDER has a folder of English recordings for each speaker. The first 20 seconds are the reference, and the
recordings after those are what the judge compares with.
"""

import argparse
import subprocess
import sys
import sysconfig
import tempfile
import time
import venv
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import Levenshtein

from engines.base import Reference, Runtime, Samples, Utterance
from engines.kokoro.catalog import KOKORO
from engines.kokoro.decoder import SAMPLE_RATE
from engines.kokoro.design import PITCHES
from engines.resident import Resident
from engines.whisper.files import WhisperFiles
from engines.whisper.recognizer import Recognizer
from speech.audio import loudness
from tests import listener
from tests.engines.kokoro_files import ensure_kokoro
from tests.models import CACHE, MODELS
from voices.references import decoding

SENTENCES = Path(__file__).with_name("kokoro_sentences.txt").read_text().splitlines()
TEXTS = [" ".join(SENTENCES[n : n + 2]) for n in range(10, 30, 2)]
WRONG_TRANSCRIPT = " ".join(SENTENCES[40:46])
# The judge hears level as part of a voice, so everything is brought to the same one.
JUDGED_RMS = 10 ** (-26 / 20)

_JUDGE_PACKAGES = ["resemblyzer==0.1.4", "webrtcvad-wheels==2.0.14.post1"]
_JUDGE_SCRIPT = f"""
import sys, numpy, resemblyzer, torch
torch.set_num_threads(1)
encoder = resemblyzer.VoiceEncoder("cpu", verbose=False)
clips = [resemblyzer.preprocess_wav(clip, {SAMPLE_RATE}) for clip in numpy.load(sys.argv[1]).values()]
numpy.save(sys.argv[2], [encoder.embed_utterance(clip) for clip in clips])
"""


def judge_python() -> Path:
    """Resemblyzer has an environment of its own, so that nothing in the product can use it."""
    home = CACHE / "resemblyzer"
    python, installed = home / "bin" / "python", home / "installed"
    if not installed.exists():
        venv.create(home, clear=True, with_pip=True)
        install: list[str | Path] = [python, "-m", "pip", "install", "--quiet"]
        subprocess.run([*install, "librosa==0.11.0"], check=True)
        subprocess.run([*install, "--no-deps", *_JUDGE_PACKAGES], check=True)
        # Our packages come after its own, which lends it torch.
        packages = Path(sysconfig.get_path("purelib", "venv", {"base": home}))
        (packages / "voicebooth.pth").write_text(sysconfig.get_path("purelib"))
        installed.touch()
    return python


def embeddings(clips: Sequence[Samples]) -> NDArray[np.float32]:
    with tempfile.TemporaryDirectory() as folder:
        given, found = Path(folder, "clips.npz"), Path(folder, "embeddings.npy")
        np.savez(given, *clips)
        subprocess.run([judge_python(), "-I", "-W", "ignore", "-c", _JUDGE_SCRIPT, given, found], check=True)
        return np.load(found)


def similarity(clips: NDArray[np.float32], speaker: NDArray[np.float32]) -> float:
    """The mean cosine between each clip and the centre of the speaker's recordings."""
    centre = speaker.mean(0)
    return float((clips @ centre).mean() / np.linalg.norm(centre))


def matched(clips: Sequence[Samples]) -> list[Samples]:
    return [clip * np.float32(JUDGED_RMS / clip.std()) for clip in clips]


def delivered(clips: Sequence[Samples]) -> list[Samples]:
    return [np.concatenate(list(loudness.levelled([clip], loudness.measure_gain([clip])))) for clip in clips]


def split(folder: Path, seconds: float) -> tuple[Samples, list[Samples]]:
    """The reference, and the recordings that gave nothing to it."""
    recordings = [
        decoding.decode(path.read_bytes(), max_seconds=60, truncate=True, min_seconds=0).samples
        for path in sorted(folder.iterdir())
    ]
    used = int(np.searchsorted(np.cumsum([len(each) for each in recordings]), seconds * SAMPLE_RATE)) + 1
    if used >= len(recordings):
        sys.exit(f"{folder} has no recordings beyond the first {seconds} seconds.")
    return decoding.prepare(np.concatenate(recordings[:used])[: int(seconds * SAMPLE_RATE)]), recordings[
        used:
    ]


def fit(runtime: Runtime, reference: Reference, threads: int) -> tuple[Reference, list[float]]:
    """The reference with its likeness, and the seconds that each step took."""
    fitting = runtime.fit(reference, "en")
    assert fitting
    times = [time.perf_counter()]
    for _ in range(fitting.steps):
        fitting.step(threads)
        times.append(time.perf_counter())
    return replace(reference, likeness=fitting.likeness()), np.diff(times).tolist()


def speak(
    runtime: Runtime, threads: int, voice: str = "", reference: Reference | None = None
) -> list[Samples]:
    utterances = (Utterance(text, KOKORO.id, "en", 0, voice, reference) for text in TEXTS)
    return [
        np.concatenate(
            [chunk.samples for chunk in runtime.speak(each, threads=lambda: threads, cancelled=lambda: False)]
        )
        for each in utterances
    ]


def word_error_rate(recognizer: Recognizer, takes: Sequence[Samples], threads: int) -> float:
    wanted = [listener.words(text) for text in TEXTS]
    heard = [
        listener.words(recognizer.transcribe(take, SAMPLE_RATE, language="en", threads=threads).text)
        for take in takes
    ]
    return sum(map(Levenshtein.distance, wanted, heard)) / sum(map(len, wanted))


def options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seconds", type=float, default=20, help="of reference")
    parser.add_argument("--transcript", choices=["whisper", "none", "wrong"], default="whisper")
    parser.add_argument("--noise", type=float, help="add white noise so many decibels below the reference")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--stock", action="store_true", help="also score the clear English stock voices")
    return parser.parse_args()


def main() -> None:
    chosen = options()
    threads, resident, whisper = chosen.threads, Resident(2**32), WhisperFiles(MODELS)
    whisper.fetch(lambda *_: None)
    runtime, recognizer = ensure_kokoro().runtime(threads, resident), Recognizer(whisper, resident)
    names = [each for each in PITCHES if chosen.stock and each[0] in "ab"]
    stock = [speak(runtime, threads, voice=each) for each in names]
    stock_voices = [embeddings(matched(takes)) for takes in stock]
    rows = []
    for folder in sorted(path for path in chosen.folder.iterdir() if path.is_dir()):
        samples, others = split(folder, chosen.seconds)
        if chosen.noise is not None:
            noise = np.random.default_rng(0).standard_normal(len(samples), np.float32)
            samples = samples + noise * samples.std() * np.float32(10 ** (-chosen.noise / 20))
        transcript = {"none": "", "wrong": WRONG_TRANSCRIPT}.get(chosen.transcript)
        if transcript is None:
            transcript = recognizer.transcribe(samples, SAMPLE_RATE, language="en", threads=threads).text
        reference, steps = fit(runtime, Reference(folder.name, samples, SAMPLE_RATE, transcript), threads)
        takes = speak(runtime, threads, reference=reference)
        groups = [matched(others), matched(takes), matched([samples]), others, delivered(takes)]
        speaker, likeness, own, as_recorded, as_delivered = np.split(
            embeddings([clip for group in groups for clip in group]), np.cumsum(list(map(len, groups)))[:-1]
        )
        row = {
            "similarity": similarity(likeness, speaker),
            "levels unmatched": similarity(as_delivered, as_recorded),
            "the reference itself": similarity(own, speaker),
            "word errors": word_error_rate(recognizer, takes, threads),
            "seconds": sum(steps),
            "longest step": max(steps),
        }
        if stock:
            row["best stock voice"] = max(similarity(each, speaker) for each in stock_voices)
        print(folder.name, *(f"{name} {value:.3f}" for name, value in row.items()), sep=" | ", flush=True)
        rows.append(row)
    mean = {name: np.mean([row[name] for row in rows]) for name in rows[0]}
    print("mean", *(f"{name} {value:.3f}" for name, value in mean.items()), sep=" | ")
    if stock:
        errors = np.mean([word_error_rate(recognizer, takes, threads) for takes in stock])
        print(f"Word errors of the stock voices: {errors:.3f}")
    met = mean["similarity"] >= 0.8 and mean["word errors"] < 0.05 and mean["seconds"] < 60
    sys.exit(0 if met else "A target was missed: similarity 0.80, word errors 0.05, or 60 seconds.")


if __name__ == "__main__":
    main()
