import pytest

from speech.script.languages import language_code, language_name
from speech.script.plan import Unreadable, plan
from system.errors import Refusal, not_found

VOICES = {
    "auto": (),
    "amy": ("en",),
    "olga": ("ru",),
    "karim": ("ar",),
    "mei": ("zh", "de", "en", "ja", "ru"),
}


def languages(script, **options):
    return [sentence.language for sentence in plan(script, languages_of=VOICES.get, **options).sentences]


@pytest.mark.parametrize(
    ("name", "code"),
    [
        ("Auto", ""),
        ("auto", ""),
        ("English", "en"),
        ("german", "de"),
        ("pt-BR", "pt"),
        ("pt_BR", "pt"),
        ("Farsi", "fa"),
    ],
)
def test_names_and_tags_give_a_code(name, code):
    assert language_code(name) == code
    assert language_code(language_name(code)) == code


def test_an_unknown_language_is_refused():
    with pytest.raises(Refusal, match="Klingon"):
        language_code("Klingon")


@pytest.mark.parametrize(
    "script",
    [
        "Ready?",
        "42",
        "Die hard fans",
        "Maria Garcia",
        "El Paso won 3-1.",
        "Sauté 2 onions.",
        "Pasta al dente",
        "Die, monster, die!",
        "Rio de Janeiro",
        "Piña colada",
        "Um, er, no",
        "Est. 1999",
        "Et tu, Brute?",
        "Ha ha ha ha",
        "Naïve résumé",
        "Crème brûlée recipe",
        "Déjà vu!",
        "Chili con carne",
        "Eine kleine Nachtmusik is lovely.",
        "Van de Graaff generator",
        "Real Madrid 2, Barcelona 1",
        "npm install lodash",
        "Locale",
    ],
)
def test_short_doubtful_text_is_english(script):
    assert languages(script) == ["en"]


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("Guten Morgen!", ["de"]),
        ("Bonjour !", ["fr"]),
        ("Error en la base de datos", ["es"]),
        ("Zapisz zmiany i wróć do strony głównej.", ["pl"]),
        ("Привіт, як справи?", ["uk"]),
        ("سلام، حال شما چطور است؟", ["fa"]),
        ("今日は晴れです。東京。", ["ja", "ja"]),
        ("안녕하세요.", ["ko"]),
        ("Wir brauchen noch Stühle für die Gäste. Okay. John Smith. 12.", ["de"] * 4),
        (
            "We met in Paris. Merci! Nous avons besoin de chaises pour les invités. It was late.",
            ["en", "en", "fr", "en"],
        ),
        ("Я купил себе новый и хороший телефон. iPhone Pro. This one is very good.", ["ru", "ru", "en"]),
        ("The word спасибо means thanks.", ["en", "ru", "en"]),
    ],
)
def test_only_text_plainly_in_another_language_gets_its_own(script, expected):
    assert languages(script) == expected


def test_a_voice_reads_only_in_the_languages_it_speaks():
    assert languages("Wir brauchen 12 Stühle für die Gäste.", voice="amy") == ["en"]
    assert languages("Wir brauchen 12 Stühle für die Gäste.", voice="mei") == ["de"]
    assert languages("Hello.", voice="mei") == ["en"]


def test_latin_names_and_greek_symbols_are_within_every_voice():
    assert (
        languages("Я купил MacBook Pro Max. Угол α мал. Потом он ввёл:\npip install it", voice="olga")
        == ["ru"] * 3
    )
    assert languages("The angle θ is small.", voice="amy") == ["en"]


@pytest.mark.parametrize(
    ("script", "options", "needed"),
    [
        ("مرحبا بكم", {"voice": "amy"}, "ar"),
        ("مرحبا بكم", {"voice": "mei"}, "ar"),
        ("The word спасибо means thanks.", {"voice": "amy"}, "ru"),
        ("Hello, how are you today?", {"voice": "karim"}, "en"),
        ("你好，世界。", {"language": "en"}, "zh"),
        ("Guten Tag.", {"voice": "amy", "language": "de"}, "de"),
    ],
)
def test_unreadable_text_names_the_language_it_needs(script, options, needed):
    with pytest.raises(Unreadable) as refused:
        languages(script, **options)
    assert refused.value.language == needed


def test_a_writing_system_that_no_voice_reads_is_refused():
    with pytest.raises(Refusal, match="No voice reads"):
        plan("It says ᏣᎳᎩ here.")


def test_a_language_that_was_asked_for_wins_and_is_marked():
    (sentence,) = plan("Room 12.", language="de").sentences
    assert (sentence.spoken, sentence.language_explicit) == ("Room zwölf.", True)


def test_the_refusal_of_an_unknown_voice_passes_through():
    def unknown(name):
        raise not_found(f"No voice {name}.")

    with pytest.raises(Refusal, match="No voice zed"):
        plan("Hello.", voice="zed", languages_of=unknown)
