"""Italian: of the numbers, only one changes with its noun."""

import re

from speech.script.reading.localized.grammar import Noun, nouns
from speech.script.reading.localized.romance import Romance
from speech.script.reading.rules import NUMBER, ROMAN, Rule, roman_value, rule, word_rule
from speech.script.tables import listed, table


class Italian(Romance):
    code, point, minus, plus, to, conjunction, of = "it", "virgola", "meno", "più", "a", "e", "di "
    per, halves, half_more, last_regnal_ordinal = "per", ("mezzo", "mezza"), "e mezzo", 99
    labels = "capitolo pagina volume atto parte articolo numero binario"
    phone_cues = "tel|chiam"
    currencies = nouns(
        "€ EUR euro=euro; $ USD US$ dollari=dollaro|dollari; £ GBP=sterlina|sterline/f; ¥ JPY=yen; "
        "CHF=franco svizzero|franchi svizzeri; ₽ RUB=rublo|rubli"
    )
    hundredths = nouns("euro dollaro=centesimo|centesimi; sterlina=penny|pence")
    units = nouns(
        "%=per cento/n; °=grado|gradi; °C=grado Celsius|gradi Celsius; °F=grado Fahrenheit|gradi Fahrenheit; "
        "mm=millimetro|millimetri; cm=centimetro|centimetri; m=metro|metri; km=chilometro|chilometri; "
        "m² mq=metro quadrato|metri quadrati; km²=chilometro quadrato|chilometri quadrati; g=grammo|grammi; "
        "mg=milligrammo|milligrammi; kg=chilogrammo|chilogrammi; ml=millilitro|millilitri; l L=litro|litri; "
        "km/h=chilometro orario|chilometri orari; h=ora|ore/f; min=minuto|minuti; s=secondo|secondi; "
        "kW=chilowatt; kWh=chilowattora; MB=megabyte; GB=gigabyte"
    )
    scales = nouns("mila=mille; mln milione milioni=milione|milioni; mld miliardo miliardi=miliardo|miliardi")
    months = listed(
        "gennaio febbraio marzo aprile maggio giugno luglio agosto settembre ottobre novembre dicembre"
    )
    symbols = table("&=e; +=più; %=per cento; ×=per; €=euro; :=a") | {"=": "uguale a"}
    link_symbols = table(".=punto; /=barra; @=chiocciola; -=trattino; _=trattino basso; :=due punti")
    fractions = table(
        "½=mezzo; 1/2=mezzo; ¼=un quarto; 1/4=un quarto; ¾=tre quarti; 3/4=tre quarti; 1/3=un terzo; "
        "2/3=due terzi"
    )
    feminine = r"(?!(?:problema|tema|sistema|programma)$)\w+(?:a|ione|tà)|notte"
    not_nouns = (
        "di del della e o a al alla in per con su che è era si la il le i un una non più da tra fra ha sono"
    )

    def cardinal(self, number: int) -> str:
        return re.sub(r"(?<=\w)tre\b", "tré", super().cardinal(number))

    def agreeing(self, number: int, gender: str, before: str) -> str:
        return {"m": "un", "f": "una"}.get(gender, "uno") if number == 1 else self.cardinal(number)

    def bare(self, number: int, before: str, after: str) -> str:
        if number == 1 and re.match("z|s[^aeiou]|gn|ps", after) and self.gender_of(after) == "m":
            return "uno"
        return super().bare(number, before, after)

    def counted(self, whole: int, part: str, noun: Noun, before: str = "") -> str:
        return super().counted(whole, part, noun, before).replace("una\tora", "un'ora")

    def day(self, number: int, before: str) -> str:
        return "primo" if number == 1 else self.cardinal(number)

    def own_rules(self) -> tuple[Rule, ...]:
        return (
            *super().own_rules(),
            rule(r"(?<![\d.,])([1-9]\d?)(°)(?= (?!a |di |e |in |all)[a-z])", self._marked_ordinal, NUMBER),
            word_rule(rf"\b{ROMAN}(?= secolo)", lambda m: self.ordinal(roman_value(m[0]))),
        )
