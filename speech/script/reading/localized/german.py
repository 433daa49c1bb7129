"""German: years in hundreds, ordinals written with a dot, and "ein" before a noun."""

import re

from speech.script.reading.localized.grammar import Grammar, Match, nouns, word_after, word_before
from speech.script.reading.rules import DATE, TIME, Rule, followed, preceded, roman_value, rule, word_rule
from speech.script.tables import listed, table

_DATIVE = listed("mit nach vor seit von zu bei aus in ab")
_FEMININE = re.compile(r".*(?:[^g]e|ung|heit|keit|schaft|ion|tät|ur|ik|Person|Nacht|Stadt|Frau|Zahl|zeit)")
_YEAR_CUES = (
    r"(?:jahre?s?|seit|bis|ab|von|vor|nach|um|anno|ende|anfang|mitte|sommer|winter|herbst|frühjahr|im \w+) "
)
_WEAK = listed("am im vom zum zur beim dem den des ab bis seit und")


class German(Grammar):
    code, point, minus, plus, to, conjunction = "de", "Komma", "minus", "plus", "bis", "und"
    per, halves, half_more = "pro", ("ein halber", "eine halbe"), "einhalb"
    labels = "kapitel seite teil band nummer absatz artikel gleis zimmer raum platz schritt punkt akt klasse"
    phone_cues = "tel|ruf"
    currencies = nouns(
        "€ EUR Euro=Euro; $ USD US$ Dollar=Dollar; £ GBP=Pfund; CHF Fr. Franken=Franken; ¥ JPY=Yen; "
        "₽ RUB=Rubel"
    )
    hundredths = nouns("Euro Dollar=Cent; Pfund=Penny|Pence; Franken=Rappen")
    units = nouns(
        "%=Prozent; °=Grad; °C=Grad Celsius; °F=Grad Fahrenheit; mm=Millimeter; cm=Zentimeter; m=Meter; "
        "km=Kilometer; m² qm=Quadratmeter; km²=Quadratkilometer; m³=Kubikmeter; mg=Milligramm; g=Gramm; "
        "kg=Kilogramm; t=Tonne|Tonnen/f; ml=Milliliter; l L=Liter; km/h=Kilometer pro Stunde; "
        "h Std.=Stunde|Stunden/f; min Min.=Minute|Minuten/f; s Sek.=Sekunde|Sekunden/f; kW=Kilowatt; W=Watt; "
        "kWh=Kilowattstunde|Kilowattstunden/f; V=Volt; MB=Megabyte; GB=Gigabyte; TB=Terabyte; EL=Esslöffel; "
        "TL=Teelöffel; ct=Cent; Uhr=Uhr"
    )
    scales = nouns(
        "Tsd.=tausend; Mio. Mio Million Millionen=Million|Millionen/f; "
        "Mrd. Mrd Milliarde Milliarden=Milliarde|Milliarden/f"
    )
    months = listed("Januar Februar März April Mai Juni Juli August September Oktober November Dezember")
    symbols = table("&=und; +=plus; %=Prozent; §=Paragraf; ×=mal; €=Euro; :=zu") | {"=": "gleich"}
    link_symbols = table(".=Punkt; /=Schrägstrich; @=at; -=Bindestrich; _=Unterstrich; :=Doppelpunkt")
    fractions = table(
        "½=einhalb; 1/2=einhalb; ¼=ein Viertel; 1/4=ein Viertel; ¾=drei Viertel; 3/4=drei Viertel; "
        "1/3=ein Drittel; 2/3=zwei Drittel"
    )

    def cardinal(self, number: int) -> str:
        return super().cardinal(number).replace("einstausend", "eintausend")

    def agreeing(self, number: int, gender: str, before: str) -> str:
        if number != 1:
            return self.cardinal(number)
        if before in _DATIVE:
            return "einer" if gender == "f" else "einem"
        return "eine" if gender == "f" else "ein"

    def gender_of(self, word: str) -> str:
        return "" if not word.istitle() else "f" if _FEMININE.fullmatch(word) else "m"

    def decimal(self, whole: int, part: str) -> str:
        return f"{self.cardinal(whole)} Komma {self.digits(part)}"

    def day(self, number: int, before: str) -> str:
        return self.ordinal(number) + (
            "" if before in ("der", "die", "das") else "n" if before in _WEAK else "r"
        )

    def year(self, number: int) -> str:
        if not 1100 <= number < 2000:
            return self.cardinal(number)
        return f"{self.cardinal(number // 100)}hundert{self.cardinal(number % 100) if number % 100 else ''}"

    def time(self, hour: int, minute: int, before: str) -> str:
        return f"{self.agreeing(hour, 'm', '')} Uhr" + (f" {self.cardinal(minute)}" if minute else "")

    def and_a_half(self, whole: int) -> str:
        return self.agreeing(whole, "m", "") + self.half_more

    def _ruler(self, found: Match) -> str | None:
        name = word_before(found)
        if name in self.labels.split() or not preceded(found, r"(?-i:[A-Z])\w+ "):
            return None
        article = "die" if name.endswith(("a", "beth")) else "der"
        return f"{article} {self.ordinal(roman_value(found[1])).capitalize()}"

    def own_rules(self) -> tuple[Rule, ...]:
        return (
            rule(
                r"(?<![\d.,])([01]?\d|2[0-4])(?:\.([0-5]\d))? Uhr\b",
                lambda m: self.time(int(m[1]), int(m[2] or 0), ""),
                TIME,
            ),
            rule(r"(?<![\d.,])(3[01]|[12]\d|0?[1-9])\.(1[0-2]|0?[1-9])\.(?!\d)", self._short_date, DATE),
            rule(r"(?<![\d.,])([1-9]\d{0,2})\.(?= \w|[-–]\d)", self._ordinal, DATE),
            rule(r"(?<![\d.,])(1[1-9]\d\d|[2-9]0)(er)?(?!\w|[.,]\d)", self._year, DATE),
            word_rule(r"(?<= )([IVX]{1,5})\.(?= [a-zäöü]|,|$)", self._ruler, needs="IVX"),
            rule(
                r"(?<![\w.,])([1-9]\d{0,2})(?:-(?=[a-zäöü]{3})|(?=fach|mal)|(x)\b)([a-zäöüß]{0,30})",
                lambda m: self.agreeing(int(m[1]), "m", "") + ("mal" if m[2] else m[3]),
            ),
            rule(r"\b([A-ZÄÖÜ][a-zäöüß]{2,30})str\.(?= ?\d)", lambda m: f"{m[1]}straße"),
            rule(r"(?<=\d, )\d{5}(?= [A-ZÄÖÜ])", lambda m: self.digits(m[0])),
            rule(r"(?<=\d),[-–]{1,2}(?= ?(?:€|Euro))|(?<=\d),[-–]{1,2}(?!\d)", ""),
        )

    def _short_date(self, found: Match) -> str:
        return self.date(int(found[1]), int(found[2]), None, word_before(found))

    def _ordinal(self, found: Match) -> str | None:
        before, after = word_before(found), word_after(found)
        if not before and after not in self.months:
            return None  # the number of a list item
        is_oblique = preceded(
            found, r"(?:in|an|auf|mit|bei|von|seit|nach|aus|zu) der |\w+e[mn] |(?:sein|ihr|mein)er "
        )
        if preceded(found, r"(?:seine|ihre|meine|unsere|jede[rs]?|ins) "):
            before = "die"
        return self.day(int(found[1]), "am" if is_oblique or preceded(found, r"\d\.[-–]") else before)

    def _year(self, found: Match) -> str | None:
        is_likely = preceded(found, _YEAR_CUES) or (int(found[1]) > 1900 and int(found[1]) % 50)
        counts = followed(found, r" ?(?:[€$%]|Euro|Dollar|Meter|k?[mg]\b)") or (
            followed(found, " [A-ZÄÖÜ]") and not is_likely
        )
        if not found[2] and (len(found[1]) == 2 or counts or preceded(found, r"[€$] ?")):
            return None
        return self.year(int(found[1])) + (found[2] or "")
