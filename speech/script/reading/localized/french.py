"""French: a noun stays singular below two, and "de" loses its vowel."""

import re

from speech.script.reading.localized.grammar import Match, Noun, nouns
from speech.script.reading.localized.romance import Romance
from speech.script.reading.rules import DATE, TIME, Rule, phrase, roman_value, rule, word_rule
from speech.script.tables import listed, table


class French(Romance):
    code, point, minus, plus, to, conjunction, of = "fr", "virgule", "moins", "plus", "à", "et", "de "
    per, halves, half_more, last_regnal_ordinal = "par", ("un demi", "une demi"), "et demi", 1
    labels = "chapitre page tome acte partie article numéro étape"
    phone_cues = "tél|appel"
    currencies = nouns(
        "€ EUR euros=euro|euros; $ USD US$ dollars=dollar|dollars; £ GBP=livre|livres/f; ¥ JPY=yen|yens; "
        "CHF=franc suisse|francs suisses; CAD=dollar canadien|dollars canadiens; ₽ RUB=rouble|roubles"
    )
    hundredths = nouns("euro=centime|centimes; dollar=cent|cents; livre=penny|pence")
    units = nouns(
        "%=pour cent; °=degré|degrés; °C=degré Celsius|degrés Celsius; "
        "°F=degré Fahrenheit|degrés Fahrenheit; "
        "mm=millimètre|millimètres; cm=centimètre|centimètres; m=mètre|mètres; km=kilomètre|kilomètres; "
        "m²=mètre carré|mètres carrés; km²=kilomètre carré|kilomètres carrés; mg=milligramme|milligrammes; "
        "g=gramme|grammes; kg=kilogramme|kilogrammes; ml=millilitre|millilitres; cl=centilitre|centilitres; "
        "l L=litre|litres; km/h=kilomètre par heure|kilomètres par heure; h=heure|heures/f; "
        "min=minute|minutes/f; "
        "s=seconde|secondes/f; kW=kilowatt|kilowatts; kWh=kilowattheure|kilowattheures; "
        "Mo=mégaoctet|mégaoctets; Go=gigaoctet|gigaoctets"
    )
    scales = nouns(
        "k=mille; M million millions=million|millions; Md Mds milliard milliards=milliard|milliards"
    )
    months = listed("janvier février mars avril mai juin juillet août septembre octobre novembre décembre")
    symbols = table("&=et; +=plus; %=pour cent; ×=fois; €=euros; :=à") | {"=": "égale"}
    link_symbols = table(".=point; /=slash; @=arobase; -=tiret; _=tiret bas; :=deux-points")
    fractions = table(
        "½=un demi; 1/2=un demi; ¼=un quart; 1/4=un quart; ¾=trois quarts; 3/4=trois quarts; "
        "1/3=un tiers; 2/3=deux tiers"
    )
    feminine = (
        r"(?:\w+(?:tion|sion|[^cmsl]ée|té|ette|elle|ance|ence|ure|ie|ine|ière|ise|ille|aison)|heure|"
        r"minute|seconde|"
        r"personne|femme|page|pomme|place|tasse|cuillère|chambre|table|ville|nuit|fois|pièce|boîte|livre|"
        r"tonne|voix)s?"
    )
    not_nouns = "et ou à de d sur en par pour dans au du est sont le la les"

    def agreeing(self, number: int, gender: str, before: str) -> str:
        return re.sub(r"\bun$", "une", self.cardinal(number)) if gender == "f" else self.cardinal(number)

    def counted(self, whole: int, part: str, noun: Noun, before: str = "") -> str:
        return super().counted(whole, part, Noun(noun.forms[:1], noun.gender) if whole < 2 else noun, before)

    def after_scale(self, noun: Noun) -> str:
        if noun.forms[0] == "pour cent":
            return noun.forms[0]
        return ("d'" if noun.forms[-1][0] in "aeiouh" else "de ") + noun.forms[-1]

    def day(self, number: int, before: str) -> str:
        return "premier" if number == 1 else self.cardinal(number)

    def ordinal(self, number: int) -> str:
        return super().ordinal(number).replace("vingtsième", "vingtième").replace("centsième", "centième")

    def time(self, hour: int, minute: int, before: str) -> str:
        return phrase(
            self.counted(hour, "", self.units["h"]), self.agreeing(minute, "f", "") if minute else ""
        )

    def _millions_of(self, found: Match) -> str:
        return f"{self.cardinal(int(re.sub('[ .]', '', found[1])))} d'{found[2]}"

    def _suffixed(self, found: Match) -> str | None:
        if found[1] in ("L", "C", "D", "M", "V") or (found[1] == "I" and found[2] not in ("er", "re")):
            return None  # Le, Ce, De, Me
        number = int(found[1]) if found[1].isdecimal() else roman_value(found[1])
        return "première" if number == 1 and found[2].endswith("re") else self.ordinal(number)

    def own_rules(self) -> tuple[Rule, ...]:
        return (
            rule(r"(?<![\d.,])([01]?\d|2[0-4]) ?h ?([0-5]\d)(?!\d)", self._hours, TIME),
            word_rule(r"(?<![\w.,])([1-9]\d{0,3}|[IVX]{1,6})(er|ère|re|ème|eme|e|ᵉ)\b", self._suffixed, DATE),
            rule(
                r"(?<![\d.,])([1-9]\d{0,2}(?:[ .]\d{3})?[ .]000[ .]000) (?!en |ou |et |est |au )([aeéiouh]\w{2,30})",
                self._millions_of,
            ),
        )
