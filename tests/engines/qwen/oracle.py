"""Runs in the official environment: says each case of a pickled file, and pickles what happened."""

import pickle
import sys
from functools import cache
from pathlib import Path
from unittest.mock import patch

import torch
from safetensors import safe_open

from tests.engines.qwen import official


@cache
def _load(folder):
    tts = official.load(folder)
    for module, file in [(tts.model, ""), (tts.model.speech_tokenizer.model, "speech_tokenizer")]:
        with safe_open(Path(folder, file, "model.safetensors"), "pt") as stored:
            assert set(stored.keys()) == set(module.state_dict()), "the layout is not the official one"
    return tts


def _say(folder, method, arguments, draws):
    tts = _load(folder)
    from transformers import LogitsProcessorList

    generate, process, remaining = tts.model.generate, LogitsProcessorList.__call__, iter(draws)
    result = {"scores": []}

    def keep_codes(**options):
        codes, hidden = generate(**options)
        result["codes"] = [each.tolist() for each in codes]
        return codes, hidden

    def keep_scores(*args, **options):
        scores = process(*args, **options)
        result["scores"].append(scores.numpy().copy())
        return scores

    def use_our_draws(probabilities, num_samples):
        ranked, codes = probabilities.sort(descending=True)
        return codes.gather(1, (ranked.cumsum(1) < next(remaining)).sum(1, keepdim=True))

    with (
        patch.object(tts.model, "generate", keep_codes),
        patch.object(LogitsProcessorList, "__call__", keep_scores),
        patch.object(torch, "multinomial", use_our_draws),
    ):
        result["sounds"], _ = getattr(tts, method)(**arguments)
    return result


if __name__ == "__main__":
    torch.set_num_threads(1)
    cases = pickle.loads(Path(sys.argv[1]).read_bytes())
    Path(sys.argv[2]).write_bytes(pickle.dumps({name: _say(*case) for name, case in cases.items()}))
