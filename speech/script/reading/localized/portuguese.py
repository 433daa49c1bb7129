"""Portuguese in its Brazilian form, which the engines' voices speak."""

import re

from speech.script.reading.localized.grammar import Noun, nouns
from speech.script.reading.localized.romance import Romance
from speech.script.reading.rules import ROMAN, TIME, Rule, roman_value, rule, word_rule
from speech.script.tables import listed, table


class Portuguese(Romance):
    code, point, minus, plus, to, conjunction, of = "pt_BR", "vírgula", "menos", "mais", "a", "e", "de "
    per, halves, half_more = "por", ("meio", "meia"), "e meio"
    labels = "capítulo página volume ato parte artigo número passo"
    phone_cues = "tel|lig|celular"
    date_link = " de "
    currencies = nouns(
        "R$ BRL reais=real|reais; € EUR euros=euro|euros; $ USD US$ dólares=dólar|dólares; "
        "£ GBP=libra|libras/f; ¥ JPY=iene|ienes"
    )
    hundredths = nouns("real dólar=centavo|centavos; euro=cêntimo|cêntimos; libra=pêni|pence")
    units = nouns(
        "%=por cento; °=grau|graus; °C=grau Celsius|graus Celsius; °F=grau Fahrenheit|graus Fahrenheit; "
        "mm=milímetro|milímetros; cm=centímetro|centímetros; m=metro|metros; km=quilômetro|quilômetros; "
        "m²=metro quadrado|metros quadrados; km²=quilômetro quadrado|quilômetros quadrados; g=grama|gramas; "
        "mg=miligrama|miligramas; kg=quilograma|quilogramas; ml=mililitro|mililitros; l L=litro|litros; "
        "km/h=quilômetro por hora|quilômetros por hora; h=hora|horas/f; min=minuto|minutos; "
        "s=segundo|segundos; "
        "kW=quilowatt|quilowatts; kWh=quilowatt-hora|quilowatts-hora; MB=megabyte|megabytes; "
        "GB=gigabyte|gigabytes"
    )
    scales = nouns(
        "mil=mil; mi milhão milhões=milhão|milhões; bi bilhão bilhões=bilhão|bilhões; "
        "trilhão trilhões=trilhão|trilhões"
    )
    months = listed(
        "janeiro fevereiro março abril maio junho julho agosto setembro outubro novembro dezembro"
    )
    symbols = table("&=e; +=mais; %=por cento; ×=vezes; €=euros; :=a") | {"=": "igual a"}
    link_symbols = table(".=ponto; /=barra; @=arroba; -=hífen; _=sublinhado; :=dois pontos")
    fractions = table(
        "½=meio; 1/2=meio; ¼=um quarto; 1/4=um quarto; ¾=três quartos; 3/4=três quartos; 1/3=um terço; "
        "2/3=dois terços"
    )
    feminine = (
        r"(?!(?:dia|mapa|problema|tema|sistema|programa|idioma|planeta|clima|\w*grama|\w+ista)s?$)"
        r"(?:\w+(?:[aã]s?|[çs]ão|[çs]ões|dades?|gem|gens)|(?:mulher|vez|colher|flor|cor)(?:es)?|(?:noite|"
        r"parte|chave|foto)s?)"
    )
    not_nouns = (
        "de da das do e ou a as à em na nas no para por com que é era foi se uma ela havia tinha sua "
        "contra ainda"
    )

    def cardinal(self, number: int) -> str:
        return super().cardinal(number).replace(",", "")

    def agreeing(self, number: int, gender: str, before: str) -> str:
        if gender != "f":
            return self.cardinal(number)
        endings = {"um": "uma", "dois": "duas", "entos": "entas"}
        return re.sub(r"(?:\bum|\bdois|entos)\b(?!.*lh[ãõ])", lambda m: endings[m[0]], self.cardinal(number))

    def bare(self, number: int, before: str, after: str) -> str:
        is_year = 1000 < number < 2100 and before in ("em", "de", "desde", "ano") and not after.endswith("s")
        return self.cardinal(number) if is_year else super().bare(number, before, after)

    def counted(self, whole: int, part: str, noun: Noun, before: str = "") -> str:
        is_singular = part and whole < 2 and noun in self.scales.values()
        return super().counted(whole, part, Noun(noun.forms[:1]) if is_singular else noun, before)

    def day(self, number: int, before: str) -> str:
        return "primeiro" if number == 1 else self.cardinal(number)

    def time(self, hour: int, minute: int, before: str) -> str:
        return super().time(hour, minute, before) if minute else self.counted(hour, "", self.units["h"])

    def own_rules(self) -> tuple[Rule, ...]:
        return (
            *super().own_rules(),
            rule(r"(?<![\d.,])([01]?\d|2[0-4])h([0-5]\d)(?:min)?(?!\d)", self._hours, TIME),
            word_rule(rf"(?<=[sS]éculo ){ROMAN}\b", lambda m: self.cardinal(roman_value(m[0]))),
        )
