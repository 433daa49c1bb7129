"""Does our Kokoro sound like the ONNX export, and is it as clear as kokoro-onnx?

python -m benchmarks.kokoro_quality [distance] [words]
"""

import argparse
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import numpy as np
from rapidfuzz.distance import Levenshtein

from benchmarks.kokoro_texts import SENTENCES, VOICES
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


def distance(catalog: KokoroCatalog) -> bool:
    network = Network(catalog.folder.path, best_hardware(allow_bf16=catalog.precision == "auto"))
    export = Export(catalog.folder.path)
    decibels = []
    for voice, sentence in zip(VOICES, SENTENCES, strict=False):
        decibels.append(distance_from_export(network, export, sentence, voice))
        print(f"{voice:12} {decibels[-1]:.2f} dB")
    print(f"Log-mel distance: mean {np.mean(decibels):.2f} dB, worst {max(decibels):.2f} dB (limit 1)")
    return max(decibels) <= 1


def words(catalog: KokoroCatalog) -> bool:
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


def _speak(runtime: Runtime, text: str, voice: str) -> Samples:
    utterance = Utterance(text, KOKORO.id, "en", seed=0, voice=voice)
    chunks = runtime.speak(utterance, threads=lambda: 1, cancelled=lambda: False)
    return np.concatenate([chunk.samples for chunk in chunks])


def main() -> None:
    parts = {part.__name__: part for part in (distance, words)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", choices=[*parts, []], metavar="PART", help=", ".join(parts))
    parser.add_argument("--precision", choices=["auto", "fp32"], default="auto")
    options = parser.parse_args()
    ensure_kokoro()
    catalog = KokoroCatalog(MODELS, options.precision)
    passed = [part(catalog) for name, part in parts.items() if name in (options.parts or parts)]
    sys.exit(0 if all(passed) else "A limit was exceeded.")


if __name__ == "__main__":
    main()
