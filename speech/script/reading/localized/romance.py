"""What French, Spanish, Italian and Portuguese share: numbers agree in gender with the noun that follows."""

import re

from speech.script.reading.localized.grammar import Grammar, Match, word_before
from speech.script.reading.rules import NUMBER, Rule, rule


class Romance(Grammar):
    feminine: str  # a pattern for the nouns that are, as far as their spelling tells
    not_nouns: str
    last_regnal_ordinal = 10

    def gender_of(self, word: str) -> str:
        if not word.islower() or word in self.not_nouns.split() or word in self.months:
            return ""
        return "f" if re.fullmatch(self.feminine, word) else "m"

    def bare(self, number: int, before: str, after: str) -> str:
        if number and number % 1_000_000 == 0 and after and self.gender_of(after):
            return f"{self.cardinal(number)} {self.of.strip()}"
        return super().bare(number, before, after)

    def regnal(self, number: int, name: str) -> str:
        if number > self.last_regnal_ordinal:
            return self.cardinal(number)
        return self.feminine_ordinal(number) if name.endswith(("a", "isabel")) else self.ordinal(number)

    def feminine_ordinal(self, number: int) -> str:
        return re.sub(r"o\b", "a", self.ordinal(number))

    def _marked_ordinal(self, found: Match) -> str:
        return self.feminine_ordinal(int(found[1])) if found[2] == "ª" else self.ordinal(int(found[1]))

    def _hours(self, found: Match) -> str:
        return self.time(int(found[1]), int(found[2] or 0), word_before(found))

    def own_rules(self) -> tuple[Rule, ...]:
        return (rule(r"(?<![\d.,])([1-9]\d{0,2})\.?([ºª])(?! ?[CF]\b)", self._marked_ordinal, NUMBER),)
