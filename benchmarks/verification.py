"""Does verification catch faults planted in real speech, leave good speech alone, and cost little?

python -m benchmarks.verification
"""

import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from itertools import product

import numpy as np

from benchmarks.takes import Take, loaded_recognizer, say, takes
from engines.base import Samples, WordTime
from speech.verification import JUDGED_LANGUAGES, check

LEAST_CAUGHT, MOST_FLAGGED, MOST_COST = 0.9, 0.05, 0.5
_FEWEST_WORDS = 4  # a shorter sentence has no phrase to drop or repeat


def dropped_clause(take: Take, chance: np.random.Generator) -> Samples:
    """Two to five words are cut out."""
    first, last = _phrase(take, chance, 5)
    start, end = (int(seconds * take.sample_rate) for seconds in (first.start_seconds, last.end_seconds))
    return np.concatenate([take.samples[:start], take.samples[end:]])


def repeated_phrase(take: Take, chance: np.random.Generator) -> Samples:
    """The voice says two to four words twice. A spliced copy would be too easy to find."""
    first, last = _phrase(take, chance, 4)
    stammered = f"{take.spoken[: last.end].rstrip('.?!')} {take.spoken[first.start :]}"
    return say(stammered, take.engine, take.voice, take.language).samples


def cut_ending(take: Take, chance: np.random.Generator) -> Samples:
    """The last 0.3 to 1 second of speech is gone. Silence follows, so that the cut is not the file's end."""
    end = max(take.words[-1].end_seconds - chance.uniform(0.3, 1), take.words[-1].end_seconds / 2)
    return np.pad(take.samples[: int(end * take.sample_rate)], (0, take.sample_rate // 5))


def noise(take: Take, chance: np.random.Generator) -> Samples:
    """White or pink: throughout at 0 to 10 dB below the speech, or as loud in place of 0.5 to 1 second."""
    spectrum = np.fft.rfft(chance.standard_normal(len(take.samples)))
    hertz = np.fft.rfftfreq(len(take.samples), 1 / take.sample_rate).clip(min=50)
    hiss = np.fft.irfft(spectrum / hertz ** chance.choice([0, 0.5]), len(take.samples))
    hiss = (hiss * take.samples.std() / hiss.std()).astype(np.float32)
    if chance.random() < 0.5:
        return take.samples + hiss * 10 ** -chance.uniform(0, 0.5)
    length = min(int(chance.uniform(0.5, 1) * take.sample_rate), len(hiss))
    start = chance.integers(len(hiss) - length + 1)
    return np.concatenate([take.samples[:start], hiss[:length], take.samples[start + length :]])


def spoiled(take: Take, chance: np.random.Generator) -> Iterator[tuple[str, Samples]]:
    phrasal = [dropped_clause, repeated_phrase] if len(take.words) >= _FEWEST_WORDS else []
    for fault in (*phrasal, cut_ending, noise):
        yield fault.__name__.replace("_", " "), fault(take, chance)


def _phrase(take: Take, chance: np.random.Generator, most_words: int) -> tuple[WordTime, WordTime]:
    count = chance.integers(2, min(most_words, len(take.words) - 2) + 1)
    first = chance.integers(len(take.words) - count + 1)
    return take.words[first], take.words[first + count - 1]


def main() -> None:
    recognizer, chance = loaded_recognizer(), np.random.default_rng(0)
    flagged: dict[tuple[str, str], list[bool]] = defaultdict(list)
    costs: dict[str, list[tuple[float, float]]] = defaultdict(list)
    for take in takes(*JUDGED_LANGUAGES):
        group = f"{take.engine}, {'English' if take.language == 'en' else 'others'}"
        for kind, samples in (("good", take.samples), *spoiled(take, chance)):
            began = time.process_time()
            verdict = check(recognizer, samples, take.sample_rate, take.spoken, take.language, threads=1)
            state, differs = "good" if kind == "good" else "faulty", verdict.status == "differs"
            if take.engine == "kokoro":
                costs[state].append((time.process_time() - began, take.cpu_seconds))
            for key in product({kind, state}, (group, "all")):
                flagged[key].append(differs)
            if differs == (kind == "good"):
                print(f"Wrong on {kind}, {take.voice}: {take.spoken} {verdict}", flush=True)
    for (kind, group), flags in sorted(flagged.items()):
        print(f"{kind:16} {group:16} {sum(flags):3} of {len(flags):3} flagged, {np.mean(flags):6.1%}")
    ratios = {state: np.divide(*np.sum(pairs, axis=0)) for state, pairs in costs.items()}
    for state, ratio in ratios.items():
        print(f"Checking a {state} take costs {ratio:.2f} of the CPU time that Kokoro took to say it")
    met = (
        np.mean(flagged["faulty", "all"]) >= LEAST_CAUGHT and np.mean(flagged["good", "all"]) <= MOST_FLAGGED
    )
    sys.exit(0 if met and ratios["good"] < MOST_COST else "A target was missed.")


if __name__ == "__main__":
    main()
