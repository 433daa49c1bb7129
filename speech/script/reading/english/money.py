"""Prices, and ranges of them."""

import re

from speech.script.reading.english.amounts import SCALES, describes_a_noun, named
from speech.script.reading.english.numbers import DECIMAL, START, cardinal, decimal, plural
from speech.script.reading.rules import AMOUNT, either, phrase, rule
from speech.script.tables import table

# Names are as `named` takes them. A currency's hundredth follows a comma.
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
_CONTINENTAL = r"\d{1,3}(?:\.\d{3}){0,4},\d\d(?![\d,])"  # 1.234,56
_SIGN = rf"(?:{either(_CURRENCIES)})"
_SCALE = (
    rf"(?: (?i:thousand|million|billion|trillion|lakh|crore)\b|(?:{either(SCALES)})\b| (?:bn|mn|mln|[MBK])\b)"
)


def _scale(written: str | None) -> str:
    return SCALES.get(written.strip(), written.strip()) if written else ""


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
    is_attribute = describes_a_noun(found)
    if scale or (cents and (len(cents) > 2 or not minor)):
        return phrase(before, decimal(amount), f"{scale} {named(main, is_attribute)}".lstrip())
    count, hundredths = int(whole or 0), int(cents.ljust(2, "0"))
    said = (
        [phrase(cardinal(count), named(main, count == 1 or is_attribute))] if count or not hundredths else []
    )
    if hundredths:
        said.append(f"{cardinal(hundredths)} {named(minor, hundredths == 1 or is_attribute)}")
    return phrase(before, " and ".join(said))


def _money_range(found: re.Match[str]) -> str | None:
    """Prices with cents are said in full on both sides, which the rule for dashes joins."""
    return None if "." in found[0] and not found["scale"] else _money(found)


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
        lambda m: f"{cardinal(int(m[1]))} {named('penny|pence', m[1] == '1')}",
        AMOUNT,
    ),
)
