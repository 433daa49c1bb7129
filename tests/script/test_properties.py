import random
import re
from contextlib import suppress
from xml.sax.saxutils import escape

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from speech.script.languages import READ_IN_FULL
from speech.script.plan import plan
from speech.script.units import Pause
from system.errors import Refusal

PIECES = (
    "0 1 2 5 12 000 1906 2024 3.5 1,000 1/2 ½ 3:30 999999999999999 ٣ ३ ² ⁻ ₂ Ⅳ １ $ € £ ₽ % ° ' \" - – . , : "
    "/ + = ^ x kg m in s h pm st th er º million Mio. млн году г. -й مليون Uhr May March Mon Dr. St. No. "
    "I IV Chapter Henry e.g. * ** _ ` ``` # > | [ ] ( ) [a](b) ![a](b) <b> <br> &amp; &#10; &nbsp; \\ ~ @ "
    "a.com http:// [pause:1s] ! ? … 。 ， word The é e\u0301 я мир 中 の α ß İ 🎉 ❤️ ✅ \u200d \u200b "
    "\ufeff \u00a0 \x07 ﷺ ﹰ"
)
FRAGMENTS = [*PIECES.split(" "), *[" "] * 40, "\n", "\n\n", "\r\n", "\n- ", "\n1. ", "\t"]
TAGS = [
    "{}",
    "{}",
    "<s>{}</s>",
    "<p>{}</p>",
    "<w>{}</w>",
    "{}<break/>",
    '<voice name="b">{}</voice>',
    "<emphasis>{}</emphasis>",
    '<sub alias="an alias">{}</sub>',
    '<phoneme ph="a">{}</phoneme>',
    *(
        f'<say-as interpret-as="{kind}">{{}}</say-as>'
        for kind in ("characters", "ordinal", "cardinal", "unit")
    ),
    '<say-as interpret-as="date" format="dm">{}</say-as>',
]


def check(script, **options):
    """Plans the script, which may be refused, and checks all that a caller relies on."""
    with suppress(Refusal):
        done = 0
        for unit in plan(script, **options).units:
            assert done <= unit.start <= unit.end <= len(script)
            assert "input_type" in options or not script[done : unit.start].strip()
            done = unit.end
            if not isinstance(unit, Pause):
                check_words(unit)
        assert "input_type" in options or not script[done:].strip()


def check_words(sentence):
    assert 0 < len(sentence.spoken) <= 400
    assert not re.search(r"[\x00-\x1f]|^ | $", sentence.spoken)
    written, spoken = sentence.start, 0
    for word in sentence.words:
        assert written <= word.start <= word.end <= sentence.end
        assert sentence.spoken[spoken : word.spoken_start] in ("", " ")
        assert word.spoken_start < word.spoken_end
        written, spoken = word.end, word.spoken_end
    assert spoken == len(sentence.spoken)
    assert all(0 <= start < end <= spoken for start, end, _ in sentence.phonemes)


def jumble(generator, most):
    return "".join(generator.choices(FRAGMENTS, k=generator.randint(1, most)))


def options_from(generator):
    return {
        "language": generator.choice(["", "", "en", "en", "zh", *READ_IN_FULL]),
        "normalize": generator.random() < 0.9,
        "quick_start": generator.random() < 0.5,
        "pronunciations": generator.choice([{}, {"word": "other thing", "5 kg": "lots", "$": "bucks"}]),
    }


def markup(generator):
    parts = (
        generator.choice(TAGS).format(escape(jumble(generator, 4))) for _ in range(generator.randint(1, 5))
    )
    return f"<speak>{''.join(parts)}</speak>"


@settings(derandomize=True, database=None, deadline=None, max_examples=500)
@given(st.text(st.characters(exclude_categories=())))
def test_any_text_gives_a_sound_plan_or_a_refusal(script):
    check(script)


def test_jumbled_numbers_and_marks_give_a_sound_plan_or_a_refusal():
    generator = random.Random(1)
    for _ in range(4000):
        check(jumble(generator, 25), **options_from(generator))


def test_jumbled_markup_gives_a_sound_plan_or_a_refusal():
    generator = random.Random(2)
    for _ in range(1500):
        check(markup(generator), input_type="ssml", **options_from(generator))


@pytest.mark.parametrize(
    "run", ["7", "1,", "1.", "[", "[a](", "(", "*", "**a ", "_a", "`", ".", "a.", "a/", "<a ", "a"]
)
def test_a_long_run_gives_a_sound_plan(run):
    script = f"Go {run * (20_000 // len(run))} on"
    assert plan(script).spoken_text.startswith("Go")
    check(script)


def test_no_word_is_dropped_and_no_digit_is_left_unread():
    generator = random.Random(3)
    fragments = [one for one in FRAGMENTS if one.isascii()]
    for _ in range(1500):
        gaps = ["".join(generator.choices(fragments, k=generator.randint(0, 5))) for _ in range(3)]
        script = "Zebra {} quartz {} fjord {} nymph".format(*gaps)
        spoken = plan(
            script, language=generator.choice(["en", "en", "de", "fr", "es", "it", "pt"])
        ).spoken_text
        assert re.search("Zebra.*quartz.*fjord.*nymph", spoken), script
        assert not re.search("[0-9]", spoken), script
