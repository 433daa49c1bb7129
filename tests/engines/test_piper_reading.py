import pytest
from piper import PiperConfig, PiperVoice

from engines.base import Unsupported
from engines.piper.reading import encode, read
from tests.engines.piper_voices import settings

ARABIC = {"espeak": {"voice": "ar"}}
HEBREW = {"phoneme_type": "hebrew"}


def config(**changes):
    return PiperConfig.from_dict(settings(**changes))


@pytest.mark.parametrize(
    ("text", "changes"),
    [
        ("Now, go in the house by the bay!", {}),
        ("Now, go in the house by the bay!", {"vowel_clusters": [["a", "ʊ"], ["e", "ɪ"], ["a", "ɪ"]]}),
        ("Ich möchte nicht.", {"espeak": {"voice": "de"}}),
        ("ذهب الولد إلى المدرسة في الصباح.", ARABIC),
        ("שלום עולם, מה שלומך היום?", HEBREW),
        ("plain letters, here.", {"phoneme_type": "text"}),
    ],
)
def test_a_voice_gets_the_ids_that_piper_gives_it(text, changes):
    piper = PiperVoice(session=None, config=config(**changes))
    [phonemes] = piper.phonemize(text)
    words = read(text, (), piper.config)
    assert encode(words, text, piper.config).ids == piper.phonemes_to_ids(phonemes)
    assert [text[word.start : word.end] for word in words] == text.split()


@pytest.mark.parametrize(("text", "changes"), [(" ذَهَبَ الولد إلى البيت", ARABIC), ("שלום עולם יפה", HEBREW)])
def test_overrides_stay_on_their_word_when_vowel_marks_are_added(text, changes):
    second = text.split()[1]
    start = text.index(second)
    words = read(text, ((start, start + len(second), "bˈim"),), config(**changes))
    assert [text[word.start : word.end] for word in words] == text.split()
    assert words[1].phonemes == "bˈim"


def test_a_sound_that_the_voice_lacks_is_refused_with_its_word():
    words = read("Say tomato.", ((4, 10, "tэmato"),), config())
    with pytest.raises(Unsupported, match=r"'э' in 'tomato\.'"):
        encode(words, "Say tomato.", config())


def test_a_word_that_would_vanish_is_refused():
    with pytest.raises(Unsupported, match="'42'"):
        read("שלום 42", (), config(**HEBREW))
