"""Qwen3-TTS against its peers, on a full-size random 0.6B whose takes all last the same number of frames.

    python -m benchmarks.qwen [--frames N] [--faster-python PATH]

The peers take units one at a time. Each runs in its own process, since their dependencies conflict.
"""

import argparse
import importlib.util
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import torch

NAME = "0.6B-CustomVoice"
FRAME_SAMPLES, SAMPLE_RATE = 1920, 24000
ON_GPU = torch.cuda.is_available()
UNITS = 16 if ON_GPU else 8
ROOT = Path(__file__).parents[1]

Say = Callable[[int, bool], Iterable[Any]]  # seed, streamed: the pieces of one take


def measure(say: Say, frames: int, at_once: int) -> dict[str, float]:
    def whole(seed: int) -> None:
        samples = sum(len(piece) for piece in say(seed, False))
        assert samples == frames * FRAME_SAMPLES, f"a take lasted {samples / FRAME_SAMPLES} frames"

    def warm_up() -> None:
        list(say(0, True))
        if ON_GPU:  # each new shape costs its first call there
            whole(0)

    audio_seconds = frames * FRAME_SAMPLES / SAMPLE_RATE
    warm_up()
    start = time.perf_counter()
    arrivals = [time.perf_counter() - start for _ in say(0, True)]
    start = time.perf_counter()
    with ThreadPoolExecutor(at_once) as pool:
        list((pool.map if at_once > 1 else map)(whole, range(UNITS)))
    return {
        "first_audio_ms": 1000 * arrivals[0],
        "one_stream": audio_seconds / arrivals[-1],
        "all_units": UNITS * audio_seconds / (time.perf_counter() - start),
    }


def ours(folder: Path, text: str) -> Say:
    from engines.base import Utterance
    from engines.qwen.catalog import QwenCatalog
    from engines.resident import Resident

    runtime = QwenCatalog(folder.parents[1]).runtime(torch.get_num_threads(), Resident(1 << 40))

    def say(seed: int, streamed: bool) -> Iterable[Any]:
        utterance = Utterance(text, NAME, "en", seed, "Ryan", streamed=streamed)
        return (
            chunk.samples for chunk in runtime.speak(utterance, threads=lambda: 1, cancelled=lambda: False)
        )

    return say


def official(folder: Path, text: str) -> Say:
    from tests.engines.qwen.official import load

    tts = load(folder, **({"device_map": "cuda", "dtype": torch.bfloat16} if ON_GPU else {}))

    def say(seed: int, streamed: bool) -> Iterable[Any]:  # it cannot stream
        torch.manual_seed(seed)
        yield from tts.generate_custom_voice(text, "Ryan", "English")[0]

    return say


def faster(folder: Path, text: str) -> Say:
    from faster_qwen3_tts import FasterQwen3TTS

    tts = FasterQwen3TTS.from_pretrained(str(folder))

    def say(seed: int, streamed: bool) -> Iterable[Any]:
        torch.manual_seed(seed)
        if streamed:
            for piece, *_ in tts.generate_custom_voice_streaming(text, "Ryan", "English", chunk_size=8):
                yield piece
        else:
            yield from tts.generate_custom_voice(text, "Ryan", "English")[0]

    return say


def compare(frames: int, faster_python: str | None) -> None:
    from engines.devices import best_device
    from tests.engines.qwen import tiny
    from tests.engines.qwen.official import python as official_python

    pythons = {"voicebooth": sys.executable, "qwen-tts": str(official_python())}
    if ON_GPU and faster_python:
        pythons["faster-qwen3-tts"] = faster_python
    device = torch.cuda.get_device_name() if ON_GPU else f"{best_device()}, {torch.get_num_threads()} threads"
    print(f"{device}; {UNITS} units of {frames} frames; speeds are multiples of real time")
    print(f"{'':18}{'first audio':>14}{'one stream':>12}{'all units':>12}{'voicebooth is':>15}")
    with tempfile.TemporaryDirectory() as models_dir:
        folder = Path(models_dir, "qwen", NAME)
        tiny.write_checkpoint(folder, NAME, shape=tiny.FULL_SIZE, frames=frames)
        results = {}
        for name, python in pythons.items():
            command = [python, "-m", "benchmarks.qwen", f"--frames={frames}", "--only", name, str(folder)]
            run = subprocess.run([*command, tiny.SENTENCE], cwd=ROOT, check=True, stdout=subprocess.PIPE)
            result = results[name] = json.loads(run.stdout.splitlines()[-1])
            lead = results["voicebooth"]["all_units"] / result["all_units"]
            print(
                f"{name:18}{result['first_audio_ms']:11.0f} ms{result['one_stream']:12.3f}"
                f"{result['all_units']:12.3f}{lead:14.2f}x",
                flush=True,
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--frames", type=int, default=96 if ON_GPU else 20, help="of 80 ms; 2 to 200")
    installed = sys.executable if importlib.util.find_spec("faster_qwen3_tts") else None
    parser.add_argument("--faster-python", default=installed, help="a Python that has faster-qwen3-tts")
    parser.add_argument("--only", nargs=3, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if not options.only:
        compare(options.frames, options.faster_python)
        return
    name, folder, text = options.only
    say = {"voicebooth": ours, "qwen-tts": official, "faster-qwen3-tts": faster}[name](Path(folder), text)
    print(json.dumps(measure(say, options.frames, at_once=UNITS if name == "voicebooth" else 1)))


if __name__ == "__main__":
    main()
