"""Russian: a number takes its case from the preposition before it, and decides the form of its noun."""

import re
from functools import lru_cache

from num2words import num2words

from speech.script.reading.localized.grammar import Grammar, Match, Noun, nouns, word_before
from speech.script.reading.rules import DATE, NUMBER, ROMAN, Rule, phrase, roman_value, rule, word_rule
from speech.script.tables import listed, table

_GENITIVE = listed("от до из около более менее свыше больше меньше без для после у порядка течение")
_ACCUSATIVE = re.compile(
    r"за|на|через|в|про|(?:сто[ия]|состав|[зау]*плат|куп|получ|потрат|подожд|жд|добав|возьм|взя|прода|заработа)[а-я]{1,5}"
)
_SUFFIXES = table(
    "й=nm; ый=nm; ий=nm; ой=nm; я=nf; ая=nf; е=nn; ое=nn; го=gm; ого=gm; му=dm; ому=dm; м=pm; ом=pm; "
    "ю=af; ую=af; "
    "х=gp; ых=gp; ые=np"
)
_YEAR_CASES = table("год=n; года=g; году=p; годом=i; годы=n; годах=p; годов=g; век=n; века=g; веке=p; веку=d")
_FEMININE_PLURAL = re.compile(
    r"(?:минут|секунд|недел|тысяч|копейк|книг|штук|тонн|стран|комнат|машин|ложк|чашк|женщин|девушк|ноч|"
    r"част|задач|"
    r"страниц|кошк|собак|квартир|групп|строк|ошибк|бутылк|порци|верси|компани)[аяыиуюь]"
)
_MASCULINE_IN_A = ("мужчина", "папа", "дедушка", "коллега", "года", "января", "числа")


@lru_cache(maxsize=4096)
def _inflected(number: int, to: str, case: str, gender: str) -> str:
    plural = gender == "p"
    spoken = num2words(
        number, lang="ru", to=to, case=case, gender="m" if plural else gender, plural=plural, animate=False
    )
    return re.sub(r"^одн(?:а|у|ой) (?=тысяч)", "", spoken)


def _case(before: str) -> str:
    return "g" if before in _GENITIVE else "d" if before == "к" else "n"


def _direct(before: str) -> str:
    return "a" if _ACCUSATIVE.fullmatch(before) else "n"


class Russian(Grammar):
    code, point, minus, plus, to, conjunction = "ru", "запятая", "минус", "плюс", " — ", ""
    per, halves, half_more = "за", ("половина", "половина"), "с половиной"
    labels = "глава часть том страница номер статья пункт шаг"
    phone_cues = "тел|звони|позвони"
    # Forms follow 1, 2 to 4, and 5 or more.
    currencies = nouns(
        "₽ RUB руб. руб р.=рубль|рубля|рублей; $ USD долл.=доллар|доллара|долларов; € EUR=евро|евро|евро; "
        "£ GBP=фунт|фунта|фунтов; ¥ JPY=иена|иены|иен/f; ₴ грн=гривна|гривны|гривен/f; ₸=тенге|тенге|тенге"
    )
    hundredths = nouns(
        "рубль гривна=копейка|копейки|копеек/f; доллар евро=цент|цента|центов; фунт=пенс|пенса|пенсов"
    )
    units = nouns(
        "%=процент|процента|процентов; °=градус|градуса|градусов; коп.=копейка|копейки|копеек/f; "
        "°C °С=градус Цельсия|градуса Цельсия|градусов Цельсия; "
        "°F=градус Фаренгейта|градуса Фаренгейта|градусов Фаренгейта; мм=миллиметр|миллиметра|миллиметров; "
        "см=сантиметр|сантиметра|сантиметров; м=метр|метра|метров; км=километр|километра|километров; "
        "м²=квадратный метр|квадратных метра|квадратных метров; мг=миллиграмм|миллиграмма|миллиграммов; "
        "г=грамм|грамма|граммов; кг=килограмм|килограмма|килограммов; т=тонна|тонны|тонн/f; "
        "л=литр|литра|литров; "
        "мл=миллилитр|миллилитра|миллилитров; км/ч=километр в час|километра в час|километров в час; "
        "ч=час|часа|часов; мин=минута|минуты|минут/f; сек=секунда|секунды|секунд/f; шт.=штука|штуки|штук/f; "
        "кВт=киловатт|киловатта|киловатт; МБ=мегабайт|мегабайта|мегабайт; ГБ=гигабайт|гигабайта|гигабайт"
    )
    scales = nouns(
        "тыс. тыс=тысяча|тысячи|тысяч/f; млн млн.=миллион|миллиона|миллионов; "
        "млрд млрд.=миллиард|миллиарда|миллиардов; трлн=триллион|триллиона|триллионов"
    )
    months = listed("января февраля марта апреля мая июня июля августа сентября октября ноября декабря")
    symbols = table("&=и; +=плюс; %=процентов; №=номер; §=параграф; ×=на; :=—") | {"=": "равно"}
    link_symbols = table(".=точка; /=слэш; @=собака; -=дефис; _=подчёркивание; :=двоеточие")
    fractions = table(
        "½=одна вторая; 1/2=одна вторая; ¼=одна четвёртая; 1/4=одна четвёртая; ¾=три четверти; "
        "3/4=три четверти; 1/3=одна треть; 2/3=две трети"
    )

    def cardinal(self, number: int) -> str:
        return _inflected(number, "cardinal", "n", "m")

    def agreeing(self, number: int, gender: str, before: str) -> str:
        return _inflected(number, "cardinal", "g" if before in _GENITIVE else _direct(before), gender)

    def bare(self, number: int, before: str, after: str) -> str:
        """The noun is already inflected, so its ending tells the gender and often the case."""
        case, gender, last = _case(before), "m", number % 10 if number % 100 not in (11, 12) else 0
        if (
            len(after) > 3
            and number > 1
            and re.search("(?:[ая]ми|[ая]х|[ая]м)$", after)
            and after not in ("грамм", "килограмм")
        ):
            case = "i" if after.endswith("ми") else "p" if after.endswith("х") else "d"
        elif before in ("с", "со") and after not in self.months:
            case = "g"
        if _FEMININE_PLURAL.fullmatch(after) or (
            len(after) > 3
            and after not in _MASCULINE_IN_A
            and (
                (last == 1 and case == "n" and after[-1] in "аяую")
                or (last == 2 and case == "n" and after[-1] in "ыи")
            )
        ):
            gender, case = "f", "a" if last == 1 and after[-1] in "ую" and case == "n" else case
        elif (
            last == 1
            and case == "n"
            and len(after) > 3
            and re.search("(?:[^г]о|ие|ье)$", after)
            and after != "евро"
        ):
            gender = "n"
        return _inflected(number, "cardinal", _direct(before) if case == "n" else case, gender)

    def part_of(self, fraction: str, noun: Noun) -> str:
        return phrase(self.halves[0] if fraction in ("½", "1/2") else self.fractions[fraction], noun.forms[1])

    def and_a_half(self, whole: int) -> str:
        return "полтора" if whole == 1 else super().and_a_half(whole)

    def regnal(self, number: int, name: str) -> str:
        cases = {
            "ом": "im",
            "ем": "im",
            "ы": "gf",
            "ина": "nf",
            "ета": "nf",
            "а": "gm",
            "я": "gm",
            "у": "dm",
            "": "nm",
        }
        case, gender = next(tuple(forms) for ending, forms in cases.items() if name.endswith(ending))
        return _inflected(number, "ordinal", case, gender)

    def decimal(self, whole: int, part: str, case: str = "n") -> str:
        if len(part) > 3:
            return f"{self.cardinal(whole)} запятая {self.digits(part)}"
        said = []
        for number, stem in ((whole, "цел"), (int(part), ("десят", "сот", "тысячн")[len(part) - 1])):
            is_one = number % 10 == 1 and number % 100 != 11
            ending = "ых" if not is_one else "ой" if case == "g" else "ая"
            said.append(f"{_inflected(number, 'cardinal', case, 'f')} {stem}{ending}")
        return " ".join(said)

    def counted(self, whole: int, part: str, noun: Noun, before: str = "") -> str:
        is_genitive = before in _GENITIVE or before in ("с", "со")
        if part:
            return phrase(self.decimal(whole, part, "g" if is_genitive else "n"), noun.forms[1])
        last = whole % 10 if whole % 100 // 10 != 1 else 0
        form = (1 if last == 1 else 2) if is_genitive else 0 if last == 1 else 1 if 2 <= last <= 4 else 2
        word = (
            re.sub("а$", "у", noun.forms[0])
            if not form and noun.gender == "f" and _direct(before) == "a"
            else noun.forms[form]
        )
        return phrase(self.agreeing(whole, noun.gender, "от" if is_genitive else before), word)

    def day(self, number: int, before: str) -> str:
        if before in ("на", "по", "сегодня", "завтра"):
            return _inflected(number, "ordinal", "n", "n")
        return _inflected(number, "ordinal", "d" if before == "к" else "g", "m")

    def year(self, number: int) -> str:
        return f"{_inflected(number, 'ordinal', 'g', 'm')} года"

    def time(self, hour: int, minute: int, before: str) -> str:
        case = "g" if before in ("с", "со") else _case(before)
        minutes = self.digits(f"{minute:02}") if minute < 10 else _inflected(minute, "cardinal", case, "f")
        return f"{_inflected(hour, 'cardinal', case, 'm')} {minutes}"

    def _with_period(self, found: Match) -> str:
        """A year or a century, in the case of the word for it."""
        before, word = word_before(found), found["word"]
        if word in ("г.", "гг."):
            word = {"в": "году", "к": "году", "на": "год", "за": "год", "по": "год"}.get(before, "года")
        case = "d" if before == "к" else _YEAR_CASES[word]
        numbers = (
            int(one) if one.isdecimal() else roman_value(one) for one in re.split("[-–—]", found["numbers"])
        )
        said = " — ".join(_inflected(number, "ordinal", case, "m") for number in numbers)
        return phrase(said, "годах" if found["word"] == "гг." and case == "p" else word)

    def _suffixed(self, found: Match) -> str:
        number, case, gender = int(found[1]), _SUFFIXES[found[2]][0], _SUFFIXES[found[2]][1]
        if found[2] == "е" and number % 10 == 0 and number > 30:
            gender = "p"
        elif (
            found[2] in ("й", "ой")
            and word_before(found) in ("в", "на", "о", "по", "из", "до")
            and re.match(r" \w+[еи]\b", found.string[found.end() : found.end() + 30])
        ):
            case, gender = "p", "f"
        elif found[2] == "х" and number < 10:
            return _inflected(number, "cardinal", "g", "m")
        return _inflected(number, "ordinal", case, gender)

    def own_rules(self) -> tuple[Rule, ...]:
        years = r"[12]\d{3}(?:[-–—][12]\d{3})?"
        return (
            rule(
                r"(?<![\d.,])[12]\d{3}(?= (?:по|до|и) [12]\d{3} ?г)",
                lambda m: _inflected(int(m[0]), "ordinal", "p" if word_before(m) == "в" else "g", "m"),
                DATE,
            ),
            rule(
                rf"(?<![\d.,])(?P<numbers>{years}) ?(?P<word>гг?\.|год(?:[ауы]|ом|ах|ов)?\b)",
                self._with_period,
                DATE,
            ),
            word_rule(
                rf"\b(?P<numbers>{ROMAN}|[12]?[5-9]|1\d|2[01]) (?P<word>век[аеу]?)\b", self._with_period, DATE
            ),
            rule(rf"(?<![\d.,])([1-9]\d{{0,3}})-({'|'.join(_SUFFIXES)})\b", self._suffixed, NUMBER),
            rule(r"(?<![\d.,])([1-9]\d{0,2})-([а-яё]{4,30})", self._in_compound),
        )

    def _in_compound(self, found: Match) -> str:
        genitive = _inflected(int(found[1]), "cardinal", "g", "m")
        return (
            re.sub(r"\b(ст|девяност)а$", r"\1о", genitive.replace("одного", "одно")).replace(" ", "")
            + found[2]
        )
