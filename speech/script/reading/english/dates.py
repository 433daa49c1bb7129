"""Dates, weekdays, years and decades."""

import re

from speech.script.abbreviations import MONTHS, WEEKDAYS
from speech.script.reading.english.numbers import START, cardinal, ordinal, pair, plural, year
from speech.script.reading.rules import DATE, either, followed, phrase, preceded, rule, word_rule

_NAMES = list(MONTHS.values())[:12]
_MONTH = (
    rf"\b(?P<month>{either([*_NAMES, *map(str.upper, _NAMES)])}|(?:{either(MONTHS.keys() - {'May'})})\b\.?)"
)
_DAY = r"(?:3[01]|[12]\d|0?[1-9])"
_TH = "(?:st|nd|rd|th)"
_DAYS = rf"(?P<day>{_DAY})(?P<th>{_TH})?(?:(?P<link>[-–]| – | (?:to|and|through|or) )(?P<last>{_DAY}){_TH}?)?"
_YEAR = r"(?P<year>[12]\d{3})(?!\d)"
_NOT_A_COUNT = r"(?![\w%]|[.,:]\d| ?[ap]\.?m\b)"
_WEEKDAY = rf"(?:{either(WEEKDAYS)})"

# Words that end in s without being plural nouns, so the number before them counts nothing.
_NOT_PLURAL = (
    "is|was|has|as|his|its|this|us|does|marks|seems|looks|remains|brings|begins|starts|ends|shows|says|"
    "comes|means|feels|promises|includes|continues|onwards|afterwards|versus|plus|across|unless|thanks"
)
COUNTED = (
    rf" (?!(?:{_NOT_PLURAL})\b)(?:[a-z]+[a-rt-z]s|people|men|women|children|feet|staff|more|per|percent)\b"
)
_SURELY_A_YEAR = (
    r"(?:since|until|till|circa|ca?\.|year|during|early|late|mid|born|fiscal|FY|AD|©|copyright|"
    r"spring|summer|autumn|fall|winter|class of|Q[1-4])[ -]?"
)
_MAYBE_A_YEAR = (
    r"(?:in|from|by|of|before|after|between|to|and|around|the|its|their|his|her|our|a|through|\w+'s) "
)
_SURELY_A_COUNT = (
    r"(?:about|over|under|than|nearly|almost|approximately|roughly|exactly|only|"
    r"totals?(?: of| is)?|scored?|counted|sold|(?:answer|result|sum|count|value|size|limit|number) (?:is|was|of)|"
    r"number|costs?|paid|(?:price|total|count|score|quantity|amount):|equals|plus|minus|times) |[=+×*#] ?"
)


def _month(found: re.Match[str]) -> str:
    return MONTHS[found["month"][:3].title()]


def _days(found: re.Match[str], article: str = "") -> str:
    spoken = article + ordinal(int(found["day"]))
    if not found["last"]:
        return spoken
    link = found["link"].strip(" -–") or "to"
    return f"{spoken} {link} {article}{ordinal(int(found['last']))}"


def _year_after(found: re.Match[str]) -> str:
    return f"{found['comma']}\t{year(int(found['year']))}" if found["year"] else ""


def _month_first(found: re.Match[str]) -> str | None:
    if not (found["th"] or found["year"]) and preceded(found, "in ") and followed(found, COUNTED):
        return None
    return phrase(_month(found), _days(found)) + _year_after(found)


def _day_first(found: re.Match[str]) -> str:
    article = "" if preceded(found, "the ") else "the "
    return phrase(f"{_days(found, article)} of", _month(found)) + _year_after(found)


def _lone_month(found: re.Match[str]) -> str | None:
    any_month = f"(?:{either([*MONTHS, *_NAMES])})"
    in_range = preceded(found, rf"{any_month}[-–]") or followed(found, rf"[-–](?:{any_month}\b|\x02)")
    is_a_name = found[0] == "Jan" and not preceded(found, "in ")
    return (
        _month(found)
        if in_range or (preceded(found, "(?:in|since|until|from|to|by) ") and not is_a_name)
        else None
    )


def _date(month: int, day: int, written_year: str) -> str | None:
    if not (1 <= month <= 12 and 1 <= day <= 31):
        return None
    spoken = f"{_NAMES[month - 1]} {ordinal(day)}"
    if not written_year:
        return spoken
    return f"{spoken}, {(year if len(written_year) == 4 else pair)(int(written_year))}"


def _numeric(found: re.Match[str]) -> str | None:
    """The month comes first, as in the US, unless that is impossible or the parts are dotted."""
    month, day = int(found[1]), int(found[3])
    if found[2] != "/" and len(found[4]) == 2:
        return None
    return _date(day, month, found[4]) if month > 12 or found[2] == "." else _date(month, day, found[4])


def _month_and_day(found: re.Match[str]) -> str | None:
    is_date = preceded(
        found, r"(?:on|due|until|dated|expires|\w+day,?|(?:birthday|date|deadline)(?: is|:)) "
    ) and not followed(found, r" (?:of|cups?)\b")
    return _date(int(found[1]), int(found[2]), "") if is_date else None


def _year(found: re.Match[str]) -> str | None:
    number = int(found[0])
    if preceded(found, _SURELY_A_YEAR) or followed(found, r" ?(?:BCE?|AD|CE|B\.C|A\.D)\b"):
        return year(number)
    if preceded(found, _SURELY_A_COUNT):
        return None
    if followed(found, COUNTED):
        is_year = (
            number > 1900 and number % 100 and preceded(found, r"(?:in|the|its|their|our|his|her|\w+'s) ")
        )
        return year(number) if is_year else None
    is_year = number >= 1400 or preceded(found, _MAYBE_A_YEAR) or followed(found, r"\)| (?:was|saw)\b")
    return year(number) if is_year else None


def _years(found: re.Match[str]) -> str | None:
    first, last = int(found[1]), int(found[3])
    if followed(found, COUNTED) and (first < 1900 or first % 50 == last % 50 == 0):
        return None
    if len(found[3]) == 2:
        return f"{year(first)} to {pair(last)}" if last > first % 100 or last == 0 else None
    return f"{year(first)} {'slash' if found[2] == '/' else 'to'} {year(last)}"


def _decade(found: re.Match[str]) -> str | None:
    digits = found["decade"]
    is_age = preceded(found, r"(?:the|his|her|their|my|your|our|early|late|mid|low|high|upper|and|or)[ -]")
    if len(digits) == 2 and not (is_age or "'" in found[0] or followed(found, r" (?:music|style|and \d)")):
        return None if int(digits) <= 60 else plural(cardinal(int(digits)))
    if digits in ("100", "1000"):
        return plural(cardinal(int(digits))).removeprefix("one ")
    return "two thousands" if digits == "00" else plural(year(int(digits)))


def _weekday(found: re.Match[str]) -> str | None:
    in_date = followed(found, r",? (?:\x02|\x01|\d)") or followed(
        found, rf"(?: ?[-–/&,] ?| to | and ){_WEEKDAY}\b"
    )
    if in_date or preceded(found, rf"{_WEEKDAY}\.?(?: ?[-–/&,] ?| to | and )"):
        return WEEKDAYS[found[1]]
    return (
        WEEKDAYS[found[1]] if found[1] not in ("Sun", "Sat", "Wed", "Mon") or preceded(found, "on ") else None
    )


DATE_RULES = (
    rule(
        r"(?<![\d/.-])([12]\d{3})([-/.])(\d\d?)\2(\d\d?)(?![\d/]|\.\d)",
        lambda m: _date(int(m[3]), int(m[4]), m[1]),
        DATE,
    ),
    rule(r"(?<=\x02)T(?=\d\d:)", " at "),
    rule(r"(?<![\w/.-])(\d\d?)([-/.])(\d\d?)\2([12]\d{3}|\d\d)(?![\d/]|\.\d)", _numeric, DATE),
    rule(r"(?<![\w/.-])(\d\d?)/(\d\d?)(?![\d/])", _month_and_day, DATE),
    rule(
        rf"(?<![\w.,:$]){_DAYS}(?: of |[ -]){_MONTH}(?!\w| {_DAY}\b)(?:(?P<comma>,?)[ -]{_YEAR})?",
        _day_first,
        DATE,
    ),
    rule(rf"{_MONTH} (?:the )?{_DAYS}{_NOT_A_COUNT}(?:(?P<comma>,?) {_YEAR})?", _month_first, DATE),
    rule(rf"{_MONTH}(?P<comma>,?) {_YEAR}", lambda m: _month(m) + _year_after(m), DATE),
    word_rule(rf"{_MONTH}(?!\w)", _lone_month, DATE, needs="JFMASOND"),
)
WEEKDAY_RULE = word_rule(rf"\b({_WEEKDAY})\b\.?", _weekday, DATE, needs="MTWFS")
DECADE_RULE = rule(r"(?<![\w.,$])'?(?P<decade>[12]\d\d0|100|\d0)'?s\b", _decade, DATE)
YEAR_RULES = (
    rule(rf"{START}(1\d{{3}}|20\d\d)([-–—/]| [-–] )(1\d{{3}}|20\d\d|\d\d)(?![\d-]|[.,]\d)", _years, DATE),
    rule(rf"{START}(?<![^\w]-)(?:1\d{{3}}|20\d\d|2100)(?![\d+]|[.,]\d)", _year, DATE),
    rule(rf"{START}[1-9]\d\d(?= ?(?:BCE?|AD|CE)\b)", lambda m: year(int(m[0])), DATE),
    rule(r"(?:(?<![\w'])|(?<=Q\d))'(\d\d)(?![\w'])", lambda m: pair(int(m[1])), DATE),
)
