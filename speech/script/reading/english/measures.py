"""Numbers with a unit."""

import re

from speech.script.reading.english.addresses import COMPASS
from speech.script.reading.english.amounts import SCALES, describes_a_noun, named
from speech.script.reading.english.dates import COUNTED
from speech.script.reading.english.fractions import FRACTION, FRACTION_RULES, VULGARS, part_of, said_fraction
from speech.script.reading.english.numbers import DECIMAL, START, cardinal, decimal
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
from speech.script.tables import table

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
_LENGTH = "(?:mm|cm|km|m|ft|in|mi|yd)"
_UNIT = (
    rf"(?:(?P<shape>sq|cu)\.? ?)?(?P<unit>[°º] ?[CF]|{either(_UNITS)}|º)"
    rf"(?P<power>[²³]|(?<=[mt])[23])?(?:(?<=[%°¢])|(?![\w'⁻]|-[a-z]{{1,5}}\b(?<!-long)(?<!-wide)(?<!-old)))"
)
_CLEAR_UNIT = either(unit for unit in _UNITS if len(unit) > 1 and unit != "in")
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
    return _with_unit(amount, name, describes_a_noun(found))


def _with_unit(amount: str, name: str, is_attribute: bool, shape: str = "") -> str | None:
    if re.fullmatch(DECIMAL, amount):
        return phrase(decimal(amount), shape + named(name, amount == "1" or is_attribute))
    if not (spoken := said_fraction(amount)):
        return None
    name = named(name, is_attribute or not re.search(r"\band ", spoken))
    return phrase(part_of(spoken, name), shape + name)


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
        amount, name, found["gap"] == "-" or describes_a_noun(found), _POWERS.get(power or "", "")
    )


def _per(found: re.Match[str]) -> str:
    name = _PER.get(found[1]) or named(_UNITS.get(found[1], found[1]), True)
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
        f"{decimal(found[1])} {SCALES[found[2]]}"
        if is_quantity or followed(found, rf"\+?{COUNTED}")
        else None
    )


def _height(found: re.Match[str]) -> str:
    feet, inches = int(found[1]), int(found[2])
    return phrase(
        f"{cardinal(feet)} {named('foot|feet', feet == 1)}",
        f"{cardinal(inches)} {named('inch|inches', inches == 1)}",
    )


def _inches(found: re.Match[str]) -> str | None:
    if len(re.findall(r'(?<!\d)"', found.string[max(0, found.start() - 200) : found.start()])) % 2:
        return None  # it closes a quotation
    return f"{decimal(found[1])} {named('inch|inches', found[1] == '1' or describes_a_noun(found))}"


def _position(found: re.Match[str]) -> str:
    parts = zip(found.groups()[:3], ("degree", "minute", "second"), strict=True)
    said = (f"{decimal(number)} {named(name, number == '1')}" for number, name in parts if number)
    return phrase(*said, COMPASS[found[4]].lower())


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
        rf"{START}(?<![A-WYZa-wyz/])(?P<amount>{FRACTION}|{DECIMAL})(?P<gap>[ -]?){_UNIT}"
        r"(?P<dot>(?<=[a-z])\.(?= [a-z(]|,))?",
        _measure,
        AMOUNT,
        needs=DIGITS + VULGARS,
    ),
    rule(
        rf"{START}(?<![A-Za-z/])(?P<amount>{FRACTION}|{DECIMAL})(?P<gap> ?)(?P<unit>{either(_DOUBTFUL_UNITS)})"
        r"(?![\w'-]|\.\w)(?:\.(?= [a-z]))?",
        _doubtful_measure,
        AMOUNT,
        needs=DIGITS + VULGARS,
    ),
    rule(rf"{START}(?<![A-Za-z])({DECIMAL})(k|K|M|B|bn)\b", _large, AMOUNT),
    rule(r"(?<=\x03)/(?=100 ?km\b)100 ?km", "per hundred kilometers", AMOUNT),
    word_rule(r"(?<=\x03)/([a-zA-Z]{1,12})([²³]?)(?!\w)", _per, AMOUNT, needs="/"),
    word_rule(rf"(?<=[a-z]s)/({either(_PER)}|s|sec|min|hr)()\b", _per, AMOUNT, needs="/"),
    *FRACTION_RULES,
    word_rule(
        rf"(?<= )(?:(?<=\x03 )|(?<=illion )|(?<=per ))({_CLEAR_UNIT})(?![\w⁻])",
        lambda m: named(_UNITS[m[1]], preceded(m, "per ")),
    ),
    word_rule(r"° ?([CF])\b", lambda m: named(_UNITS[f"°{m[1]}"], False), needs="°"),
)
