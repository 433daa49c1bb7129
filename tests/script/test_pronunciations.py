import pytest

from speech.script.plan import Unreadable, plan
from speech.script.pronunciations import check_rule
from system.errors import Refusal


def test_only_the_whole_word_changes_and_the_text_keeps_its_spelling():
    (sentence,) = plan("Learn SQL and SQLite.", pronunciations={"SQL": "sequel"}).sentences
    assert (sentence.spoken, sentence.text) == ("Learn sequel and SQLite.", "Learn SQL and SQLite.")


@pytest.mark.parametrize(
    ("rules", "written", "spoken"),
    [
        ({"nginx": "engine x"}, "Nginx's log, NGINX.", "engine x's log, engine x."),
        ({"US": "you ess"}, "Tell us of the US.", "Tell us of the you ess."),
        ({"New": "knew", "New York": "the city"}, "New York is New.", "the city is knew."),
        ({"C++": "see plus plus", "Dr.": "Drive"}, "Use C++ on Dr. Way.", "Use see plus plus on Drive Way."),
        ({"a": "b", "b": "c"}, "Say a b.", "Say b c."),
        ({"don": "dawn"}, "Don, don’t.", "dawn, don't."),
        ({"重庆": "崇庆"}, "我在重庆住。", "我在崇庆住。"),
        ({"спасибо": "spaseeba"}, "She said спасибо to me.", "She said spaseeba to me."),
        ({f"w{n}": f"word {n}" for n in range(1000)}, "Say w999.", "Say word 999."),
    ],
)
def test_rules_come_before_every_other_reading(rules, written, spoken):
    assert plan(written, pronunciations=rules).spoken_text == spoken


def test_a_reading_that_the_voice_has_no_letters_for_is_refused():
    with pytest.raises(Unreadable):
        plan("Say thanks now.", pronunciations={"thanks": "спасибо"}, languages_of=lambda voice: ("en",))


def test_rules_cannot_multiply_a_script():
    with pytest.raises(Refusal, match="times as long"):
        plan("a " * 100, pronunciations={"a": "long " * 40})


def test_a_rule_is_stored_tidy():
    assert check_rule("  New \n York ", " the  city") == ("New York", "the city")


@pytest.mark.parametrize(
    ("word", "say_as"),
    [("", "x"), ("x", " "), ("x", "..."), ("x" * 81, "y"), ("a " * 7, "y"), ("x", "y" * 201), ("x\0", "y")],
)
def test_a_bad_rule_is_refused(word, say_as):
    with pytest.raises(Refusal):
        check_rule(word, say_as)
