"""What the shared rules need to know of a language. Each language fills in the words and overrides what differs."""

import re
from dataclasses import dataclass

from num2words import num2words

from speech.script.reading.rules import Rule, phrase
from speech.script.tables import table

Match = re.Match[str]


@dataclass(frozen=True)
class Noun:
    forms: tuple[str, ...]  # the singular first
    gender: str = "m"


def nouns(entries: str) -> dict[str, Noun]:
    """Reads "sign sign=singular|plural/f; …". The plural defaults to the singular, the gender to masculine."""
    found: dict[str, Noun] = {}
    for signs, name in table(entries).items():
        forms, _, gender = name.partition("/")
        found |= dict.fromkeys(signs.split(), Noun(tuple(forms.split("|")), gender or "m"))
    return found


def word_before(found: Match) -> str:
    words = found.string[max(0, found.start() - 30) : found.start()].lower().rstrip("+-–").split()
    return words[-1].lstrip('(«"') if words else ""


def word_after(found: Match) -> str:
    word = re.compile(r" ([^\W\d]{1,30})").match(found.string, found.end())
    return word[1] if word else ""


class Grammar:
    code: str
    point: str
    minus: str
    plus: str
    to: str
    conjunction: str  # between whole units and cents
    per: str
    of = ""  # between "million" and a noun
    hundredths: dict[str, Noun]  # by currency sign
    currencies: dict[str, Noun]
    units: dict[str, Noun]
    scales: dict[str, Noun]
    months: tuple[str, ...]
    symbols: dict[str, str]  # outside links
    link_symbols: dict[str, str]
    fractions: dict[str, str]
    halves: tuple[str, str]  # before a masculine and a feminine unit
    half_more: str  # after a whole number
    labels = ""  # words after which a number counts nothing: chapter, page
    phone_cues = "tel"
    date_link = " "  # between the day, the month and the year
    decimal_comma = True

    def cardinal(self, number: int) -> str:
        """The number as it is counted, with no noun after it."""
        return str(num2words(number, lang=self.code))

    def ordinal(self, number: int) -> str:
        return str(num2words(number, lang=self.code, to="ordinal"))

    def agreeing(self, number: int, gender: str, before: str) -> str:
        """The number in front of a noun of that gender. `before` is the word that precedes it."""
        return self.cardinal(number)

    def gender_of(self, word: str) -> str:
        """The gender of the word after a number, or nothing if that is no noun."""
        return ""

    def digits(self, written: str) -> str:
        return " ".join(self.cardinal(int(digit)) for digit in written if digit.isdecimal())

    def decimal(self, whole: int, part: str) -> str:
        tail = self.cardinal(int(part)) if len(part) == 2 and part[0] != "0" else self.digits(part)
        return f"{self.cardinal(whole)} {self.point} {tail}"

    def bare(self, number: int, before: str, after: str) -> str:
        gender = self.gender_of(after) if after and before not in self.labels.split() else ""
        return self.agreeing(number, gender, before) if gender else self.cardinal(number)

    def counted(self, whole: int, part: str, noun: Noun, before: str = "") -> str:
        if part:
            return phrase(self.decimal(whole, part), noun.forms[-1])
        if whole and whole % 1_000_000 == 0:
            return phrase(self.agreeing(whole, "m", before), self.after_scale(noun))
        return phrase(self.agreeing(whole, noun.gender, before), noun.forms[0 if whole == 1 else -1])

    def after_scale(self, noun: Noun) -> str:
        return self.of + noun.forms[-1]

    def part_of(self, fraction: str, noun: Noun) -> str:
        if fraction in ("½", "1/2"):
            return phrase(self.halves[noun.gender == "f"], noun.forms[0])
        return phrase(self.fractions[fraction], self.after_scale(Noun(noun.forms[:1])))

    def and_a_half(self, whole: int) -> str:
        return f"{self.cardinal(whole)} {self.half_more}"

    def regnal(self, number: int, name: str) -> str:
        """The numeral of a ruler."""
        return self.cardinal(number)

    def day(self, number: int, before: str) -> str:
        return self.cardinal(number)

    def year(self, number: int) -> str:
        return self.cardinal(number)

    def date(self, day: int | None, month: int | None, year: int | None, before: str) -> str:
        parts = (day and self.day(day, before), month and self.months[month - 1], year and self.year(year))
        return self.date_link.join(part for part in parts if part)

    def time(self, hour: int, minute: int, before: str) -> str:
        spoken = self.agreeing(hour, "f", "")
        return f"{spoken} {self.conjunction} {self.cardinal(minute)}" if minute else spoken

    def own_rules(self) -> tuple[Rule, ...]:
        """Rules that only this language has. They run after dates and times, before amounts."""
        return ()
