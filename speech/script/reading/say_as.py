"""Rewrites the content of <say-as> into a form that the reading rules can take only one way."""

import re

from speech.script.abbreviations import MONTHS
from speech.script.languages import READ_IN_FULL, language_name
from speech.script.reading.english import numbers
from speech.script.reading.english.addresses import SYMBOL_NAMES
from speech.script.reading.localized.rules import GRAMMARS
from speech.script.reading.rules import ROMAN, roman_value
from system.errors import Refusal, invalid

_SPELLED = ("characters", "spell-out", "verbatim", "letters")
_READ_AS_USUAL = ("currency", "unit", "measure", "fraction", "time", "address", "name", "interjection")
_KINDS = (*_SPELLED, "digits", "cardinal", "number", "ordinal", "date", "telephone", *_READ_AS_USUAL)


def in_plain_form(value: str, kind: str, format: str, language: str) -> str:
    if kind == "number" and format in ("ordinal", "digits", "telephone"):
        kind = format
    if kind in _SPELLED:
        return _spelled(value, language)
    if kind in ("digits", "number_digit", "telephone"):
        groups = re.findall(r"\+|[^\W_]+", value)
        if not re.search(r"\d", value) or (kind != "telephone" and not "".join(groups).isdigit()):
            raise _needs(kind, "digits", value)
        return ", ".join(_spelled(group, language) for group in groups).replace("plus,", "plus")
    if kind in ("cardinal", "number", "ordinal"):
        return _number(value, kind, language)
    if kind == "date":
        return _date(value, format, language)
    if kind in _READ_AS_USUAL:
        return value
    raise invalid(f"Unsupported <say-as interpret-as={kind[:40]!r}>. Use: {', '.join(_KINDS)}.")


def _needs(kind: str, what: str, value: str) -> Refusal:
    return invalid(f"<say-as interpret-as='{kind}'> needs {what}, not {value[:40]!r}.")


def _spelled(value: str, language: str) -> str:
    characters = [
        character.upper() if character.isascii() else character for character in value.replace(" ", "")
    ]
    if language != "en":
        return " ".join(characters)
    # Without the comma, engines say the letter A as the article.
    return " ".join({**SYMBOL_NAMES, "A": "A,"}.get(one, one) for one in characters).removesuffix(",")


def _number(value: str, kind: str, language: str) -> str:
    if re.fullmatch(ROMAN, value):
        value = str(roman_value(value))
    if kind != "ordinal":
        if not re.fullmatch(r"[+-]?\d[\d., ]*", value):
            raise _needs(kind, "a number", value)
        if not re.fullmatch(r"\d{1,15}", value) or language not in READ_IN_FULL:
            return value
        return numbers.cardinal(int(value)) if language == "en" else GRAMMARS[language].cardinal(int(value))
    whole = re.fullmatch(r"(\d{1,15})(?:st|nd|rd|th|\.)?", value.replace(",", ""))
    if not whole:
        raise _needs(kind, "a whole number", value)
    if language == "en":
        return numbers.ordinal(int(whole[1]))
    if language in READ_IN_FULL and 0 < int(whole[1]) < 100:
        return GRAMMARS[language].ordinal(int(whole[1]))
    raise invalid(f"<say-as> cannot say this ordinal in {language_name(language)}. Write it as a word.")


def _date(value: str, format: str, language: str) -> str:
    fields = re.findall(r"\d+", value)
    if not format or re.search(r"[^\W\d]", value) or language not in READ_IN_FULL:
        return value
    if value.isdecimal() and len(format) == len(value) > 3:  # yyyymmdd
        fields = [value[slice(*part.span())] for part in re.finditer("y+|m+|d+", format)]
    order = [part[0] for part in re.findall("y+|m+|d+", format)]
    if not len(fields) == len(order) == len(set(order)) or any(len(field) > 4 for field in fields):
        raise _needs("date", f"a date in the order {format[:20]}", value)
    date = dict(zip(order, map(int, fields), strict=True))
    if not (1 <= date.get("m", 1) <= 12 and 1 <= date.get("d", 1) <= 31):
        raise _needs("date", f"a date in the order {format[:20]}", value)
    day, month, year = date.get("d"), date.get("m"), date.get("y")
    if language != "en":
        return GRAMMARS[language].date(day, month, year, "")
    name = list(MONTHS.values())[month - 1] if month else ""
    spoken = f"{name} {numbers.ordinal(day)}," if day else name
    return f"{spoken} {'' if year is None else numbers.year(year)}".strip(", ")
