from concurrent.futures import ThreadPoolExecutor
from unicodedata import normalize

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from piper.phonemize_espeak import EspeakPhonemizer

from engines.base import Unsupported, WordTime
from engines.espeak import PhonemeWord, joined, phonemize, respell, word_times


def by_word(text, voice="en-us", overrides=()):
    return [(text[word.start : word.end], word.phonemes) for word in phonemize(text, voice, overrides)]


def said(text, voice="en-us"):
    return joined(phonemize(text, voice))


@pytest.mark.parametrize(
    ("voice", "text"),
    [
        ("en-us", 'He said, "go in the house" — for a while; there are 1234 of the apples!'),
        ("en", "I have read that it is to be out of the way: is it?"),
        ("de", "Wir brauchen zwölf Stühle, und zwar heute."),
        ("fr", "Les amis ont un petit enfant, n'est-ce pas ?"),
        ("ru", "Я иду в школу с другом."),
    ],
)
def test_words_join_into_exactly_what_piper_was_trained_on(voice, text):
    [expected] = EspeakPhonemizer().phonemize(voice, text)
    assert normalize("NFD", said(text, voice)) == "".join(expected)


def test_fused_words_are_told_apart_and_split_words_kept_together():
    assert by_word("Sit in the 24 seats, for a while.") == [
        ("Sit", "sˈɪt"),
        ("in", "ɪn"),
        ("the", "ðə"),
        ("24", "twˈɛnti fˈɔːɹ"),
        ("seats,", "sˈiːts,"),
        ("for", "fɚɹ"),
        ("a", "ə"),
        ("while.", "wˈaɪl."),
    ]


def test_an_ellipsis_makes_a_pause():
    assert said("Wait... Go.") == "wˈeɪt, ɡˈoʊ."


def test_double_brackets_are_text():
    assert "ˈeɪtʃ æt" in said("Say [[h@loU]] now")


def test_control_characters_neither_command_espeak_nor_end_the_text():
    assert said("one \x0150S two\x00 \ud800three") == said("one 50S two three")


def test_line_breaks_and_decomposed_accents_change_nothing():
    assert said("un\r\n\r\ncafe\u0301 noir", "fr") == said("un café noir", "fr")


@pytest.mark.parametrize(("text", "count"), [("777777 " * 100, 600), ("seven " * 900, 900)])
def test_nothing_is_lost_to_espeaks_clause_buffer(text, count):
    assert said(text).count("sˈɛvən") == count


def test_a_long_chinese_sentence_is_read_whole():
    phonemes = said("银行" * 300, "cmn")
    assert phonemes.count("n") == phonemes.count("ŋ") == 300


def test_nothing_is_lost_to_espeaks_word_buffer():
    [word] = phonemize("x" * 400, "en-us")
    assert word.phonemes.count("ɛks") == 400


def test_an_override_replaces_sounds_and_keeps_punctuation_and_endings():
    text = "Try (SQL), Dr. Bob's New York way."
    overrides = ((5, 8, "sˈiːkwəl"), (11, 14, "dɹˈaɪv"), (15, 18, "ɹˈɑːb"), (21, 29, "nˈuː jˈɔːk"))
    assert by_word(text, overrides=overrides)[1:5] == [
        ("(SQL),", "sˈiːkwəl,"),
        ("Dr.", "dɹˈaɪv"),
        ("Bob's", "ɹˈɑːbz"),
        ("New York", "nˈuː jˈɔːk"),
    ]


def test_dictionary_ipa_is_respelled_as_espeak_writes_it():
    assert respell("/ˌrɛ.gjə'leɪ.t͡ʃɝ/", "en-us") == "ɹˌɛɡjəlˈeɪtʃɜː"
    assert respell("ˈpe.ro", "es") == "pˈero"


def test_an_unknown_voice_is_named():
    with pytest.raises(Unsupported, match="'klingon-x'"):
        phonemize("Hello", "klingon-x")


def test_threads_with_different_languages_do_not_disturb_each_other():
    jobs = [("Information, station, nation.", voice) for voice in ("en-us", "de", "fr", "es")] * 30
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda job: said(*job), jobs)) == [said(*job) for job in jobs]


@settings(max_examples=300, deadline=None, derandomize=True, database=None)
@given(st.text(st.characters() | st.sampled_from("ab .,…-'[<"), max_size=40))
def test_any_text_gives_its_words_in_order_and_leaves_nothing_behind(text):
    assert [word for word, _ in by_word(text)] == text.split()
    assert said("Next.") == "nˈɛkst."


def test_word_times_leave_out_pauses():
    words = [PhonemeWord(0, 3, "ab,"), PhonemeWord(4, 5, "", ""), PhonemeWord(6, 7, "c", "")]
    assert word_times(words, [1, 2, 4, 8, 16], 100) == (
        WordTime(0, 3, 100, 103),
        WordTime(4, 5, 115, 115),
        WordTime(6, 7, 115, 131),
    )
