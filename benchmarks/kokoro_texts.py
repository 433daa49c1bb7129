"""What the Kokoro benchmarks say. Everything is built from one file of short sentences, with fixed seeds."""

import random
from pathlib import Path

SENTENCES = Path(__file__).with_name("kokoro_sentences.txt").read_text().splitlines()
VOICES = [
    *("af_heart", "af_bella", "af_nicole", "af_sarah", "am_michael"),
    *("am_fenrir", "am_puck", "bf_emma", "bm_george", "bm_fable"),
]


def prose(characters: int, seed: int) -> str:
    """At least that much. Its sentences have one to three clauses, and fifteen words on average."""
    chance, text = random.Random(seed), ""
    while len(text) < characters:
        text += _sentence(chance, chance.randint(1, 3) if text else 2) + " "
    return text.rstrip()


def varied(count: int) -> list[tuple[str, str, float]]:
    """Texts, voices and speeds. Mostly short sentences, with a tail of up to 90 words."""
    chance, vocabulary = (
        random.Random(0),
        [word.strip(".?!,").lower() for word in " ".join(SENTENCES).split()],
    )
    return [
        (
            " ".join(chance.choices(vocabulary, k=min(1 + int(chance.lognormvariate(1.7, 0.9)), 90))) + ".",
            chance.choice(VOICES),
            chance.choice([1, 1, 1, 0.8, 1.3]),
        )
        for _ in range(count)
    ]


def _sentence(chance: random.Random, clauses: int) -> str:
    first, *others = chance.sample([each[:-1] for each in SENTENCES if each.endswith(".")], clauses)
    joined = (f", {chance.choice(['and', 'but', 'so'])} {each[0].lower()}{each[1:]}" for each in others)
    return f"{first}{''.join(joined)}."
