import numpy as np
import pytest

from engines.base import Unsupported, Utterance
from engines.kokoro import voices
from engines.kokoro.design import design
from engines.kokoro.likeness import pitch
from speech.audio.effects import Shaper
from tests.engines.kokoro_files import shared_runtime

RATE = 24_000


def designed(description, language="en", seed=1):
    return design(description, language=language, seed=seed)


def heard(description, language="en", text="We were away a year ago, in early June."):
    """The median pitch in hertz and the length in seconds of what a listener would get."""
    made = designed(description, language)
    utterance = Utterance(text, "kokoro", language, 1, made.voice, speed=made.speed)
    [chunk] = shared_runtime().speak(utterance, threads=lambda: 1, cancelled=lambda: False)
    shaper = Shaper(RATE, pitch_semitones=made.pitch_semitones)
    samples = np.concatenate([shaper.push(chunk.samples), shaper.finish()])
    return pitch.Register.of(pitch.track(samples)).median_hz, len(samples) / RATE


def test_gender_and_pitch_are_heard():
    descriptions = ["a deep male voice", "a high-pitched man", "a low female voice", "a high-pitched woman"]
    low_man, high_man, low_woman, high_woman = (heard(each)[0] for each in descriptions)
    assert low_man < 110 < 125 < high_man < 165
    assert 135 < low_woman < 175 < 200 < high_woman


def test_pace_is_heard():
    assert heard("a woman who speaks slowly")[1] > 1.2 * heard("a woman who speaks quickly")[1]


def test_a_man_speaks_french_though_no_stock_man_does():
    assert heard("a man", "fr", "Nous allons à la mer demain.")[0] < 150


def test_a_seed_gives_one_voice_and_seeds_differ():
    made = [designed("a young woman", seed=seed) for seed in (1, 1, 2, 3)]
    assert made[0] == made[1]
    assert len({each.voice for each in made}) == 3


@pytest.mark.parametrize(
    ("description", "gender", "dialect"),
    [
        ("An elderly British gentleman", "male", "en-GB"),
        ("A woman’s voice, with a U.S. accent", "female", "en-US"),
        ("**Female**, not American", "female", "en-GB"),
        ("English-speaking American grandfather", "male", "en-US"),
    ],
)
def test_follows_gender_and_accent(description, gender, dialect):
    for seed in range(10):
        voice = voices.find(designed(description, seed=seed).voice)
        assert (voice.gender, voice.dialect) == (gender, dialect)


@pytest.mark.parametrize(
    ("description", "followed", "not_followed"),
    [
        ("A warm, deep male voice with a Scottish accent", ["deep", "male"], ["warm", "scottish accent"]),
        ("A 70-year-old woman", ["70 year old (by pitch and pace only)", "woman"], []),
        ("fast but slow", ["fast"], ["slow"]),
        ("high energy, French accent", [], ["high energy", "french accent"]),
        ("صوت رجل", [], ["صوت رجل"]),
        ("", [], []),
    ],
)
def test_says_what_it_followed_and_what_it_could_not(description, followed, not_followed):
    made = designed(description)
    assert (list(made.followed), list(made.not_followed)) == (followed, not_followed)


def test_degrees_and_denials_are_in_order():
    paces = ["very slow", "slow", "slightly slow", "not too fast", "normal pace", "fast", "very fast"]
    speeds = [designed(each).speed for each in paces]
    assert speeds == sorted(set(speeds))


@pytest.mark.parametrize("language", sorted({voice.language for voice in voices.VOICES.values()}))
def test_the_voice_speaks_the_language_asked_for(language):
    for description in ("a man", "a woman", "a child"):
        for seed in range(10):
            assert voices.find(designed(description, language, seed).voice).language == language


def test_refuses_a_language_that_kokoro_lacks():
    with pytest.raises(Unsupported, match=r"'de'.*en, es, fr"):
        designed("a man", "de")
