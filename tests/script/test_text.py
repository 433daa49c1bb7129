import unicodedata

import pytest
from pydantic import TypeAdapter

from speech.script.plan import plan
from speech.script.units import Pause, Unit
from system.errors import Refusal


def outline(script, **options):
    return [
        unit.duration_ms if isinstance(unit, Pause) else unit.spoken for unit in plan(script, **options).units
    ]


def captions(script):
    return [
        (script[word.start : word.end], sentence.spoken[word.spoken_start : word.spoken_end])
        for sentence in plan(script).sentences
        for word in sentence.words
    ]


@pytest.mark.parametrize(
    ("written", "spoken"),
    [
        (
            "## Packing\n- Bring **warm** socks\n- Bring a *small* lamp",
            "Packing. Bring warm socks. Bring a small lamp.",
        ),
        ("Your order is ready 🎉✅", "Your order is ready"),
        ("Done 👍🏽! Family 👨‍👩‍👧 time 🇫🇷.", "Done! Family time."),
        ("See [the docs](https://a.io/x_(y)) and ![a cat](c.png).", "See the docs and a cat."),
        ("1. Mix\n2. Bake\n- [x] Eat", "one. Mix. two. Bake. Eat."),
        ("| Tea | Hot |\n|---|:-:|\n| $3 | ✅ |", "Tea, Hot. three dollars, yes."),
        ("Run:\n```sh\n# first\nmake all\n```", "Run: first. make all."),
        ("> ***Very*** ~~old~~ `a_b` &amp; <b>new</b>[^1]", "Very old a b and new"),
        ("A line that is\nwrapped here.", "A line that is wrapped here."),
        ("Title\n=====\n\n---\nText", "Title. Text"),
        ("𝐁𝐨𝐥𝐝 ﬁsh １２", "Bold fish twelve"),
    ],
)
def test_markdown_and_emoji_are_not_read_out(written, spoken):
    assert plan(written).spoken_text == spoken


@pytest.mark.parametrize(
    "sentences",
    [
        ["Dr. Vale paid 3.5 dollars.", "Was it enough?", "Yes!"],
        ["J. R. R. Tolkien saw the U.S. Army.", "He left the U.S.", "Then he wrote."],
        ['"Really?" she asked.', '"Yes."', "Wait... what?"],
        ["We sell pens, etc.", "Nobody buys at 5 p.m. Monday.", "So did I.", "Fine."],
        ["Am 3. Mai kam er.", "Ich zähle bis 10.", "Dann komme ich."],
        ["你好。", "你好吗？", "很好！"],
        ["كيف حالك؟", "أنا بخير."],
    ],
)
def test_sentences_end_where_a_reader_would_end_them(sentences):
    assert [sentence.text for sentence in plan(" ".join(sentences)).sentences] == sentences


def test_gaps_are_longer_between_paragraphs():
    assert outline("One. Two.\n\nThree.") == ["One.", 120, "Two.", 400, "Three."]


@pytest.mark.parametrize("tag", ["[pause:1.5s]", "[Pause: 1500 ms]", "[pause 1,5]", "[pause=1.5 seconds]"])
def test_a_pause_tag_replaces_the_gap_and_is_not_spoken(tag):
    assert outline(f"Wait. {tag} Now go.") == ["Wait.", 1500, "Now go."]


def test_pauses_may_open_close_and_interrupt():
    assert outline("[pause:1s]Go[pause]on [pause:2s]") == [1000, "Go", 500, "on", 2000]


def test_each_written_word_spans_what_is_said_for_it():
    assert captions("Pay $45 now.") == [("Pay", "Pay"), ("$45", "forty-five dollars"), ("now.", "now.")]
    assert captions("Dr. Vale 🎉 owes €2 million by 3:05pm.") == [
        ("Dr.", "Doctor"),
        ("Vale", "Vale"),
        ("owes", "owes"),
        ("€2", "two"),
        ("million", "million euros"),
        ("by", "by"),
        ("3:05pm.", "three oh five PM."),
    ]
    assert captions("السعر ٥٠ ريالاً") == [("السعر", "السعر"), ("٥٠", "خمسون"), ("ريالاً", "ريالاً")]
    assert captions("- **Add**, 125 kg") == [
        ("Add", "Add,"),
        ("125", "one hundred twenty-five"),
        ("kg", "kilograms."),
    ]


def test_without_normalizing_text_is_sent_as_it_is():
    assert outline("**Pay** $45 🎉 [pause:1s] Dr. Vale", normalize=False) == [
        "**Pay** $45 🎉",
        1000,
        "Dr. Vale",
    ]


def test_text_as_people_save_it_reads_like_clean_text():
    clean = '# Café\n\nIt\'s "fine" - at 5 kg.\n- Item'
    saved = "\ufeff" + unicodedata.normalize(
        "NFD", "# Café\r\n\r\nIt’s “fi\u00adne” –  at \x1b[1m5\x1b[0m\u00a0kg. \r\n- Item\r\n"
    )
    assert outline(saved) == outline(clean)


@pytest.mark.parametrize("script", ["word " * 500, "x" * 1500, "字" * 900, "7" * 700])
def test_text_without_punctuation_is_cut_with_no_gap_and_no_loss(script):
    parts = outline(script)
    assert len(parts) > 1
    assert all(len(part) <= 400 for part in parts)
    assert "".join(parts).replace(" ", "") == script.replace("7", "seven").replace(" ", "")


def test_a_long_sentence_is_cut_at_a_clause():
    parts = outline("we walked on past the old mill, " * 30)
    assert all(part.endswith(",") for part in parts[::2])
    assert parts[1::2] == [150, 150]


def test_an_unprotected_sentence_stays_whole_up_to_its_limit():
    assert len(outline("word " * 150, protect_long_audio=False)) == 1
    with pytest.raises(Refusal, match="protect_long_audio"):
        plan("word " * 250, protect_long_audio=False)


def test_quick_start_shortens_only_the_first_sentence():
    opening, rest = (
        "When the rain had stopped,",
        "we walked down to the harbour and watched the boats come in.",
    )
    whole = f"{opening} {rest}"
    assert outline(f"{whole} {whole}", quick_start=True) == [opening, 150, rest, 120, whole]


def test_quick_start_opens_with_a_few_words_and_then_a_middling_part():
    script = (
        "On July 4, 1776, the Continental Congress adopted the Declaration of Independence, which announced that "
        "the thirteen colonies at war with Great Britain regarded themselves as states of their own."
    )
    assert outline(script, quick_start=True)[:4] == [
        "On July fourth, seventeen seventy-six,",
        150,
        "the Continental Congress adopted the Declaration of Independence,",
        150,
    ]
    fox = "The quick brown fox jumps over the lazy dog every morning."
    assert outline(fox, quick_start=True) == ["The quick brown fox jumps", "over the lazy dog every morning."]
    assert outline("Well, that was short.", quick_start=True) == ["Well, that was short."]


@pytest.mark.parametrize(
    "edited",
    [
        "Nous avons besoin de 12 chaises pour les invités.",
        "Привет, как у тебя дела сегодня?",
        'She said "wait for 5.',
        "It was late, " * 60 + "very late.",
        "[pause:1s] Ready?",
    ],
    ids=lambda edited: ascii(edited[:12]),
)
def test_editing_one_sentence_leaves_the_others_as_they_were(edited):
    before = outline('We sold 12 cups. It was late. Dr. Vale paid $5 for 3" nails.')
    after = outline(f'We sold 12 cups. {edited} Dr. Vale paid $5 for 3" nails.')
    assert (after[0], after[-1]) == (before[0], before[-1])


def test_units_survive_json():
    units, adapter = plan("Pay $45. [pause:1s] Go.", speed=1.5).units, TypeAdapter(tuple[Unit, ...])
    assert adapter.validate_json(adapter.dump_json(units)) == units
    assert units[0].rate == 1.5


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("", "nothing to say"),
        (" 🎉 --- ... [pause:1s]", "nothing to say"),
        ("ﷺ" * 500, "times as long"),
        ("a\0b", r"U\+0000"),
        ("a\ud800", r"U\+D800"),
        ("Go [pause:soon]", "Write it as"),
        ("Go [pause:-1s]", "Write it as"),
        ("Go [pause:11s]", "too long"),
        ("Go" + " [pause:10s]" * 31, "add up"),
        ("Go" + "[pause:0]" * 5001, "5,001 pauses"),
        (" <speak>Hello</speak>", "input_type"),
        ('Hello <break time="1s"/> there', "input_type"),
    ],
    ids=lambda value: ascii(value[:20]),
)
def test_a_bad_script_is_refused_with_its_cause(script, cause):
    with pytest.raises(Refusal, match=cause):
        plan(script)
