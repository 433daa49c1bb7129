"""Every English rule, from the most particular down to bare digits and symbols."""

import re

from speech.script.reading.english import addresses, dates, measures, money, symbols, times, words
from speech.script.reading.english.numbers import (
    DECIMAL,
    START,
    WHOLE,
    cardinal,
    decimal,
    digits,
    ordinal,
    plural,
    year,
)
from speech.script.reading.rules import (
    AMOUNT,
    BLANK,
    BLANKS,
    NUMBER,
    TIME,
    followed,
    preceded,
    rule,
    word_rule,
)

_LONGEST_BARE_NUMBER = 9  # digits; anything longer without commas is an identifier


def _number(found: re.Match[str]) -> str:
    written = found[0]
    if not written.isdecimal():
        return decimal(written)
    is_round = written.endswith("000") and len(written) < 16
    if (written[0] == "0" and len(written) > 1) or (len(written) > _LONGEST_BARE_NUMBER and not is_round):
        return digits(written)
    if preceded(found, r"#|\w*[A-Za-z]-?") or followed(found, r"[A-Za-z]"):  # part of a name or a code
        if len(written) > 4:
            return digits(written)
        if len(written) > 2:
            return year(int(written))
    return cardinal(int(written))


def _scientific(found: re.Match[str]) -> str:
    return f"{decimal(found[1])} times ten to the power of {'minus ' * (found[2] == '-')}{cardinal(int(found[3]))}"


def _power_of_ten(found: re.Match[str]) -> str:
    power = f"ten {symbols.power(found[2])}"
    return f"{decimal(found[1])} times {power}" if found[1] else power


def _dash(found: re.Match[str]) -> str | None:
    """Between two quantities a dash is a range or a score, except in a sum or a code such as 12-34-56."""
    text, (start, end) = found.string, found.span()
    is_spaced = text[start - 1] == " "
    left, right = text[start - 1 - is_spaced], text[end + is_spaced]
    if followed(found, rf" ?[{BLANK}]+ ?=") or (
        is_spaced and preceded(found, r"(?:what is|what's|=) \x04+ ")
    ):
        return "minus"
    if is_spaced and left != right and (left != NUMBER or found[0] == "—"):
        return None
    in_a_chain = left == NUMBER and (
        preceded(found, r"\x04+-\x04+|\w+-\x04+") or followed(found, r"\x04+-\x04")
    )
    return "" if in_a_chain and not preceded(found, r"(?:ages|pages|mid)-\x04+") else "to"


RULES = (
    *addresses.LINK_RULES,
    *dates.DATE_RULES,
    *addresses.NUMBER_RULES,
    *money.MONEY_RULES,
    *times.TIME_RULES,
    dates.WEEKDAY_RULE,
    addresses.VERSION_RULE,
    dates.DECADE_RULE,
    rule(rf"{START}(?<!\w)({DECIMAL})[eE]([+-]?)(\d{{1,3}})\b", _scientific, NUMBER),
    rule(
        rf"{START}(?:({DECIMAL}) ?[×x*·] ?)?10(\^-?\d{{1,3}}(?!\d)|⁻?[⁰¹²³⁴-⁹]{{1,3}})", _power_of_ten, AMOUNT
    ),
    rule(r"(?<=\x03 )m(?=/s\b|[ .,]|$)", "meters", AMOUNT, needs=AMOUNT),
    rule(r"\b50-50\b", "fifty-fifty"),
    rule(r"(?<=\bUTC|\bGMT)-(?=[\d\x01])", "minus", needs="-"),
    rule(r"(?<=\x01)\.(\d{1,3})(?!\d)", lambda m: f"point {digits(m[1])}", TIME),
    rule(r"\b(\d\d)(ers)\b", lambda m: cardinal(int(m[1])).removesuffix("e") + m[2]),
    rule(r"(?<=\b[QH]\d)[-–](?=[QH]\d)", " to "),
    rule(r"\b401\(k\)", "four oh one K"),
    *measures.MEASURE_RULES,
    symbols.POWER_RULE,
    *words.WORD_RULES,
    rule(
        rf"{START}({WHOLE})(?i:st|nd|rd|th)(s?)\b",
        lambda m: ordinal(int(m[1].replace(",", ""))) + m[2],
        NUMBER,
    ),
    *dates.YEAR_RULES,
    rule(
        rf"{START}(?<!\w)({DECIMAL})[x×](?![\w])(?! ?[-+=\d\x03])", lambda m: f"{decimal(m[1])} times", NUMBER
    ),
    rule(r"(?<![\w.])(\d\d?)'s\b", lambda m: plural(cardinal(int(m[1]))), NUMBER),
    rule(rf"{DECIMAL}|\d{{1,40}}", _number, NUMBER),
    word_rule(
        r"(?<=[\x01-\x04])(?:--|[-–—])(?=[\x01-\x04])|(?<=[\x01-\x04] )[-–—](?= [\x01-\x04])",
        _dash,
        needs=BLANKS,
    ),
    word_rule(rf"(?<![\w{BLANK})%.,!?-])[-–](?=[\x03\x04])", "minus", needs=BLANKS),
    word_rule(
        r"(?<=\x04)[/:](?=\x04)|(?<=\x02)/(?=[\x02\x04])",
        lambda m: "slash" if m[0] == "/" else "to",
        needs=BLANKS,
    ),
    word_rule(r"(?<=[\x01-\x04]),(?=[\x01-\x04])", ", ", needs=BLANKS),
    *symbols.SYMBOL_RULES,
)
