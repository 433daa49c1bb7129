"""Whisper as an independent judge of what was said."""

import io
import re
from functools import cache

import av
import numpy as np
import pytest
from rapidfuzz import fuzz


@cache
def _whisper():
    from transformers import WhisperForConditionalGeneration, WhisperProcessor

    name = "openai/whisper-tiny"
    try:
        return WhisperProcessor.from_pretrained(name), WhisperForConditionalGeneration.from_pretrained(name)
    except OSError:
        pytest.skip(f"unreachable weights: {name}")


def _at_16k(frames):
    resampler = av.AudioResampler("flt", "mono", 16000)
    return np.concatenate(
        [out.to_ndarray()[0] for frame in [*frames, None] for out in resampler.resample(frame)]
    )


def _words_in(samples):
    processor, model = _whisper()
    features = processor(samples, sampling_rate=16000, return_tensors="pt").input_features
    # Without timestamps it can stop at the first pause.
    tokens = model.generate(features, language="en", task="transcribe", return_timestamps=True)
    return words(processor.batch_decode(tokens, skip_special_tokens=True)[0])


def words(text):
    return re.findall(r"[a-z0-9']+", text.lower())


def heard_in_file(data):
    """The English words in the first 30 seconds of an encoded file."""
    with av.open(io.BytesIO(data)) as container:
        return _words_in(_at_16k(container.decode(audio=0)))


def mentions(data, phrase):
    """For takes whose seed is random, where Whisper tiny may miss a letter or two."""
    return fuzz.partial_ratio(phrase, " ".join(heard_in_file(data))) >= 75


def heard_in_samples(samples, sample_rate):
    frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(samples[None], np.float32), "flt", "mono")
    frame.sample_rate = sample_rate
    return _words_in(_at_16k([frame]))
