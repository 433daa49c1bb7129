"""English number words, in the American way: no "and" after hundreds."""

from speech.script.tables import listed

_SMALL = listed(
    "zero one two three four five six seven eight nine ten eleven twelve thirteen "
    "fourteen fifteen sixteen seventeen eighteen nineteen"
)
_TENS = listed("twenty thirty forty fifty sixty seventy eighty ninety")
_SCALES = listed("thousand million billion trillion quadrillion quintillion")
_IRREGULAR_ORDINALS = {
    "one": "first",
    "two": "second",
    "three": "third",
    "five": "fifth",
    "eight": "eighth",
    "nine": "ninth",
    "twelve": "twelfth",
}

WHOLE = r"(?:\d{1,3}(?:,\d{3}){1,6}|\d{1,2}(?:,\d\d){1,3},\d{3}|\d{1,21})(?!\d)"
DECIMAL = rf"(?:{WHOLE}(?:\.\d{{1,40}}+)?|(?<![\w.\x00-\x04])\.\d{{1,40}}+)"
START = r"(?=[\d.¼-¾⅐-⅞])(?<!\d)(?<!\d[.,])"  # of a number; the lookahead only makes searches fail early


def cardinal(number: int) -> str:
    if number < 20:
        return _SMALL[number]
    if number < 100:
        return _TENS[number // 10 - 2] + (f"-{_SMALL[number % 10]}" if number % 10 else "")
    power = (len(str(number)) - 1) // 3
    size, name = (1000**power, _SCALES[power - 1]) if power else (100, "hundred")
    return f"{cardinal(number // size)} {name}" + (f" {cardinal(number % size)}" if number % size else "")


def ordinal(number: int) -> str:
    words = cardinal(number)
    last = words.replace("-", " ").rpartition(" ")[2]
    regular = f"{last[:-1]}ieth" if last.endswith("y") else f"{last}th"
    return words.removesuffix(last) + _IRREGULAR_ORDINALS.get(last, regular)


def digits(written: str) -> str:
    return " ".join(_SMALL[int(digit)] for digit in written if digit.isdecimal())


def pair(number: int) -> str:
    """The second half of a year, a time or a room number."""
    return f"oh {cardinal(number)}" if number < 10 else cardinal(number)


def year(number: int) -> str:
    high, low = divmod(number, 100)
    if not high or (high % 10 == 0 and low < 10):
        return cardinal(number)
    return f"{cardinal(high)} {pair(low) if low else 'hundred'}"


def decimal(written: str) -> str:
    whole, _, part = written.replace(",", "").partition(".")
    spoken = cardinal(int(whole)) if whole else ""
    return f"{spoken} point {digits(part)}".lstrip() if part else spoken


def fraction(top: int, bottom: int) -> str:
    if bottom == 2:
        return f"{cardinal(top)} {'half' if top == 1 else 'halves'}"
    name = "quarter" if bottom == 4 else ordinal(bottom).removeprefix("one ")
    return f"{cardinal(top)} {name}{'' if top == 1 else 's'}"


def plural(words: str) -> str:
    return f"{words[:-1]}ies" if words.endswith("y") else words + ("es" if words.endswith("x") else "s")
