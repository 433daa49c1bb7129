import os

import pytest

from engines.base import Reference, Unavailable
from engines.qwen.catalog import QwenCatalog
from engines.resident import Resident
from tests.engines.qwen.speaking import say, utterance
from tests.listener import heard_in_samples, words
from tests.models import MODELS

TEXT = "The children walked home through the garden."


@pytest.fixture(scope="module")
def speak():
    catalog = QwenCatalog(MODELS)
    runtime = catalog.runtime(os.cpu_count(), Resident(0))

    def speak(text, model, **fields):
        try:
            catalog.fetch(model, lambda *_: None)
        except Unavailable:
            pytest.skip(f"unreachable weights: Qwen/Qwen3-TTS-12Hz-{model}")
        return say(runtime, utterance(text, model=model, **fields))

    return speak


def test_a_built_in_speaker_says_the_words(speak):
    assert heard_in_samples(speak(TEXT, "0.6B-CustomVoice"), 24000) == words(TEXT)


def test_a_clone_says_the_words_and_none_of_its_reference(speak):
    transcript = "This is how my voice sounds on an ordinary morning."
    reference = Reference("ryan", speak(transcript, "0.6B-CustomVoice"), 24000, transcript)
    assert heard_in_samples(speak(TEXT, "0.6B-Base", reference=reference), 24000) == words(TEXT)


def test_a_designed_voice_says_the_words(speak):
    sound = speak(TEXT, "1.7B-VoiceDesign", description="A calm woman with a clear voice.")
    assert heard_in_samples(sound, 24000) == words(TEXT)
