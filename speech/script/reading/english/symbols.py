"""Symbols: mathematics, Greek letters and what is left of markup."""

import re
import unicodedata

from speech.script.reading.english.numbers import cardinal
from speech.script.reading.rules import BLANK, BLANKS, either, followed, preceded, word_rule
from speech.script.tables import table

_SYMBOLS = table(
    "&=and; +=plus; ±=plus or minus; +/-=plus or minus; ×=times; ÷=divided by; ≈=is approximately; %=percent; "
    "≠=is not equal to; ≤=is less than or equal to; ≥=is greater than or equal to; @=at; °=degrees; "
    "§=section; §§=sections; ¶=paragraph; ©=copyright; №=number; √=the square root of; ∞=infinity; "
    "²=squared; ³=cubed; →=to; ->=to; ➡=to; ➔=to; ➜=to; ⇒=so; ↔=and; ↑=up; ↓=down; ∑=the sum of; ♯=sharp; ♭=flat; "
    "&&=and; ||=or; ++=plus plus; $=dollars; €=euros; £=pounds; ¥=yen"
) | {
    "=": "equals",
    "==": "equals",
    "===": "equals",
    "!=": "is not equal to",
    "<=": "is less than or equal to",
    ">=": "is greater than or equal to",
    "=>": "to",
    "+=": "plus equals",
}
_TEX = table(
    "frac=; dfrac=; text=; left=; right=; times=times; cdot=times; div=divided by; pm=plus or minus; infty=infinity; "
    "sqrt=the square root of; approx=is approximately; neq=is not equal to; leq=is less than or equal to; "
    "geq=is greater than or equal to; sum=the sum of; int=the integral of"
)
_GREEK = "".join(map(chr, range(ord("Α"), ord("ω") + 1)))


def _greek(found: re.Match[str]) -> str:
    names = (unicodedata.name(letter).split()[-1].lower() for letter in found[0])
    return " ".join(names).replace("lamda", "lambda")


def _times(found: re.Match[str]) -> str:
    is_a_sum = followed(found, rf" ?[{BLANK}]+ ?[=?+]| [{BLANK}]+ (?:is\b|equals)") or preceded(
        found, rf".*[=+] ?[{BLANK}]+ ?"
    )
    return "times" if found[0] == "*" or is_a_sum else "by"


def _symbol(found: re.Match[str]) -> str:
    if found[0] == "×" and followed(found, rf" ?[{BLANK}]"):
        return _times(found)
    if found[0] == "$" and followed(found, "[A-Za-z{(]"):
        return "dollar"
    if found[0] == "≈" and not preceded(found, rf"(?:\w|[{BLANK}]+) ?"):
        return "about"
    return " " * preceded(found, r"\w*[)\"']") + _SYMBOLS[found[0]] + " " * followed(found, r"[(\"'-]")


def _comparison(found: re.Match[str]) -> str:
    words = "less than" if found[0] == "<" else "greater than"
    is_statement = preceded(found, rf"(?:[a-z]|[{BLANK}]+) ?")
    if found[0] == ">" and followed(found, " [A-Z][a-z]"):
        return ","  # a path through menus
    return f" is {words} " if is_statement else f" {words} "


def power(written: str) -> str:
    exponent = int(unicodedata.normalize("NFKC", written).lstrip("^").replace("−", "-"))
    named = {2: "squared", 3: "cubed"}.get(exponent)
    return named or f"to the power of {'minus ' * (exponent < 0)}{cardinal(abs(exponent))}"


POWER_RULE = word_rule(
    r"(?<=[\w)])(?:\^-?\d{1,4}(?!\d)|(?:⁻|(?<![a-z]{3}))[⁰¹²³⁴-⁹]{1,4})",
    lambda m: power(m[0]),
    needs="^⁰¹²³⁴⁵⁶⁷⁸⁹",
)
SYMBOL_RULES = (
    word_rule(r"(?<=\b[A-G])#(?!\w)", "sharp", needs="#"),
    word_rule(rf"#(?= ?[{BLANK}])", "number", needs="#"),
    word_rule(rf"~(?= ?[{BLANK}])", "about", needs="~"),
    word_rule(rf"(?<=[{BLANK}])[*x](?=[{BLANK}])|(?<=[{BLANK}] )[*x](?= [{BLANK}])", _times, needs=BLANKS),
    word_rule(r"(?<=\b[a-zA-Z] )\*(?= \w)|(?<=\b[a-zA-Z])\*(?=[a-zA-Z]\b)", "times", needs="*"),
    word_rule(r"\\([a-z]{2,6})\b", lambda m: _TEX.get(m[1]), needs="\\"),
    word_rule(either(_SYMBOLS), _symbol, needs="".join(_SYMBOLS)),
    word_rule(
        rf"(?<= )[<>](?= )|(?<![A-Za-z]{{2}})[<>](?=[{BLANK}])|(?<=\b[a-z])[<>](?=[a-z]\b)",
        _comparison,
        needs="<>",
    ),
    word_rule(rf"(?<=[{BLANK}] )/(?= [{BLANK}])", "divided by", needs="/"),
    word_rule(r"\.(?<=[\w)][a-z)]\.)(?=[a-z_]{2})", "dot"),
    word_rule(r"(?<![Α-ω])[Α-ΡΣ-Ωα-ω]{1,2}(?![Α-ω])", _greek, needs=_GREEK),
    word_rule(
        r"[₀-₉]{1,3}", lambda m: cardinal(int(unicodedata.normalize("NFKC", m[0]))), needs="₀₁₂₃₄₅₆₇₈₉"
    ),
    word_rule(r"(?<= )[|•·](?= )", ",", needs="|•·"),
    word_rule(r"(?<=^\x04)\)|(?<=^\x04\x04)\)", ".", needs=")"),
    word_rule(r"(?<=[\x03\x04])\(", " (", needs="("),
    word_rule(r"(?<=\})\{", lambda m: " over " if preceded(m, r"\x00{5,6}\{.*\}") else None, needs="{"),
    word_rule(r"\(\)|[*_|^~\\<>{}•·†‡#]+", "", needs="(*_|^~\\<>{}•·†‡#"),
)
