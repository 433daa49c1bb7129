"""Retakes, target lengths and estimates, through MCP.

python -m benchmarks.retakes [PART ...]
"""

import random
import time
from collections.abc import Iterator

import numpy as np

from benchmarks.planning import PROSE
from benchmarks.serving import VOICES, Doors, report, run_parts
from benchmarks.takes import SENTENCES
from benchmarks.takes import VOICES as STOCK

ENGLISH = PROSE + [line[3:] for line in SENTENCES.read_text().splitlines() if line.startswith("en ")]


def scripts(seed: int) -> Iterator[tuple[str, str]]:
    """Twenty, each with a voice: every English one that the other benchmarks use, in turn."""
    chance, voices = random.Random(seed), STOCK["kokoro", "en"] + STOCK["piper", "en"]
    for number in range(20):
        yield " ".join(chance.sample(ENGLISH, chance.randint(1, 6))), voices[number % len(voices)]


def estimates(doors: Doors) -> Iterator[bool]:
    for seed, when in enumerate(("on a new server", "once the voices have spoken")):
        errors = []
        for text, voice in scripts(seed):
            estimated = doors.tool("estimate_voiceover", text=text, voice_id=voice)["estimated_seconds"]
            real = doors.receipt("generate_voiceover", text=text, voice_id=voice)["voiceover"]["seconds"]
            errors.append(abs(estimated / real - 1))
        line = f"Estimates {when}: {np.median(errors):.1%} out at the median, {max(errors):.0%} at worst"
        yield report(line, np.median(errors) <= 0.1)


def targets(doors: Doors) -> Iterator[bool]:
    errors = []
    for (text, voice), pace in zip(scripts(2), np.linspace(0.87, 1.18, 20), strict=True):
        order = {"text": text, "voice_id": voice, "seed": 1}
        target = round(doors.receipt("generate_voiceover", **order)["voiceover"]["seconds"] / pace, 2)
        take = doors.receipt("generate_voiceover", **order, target_seconds=target)["voiceover"]
        errors.append(abs(take["seconds"] / target - 1) if take else 1)
    met = sum(error <= 0.02 for error in errors)
    yield report(f"Targets: {met} of 20 within 2%; the worst is {max(errors):.2%} out", met == 20)


def retake(doors: Doors) -> Iterator[bool]:
    sentences = [each for each in ENGLISH if each.endswith(".") and each.count(".") == 1][:40]
    for engine, voice in VOICES.items():
        started = time.perf_counter()
        first = doors.receipt("generate_voiceover", text=" ".join(sentences), voice_id=voice)["voiceover"]
        first_seconds, seconds = time.perf_counter() - started, []
        for at in (3, 11, 19, 27, 35):
            edited = [*sentences[:at], f"Well, {sentences[at]}", *sentences[at + 1 :]]
            started = time.perf_counter()
            assert doors.receipt("retake_voiceover", id=first["id"], text=" ".join(edited))["voiceover"]
            seconds.append(time.perf_counter() - started)
        share = np.median(seconds) / first_seconds
        line = f"{engine}: {first['sentence_count']} sentences take {first_seconds:.1f} s, and changing one"
        yield report(f"{line} {np.median(seconds):.2f} s, {share:.1%}", share < 0.1)


if __name__ == "__main__":
    run_parts(__doc__, estimates, targets, retake)
