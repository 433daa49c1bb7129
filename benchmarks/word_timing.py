"""How far are word starts from those of an independent forced alignment?

python -m benchmarks.word_timing
"""

import re
import sys
from collections import defaultdict

import numpy as np
import torch
from numpy.typing import NDArray
from transformers import AutoProcessor, Wav2Vec2ForCTC

from benchmarks.takes import Take, loaded_recognizer, takes
from engines.whisper.sound import SAMPLE_RATE, resampled

JUDGE = "facebook/wav2vec2-base-960h"
LIMIT_MS = 80
_FRAME_SECONDS = 0.02
_LEAD_FRAMES = 10  # the judge was trained on clips that open with some silence


class Judge:
    def __init__(self) -> None:
        self._processor = AutoProcessor.from_pretrained(JUDGE)
        self._model = Wav2Vec2ForCTC.from_pretrained(JUDGE)

    @torch.inference_mode()
    def starts(self, take: Take) -> dict[int, float]:
        """When each word's first letter is heard, by the word's place in the text."""
        spelled = {
            found.start(): "|".join(re.findall(r"[A-Z][A-Z']*", found[0].upper()))
            for found in re.finditer(r"\S*[A-Za-z]\S*", take.spoken)
        }
        labels = self._processor.tokenizer.convert_tokens_to_ids(list("|".join(spelled.values())))
        samples = np.pad(
            resampled(take.samples, take.sample_rate), int(_LEAD_FRAMES * _FRAME_SECONDS * SAMPLE_RATE)
        )
        inputs = self._processor(audio=samples, sampling_rate=SAMPLE_RATE, return_tensors="pt")
        scores = self._model(inputs.input_values).logits[0].log_softmax(1).numpy()
        frames = first_frames(scores, labels, self._model.config.pad_token_id) - _LEAD_FRAMES
        firsts = np.cumsum([0, *(len(word) + 1 for word in spelled.values())])[:-1]
        return dict(zip(spelled, frames[firsts] * _FRAME_SECONDS, strict=True))


def first_frames(scores: NDArray[np.float32], labels: list[int], blank: int) -> NDArray[np.intp]:
    """Viterbi through the CTC states: blank, label, blank, and so on. Gives the frame that enters each label."""
    states = np.full(2 * len(labels) + 1, blank)
    states[1::2] = labels
    skip_cost = np.where(states != np.roll(states, 2), 0, -np.inf)
    best = np.full(len(states), -np.inf)
    best[0] = 0
    moves = []
    for frame in scores:
        before = np.pad(best, (2, 0), constant_values=-np.inf)
        ways = np.stack([best, before[1:-1], before[:-2] + skip_cost])
        moves.append(ways.argmax(0))
        best = ways.max(0) + frame[states]
    path = [len(states) - 2 + int(best[-2:].argmax())]
    for move in reversed(moves[1:]):
        path.append(path[-1] - move[path[-1]])
    return np.searchsorted(path[::-1], np.arange(1, len(states), 2))


def main() -> None:
    recognizer, judge = loaded_recognizer(), Judge()
    errors: dict[str, list[float]] = defaultdict(list)
    for take in takes("en", every=2):
        starts = judge.starts(take)
        aligned = recognizer.align(take.samples, take.sample_rate, take.spoken, "en", threads=1)
        for source, words in (("its own times", take.words), ("Whisper's alignment", aligned)):
            errors[f"{take.engine}, {source}"] += [
                1000 * (word.start_seconds - starts[word.start]) for word in words if word.start in starts
            ]
    print(f"{'Word starts, in ms':30} words  median distance  90th percentile  median lag")
    for name, lags in errors.items():
        median, high = np.percentile(np.abs(lags), [50, 90])
        print(f"{name:30} {len(lags):5} {median:16.0f} {high:16.0f} {np.median(lags):+11.0f}")
    worst = max(np.median(np.abs(lags)) for lags in errors.values())
    sys.exit(0 if worst <= LIMIT_MS else f"A median is over {LIMIT_MS} ms.")


if __name__ == "__main__":
    main()
