"""Does our Kokoro sound like the ONNX export, is it as clear as kokoro-onnx, and does its memory level off?

python -m benchmarks.kokoro_quality [distance] [words] [memory]
"""

import argparse
import random
import resource
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import numpy as np
import psutil
from rapidfuzz.distance import Levenshtein

from benchmarks.peers import kokoro_onnx_peer
from engines.base import Runtime, Samples, Utterance
from engines.kokoro.catalog import KOKORO, KokoroCatalog
from engines.kokoro.decoder import SAMPLE_RATE
from engines.kokoro.network import Network, best_hardware
from engines.resident import Resident
from tests import listener
from tests.engines.kokoro_files import ensure_kokoro
from tests.engines.kokoro_reference import Export, distance_from_export
from tests.models import MODELS

SENTENCES = Path(__file__).with_name("kokoro_sentences.txt").read_text().splitlines()
VOICES = [
    *("af_heart", "af_bella", "af_nicole", "af_sarah", "am_michael"),
    *("am_fenrir", "am_puck", "bf_emma", "bm_george", "bm_fable"),
]


def distance(catalog: KokoroCatalog, _: argparse.Namespace) -> bool:
    network = Network(catalog.folder.path, best_hardware(allow_bf16=catalog.precision == "auto"))
    export = Export(catalog.folder.path)
    decibels = []
    for voice, sentence in zip(VOICES, SENTENCES, strict=False):
        decibels.append(distance_from_export(network, export, sentence, voice))
        print(f"{voice:12} {decibels[-1]:.2f} dB")
    print(f"Log-mel distance: mean {np.mean(decibels):.2f} dB, worst {max(decibels):.2f} dB (limit 1)")
    return max(decibels) <= 1


def words(catalog: KokoroCatalog, _: argparse.Namespace) -> bool:
    runtime = catalog.runtime(1, Resident(2**31))
    errors = {"Voicebooth": 0, "kokoro-onnx": 0}
    with closing(kokoro_onnx_peer.start(MODELS)) as peer, tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "take.npy"
        for index, sentence in enumerate(SENTENCES):
            voice = VOICES[index % len(VOICES)]
            peer.save(sentence, voice, path)
            for name, samples in zip(errors, (_speak(runtime, sentence, voice), np.load(path)), strict=True):
                heard = listener.heard_in_samples(np.pad(samples, SAMPLE_RATE // 4), SAMPLE_RATE)
                if wrong := Levenshtein.distance(listener.words(sentence), heard):
                    errors[name] += wrong
                    print(f"{name:12} {voice:12} {' '.join(heard)}")
    total = sum(len(listener.words(sentence)) for sentence in SENTENCES)
    for name, count in errors.items():
        print(f"Word error rate of {name}: {count / total:.2%} ({count} of {total})")
    return (errors["Voicebooth"] - errors["kokoro-onnx"]) / total <= 0.005


def memory(catalog: KokoroCatalog, options: argparse.Namespace) -> bool:
    """Mostly short sentences, with a long tail, in every lane at once."""
    runtime = catalog.runtime(options.cores, Resident(2**31))
    chance = random.Random(0)
    vocabulary = " ".join(SENTENCES).split()
    requests = [
        (
            " ".join(chance.choices(vocabulary, k=min(1 + int(chance.lognormvariate(1.7, 0.9)), 90))),
            chance.choice(VOICES),
            chance.choice([1, 1, 1, 0.8, 1.3]),
        )
        for _ in range(options.sentences)
    ]

    def resident_after(request: tuple[str, str, float]) -> float:
        _speak(runtime, *request)
        return psutil.Process().memory_info().rss / 1e6

    with ThreadPoolExecutor(runtime.lanes) as pool:
        fifths = [np.median(part) for part in np.array_split(list(pool.map(resident_after, requests)), 5)]
    peak = (
        resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
    )
    print(f"Median MB in each fifth of the run, {runtime.lanes} lanes:", *(f"{each:.0f}" for each in fifths))
    print(f"Peak: {peak:.0f} MB (limit 1400, which leaves 100 for Django)")
    return peak <= 1400 and fifths[-1] <= 1.05 * max(fifths[:3])


def _speak(runtime: Runtime, text: str, voice: str, speed: float = 1) -> Samples:
    utterance = Utterance(text, KOKORO.id, "en", seed=0, voice=voice, speed=speed)
    chunks = runtime.speak(utterance, threads=1, cancelled=lambda: False)
    return np.concatenate([chunk.samples for chunk in chunks])


def main() -> None:
    parts = {part.__name__: part for part in (memory, distance, words)}  # memory first, while it is alone
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", choices=[*parts, []], metavar="PART", help=", ".join(parts))
    parser.add_argument("--precision", choices=["auto", "fp32"], default="auto")
    parser.add_argument("--sentences", type=int, default=500, help="for memory")
    parser.add_argument("--cores", type=int, default=psutil.cpu_count(), help="for memory; sets the lanes")
    options = parser.parse_args()
    ensure_kokoro()
    catalog = KokoroCatalog(MODELS, options.precision)
    passed = [part(catalog, options) for name, part in parts.items() if name in (options.parts or parts)]
    sys.exit(0 if all(passed) else "A limit was exceeded.")


if __name__ == "__main__":
    main()
