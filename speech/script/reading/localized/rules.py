"""Numbers, money, measures, dates and times in the languages other than English."""

import re
from functools import partial

from speech.script.abbreviations import PLAIN
from speech.script.reading.links import ADDRESS, spell_address
from speech.script.reading.localized.arabic import Arabic
from speech.script.reading.localized.french import French
from speech.script.reading.localized.german import German
from speech.script.reading.localized.grammar import Grammar, Match, word_after, word_before
from speech.script.reading.localized.italian import Italian
from speech.script.reading.localized.portuguese import Portuguese
from speech.script.reading.localized.russian import Russian
from speech.script.reading.localized.spanish import Spanish
from speech.script.reading.rules import (
    AMOUNT,
    BLANK,
    BLANKS,
    DATE,
    NUMBER,
    ROMAN,
    TIME,
    Rule,
    abbreviation_rule,
    either,
    followed,
    phrase,
    preceded,
    roman_value,
    rule,
    word_rule,
)

GRAMMARS: dict[str, Grammar] = {
    "ar": Arabic(),
    "de": German(),
    "es": Spanish(),
    "fr": French(),
    "it": Italian(),
    "pt": Portuguese(),
    "ru": Russian(),
}
_THOUSAND = ("mil", "mille", "tausend")
_START = r"(?=\d)(?<!\d)(?<!\d[.,])"


def _number_pattern(grammar: Grammar) -> str:
    """Either mark can be the decimal one. Only before exactly three digits does the language's habit decide."""
    group, point = (r"\.", ",") if grammar.decimal_comma else (",", r"\.")
    return (
        rf"(?:[1-9]\d{{0,2}}(?:{group}\d{{3}}){{1,4}}(?!\d)(?:{point}\d{{1,20}}+)?"
        r"|[1-9]\d{0,2}(?:[ ']\d{3}){1,4}(?!\d)(?:[.,]\d{1,20}+)?"
        rf"|[1-9]\d{{0,2}}(?:(?:{point}\d{{3}}){{1,4}}{group}\d{{1,2}}|(?:{point}\d{{3}}){{2,4}})(?!\d)"
        r"|\d{1,15}+(?:[.,]\d{1,20}+)?)(?!\d)"
    )


def _parsed(grammar: Grammar, written: str) -> tuple[int, str]:
    """The whole number and the digits after the decimal mark."""
    marks = re.findall(r"\D", written)
    groups = re.split(r"\D", written)
    habitual = "," if grammar.decimal_comma else "."
    is_decimal = bool(marks) and marks[-1] in ".," and marks.count(marks[-1]) == 1
    if is_decimal and marks[-1] != habitual and len(groups[-1]) == 3 and len(marks) == 1:
        is_decimal = len(groups[0]) > 3 or groups[0][0] == "0"
    return (int("".join(groups[:-1])), groups[-1]) if is_decimal else (int("".join(groups)), "")


def _amount(grammar: Grammar, found: Match) -> str:
    sign, before = found.groupdict().get("named") or found["sign"], word_before(found)
    noun = grammar.currencies.get(sign) or grammar.units[sign.replace(" ", "").replace("º", "°")]
    whole, part = _parsed(grammar, found["amount"])
    if found["scale"]:
        scale = grammar.scales[found["scale"]]
        if scale.forms[0] in _THOUSAND and not part:
            return grammar.counted(whole * 1000, "", noun, before)
        unit = noun.forms[-1] if scale.forms[0] in _THOUSAND else grammar.after_scale(noun)
        return phrase(grammar.counted(whole, part, scale, before), unit)
    hundredth = (
        grammar.hundredths.get(grammar.currencies[sign].forms[0]) if sign in grammar.currencies else None
    )
    if not hundredth or not 0 < len(part) <= 2:
        return grammar.counted(whole, part, noun, before)
    cents = int(part.ljust(2, "0"))
    said = [grammar.counted(whole, "", noun, before)] if whole or not cents else []
    said += [grammar.counted(cents, "", hundredth, before).replace("\t", " ")] if cents else []
    return (f" {grammar.conjunction} " if grammar.conjunction else " ").join(said).replace(" و ", " و")


def _fraction(grammar: Grammar, found: Match) -> str:
    noun = grammar.units.get(found["unit"])
    if not found["whole"]:
        if not noun and found["part"] in ("½", "1/2") and (gender := grammar.gender_of(word_after(found))):
            return grammar.halves[gender == "f"]
        return grammar.part_of(found["part"], noun) if noun else grammar.fractions[found["part"]]
    whole = int(found["whole"])
    if found["part"] in ("½", "1/2"):
        spoken = grammar.and_a_half(whole)
    else:
        spoken = f"{grammar.cardinal(whole)} {grammar.fractions[found['part']]}"
    return phrase(spoken, noun.forms[min(1, len(noun.forms) - 1)] if noun else "")


def _per(grammar: Grammar, found: Match) -> str:
    unit = grammar.units.get(found[1])
    return f"{grammar.per} {unit.forms[0] if unit else found[1]}"


def _roman(grammar: Grammar, found: Match) -> str | None:
    """After a label such as "chapter", or a name."""
    number, before = roman_value(found[0]), word_before(found)
    if before in grammar.labels.split():
        return grammar.cardinal(number)
    is_after_a_name = preceded(found, r"(?-i:[A-ZÀ-ÝА-Я][a-zà-ÿа-яё]{2,}) ")
    if (
        not is_after_a_name
        or found[0] in ("X", "XX", "XXX")
        or (len(found[0]) == 1 and followed(found, r"\.? [A-Z]"))
    ):
        return None
    return grammar.regnal(number, before)


def _scaled(grammar: Grammar, found: Match) -> str | None:
    scale = grammar.scales[found["scale"]]
    if scale.forms[0] in _THOUSAND:
        return None
    return grammar.counted(*_parsed(grammar, found["amount"]), scale, word_before(found))


def _number(grammar: Grammar, found: Match) -> str:
    written = found[0]
    if written.isdecimal() and (
        (len(written) > 9 and not written.endswith("000")) or re.match(r"0\d|\d{16}", written)
    ):
        return grammar.digits(written)
    whole, part = _parsed(grammar, written)
    if part:
        return grammar.decimal(whole, part)
    return grammar.bare(whole, word_before(found), word_after(found))


def _date(grammar: Grammar, found: Match) -> str | None:
    day, month = int(found["day"]), int(found["month"])
    if not (1 <= day <= 31 and 1 <= month <= 12):
        return None
    return grammar.date(day, month, int(found["year"]), word_before(found))


def _dotted(grammar: Grammar, found: Match) -> str | None:
    if re.fullmatch(r"\d{1,3}(?:\.\d{3})+", found[0]):
        return None
    return f" {grammar.link_symbols['.']} ".join(grammar.cardinal(int(part)) for part in found[0].split("."))


def _phone(grammar: Grammar, found: Match) -> str:
    groups = re.findall(r"\d+", found[0])
    in_pairs = [len(group) == 2 and group[0] != "0" for group in groups]
    said = (
        grammar.cardinal(int(g)) if paired else grammar.digits(g)
        for g, paired in zip(groups, in_pairs, strict=True)
    )
    return f"{grammar.plus} " * found[0].startswith("+") + ",\t".join(said)


def rules_for(language: str) -> tuple[Rule, ...]:
    grammar = GRAMMARS[language]
    number = _number_pattern(grammar)
    scale = rf"(?: ?(?P<scale>{either(grammar.scales)})(?![^\W\d]))"
    amount = rf"(?P<amount>{number}){scale}?"
    signs = either({*grammar.currencies, *grammar.units})
    leading = either(
        sign for sign in grammar.currencies if (not sign.islower() and not sign.istitle()) or "$" in sign
    )
    named = either(sign for sign in grammar.currencies if sign.isalpha() and len(sign) > 2)
    priced = rf"(?P<sign>{leading}) ?{amount}(?: (?:de |di )?(?P<named>{named})\b)?"
    months = either({*grammar.months, *(month.title() for month in grammar.months)})
    return (
        word_rule(ADDRESS, lambda m: spell_address(m[0], grammar.link_symbols, grammar.digits), needs="./:"),
        rule(
            r"(?<![\d./-])(?P<year>\d{4})([-/])(?P<month>\d\d?)\2(?P<day>\d\d?)(?!\d)",
            partial(_date, grammar),
            DATE,
        ),
        rule(
            r"(?<![\d./-])(?P<day>\d\d?)([-/.])(?P<month>\d\d?)\2(?P<year>[12]\d{3})(?!\d)(?: г\.| года\b)?",
            partial(_date, grammar),
            DATE,
        ),
        rule(
            r"(?<![\w.,:+'])(?<!\d )(?:\+|(?=0\d))"
            r"(?=(?:[-. ()/]{0,2}\d){8})\d{1,15}+(?:[-. /]\(?\d{1,10}+\)?){0,6}(?<!\))",
            partial(_phone, grammar),
        ),
        rule(r"(?<![\w.,:])(?:\d )?\(\d{2,5}\) ?\d{3,5}(?:[- ]\d{2,4}){1,2}(?!\d)", partial(_phone, grammar)),
        rule(
            r"(?<![\w.,:])(?=(?:[- ]?\d){7})\d{1,10}+(?:[- ]\d{2,7}+){0,4}",
            lambda m: (
                _phone(grammar, m)
                if preceded(m, rf"(?:{grammar.phone_cues})\w*[.:]* (?:\w{{1,3}} )?")
                else None
            ),
        ),
        rule(
            rf"{_START}([01]?\d|2[0-4]):([0-5]\d)(?![\d:])(?: ?(?:Uhr|h|horas)\b)?",
            lambda m: grammar.time(int(m[1]), int(m[2]), word_before(m)),
            TIME,
        ),
        *grammar.own_rules(),
        rule(
            rf"{_START}(3[01]|[12]\d|0?[1-9])(?= (?:de )?(?:{months})\b)",
            lambda m: grammar.day(int(m[1]), word_before(m)),
            DATE,
        ),
        word_rule(
            rf"(?<![\d/.,])(?:(?P<whole>[1-9]\d?)(?: |(?=[¼½¾])))?(?P<part>{either(grammar.fractions)})(?![\d/])"
            rf"(?: ?(?P<unit>{either(grammar.units)})(?![\w']))?",
            partial(_fraction, grammar),
            NUMBER,
            needs="/¼½¾",
        ),
        rule(rf"{_START}\d{{1,4}}(?:\.\d{{1,4}}){{2,5}}(?![\d,]\d|\d)", partial(_dotted, grammar)),
        rule(rf"(?<![^\W\d])(?<!\d)(?<!\d ){priced}", partial(_amount, grammar), AMOUNT),
        rule(
            rf"{_START}{amount} ?(?:de |di |d')?(?P<sign>[°º] ?[CF]|{signs})(?:(?<=[%€$£°])|(?![\w']))",
            partial(_amount, grammar),
            AMOUNT,
        ),
        rule(rf"(?<![^\W\d]){priced}", partial(_amount, grammar), AMOUNT),
        rule(rf"{_START}(?P<amount>{number}){scale}", partial(_scaled, grammar), AMOUNT),
        word_rule(rf"(?<= )(?=[IVX]{{1,6}}\b(?!['-])){ROMAN}\b", partial(_roman, grammar), needs="IVX"),
        abbreviation_rule(PLAIN[language]),
        rule(rf"{number}|\d{{1,40}}", partial(_number, grammar), NUMBER),
        word_rule(
            r"(?<=[\x01-\x04])[-–—](?=[\x01-\x04])|(?<=[\x01-\x04] )–(?= [\x01-\x04])",
            grammar.to,
            needs=BLANKS,
        ),
        word_rule(rf"(?<![\w{BLANK})%.,!?-])[-–](?=[\x03\x04])", grammar.minus, needs=BLANKS),
        word_rule(r"(?<=\x04):(?=\x04)", grammar.symbols[":"], needs=":"),
        word_rule(r"(?<=\x03)/([^\W\d]{1,20})", partial(_per, grammar), needs="/"),
        word_rule(either(grammar.symbols.keys() - {":"}), lambda m: grammar.symbols[m[0]]),
        word_rule(r"[*_|^~\\{}•†‡#]+", ""),
    )
