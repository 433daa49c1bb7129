"""French, Spanish, Italian and Portuguese, whose numbers agree in gender with the noun that follows."""

import re

from speech.script.abbreviations import listed, table
from speech.script.reading.localized.grammar import Grammar, Match, Noun, nouns, word_after, word_before
from speech.script.reading.rules import DATE, NUMBER, ROMAN, TIME, Rule, phrase, roman_value, rule, word_rule


class _Romance(Grammar):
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


class French(_Romance):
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


class Spanish(_Romance):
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


class Italian(_Romance):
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


class Portuguese(_Romance):
    """In its Brazilian form, which the engines' voices speak."""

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
