"""Piper's voice stands in for a speaker whom Kokoro has never heard."""

from dataclasses import replace

import numpy as np
import pytest
import safetensors.numpy
import torch

from engines.base import Reference, Unsupported, Utterance
from engines.kokoro.likeness import matching, pitch, spectra
from engines.kokoro.likeness.stored import Likeness
from tests import listener
from tests.engines.kokoro_files import shared_runtime
from tests.references.recordings import SENTENCE, speech
from voices.references.decoding import prepare

RATE = 24_000


def fitted(samples, transcript, steps=None):
    reference = Reference("speaker", prepare(samples), RATE, transcript)
    fitting = shared_runtime().fit(reference, "en")
    for _ in range(steps or fitting.steps):
        fitting.step(2)
    return replace(reference, likeness=fitting.likeness())


def say(text, reference, language="en"):
    utterance = Utterance(text, "kokoro", language, 1, reference=reference)
    [chunk] = shared_runtime().speak(utterance, threads=lambda: 2, cancelled=lambda: False)
    return chunk.samples


def distance(theirs, ours):
    """Mean decibels between their loud frames, once timing and level are matched."""
    theirs, ours = (spectra.powers(torch.tensor(x[: len(x) // 600 * 600] / x.std())) for x in (theirs, ours))
    frames = matching.match(theirs, ours)
    theirs, ours = (spectra.decibels(x[::2, :60] + x.mean() / 100) for x in (theirs, ours))
    return (theirs - ours[frames]).abs().mean().item()


@pytest.fixture(scope="module")
def reference():
    return fitted(speech(), SENTENCE)


def test_a_likeness_says_new_words_at_the_speakers_pitch(reference):
    text = "Lunch is served in the garden."
    samples = say(text, reference)
    assert listener.heard_in_samples(np.pad(samples, RATE // 4), RATE) == listener.words(text)
    theirs, ours = (pitch.Register.of(pitch.track(each)).median_hz for each in (speech(), samples))
    assert ours == pytest.approx(theirs, rel=0.12)


def test_training_brings_it_nearer_than_pitch_and_an_equaliser_do(reference):
    untrained = fitted(speech(), SENTENCE, steps=1)
    assert distance(speech(), say(SENTENCE, reference)) < 0.95 * distance(speech(), say(SENTENCE, untrained))


def test_it_speaks_kokoros_other_languages_and_no_more(reference):
    assert 0.5 < len(say("Buenos días, amigos.", reference, "es")) / RATE < 3
    with pytest.raises(Unsupported, match="cannot speak 'de'"):
        say("Guten Tag.", reference, "de")


@pytest.mark.parametrize("transcript", ["", "Hi.", "Far too many words. " * 200], ids=len)
def test_a_transcript_that_cannot_be_right_is_not_used(transcript):
    assert Likeness.from_bytes(fitted(speech(), transcript, steps=1).likeness).speed == 1


def test_noise_is_not_a_voice():
    with pytest.raises(Unsupported, match="No voice"):
        fitted(np.random.default_rng(0).standard_normal(4 * RATE, np.float32) / 10, SENTENCE)


def test_a_damaged_likeness_is_named(reference):
    with pytest.raises(Unsupported, match="damaged"):
        Likeness.from_bytes(reference.likeness[:-9])


def test_the_first_stored_format_still_speaks():
    arrays = {
        "version": np.array([1], np.uint8),
        "voice": np.frombuffer(b"am_puck+am_michael", np.uint8),
        "speed": np.array([0.9]),
        "blends_register": np.array([116, 0.4]),
        "speakers_register": np.array([150, 0.3]),
        "equaliser": np.zeros(80, np.float32),
    }
    stored = Reference("old", np.zeros(0, np.float32), RATE, likeness=safetensors.numpy.save(arrays))
    hertz = pitch.Register.of(pitch.track(say("We were away a year ago.", stored))).median_hz
    assert hertz == pytest.approx(150, rel=0.15)
