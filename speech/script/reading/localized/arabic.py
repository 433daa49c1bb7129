"""Modern Standard Arabic, without case vowels. From three to ten a number takes the opposite gender of its noun."""

import re

from speech.script.reading.localized.grammar import Grammar, Match, Noun, nouns, word_before
from speech.script.reading.rules import NUMBER, Rule, phrase, rule
from speech.script.tables import listed, table

_ONES = {
    "m": listed("صفر واحد اثنان ثلاثة أربعة خمسة ستة سبعة ثمانية تسعة عشرة"),
    "f": listed("صفر واحدة اثنتان ثلاث أربع خمس ست سبع ثماني تسع عشر"),
}
_TENS = listed("عشرون ثلاثون أربعون خمسون ستون سبعون ثمانون تسعون")
_HUNDREDS = listed("مائة مائتان ثلاثمائة أربعمائة خمسمائة ستمائة سبعمائة ثمانمائة تسعمائة")
_POWERS = [("ألف", "آلاف"), ("مليون", "ملايين"), ("مليار", "مليارات"), ("تريليون", "تريليونات")]
_ORDINALS = listed("الحادي الثاني الثالث الرابع الخامس السادس السابع الثامن التاسع العاشر")
# After a preposition or the word for year, duals and tens end in -ayn and -in.
_OBLIQUE = re.compile(
    "[وف]?(?:في|من|إلى|الى|على|عن|منذ|بعد|قبل|خلال|حتى|نحو|حوالي|مع|بين|عام|سنة|لمدة|بنسبة|بسعر|بـ|ب|لـ)"
)
_MASCULINE_PLURALS = re.compile(
    "(?:دولار|ريال|جنيه|متر|كيلومتر|لتر|غرام|جرام|مليار|اجتماع|طلب|اختبار|مستوي|خيار|حساب|قرار)ات"
)
_FEMININE_PLURALS = listed(
    "دقائق ثوان ثواني غرف مدن دول نساء مدارس رسائل قطع صور ليال نقاط لغات مواد قرى حصص جوائز شقق"
)


def _spelled(number: int, gender: str) -> str:
    ones = _ONES[gender]
    if number <= 10:
        return ones[number]
    if number < 20:
        first = (
            {"m": ("أحد", "اثنا"), "f": ("إحدى", "اثنتا")}[gender][number - 11]
            if number < 13
            else ones[number - 10]
        )
        return f"{first} {'عشر' if gender == 'm' else 'عشرة'}"
    if number < 100:
        unit = "إحدى" if number % 10 == 1 and gender == "f" else ones[number % 10]
        return (f"{unit} و" if number % 10 else "") + _TENS[number // 10 - 2]
    power = (len(str(number)) - 1) // 3
    count, rest = divmod(number, 1000**power if power else 100)
    head = _HUNDREDS[count - 1] if not power else _counted(count, Noun(_POWERS[power - 1]), say_one=False)
    return head + (f" و{_spelled(rest, gender)}" if rest else "")


def _counted(number: int, noun: Noun, *, say_one: bool = True) -> str:
    singular, plural = noun.forms[0], noun.forms[-1]
    if number == 1:
        return f"{singular} {_spelled(1, noun.gender)}" if say_one else singular
    if number == 2 and len(noun.forms) > 1:
        first, space, rest = singular.partition(" ")
        return re.sub("ة$", "ت", first) + "ان" + space + re.sub("ة$", "تان", rest)
    return f"{_before_noun(_spelled(number, noun.gender))} {plural if 3 <= number % 100 <= 10 else singular}"


def _before_noun(spoken: str) -> str:
    return re.sub("(مائت|ألف|مليون|مليار)ان$", r"\1ا", spoken)


def _in_case(spoken: str, before: str) -> str:
    if not _OBLIQUE.fullmatch(before):
        return spoken
    spoken = re.sub(r"(?<!ملي)(?<!تريلي)ون\b|(?<!ثم)ان\b", "ين", spoken)
    return re.sub(r"(اثن|اثنت|مائت|ألف|مليون|مليار)ا\b", r"\1ي", spoken)


class Arabic(Grammar):
    code, point, minus, plus, to, conjunction = "ar", "فاصلة", "سالب", "زائد", "إلى", "و"
    decimal_comma = False
    per, halves, half_more = "لكل", ("نصف", "نصف"), "ونصف"
    labels = "الفصل صفحة الصفحة رقم الرقم المادة الغرفة الجزء"
    phone_cues = "هاتف|اتصل|جوال"
    currencies = nouns(
        "$ USD US$=دولار|دولارات; € EUR=يورو; £ GBP EGP ج.م=جنيه|جنيهات; SAR QAR ر.س ر.ق ر.ع=ريال|ريالات; "
        "AED MAD د.إ د.م=درهم|دراهم; KWD JOD د.ك د.أ د.ب د.ع د.ت=دينار|دنانير; ل.ل ل.س ₺=ليرة|ليرات/f; ¥=ين"
    )
    hundredths = nouns("دولار يورو=سنت|سنتات; ريال=هللة|هللات/f; درهم=فلس|فلوس; جنيه=قرش|قروش")
    units = nouns(
        "%=بالمائة; °=درجة|درجات/f; °C °م=درجة مئوية|درجات مئوية/f; °F=درجة فهرنهايت|درجات فهرنهايت/f; "
        "km كم=كيلومتر|كيلومترات; cm سم=سنتيمتر|سنتيمترات; m=متر|أمتار; kg كغ كجم كغم=كيلوغرام|كيلوغرامات; "
        "g غ=غرام|غرامات; ml مل=مليلتر|مليلترات; km/h كم/س=كيلومتر في الساعة|كيلومترات في الساعة; GB=غيغابايت"
    )
    scales = nouns("ألف آلاف=ألف|آلاف; مليون ملايين=مليون|ملايين; مليار مليارات=مليار|مليارات")
    months = listed("يناير فبراير مارس أبريل مايو يونيو يوليو أغسطس سبتمبر أكتوبر نوفمبر ديسمبر")
    symbols = table("&=و; +=زائد; %=بالمائة; ×=في; :=إلى") | {"=": "يساوي"}
    link_symbols = table(".=نقطة; /=سلاش; @=آت; -=شرطة; _=شرطة سفلية; :=نقطتان")
    fractions = table("½=نصف; 1/2=نصف; ¼=ربع; 1/4=ربع; ¾=ثلاثة أرباع; 3/4=ثلاثة أرباع; 1/3=ثلث; 2/3=ثلثان")

    def cardinal(self, number: int) -> str:
        return _spelled(number, "m")

    def ordinal(self, number: int) -> str:
        if number <= 10:
            return "الأول" if number == 1 else _ORDINALS[number - 1]
        if number < 20:
            return f"{_ORDINALS[number - 11]} عشر"
        return (f"{_ORDINALS[number % 10 - 1]} و" if number % 10 else "") + f"ال{_TENS[number // 10 - 2]}"

    def bare(self, number: int, before: str, after: str) -> str:
        if before in self.months:
            before = "عام"
        if (
            before in ("عام", "سنة", *self.labels.split())
            or len(after) < 3
            or _OBLIQUE.fullmatch(after)
            or after.startswith(("ال", "و"))
        ):
            return _in_case(self.cardinal(number), before)
        is_feminine = after.endswith(("ة", "ات")) and not _MASCULINE_PLURALS.fullmatch(after)
        if 3 <= number % 100 <= 10 and after.endswith("ة"):
            is_feminine = False  # a broken plural of a masculine noun, such as أجهزة
        gender = "f" if is_feminine or after in _FEMININE_PLURALS else "m"
        return _in_case(_before_noun(_spelled(number, gender)), before)

    def counted(self, whole: int, part: str, noun: Noun, before: str = "") -> str:
        if part or noun == self.units["%"]:
            return phrase(
                self.decimal(whole, part) if part else _in_case(self.cardinal(whole), before), noun.forms[0]
            )
        is_scale = noun in self.scales.values()
        spoken = _counted(whole, noun, say_one=not is_scale)
        if (
            whole % 100 > 10
            and not is_scale
            and len(noun.forms) > 1
            and noun.gender == "m"
            and " " not in noun.forms[0]
        ):
            spoken += "اً"  # the accusative, which is heard even in plain speech
        return _in_case(_before_noun(spoken) if is_scale else spoken, before)

    def after_scale(self, noun: Noun) -> str:
        return noun.forms[0]

    def day(self, number: int, before: str) -> str:
        return f"{_in_case(self.ordinal(number), before)} من"

    def year(self, number: int) -> str:
        return f"عام {_in_case(self.cardinal(number), 'عام')}"

    def time(self, hour: int, minute: int, before: str) -> str:
        evening = " مساءً" if 12 < hour < 24 else ""
        hour = hour % 12 or 12
        name = "الواحدة" if hour == 1 else " ".join(f"{word}ة" for word in self.ordinal(hour).split())
        past = {0: "", 15: " والربع", 30: " والنصف"}.get(minute)
        return (
            name
            + (f" و{_counted(minute, Noun(('دقيقة', 'دقائق'), 'f'))}" if past is None else past)
            + evening
        )

    def _one_of(self, found: Match) -> str | None:
        """One follows its noun."""
        noun = found[1]
        if (
            noun in (*self.months, *self.scales)
            or _OBLIQUE.fullmatch(noun)
            or word_before(found) in self.labels.split()
        ):
            return None
        return phrase(noun, _spelled(1, "f" if noun.endswith("ة") else "m"))

    def _hour(self, found: Match) -> str:
        return self.time(int(found[0]), 0, "")

    def own_rules(self) -> tuple[Rule, ...]:
        return (
            rule(r"(?<=الساعة )(?:1[0-2]|[1-9])(?![\d.,])", self._hour, NUMBER),
            rule(r"(?<![\d.,/:-])1 (?!ال|و)([ء-ي]{3,12})(?!\w)", self._one_of, NUMBER),
            rule(r"(?<=\d{4}) ?(هـ|م)(?!\w)", lambda m: " هجري" if m[1] == "هـ" else " ميلادي"),
        )
