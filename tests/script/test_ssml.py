import pytest
from ssml_h import SSML_H_NAMESPACE, SSMLBuilder

from speech.script.plan import plan
from speech.script.units import Pause
from system.errors import Refusal


def planned(body, **options):
    return plan(f"<speak>{body}</speak>", input_type="ssml", **options)


def outline(body):
    return [unit.duration_ms if isinstance(unit, Pause) else unit.spoken for unit in planned(body).units]


def test_voices_hand_off_after_a_short_gap_unless_a_break_replaces_it():
    body = '<voice name="a">Hi</voice><voice name="b">Yo</voice><break time="1s"/>Bye<break/>now'
    assert outline(body) == ["Hi", 120, "Yo", 1000, "Bye", 350, "now"]
    assert [sentence.voice for sentence in planned(body).sentences] == ["a", "b", "auto", "auto"]


def test_paragraphs_and_sentences_are_kept_apart():
    assert outline("<p><s>One</s><s>Two</s></p><p>Three <mark name='m'/>four</p>") == [
        "One",
        120,
        "Two",
        400,
        "Three four",
    ]


def test_prosody_cuts_a_sentence_without_a_gap():
    body = 'Go <prosody rate="50%" pitch="+2st"><prosody rate="+50%" volume="-6dB">slowly</prosody></prosody>. Stop.'
    assert outline(body) == ["Go", "slowly.", 120, "Stop."]
    slow = planned(body, speed=2).sentences[1]
    assert (slow.rate, slow.pitch_semitones, round(slow.volume, 1)) == (1.5, 2, 0.5)


def test_emphasis_is_slower_and_louder():
    stressed = planned("I <emphasis level='strong'>mean</emphasis> it.").sentences[1]
    assert stressed.rate < 1 < stressed.volume


def test_a_language_in_the_markup_reads_its_own_numbers():
    first, second = planned('I have 2. <lang xml:lang="de-DE">12 Stühle</lang>').sentences
    assert (first.language_explicit, second.language_explicit, second.spoken) == (False, True, "zwölf Stühle")


@pytest.mark.parametrize(
    ("attributes", "written", "spoken"),
    [
        ('"characters"', "sql2", "S Q L two"),
        ('"digits"', "1984", "one nine eight four"),
        ('"cardinal"', "1984", "one thousand nine hundred eighty-four"),
        ('"ordinal"', "22", "twenty-second"),
        ('"date" format="dmy"', "03/04/2020", "April third, twenty twenty"),
        ('"date" format="yyyymmdd"', "19060102", "January second, nineteen oh six"),
        ('"telephone"', "555-0100", "five five five, zero one zero zero"),
        ('"currency"', "$4.50", "four dollars and fifty cents"),
        ('"time" format="hms12"', "2:30pm", "two thirty PM"),
    ],
)
def test_say_as_holds_even_without_normalizing(attributes, written, spoken):
    body = f"Say <say-as interpret-as={attributes}>{written}</say-as>."
    assert planned(body, normalize=False).spoken_text == f"Say {spoken}."


def test_words_point_into_the_markup():
    script = (
        '\ufeff<?xml version="1.0"?>\r\n<speak>Café &amp;\r\n'
        '<sub alias="the web">WWW</sub>, <![CDATA[a&b;]]> $5</speak>'
    )
    (sentence,) = plan(script, input_type="ssml").sentences
    assert sentence.text == "Café & WWW, a&b; $5"
    assert sentence.spoken == "Café and the web, a and b; five dollars"
    assert [script[word.start : word.end] for word in sentence.words] == [
        "Café",
        "&amp;",
        "WWW",
        "a&b;",
        "$5",
    ]


def test_a_phoneme_marks_its_place_in_what_is_spoken():
    (sentence,) = planned('Buy 2 <phoneme alphabet="ipa" ph="pɪˈkɑːnz">pecans</phoneme>.').sentences
    ((start, end, ipa),) = sentence.phonemes
    assert (sentence.spoken[start:end], ipa) == ("pecans", "pɪˈkɑːnz")


def test_ssml_h_defines_voices_and_directs_them():
    document = SSMLBuilder.ssml_h().define_voice("Host", gender="female", seed=7, description="Warm")
    document.voice("Host", direction="Whisper").text("Come closer.")
    asked = []
    result = plan(document.build(), input_type="ssml-h", languages_of=lambda name: asked.append(name) or ())
    (host,), (sentence,) = result.definitions, result.sentences
    assert (host.name, host.gender, host.seed, host.description) == ("Host", "female", 7, "Warm")
    assert (sentence.voice, sentence.direction, asked) == ("Host", "Whisper", [])


def test_markup_from_a_word_processor_reads_like_clean_markup():
    saved = "\ufeff<speak>\r\nIt’s <break\xa0time=“1s”/> <sub alias=“Bob’s”>his</sub>.\r\n</speak>"
    units = plan(saved, input_type="ssml").units
    assert (units[0].spoken, units[1].duration_ms, units[2].text) == ("It's", 1000, "his.")


def test_a_change_of_prosody_at_a_comma_keeps_a_breath():
    assert outline('Well, <prosody rate="slow">maybe</prosody>') == ["Well,", 150, "maybe"]


def test_ssml_h_takes_twelve_definitions_and_no_more():
    def defining(count):
        voices = "".join(f'<h:voice-definition name="v{n}" gender="male"/>' for n in range(count))
        metadata = f'<metadata><h:extensions version="1.0">{voices}</h:extensions></metadata>'
        return plan(f'<speak xmlns:h="{SSML_H_NAMESPACE}">{metadata}Hi</speak>', input_type="ssml-h")

    assert len(defining(12).definitions) == 12
    with pytest.raises(Refusal, match="12 voice definitions"):
        defining(13)


def test_a_long_dialogue_fits():
    turns = '<voice name="a">Are you there?</voice><voice name="b">I am.</voice><break time="200ms"/>' * 560
    assert len(planned(turns).sentences) == 1120


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ('<!DOCTYPE s [<!ENTITY a "aa"><!ENTITY b "&a;&a;">]><speak>&b;</speak>', "DTD"),
        ("<speak>" + "<p>" * 9000 + "x" + "</p>" * 9000 + "</speak>", "nesting"),
        ("<speak>" + "<s>a</s>" * 5000 + "</speak>", "5,000 elements"),
        ("<speak>" + "a " * 100_000 + "</speak>", "200,000 characters"),
        ("Hello", "well-formed"),
        ("<speak>Tom & Jerry</speak>", "&amp;"),
        ("<p>Hello</p>", "<speak>"),
        ('<speak><audio src="a.mp3"/></speak>', "<audio>"),
        ('<speak><amazon:effect name="whispered">a</amazon:effect></speak>', "<amazon:effect>"),
        ('<speak><prosody contour="x">a</prosody></speak>', "contour"),
        ('<speak><prosody volume="+9999999dB">a</prosody></speak>', "out of range"),
        ('<speak><prosody rate="300%">a</prosody></speak>', "between 0.25 and 4"),
        ('<speak>a<break time="11s"/></speak>', "10 seconds"),
        ('<speak><say-as interpret-as="bleep">a</say-as></speak>', "bleep"),
        ('<speak><say-as interpret-as="date" format="mdy">13/13/2020</say-as></speak>', "mdy"),
        ('<speak><phoneme alphabet="x-sampa" ph="a">a</phoneme></speak>', "x-sampa"),
        ('<speak><lang xml:lang="tlh">a</lang></speak>', "Unknown language"),
        (f'<speak xmlns:h="{SSML_H_NAMESPACE}"><s h:direction="Sad">a</s></speak>', "ssml-h"),
        ("<speak><metadata>Lost words</metadata>a</speak>", "metadata"),
        ('<speak><break time="1s"/></speak>', "nothing to say"),
    ],
    ids=lambda value: value[:30],
)
def test_bad_markup_is_refused_by_name(script, cause):
    with pytest.raises(Refusal, match=cause):
        plan(script, input_type="ssml", speed=2)


def test_phonemes_cannot_say_far_more_than_their_text():
    with pytest.raises(Refusal, match="far longer"):
        plan(f'<speak><phoneme alphabet="ipa" ph="{"la " * 30}">x</phoneme></speak>', input_type="ssml")
