"""Spanish: "uno" shortens before a noun, and hundreds have a gender."""

import re

from speech.script.reading.localized.grammar import Match, nouns, word_after
from speech.script.reading.localized.romance import Romance
from speech.script.reading.rules import NUMBER, ROMAN, Rule, roman_value, rule, word_rule
from speech.script.tables import listed, table


class Spanish(Romance):
    code, point, minus, plus, to, conjunction, of = "es", "coma", "menos", "más", "a", "con", "de "
    per, halves, half_more = "por", ("medio", "media"), "y medio"
    labels = "capítulo página tomo acto parte artículo número paso"
    phone_cues = "tel|llam|móvil"
    date_link = " de "
    currencies = nouns(
        "€ EUR euros=euro|euros; $ USD US$ dólares=dólar|dólares; £ GBP=libra|libras/f; ¥ JPY=yen|yenes; "
        "MXN ARS COP CLP pesos=peso|pesos; ₽ RUB=rublo|rublos"
    )
    hundredths = nouns("euro=céntimo|céntimos; dólar peso=centavo|centavos; libra=penique|peniques")
    units = nouns(
        "%=por ciento/n; °=grado|grados; °C=grado Celsius|grados Celsius; "
        "°F=grado Fahrenheit|grados Fahrenheit; "
        "mm=milímetro|milímetros; cm=centímetro|centímetros; m=metro|metros; km=kilómetro|kilómetros; "
        "m²=metro cuadrado|metros cuadrados; km²=kilómetro cuadrado|kilómetros cuadrados; g=gramo|gramos; "
        "mg=miligramo|miligramos; kg=kilogramo|kilogramos; ml=mililitro|mililitros; l L=litro|litros; "
        "km/h=kilómetro por hora|kilómetros por hora; h=hora|horas/f; min=minuto|minutos; "
        "s=segundo|segundos; "
        "kW=kilovatio|kilovatios; kWh=kilovatio hora|kilovatios hora; MB=megabyte|megabytes; "
        "GB=gigabyte|gigabytes"
    )
    scales = nouns("mil=mil; M millón millones=millón|millones; billón billones=billón|billones")
    months = listed(
        "enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre"
    )
    symbols = table("&=y; +=más; %=por ciento; ×=por; €=euros; :=a") | {"=": "igual a"}
    link_symbols = table(".=punto; /=barra; @=arroba; -=guion; _=guion bajo; :=dos puntos")
    fractions = table(
        "½=medio; 1/2=medio; ¼=un cuarto; 1/4=un cuarto; ¾=tres cuartos; 3/4=tres cuartos; "
        "1/3=un tercio; 2/3=dos tercios"
    )
    feminine = (
        r"(?!(?:día|mapa|problema|tema|sistema|programa|idioma|planeta|clima|poema|\w+ista)s?$)"
        r"(?:\w+(?:as?|[cs]ión|[cs]iones|dad|dades)|mujer|mujeres|vez|veces|(?:noche|calle|clase|parte|"
        r"llave|foto|mano)s?)"
    )
    not_nouns = (
        "de del y o a al en por para con sin que es era fue se la el los las un una no más menos entre hasta "
        "desde hay son está había tenía su sus lo le como cuando pero"
    )

    def cardinal(self, number: int) -> str:
        return re.sub(r"(veinti)?uno(?= )", lambda m: "veintiún" if m[1] else "un", super().cardinal(number))

    def ordinal(self, number: int) -> str:
        return super().ordinal(number).replace("décimop", "decimop").replace("décimos", "decimos")

    def agreeing(self, number: int, gender: str, before: str) -> str:
        spoken = self.cardinal(number)
        if gender == "m":
            return re.sub("uno$", "un", re.sub("veintiuno$", "veintiún", spoken))
        if gender != "f":
            return spoken
        return re.sub(r"ientos\b(?!.*llon)", "ientas", re.sub("uno$", "una", spoken))

    def bare(self, number: int, before: str, after: str) -> str:
        if before in ("la", "las") and number in (1, 21):
            return self.agreeing(number, "f", before)
        is_year = 1000 < number < 2100 and before in ("en", "de", "desde", "año") and not after.endswith("s")
        return self.cardinal(number) if is_year else super().bare(number, before, after)

    def time(self, hour: int, minute: int, before: str) -> str:
        return self.agreeing(hour, "f", "") + (f" y {self.cardinal(minute)}" if minute else "")

    def _marked_ordinal(self, found: Match) -> str:
        spoken = super()._marked_ordinal(found)
        return (
            re.sub(r"(primer|tercer)o$", r"\1", spoken)
            if found[2] == "er" or self.gender_of(word_after(found))
            else spoken
        )

    def own_rules(self) -> tuple[Rule, ...]:
        return (
            *super().own_rules(),
            rule(r"(?<![\d.,])([1-9]\d?)\.?(er)\b", self._marked_ordinal, NUMBER),
            word_rule(rf"(?<=[sS]iglo ){ROMAN}\b", lambda m: self.cardinal(roman_value(m[0]))),
        )
