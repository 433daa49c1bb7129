"""Piper voices for tests: the real default, and tiny untrained ones in the hub's other shapes."""

import json
import warnings
from functools import cache

import numpy as np
import pytest

from engines.base import Unavailable, Utterance
from engines.piper.catalog import PiperCatalog
from engines.piper.labels import DEFAULT_VOICE
from engines.resident import Resident
from tests.models import MODELS


@cache
def real_catalog():
    catalog = PiperCatalog(MODELS)
    try:
        catalog.refresh()
        catalog.fetch(DEFAULT_VOICE, lambda *_: None)
    except Unavailable:
        pytest.skip(f"unreachable weights: {DEFAULT_VOICE}")
    return catalog


@cache
def real_runtime():
    return real_catalog().runtime(2, Resident(10**9))


def chunks(text, *, runtime=None, model=DEFAULT_VOICE, seed=1, threads=1, **fields):
    utterance = Utterance(text, model, "en", seed, **fields)
    return list(
        (runtime or real_runtime()).speak(utterance, threads=lambda: threads, cancelled=lambda: False)
    )


def samples(text, **options):
    return np.concatenate([chunk.samples for chunk in chunks(text, **options)])


def settings(**changes):
    from piper.phoneme_ids import DEFAULT_PHONEME_ID_MAP

    return {
        "audio": {"sample_rate": 16000},
        "espeak": {"voice": "en-us"},
        "phoneme_id_map": DEFAULT_PHONEME_ID_MAP,
        "num_symbols": 256,
        "num_speakers": 1,
    } | changes


def write_voice(folder, name, model=b"", **changes):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / f"{name}.onnx").write_bytes(model)
    (folder / f"{name}.onnx.json").write_text(json.dumps(settings(**changes)))


def export_untrained(path, *, upsample_kernels=(16, 4), channels=64):
    """Piper's own network with three speakers and the "high" kind of vocoder, exported as Piper does it."""
    import torch
    from piper.train.vits.models import SynthesizerTrn

    torch.manual_seed(0)
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        vocoder = ("1", (3, 11), ((1, 3, 5), (1, 3, 5)), (8, 2), channels, upsample_kernels)
        model = SynthesizerTrn(256, 513, 32, 8, 8, 8, 2, 1, 3, 0.0, *vocoder, n_speakers=3, gin_channels=8)
        model.eval().dec.remove_weight_norm()
        for weights in model.dec.parameters():
            weights.normal_(0, 0.07)
        for coupling in model.flow.flows[::2]:
            coupling.post.weight.normal_(0, 1)  # it starts at zero, which would leave the flow untested

        def forward(ids, lengths, scales, sid):
            noise, length, noise_w = scales[0], scales[1], scales[2]
            audio = model.infer(
                ids, lengths, sid, noise_scale=noise, length_scale=length, noise_scale_w=noise_w
            )
            return audio[0].unsqueeze(1)

        model.forward = forward
        torch.onnx.export(
            model,
            (torch.ones(1, 50, dtype=torch.long), torch.tensor([50]), torch.ones(3), torch.tensor([0])),
            path,
            opset_version=15,
            input_names=["input", "input_lengths", "scales", "sid"],
            dynamic_axes={"input": {0: "batch", 1: "phonemes"}, "input_lengths": {0: "batch"}},
            dynamo=False,
        )
    return path
