"""Money, measures and fractions."""

import re
import unicodedata

from speech.script.abbreviations import table
from speech.script.reading.english.addresses import COMPASS
from speech.script.reading.english.dates import COUNTED
from speech.script.reading.english.numbers import DECIMAL, START, cardinal, decimal, fraction, plural
from speech.script.reading.rules import (
    AMOUNT,
    DIGITS,
    either,
    followed,
    mentions,
    phrase,
    preceded,
    rule,
    word_rule,
)

# A name is "singular" or "singular|plural". A currency's hundredth follows a comma.
_CURRENCIES = table(
    "$=dollar,cent; US$=US dollar,cent; USD=US dollar,cent; €=euro,cent; EUR=euro,cent; £=pound,penny|pence; "
    "GBP=pound,penny|pence; ¥=yen|yen; ￥=yen|yen; JPY=yen|yen; CNY=yuan|yuan; RMB=yuan|yuan; CN¥=yuan|yuan; "
    "₹=rupee,paisa|paise; INR=rupee,paisa|paise; Rs=rupee; Rs.=rupee; ₽=ruble,kopeck; RUB=ruble,kopeck; "
    "₩=won|won; KRW=won|won; ₺=lira|lira; ₪=shekel; ₦=naira|naira; ₱=peso; ₫=dong|dong; ฿=baht|baht; ₴=hryvnia; "
    "₿=bitcoin|bitcoin; BTC=bitcoin|bitcoin; CHF=Swiss franc; C$=Canadian dollar,cent; CA$=Canadian dollar,cent; "
    "CAD=Canadian dollar,cent; A$=Australian dollar,cent; AU$=Australian dollar,cent; AUD=Australian dollar,cent; "
    "NZ$=New Zealand dollar,cent; NZD=New Zealand dollar,cent; HK$=Hong Kong dollar,cent; HKD=Hong Kong dollar,cent; "
    "S$=Singapore dollar,cent; SGD=Singapore dollar,cent; R$=real|reais,centavo; BRL=real|reais,centavo; "
    "MXN=Mexican peso; AED=dirham; SAR=riyal; SEK=Swedish krona|Swedish kronor; ZAR=rand|rand; PLN=zloty"
)
_SCALES = table(
    "k=thousand; K=thousand; m=million; M=million; mn=million; mm=million; MM=million; mln=million; b=billion; "
    "B=billion; bn=billion; T=trillion; tn=trillion; trn=trillion"
)
_UNITS = table(
    "%=percent|percent; ‰=per mille|per mille; ¢=cent; °=degree; °C=degree Celsius|degrees Celsius; "
    "°F=degree Fahrenheit|degrees Fahrenheit; nm=nanometer; μm=micrometer; mm=millimeter; cm=centimeter; "
    "m=meter; km=kilometer; ft=foot|feet; yd=yard; yds=yard; mi=mile; ha=hectare; μg=microgram; mcg=microgram; "
    "mg=milligram; g=gram; kg=kilogram; kgs=kilogram; lb=pound; lbs=pound; oz=ounce; fl oz=fluid ounce; "
    "fl. oz=fluid ounce; ml=milliliter; mL=milliliter; cl=centiliter; dL=deciliter; dl=deciliter; l=liter; L=liter; "
    "gal=gallon; qt=quart; tsp=teaspoon; tbsp=tablespoon; Tbsp=tablespoon; cc=cubic centimeter; ns=nanosecond; "
    "μs=microsecond; ms=millisecond; s=second; sec=second; secs=second; min=minute; mins=minute; h=hour; hr=hour; "
    "hrs=hour; wk=week; wks=week; mo=month; mos=month; yr=year; yrs=year; mph=mile per hour|miles per hour; "
    "kph=kilometer per hour|kilometers per hour; kmh=kilometer per hour|kilometers per hour; "
    "mpg=mile per gallon|miles per gallon; rpm=revolution per minute|revolutions per minute; "
    "bpm=beat per minute|beats per minute; fps=frame per second|frames per second; "
    "ppm=part per million|parts per million; psi=pound per square inch|pounds per square inch; "
    "Hz=hertz|hertz; kHz=kilohertz|kilohertz; MHz=megahertz|megahertz; GHz=gigahertz|gigahertz; "
    "kB=kilobyte; KB=kilobyte; MB=megabyte; GB=gigabyte; TB=terabyte; PB=petabyte; KiB=kibibyte; MiB=mebibyte; "
    "GiB=gibibyte; TiB=tebibyte; Mb=megabit; Gb=gigabit; kbps=kilobit per second|kilobits per second; "
    "Mbps=megabit per second|megabits per second; Gbps=gigabit per second|gigabits per second; bps=basis point; "
    "W=watt; kW=kilowatt; MW=megawatt; GW=gigawatt; Wh=watt hour; kWh=kilowatt hour; MWh=megawatt hour; "
    "GWh=gigawatt hour; TWh=terawatt hour; V=volt; mV=millivolt; kV=kilovolt; mA=milliamp; mAh=milliamp hour; "
    "Ω=ohm; kΩ=kilohm; kJ=kilojoule; cal=calorie; kcal=kilocalorie; hp=horsepower|horsepower; Nm=newton meter; "
    "Pa=pascal; hPa=hectopascal; kPa=kilopascal; MPa=megapascal; mmHg=millimeter of mercury|millimeters of mercury; "
    "mol=mole; mmol=millimole; dB=decibel; px=pixel; MP=megapixel; pts=point; pcs=piece; in=inch|inches; "
    "μL=microliter; μl=microliter; μM=micromolar|micromolar; mM=millimolar|millimolar; ly=light year; ac=acre; "
    "AU=astronomical unit; eV=electron volt; keV=kiloelectron volt; MeV=megaelectron volt; GeV=gigaelectron volt; "
    "atm=atmosphere; kN=kilonewton; MJ=megajoule; IU=international unit; kts=knot; dpi=dot per inch|dots per inch; "
    "wpm=word per minute|words per minute; Tbs=tablespoon; tbs=tablespoon; TBSP=tablespoon; Tsp=teaspoon"
)
_PER = table("d=day; day=day; week=week; month=month; year=year; hour=hour; minute=minute; second=second")
_POWERS = {"²": "square ", "2": "square ", "³": "cubic ", "3": "cubic ", "sq": "square ", "cu": "cubic "}

_VULGARS = "¼½¾⅐⅑⅒⅓⅔⅕⅖⅗⅘⅙⅚⅛⅜⅝⅞"
_VULGAR = f"[{_VULGARS}]"
_FRACTION = rf"(?:\d{{1,3}}[ -](?=\d\d?/))?\d\d?/(?:1000|\d{{1,3}})(?![\d/]|\.\d)|(?:\d{{1,3}} ?)?{_VULGAR}"
_CONTINENTAL = r"\d{1,3}(?:\.\d{3}){0,4},\d\d(?![\d,])"  # 1.234,56
_SIGN = rf"(?:{either(_CURRENCIES)})"
_SCALE = rf"(?: (?i:thousand|million|billion|trillion|lakh|crore)\b|(?:{either(_SCALES)})\b| (?:bn|mn|mln|[MBK])\b)"
_LENGTH = "(?:mm|cm|km|m|ft|in|mi|yd)"
_UNIT = (
    rf"(?:(?P<shape>sq|cu)\.? ?)?(?P<unit>[°º] ?[CF]|{either(_UNITS)}|º)"
    rf"(?P<power>[²³]|(?<=[mt])[23])?(?:(?<=[%°¢])|(?![\w'⁻]|-[a-z]{{1,5}}\b(?<!-long)(?<!-wide)(?<!-old)))"
)
_CLEAR_UNIT = either(unit for unit in _UNITS if len(unit) > 1 and unit != "in")
_JOINING = (
    "and|or|to|of|in|on|at|for|per|a|an|is|was|with|from|by|each|but|that|the|as|I|you|he|she|it|we|they|"
    "are|were|will|would|has|had|back|left|spent|paid|went|[a-z]{3,}ed|"
    "between|before|after|into|over|under|up|off|out|away|ago|now|then|today|tomorrow|yesterday|tonight|again|more|"
    "if|when|which|because|so|can|could|should|not|every|next|last|later|due|there|here"
)
_SEATS = r"(?:seat|apt|apartment|gate|room|row|unit|flat|suite|exit)\.? "
_WARMTH = "temp|oven|bak|roast|preheat|heat|cook|boil|freez|high|low|weather|cold|hot|warm|fever|sunny|degree|outside"
_KITCHEN = "add|mix|stir|whisk|flour|sugar|butter|milk|salt|oil|water|rice|cream|tsp|tbsp"
_PHYSICS = "current|volt|force|energy|draw|circuit|charg|fuse|load|work"
# Letters that are units only near words like these.
_DOUBTFUL_UNITS = {
    "F": (_UNITS["°F"], _WARMTH),
    "C": (_UNITS["°C"], _WARMTH),
    "K": ("kelvin|kelvin", "temp|boil|melt|freez|cool|heat|absolute"),
    "c": ("cup", _KITCHEN),
    "T": ("tablespoon", _KITCHEN),
    "pt": ("pint", _KITCHEN),
    "A": ("amp", _PHYSICS),
    "N": ("newton", _PHYSICS),
    "J": ("joule", _PHYSICS),
    "t": ("tonne", "weigh|cargo|load|steel|emi|CO"),
    "st": ("stone|stone", "weigh|lost|lose"),
}


def _named(name: str, is_one: bool) -> str:
    singular, _, several = name.partition("|")
    return singular if is_one else several or f"{singular}s"


def _describes_a_noun(found: re.Match[str]) -> bool:
    """As in "a $5 bill" and "a 10 km run", where the unit is singular."""
    if followed(found, r" (?:bill|note|coin|gift card|voucher)s?\b"):
        return True
    return preceded(found, "(?:an?|the|its|their|this) ") and followed(
        found, rf" (?!(?:{_JOINING})\b)[A-Za-z]"
    )


def _scale(written: str | None) -> str:
    return _SCALES.get(written.strip(), written.strip()) if written else ""


def _money(found: re.Match[str]) -> str:
    parts = found.groupdict()
    code = parts.get("code")
    main, _, minor = _CURRENCIES[code if code and found["sign"] == "$" else found["sign"]].partition(",")
    amount, scale = found["amount"], _scale(found["scale"])
    if re.fullmatch(_CONTINENTAL, amount):
        amount = amount.replace(".", "").replace(",", ".")
    whole, _, cents = amount.replace(",", "").partition(".")
    low = phrase(decimal(parts["low"]), _scale(parts["low_scale"]), "to") if parts.get("low") else ""
    before = phrase("minus" if parts.get("minus") else "", low)
    is_attribute = _describes_a_noun(found)
    if scale or (cents and (len(cents) > 2 or not minor)):
        return phrase(before, decimal(amount), f"{scale} {_named(main, is_attribute)}".lstrip())
    count, hundredths = int(whole or 0), int(cents.ljust(2, "0"))
    said = (
        [phrase(cardinal(count), _named(main, count == 1 or is_attribute))] if count or not hundredths else []
    )
    if hundredths:
        said.append(f"{cardinal(hundredths)} {_named(minor, hundredths == 1 or is_attribute)}")
    return phrase(before, " and ".join(said))


def _money_range(found: re.Match[str]) -> str | None:
    """Prices with cents are said in full on both sides, which the rule for dashes joins."""
    return None if "." in found[0] and not found["scale"] else _money(found)


def _fraction(written: str) -> str | None:
    plain = re.sub(_VULGAR, lambda m: " " + unicodedata.normalize("NFKC", m[0]), written)
    *whole, top, bottom = map(int, re.findall(r"\d+", plain))
    if not 0 < top < bottom or not (bottom <= 10 or top == 1 or bottom in (12, 16, 32, 64, 100)):
        return None
    if not whole:
        return fraction(top, bottom)
    part = re.sub("^one (?=e)", "an ", fraction(top, bottom)).replace("one ", "a ", top == 1)
    return phrase(cardinal(whole[0]), f"and {part}")


def _lone_fraction(found: re.Match[str]) -> str | None:
    rated = preceded(found, r"(?:rat(?:ed|ing)|scored?|gave it|give it|step|page|part)(?: of| is| an?|:)? ")
    is_a_mark = found[0].endswith(("/10", "/100")) and not followed(found, r" (?:of|inch|mile)|th")
    if "/" in found[0] and (rated or is_a_mark or followed(found, " stars")):
        return None
    if found[0] in ("1/2", "½") and followed(found, " an? "):
        return "half"
    spoken = _fraction(found[0])
    return (
        _part_of(spoken, "cup")
        if spoken and followed(found, r" (?:cup|teaspoon|tablespoon|pound)\b")
        else spoken
    )


def _part_of(fraction: str, unit: str) -> str:
    """A fraction as it is said before a unit: "three quarters of a", but "one half"."""
    if re.search(r"\band ", fraction) or fraction == "one half":
        return fraction
    return f"{fraction} of {'an' if unit.startswith(('inch', 'ounce', 'hour')) else 'a'}"


def _slashed(found: re.Match[str]) -> str:
    left, right = decimal(found[1]), decimal(found[2])
    if found[0] in ("24/7", "50/50", "9/11", "20/20", "60/40", "80/20", "70/30"):
        return f"{left} {right}"
    top, bottom = (float(side.replace(",", "")) for side in found.groups())
    return f"{left} {'out of' if top <= bottom else 'over'} {right}"


def _is_a_length(found: re.Match[str]) -> bool:
    """Whether "in" after a number is inches."""
    if found["gap"] == "-":
        return followed(found, r"\.? ")
    if followed(found, r" ?(?:[x×)]|(?:long|wide|tall|thick|deep|high|of|by|apart|in)\b)"):
        return True
    is_measured = (
        preceded(found, r"(?:to|by|x|about|of|is|was|are|than|measures|\w+:) |× ?")
        or not found["amount"].isdecimal()
    )
    return is_measured and followed(found, r"[.,;]|$")


def _doubtful_measure(found: re.Match[str]) -> str | None:
    name, subject = _DOUBTFUL_UNITS[found["unit"]]
    amount, is_spaced = found["amount"], bool(found["gap"])
    if found["unit"] == "c" and not is_spaced and len(amount) == 2:
        return f"{decimal(amount)} cents" if amount.isdecimal() else None
    if not (is_spaced or found["unit"] in "FCA") or preceded(found, _SEATS) or not mentions(found, subject):
        return None
    return _with_unit(amount, name, _describes_a_noun(found))


def _with_unit(amount: str, name: str, is_attribute: bool, shape: str = "") -> str | None:
    if re.fullmatch(DECIMAL, amount):
        return phrase(decimal(amount), shape + _named(name, amount == "1" or is_attribute))
    if not (spoken := _fraction(amount)):
        return None
    name = _named(name, is_attribute or not re.search(r"\band ", spoken))
    return phrase(_part_of(spoken, name), shape + name)


def _measure(found: re.Match[str]) -> str | None:
    unit, amount = found["unit"].replace("º", "°").replace("° ", "°"), found["amount"]
    is_spaced, power = found["gap"] == " ", found["shape"] or found["power"]
    if unit == "in" and found["gap"] and not (power or found["dot"] or _is_a_length(found)):
        return None
    if len(unit) == 1 and unit.isalpha() and (found["gap"] == "-" or preceded(found, f"{_SEATS}|[A-Z]")):
        return None
    if (
        unit == "m"
        and not is_spaced
        and followed(
            found,
            r" (?:people|fans|voters|visitors|residents|barrels|units|shares|"
            r"users|views|viewers|copies|followers|subscribers|"
            r"downloads|customers|years|tonnes|homes|jobs)",
        )
    ):
        return phrase(decimal(amount), "million") if re.fullmatch(DECIMAL, amount) else None
    if power and not re.fullmatch(_LENGTH, unit):
        return None
    name = _UNITS[unit]
    if unit == "m" and (followed(found, r" \d+s\b") or preceded(found, r"\d+h ")):
        name = "minute"
    return _with_unit(
        amount, name, found["gap"] == "-" or _describes_a_noun(found), _POWERS.get(power or "", "")
    )


def _per(found: re.Match[str]) -> str:
    name = _PER.get(found[1]) or _named(_UNITS.get(found[1], found[1]), True)
    if found[2] and name == "second":
        return "per second squared"
    return f"per {_POWERS.get(found[2], '')}{name}"


def _large(found: re.Match[str]) -> str | None:
    """10k and 7B are quantities; 4K and seat 12B are not."""
    if found[0] in ("4K", "8K", "5K", "2K", "401k", "401K") or preceded(found, _SEATS):
        return None
    if followed(found, r" (?:run|race|walk|display|screen|monitor|video|gold)"):
        return None
    is_quantity = found[2] in ("k", "K", "bn") or "." in found[1] or (len(found[1]) > 1 and found[2] == "M")
    return (
        f"{decimal(found[1])} {_SCALES[found[2]]}"
        if is_quantity or followed(found, rf"\+?{COUNTED}")
        else None
    )


def _height(found: re.Match[str]) -> str:
    feet, inches = int(found[1]), int(found[2])
    return phrase(
        f"{cardinal(feet)} {_named('foot|feet', feet == 1)}",
        f"{cardinal(inches)} {_named('inch|inches', inches == 1)}",
    )


def _inches(found: re.Match[str]) -> str | None:
    if len(re.findall(r'(?<!\d)"', found.string[max(0, found.start() - 200) : found.start()])) % 2:
        return None  # it closes a quotation
    return f"{decimal(found[1])} {_named('inch|inches', found[1] == '1' or _describes_a_noun(found))}"


def _position(found: re.Match[str]) -> str:
    parts = zip(found.groups()[:3], ("degree", "minute", "second"), strict=True)
    said = (f"{decimal(number)} {_named(name, number == '1')}" for number, name in parts if number)
    return phrase(*said, COMPASS[found[4]].lower())


_PRICE = rf"(?P<amount>{_CONTINENTAL}|{DECIMAL})(?P<scale>{_SCALE})?"
_CODE = r"(?: (?P<code>USD|CAD|AUD|NZD|SGD|HKD|MXN)\b|(?: (?:dollars?|euros?|pounds?)\b))?"
MONEY_RULES = (
    rule(r"\$(1|5|10|20|50|100)s\b", lambda m: plural(cardinal(int(m[1]))).removeprefix("one ")),
    rule(
        rf"(?<![A-Za-z])(?P<sign>{_SIGN}) ?(?P<low>{DECIMAL})(?P<low_scale>{_SCALE})?(?:[-–](?P=sign)?| [-–] (?P=sign))"
        rf"{_PRICE}(?!%)",
        _money_range,
        AMOUNT,
    ),
    rule(rf"(?<![A-Za-z\d])(?P<sign>{_SIGN}) ?(?P<minus>-)?{_PRICE}{_CODE}", _money, AMOUNT),
    rule(rf"{START}{_PRICE} ?(?P<sign>{_SIGN})(?!\w)", _money, AMOUNT),
    rule(
        r"(?<![\w.])(\d\d?)p\b",
        lambda m: f"{cardinal(int(m[1]))} {_named('penny|pence', m[1] == '1')}",
        AMOUNT,
    ),
)
MEASURE_RULES = (
    rule(rf"{START}({DECIMAL})° ?(?:(\d\d?)' ?(?:({DECIMAL})\" ?)?)?([NSEW])\b", _position, AMOUNT),
    rule(
        rf"{START}(?<!\w)(\d)(?:' ?| ?ft\.? (?=\d\d? ?in\b))(1[01]|\d)(?: ?in\b(?:\.(?= [a-z]|,))?|\"|''|\b)",
        _height,
        AMOUNT,
    ),
    rule(rf"{START}({DECIMAL})\"", _inches, AMOUNT),
    rule(
        rf"{START}({DECIMAL})'(?= ?[x×] ?\d| (?:long|wide|tall|high|deep|by)\b)|(?<=' [x×] )({DECIMAL})'",
        lambda m: _with_unit(m[1] or m[2], _UNITS["ft"], False),
        AMOUNT,
    ),
    rule(
        rf"{START}(?<![A-WYZa-wyz/])(?P<amount>{_FRACTION}|{DECIMAL})(?P<gap>[ -]?){_UNIT}"
        r"(?P<dot>(?<=[a-z])\.(?= [a-z(]|,))?",
        _measure,
        AMOUNT,
        needs=DIGITS + _VULGARS,
    ),
    rule(
        rf"{START}(?<![A-Za-z/])(?P<amount>{_FRACTION}|{DECIMAL})(?P<gap> ?)(?P<unit>{either(_DOUBTFUL_UNITS)})"
        r"(?![\w'-]|\.\w)(?:\.(?= [a-z]))?",
        _doubtful_measure,
        AMOUNT,
        needs=DIGITS + _VULGARS,
    ),
    rule(rf"{START}(?<![A-Za-z])({DECIMAL})(k|K|M|B|bn)\b", _large, AMOUNT),
    rule(r"(?<=\x03)/(?=100 ?km\b)100 ?km", "per hundred kilometers", AMOUNT),
    word_rule(r"(?<=\x03)/([a-zA-Z]{1,12})([²³]?)(?!\w)", _per, AMOUNT, needs="/"),
    word_rule(rf"(?<=[a-z]s)/({either(_PER)}|s|sec|min|hr)()\b", _per, AMOUNT, needs="/"),
    word_rule(rf"{START}(?<![/A-Za-z])(?:{_FRACTION})", _lone_fraction, AMOUNT, needs="/" + _VULGARS),
    rule(rf"{START}(?<!/)(?!\d{{4}}/)({DECIMAL})/({DECIMAL})(?!/)", _slashed, AMOUNT),
    word_rule(r"(?<=\x03)(?:rd|th)s?\b", "", needs=AMOUNT),
    word_rule(
        rf"(?<= )(?:(?<=\x03 )|(?<=illion )|(?<=per ))({_CLEAR_UNIT})(?![\w⁻])",
        lambda m: _named(_UNITS[m[1]], preceded(m, "per ")),
    ),
    word_rule(r"° ?([CF])\b", lambda m: _named(_UNITS[f"°{m[1]}"], False), needs="°"),
)
