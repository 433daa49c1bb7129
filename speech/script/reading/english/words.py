"""Abbreviations, titles and Roman numerals, and the pictures that stand for a word."""

import re

from speech.script.abbreviations import LABELS, PLACES, PLAIN, TITLES
from speech.script.reading.english.addresses import COMPASS, STREET
from speech.script.reading.english.numbers import cardinal, ordinal, year
from speech.script.reading.rules import (
    BLANK,
    BLANKS,
    DIGITS,
    NUMBER,
    ROMAN,
    abbreviation_rule,
    either,
    followed,
    mentions,
    preceded,
    roman_value,
    rule,
    word_rule,
)
from speech.script.tables import listed

_NUMBERED = (
    "chapters?|parts?|volumes?|vol\\.|books?|acts?|scenes?|sections?|articles?|appendix|title|phase|stage|type|"
    "class|level|grade|tier|episode|season|war|bowl|psalm|canto|table|figure|mark|mk|schedule|division|annex|"
    "round|unit|lesson|step|category|factor|series|amendment|apollo|vatican|fantasy|rocky|saturn|gen|page|plate"
)
_RULERS = (
    "Henry|Edward|George|William|Charles|James|Richard|John|Paul|Elizabeth|Mary|Louis|Philip|Felipe|Napoleon|"
    "Peter|Catherine|Nicholas|Alexander|Ivan|Frederick|Wilhelm|Leo|Pius|Benedict|Gregory|Clement|Innocent|"
    "Urban|Francis|Ferdinand|Alfonso|Carlos|Gustaf|Ramesses|Ramses|Cleopatra|Constantine|Mehmed|Darius|Otto"
)
_CROWNED = r"(?:King|Queen|Pope|Emperor|Empress|Tsar|Czar|Prince|Sultan|Pharaoh|Kaiser) (?:\w+ ){1,2}"
_FULL_NAME = rf"(?-i:(?:{_RULERS}|Robert|Thomas|Joseph|David|Michael|[A-Z][a-z]+ [A-Z]\.) [A-Z][a-z]+),? "
_CERTAIN_TITLES = listed("Mr Mrs Ms Mx Dr Prof St Mt Sgt Capt Lt")


def _after_a_name(found: re.Match[str]) -> bool:
    """Whether a capitalized word or a number comes before, other than the first word of the sentence."""
    before = found.string[max(0, found.start() - 40) : found.start()]
    return bool(re.search(r"(?:\S [A-Z][\w']*|\d(?:st|nd|rd|th)|[\x00-\x04] [A-Z]\w*),? \Z", before))


def _title_or_place(found: re.Match[str]) -> str | None:
    word, before_a_name = found[1], followed(found, rf" ?(?:[A-Z{BLANK}]|de |van |von |al-)")
    has_number = preceded(
        found, rf"[\d{BLANK}]+(?:st|nd|rd|th)? (?:(?-i:[A-Z])\w*\.? ){{1,3}}|\d+(?:st|nd|rd|th) "
    )
    is_street = word in ("St", "Dr") and (has_number or followed(found, r" (?:[NS][EW]?|[EW]|Apt|Suite)\b"))
    if word in TITLES and before_a_name and not is_street:
        return TITLES[word] if found[2] or word in _CERTAIN_TITLES else None
    if word in ("Inc", "Ltd", "Corp", "Blvd", "Pkwy", "Hwy", "Jr"):
        return PLACES[word]
    if word == "Dr" and preceded(found, "(?:the|a|my|your|our|his|her) "):
        return TITLES[word]
    if word in PLACES and (_after_a_name(found) or preceded(found, r"(?-i:[A-Z])\w*,? ") or is_street):
        return PLACES[word]
    return TITLES[word] if word in ("Mr", "Mrs", "Dr", "Prof") else None


def _roman(found: re.Match[str]) -> str | None:
    numeral, value = found[0], roman_value(found[0])
    labelled = preceded(found, rf"(?:{_NUMBERED}) (?:(?-i:[IVX]+)(?:, | and | to |[-–]))?")
    if found.start() == 0 and value < 40 and followed(found, r"\. [A-Z][a-z]") and numeral not in "VX":
        return cardinal(value)  # the number of a heading
    if numeral == "I":  # nearly always the pronoun
        is_capitalized = preceded(found, r"(?-i:[A-Z])\w+\.? ")
        pronoun = followed(
            found, r"'| (?!(?:of|and|is|was|in|to|[a-z]+[^s]s|began|ended|ruled|reigned|died|trial)\b)[a-z]"
        )
        named = preceded(found, _CROWNED) or preceded(found, rf"(?:{_RULERS}) ")
        if (
            pronoun
            or not (is_capitalized or followed(found, r" (?:trial|diabetes|error)"))
            or not (labelled or named)
        ):
            return None
    elif len(numeral) == 1 and numeral not in "VX":
        return None
    if labelled:
        is_letter = numeral in ("XL", "CD", "DC", "MD", "CV", "CLI", "MIX", "CI") and not preceded(
            found, "bowl |chapter "
        )
        return (
            None
            if is_letter or (numeral == "X" and preceded(found, "(?:gen|series|factor|type) "))
            else cardinal(value)
        )
    if value < 40 and (preceded(found, _CROWNED) or preceded(found, rf"(?-i:{_RULERS}) ")):
        return None if len(numeral) == 1 and followed(found, r"\. [A-Z]") else f"the {ordinal(value)}"
    if followed(found, r" [cC]entury") and value < 22:
        return ordinal(value)
    if (
        numeral == "V"
        and preceded(found, r"(?-i:[A-Z]\w+ [A-Z]\w+) ")
        and not followed(found, r"\.? [A-Z]|-")
    ):
        return "five"
    if len(numeral) == 1 or numeral in ("XX", "XXX") or not re.fullmatch("[IVX]+|M[CM][A-Z]{2,}", numeral):
        return None
    if numeral in ("II", "III", "IV") and preceded(found, _FULL_NAME):
        return f"the {ordinal(value)}"
    if value > 1000:
        return year(value)
    is_an_acronym = numeral in ("IV", "VI", "XI") and not _after_a_name(found)
    return None if is_an_acronym else cardinal(value)


def _list_numeral(found: re.Match[str]) -> str | None:
    """(ii) is a number. (i), (v) and (x) may be letters, unless the sentence has others."""
    is_clear = len(found[0]) > 1 or mentions(found, r"i[iv]i?\)") or (found[0] == "i" and found.start() == 1)
    return cardinal(roman_value(found[0])) if is_clear else None


def _label(found: re.Match[str]) -> str | None:
    if found[1] == "no" and preceded(found, "(?:said|says?|or|was|is) "):
        return None
    return (
        LABELS[found[1].lower()].capitalize()
        if found[1].istitle() and (found[1] != "No" or not found.start())
        else LABELS[found[1].lower()]
    )


WORD_RULES = (
    abbreviation_rule(PLAIN["en"]),
    word_rule(
        r"\bWW ?(II|I|1|2)\b", lambda m: "World War " + ("two" if m[1] in ("II", "2") else "one"), needs="W"
    ),
    word_rule(rf"\b{ROMAN}\b(?![&+#])", _roman, NUMBER, needs="IVXL"),
    word_rule(r"(?<=\()(?<!\w\()(?:i{1,3}|i?[vx]|[vx]i{1,3})(?=\))", _list_numeral, needs="("),
    word_rule(
        r"(?<= )(?:i{2,3}|i?[vx]i{0,3}|x{1,2}i?[vx]i{0,3})(?<![ ][vx])\b",
        lambda m: (
            cardinal(roman_value(m[0])) if preceded(m, r"(?:part|page|chapter|section|p\.|pp\.) ") else None
        ),
        NUMBER,
    ),
    rule(r"\b(?:N[º°]|No(?= \d+(?: (?:in|on|seed|spot|hit)\b|[.,]|$)))(?= ?\d)", "number"),
    word_rule(rf"\b(?i:({either(LABELS)}))\.(?= ?[\d{BLANK}#])", _label, needs=DIGITS + BLANKS),
    word_rule(
        r"(?<=[a-z.] )(NE|NW|SE|SW)\b",
        lambda m: COMPASS[m[1]] if preceded(m, rf"{STREET}\.? ") else None,
        needs="NS",
    ),
    word_rule(rf"\b({either({*TITLES, *PLACES})})\b(\.?)(?!')", _title_or_place),
    word_rule(r"(?<=[a-z] )v\.?(?= [A-Z])", "versus", needs="v"),
    word_rule(r"(?<=\bI )[❤♥]\ufe0f?|(?<=\b[Ww]e )[❤♥]\ufe0f?", "love", needs="❤♥"),
    word_rule(
        r"(?:[★⭐]\ufe0f?){2,5}+☆*",
        lambda m: f"{cardinal(len(re.findall('[★⭐]', m[0])))} stars",
        needs="★⭐",
    ),
    word_rule(r"(?<=\d)[★⭐]\ufe0f?", "stars", needs="★⭐"),
    word_rule(
        r"(?<=, )[✅✔✓❌✗✘]\ufe0f?(?=,|$)", lambda m: "yes" if m[0][0] in "✅✔✓" else "no", needs="✅✔✓❌✗✘"
    ),
)
