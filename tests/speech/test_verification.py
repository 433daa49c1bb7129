import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest

from engines.whisper.recognizer import Hearing
from speech.verification import Verdict, check
from tests.engines.piper_voices import chunks
from tests.engines.whisper_model import real_recognizer
from tests.references.recordings import RATE, SENTENCE, silence, speech


def verdict(samples, spoken=SENTENCE, language="en"):
    return check(real_recognizer(), samples, RATE, spoken, language, threads=1)


def hiss(count, below_speech_db):
    level = speech().std() * 10 ** (-below_speech_db / 20)
    return np.random.default_rng(0).normal(0, level, count).astype(np.float32)


@pytest.mark.parametrize(
    "spoken",
    [
        SENTENCE,
        "Yes.",
        "Doctor Okafor paid forty-five dollars in nineteen oh six.",
        "It was a long, long way, a long way indeed.",
        "In 1984 it cost $12.",
    ],
)
def test_a_good_take_passes(spoken):
    found = verdict(speech(spoken), spoken)
    assert (found.status, found.fault) == ("passed", None)
    assert found.badness < 1


@pytest.mark.parametrize(
    ("said", "fault"),
    [
        ("Nobody expected that such a small machine could read.", "words"),
        ("Nobody expected that such a small machine could not read an entire book.", "words"),
        ("Nobody expected that such a small such a small machine could read an entire book.", "repetition"),
        ("The weather is fine today.", "words"),
    ],
)
def test_other_words_differ(said, fault):
    found = verdict(speech(said))
    assert (found.status, found.fault) == ("differs", fault)


def test_a_wrong_number_differs_and_is_reported():
    found = verdict(speech("It costs sixty dollars."), "It costs fifty dollars.")
    assert (found.status, found.heard) == ("differs", "It costs sixty dollars.")


def test_a_last_word_cut_short_differs():
    (chunk,) = chunks("Thank you for listening.")
    cut = chunk.samples[: int((chunk.words[-1].start_seconds + 0.15) * chunk.sample_rate)]
    found = check(real_recognizer(), cut, chunk.sample_rate, "Thank you for listening.", "en", threads=1)
    assert (found.status, found.fault) == ("differs", "ending")


def test_loud_noise_differs_though_every_word_is_heard():
    assert verdict(speech() + hiss(len(speech()), 10)).fault == "noise"
    assert verdict(np.concatenate([hiss(RATE // 2, 0), speech()])).fault == "noise"
    assert verdict(speech() + hiss(len(speech()), 30)).status == "passed"


def test_a_worse_take_has_a_higher_badness():
    takes = [speech(), speech(SENTENCE.replace("small ", "")), speech("Nobody expected that."), silence(2)]
    badness = [verdict(take).badness for take in takes]
    assert badness == sorted(set(badness))


@pytest.mark.parametrize("samples", [silence(0), silence(1), np.ones(1, np.float32)])
def test_a_take_without_speech_differs(samples):
    found = verdict(samples, "A.")
    assert (found.status, found.heard) == ("differs", "")


@pytest.mark.parametrize(("spoken", "language"), [("مرحبا", "ar"), ("你好", "zh"), ("…", "en")])
def test_what_cannot_be_judged_is_unchecked_without_a_model(spoken, language):
    assert check(None, silence(1), RATE, spoken, language, threads=1) == Verdict("unchecked")


@pytest.mark.parametrize(
    ("language", "spoken", "heard", "status"),
    [
        ("en", "Mister Lee paid forty-five dollars.", "Mr. Lee paid $45.", "passed"),
        ("en", "Mister Lee paid forty-five dollars.", "Mr. Lee paid $49.", "differs"),
        ("en", "Come on the third of May.", "Come on the 4th of May.", "differs"),
        ("en", "Don’t e-mail anyone!", "don't email any one", "passed"),
        ("en", "Then Xiomara came in.", "Then Zahamara came in.", "passed"),
        ("en", "Yes.", "No.", "differs"),
        ("de", "Die Straße ist einundzwanzig Meter lang.", "Die Strasse ist 21 Meter lang.", "passed"),
        ("ru", "Он ждёт пять минут.", "Он ждет 5 минут.", "passed"),
        ("ru", "Он не ждёт нас дома.", "Он ждет нас дома.", "differs"),
    ],
)
def test_both_texts_are_compared_as_they_are_said(language, spoken, heard, status):
    recognizer = SimpleNamespace(hear=lambda *_, threads: Hearing(heard, (), 0))
    assert check(recognizer, silence(1), RATE, spoken, language, threads=1).status == status


def test_importing_it_leaves_torch_out_of_the_web_process():
    program = "import sys, speech.verification; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0
