"""How long planning takes, against the script's length and against speaking it.

    python -m benchmarks.planning [--runs]

Times are CPU seconds on one thread, the best of three. Piper's speed is measured on a sample and scaled up.
--runs also plans long runs of single marks, where a careless pattern would take quadratic time.
"""

import argparse
import random
import time
from xml.sax.saxutils import escape

from engines.base import Utterance
from engines.piper.catalog import PiperCatalog
from engines.resident import Resident
from speech.script.plan import plan
from tests.models import MODELS
from tests.script.cases import readings

SHORT, LONG = 20_000, 200_000
MOST_GROWTH, MOST_SHARE = 12, 0.01
VOICE = "en_US-ljspeech-medium"
PROSE = [
    "The ferry left before dawn, and the town was still asleep behind its shutters.",
    "Nobody on deck said very much.",
    "Mrs. Orr had paid $45 for her ticket, and she meant to enjoy every minute of the crossing.",
    "When the fog lifted they could see the island, low and green, with a white tower at one end.",
    "Was that really all there was to it?",
    '"We land in an hour," said the mate, "if the wind holds."',
    "The tower had stood there since 1906, although its lamp had long been dark.",
    "She folded her map and went below to find some tea.",
]
RUNS = (
    "7",
    "1,",
    "1.",
    "1-",
    "$1",
    "[",
    "[a](",
    "(",
    "*",
    "**a ",
    "_a",
    "`",
    ".",
    "a.",
    "a/",
    "a@",
    "<a ",
    "a",
    "字",
    "a\n",
)


def script_of(sentences: list[str], length: int, frame: str = "{}\n\n") -> str:
    generator, script = random.Random(1), ""
    while len(longer := script + frame.format(" ".join(generator.sample(sentences, 4)))) <= length:
        script = longer
    return script


def scripts(length: int) -> dict[str, str]:
    def written(name: str) -> list[str]:
        return [text for text, _ in readings(name)]

    paragraphs = script_of([escape(text) for text in PROSE], length - 15, '<p>{}<break time="200ms"/></p>')
    return {
        "prose": script_of(PROSE, length),
        "figures": script_of(written("en"), length),
        "Markdown": script_of([f"\n{text}\n" for text in written("markdown")], length),
        "German": script_of(written("de"), length),
        "Russian": script_of(written("ru"), length),
        "Arabic": script_of(written("ar"), length),
        "SSML": f"<speak>{paragraphs}</speak>",
    }


def planning_seconds(script: str, repeats: int = 3) -> float:
    times = []
    for _ in range(repeats):
        began = time.process_time()
        plan(script, input_type="ssml" if script.startswith("<speak>") else "text")
        times.append(time.process_time() - began)
    return min(times)


def speaking_seconds_per_character() -> float:
    catalog = PiperCatalog(MODELS)
    catalog.refresh()
    model, runtime = catalog.select(mode="custom", voice=VOICE).id, catalog.runtime(1, Resident(2**31))
    catalog.fetch(model, lambda *_: None)
    sentences, times = plan(" ".join(PROSE)).sentences, []
    for _ in range(3):
        began = time.process_time()
        for sentence in sentences:
            utterance = Utterance(sentence.spoken, model, "en", 0, VOICE)
            list(runtime.speak(utterance, threads=lambda: 1, cancelled=lambda: False))
        times.append(time.process_time() - began)
    return min(times) / sum(len(sentence.spoken) for sentence in sentences)


def compare_with_speaking() -> None:
    per_character, longer = speaking_seconds_per_character(), scripts(LONG)
    print(
        f"{'script':10}{SHORT:>9,}{LONG:>9,}   growth (at most {MOST_GROWTH})   of speaking (under {MOST_SHARE:.0%})"
    )
    for name, script in scripts(SHORT).items():
        short, long = planning_seconds(script), planning_seconds(longer[name])
        spoken = plan(longer[name], input_type="ssml" if name == "SSML" else "text").spoken_text
        growth, share = long / short, long / (len(spoken) * per_character)
        verdict = "" if growth <= MOST_GROWTH and share < MOST_SHARE else "  MISSED"
        print(f"{name:10}{short:8.3f}s{long:8.3f}s{growth:21.1f}x{share:25.2%}{verdict}", flush=True)
    print(f"Piper speaks {LONG:,} characters in {LONG * per_character:.0f} s")


def compare_runs() -> None:
    for run in RUNS:
        short, long = (planning_seconds(f"Go {run * (size // len(run))} on", 2) for size in (SHORT, LONG))
        print(f"{run!r:10}{short:8.3f}s{long:8.3f}s{long / short:21.1f}x", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", action="store_true")
    runs = parser.parse_args().runs
    compare_with_speaking()
    if runs:
        compare_runs()
