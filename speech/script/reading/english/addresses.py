"""Things that are spelled out piece by piece: links, e-mail, files, versions, phones and postal addresses."""

import re

from speech.script.abbreviations import STATES_IN_PRINT
from speech.script.reading.english.numbers import START, cardinal, digits, year
from speech.script.reading.links import ADDRESS, spell_address
from speech.script.reading.rules import BLANK, NUMBER, either, followed, phrase, preceded, rule, word_rule
from speech.script.tables import listed, table

SYMBOL_NAMES = table(
    ".=dot; /=slash; @=at; -=dash; _=underscore; :=colon; ?=question mark; &=and; #=hash; %=percent; "
    "+=plus; ~=tilde; \\=backslash; *=star; $=dollar; !=exclamation mark; ,=comma"
) | {"=": "equals"}
_STATES = table(
    "AL=Alabama; AK=Alaska; AZ=Arizona; AR=Arkansas; CA=California; CO=Colorado; CT=Connecticut; DC=DC; "
    "DE=Delaware; FL=Florida; GA=Georgia; HI=Hawaii; ID=Idaho; IL=Illinois; IN=Indiana; IA=Iowa; KS=Kansas; "
    "KY=Kentucky; LA=Louisiana; ME=Maine; MD=Maryland; MA=Massachusetts; MI=Michigan; MN=Minnesota; "
    "MS=Mississippi; MO=Missouri; MT=Montana; NE=Nebraska; NV=Nevada; NH=New Hampshire; NJ=New Jersey; "
    "NM=New Mexico; NY=New York; NC=North Carolina; ND=North Dakota; OH=Ohio; OK=Oklahoma; OR=Oregon; "
    "PA=Pennsylvania; RI=Rhode Island; SC=South Carolina; SD=South Dakota; TN=Tennessee; TX=Texas; UT=Utah; "
    "VT=Vermont; VA=Virginia; WA=Washington; WV=West Virginia; WI=Wisconsin; WY=Wyoming"
)
_ALSO_WORDS = listed("AL AR CO CT DC DE HI ID IN LA MA MD ME MS OH OK OR PA")
_PARTIES = table("D=Democrat; R=Republican; I=Independent")
_NUMBERED_THINGS = (
    r"room|rm\.?|suite|ste\.?|apt\.?|apartment|flight(?: [A-Z]{2})?|route|rte\.|highway|hwy\.?|box|boeing|"
    "error|http|status|code|port|rtx|gtx|rfc|iso|form"
)
COMPASS = table("N=North; S=South; E=East; W=West; NE=Northeast; NW=Northwest; SE=Southeast; SW=Southwest")
STREET = (
    r"(?:St|Street|Ave|Avenue|Rd|Road|Blvd|Boulevard|Dr|Drive|Ln|Lane|Way|Ct|Court|Pl|Place|Pkwy|Parkway|"
    r"Terrace|Sq|Square)\b"
)
_STREET_NAME = rf"(?:(?:[A-Z][a-z]{{0,20}}\.?|\d{{1,3}}(?:st|nd|rd|th)) ){{1,3}}{STREET}"
_SOFTWARE = (
    "version|ver\\.?|release|python|ios|macos|android|ubuntu|node|django|java|ruby|php|go|rust|kernel|"
    "cuda|section|chapter|figure|fig\\.|table|clause"
)
_CODE = (
    r"(?:code|pin|zip|otp|passcode|id|ending(?: in| with)?|ext\.?|extension|"
    r"(?:account|tracking|order|card|serial|confirmation|reference|phone) (?:number|no\.))(?: is|:)? #?"
)


def _number_in_a_name(written: str) -> str:
    if len(written) == 3 or len(written) > 4 or written.startswith("0"):
        return digits(written)
    return year(int(written)) if len(written) == 4 else cardinal(int(written))


def _dotted(found: re.Match[str]) -> str | None:
    parts = found["parts"].split(".")
    if len(parts) == 4 and not found["v"] and all(int(part) < 256 for part in parts):
        port = f" colon {_number_in_a_name(found['port'])}" if found["port"] else ""
        return " dot ".join(map(_number_in_a_name, parts)) + port
    if not found["v"] and re.fullmatch(r"\d{1,3}(?:\.\d{3})+\.000", found["parts"]):
        return cardinal(int("".join(parts)))
    named = preceded(found, f"(?:{_SOFTWARE}) ")
    if found["port"] or not (found["v"] or len(parts) > 2 or (named and len(parts) == 2) or "x" in parts):
        return None
    said = (
        digits(part) if part[0] == "0" else part if part == "x" else cardinal(int(part)) for part in parts
    )
    return ("version " if found["v"] and not preceded(found, "version ") else "") + " point ".join(said)


def _flag(found: re.Match[str]) -> str | None:
    """The dashes of a command's option, unless they open a line of dialogue."""
    return (
        " ".join(["dash"] * len(found[0]))
        if found.start() or followed(found, r"[a-z][\w-]*(?:[:=]|$)")
        else None
    )


def _spelled(found: re.Match[str]) -> str:
    """A hash, a colour or a tracking number."""
    groups = found[0].replace("#", "").upper().split("-")
    return "hash " * found[0].startswith("#") + ", ".join(
        " ".join(digits(one) or one for one in group) for group in groups
    )


def _phone(found: re.Match[str]) -> str:
    groups = [digits(group) for group in re.findall(r"\d+", found[0])]
    groups = ["eight hundred" if group == "eight zero zero" else group for group in groups[:2]] + groups[2:]
    spoken = "plus " * found[0].startswith("+") + groups[0]
    for separator, group in zip(re.findall(r"(?<=\d)\D+(?=\d)", found[0]), groups[1:], strict=True):
        spoken += (",\t" if " " in separator else ", ") + group
    return spoken


def _local_phone(found: re.Match[str]) -> str | None:
    low, high = found[0].split("-")
    is_range = high[0] != "0" and low != "555" and int(low) % 5 == int(high) % 10 == 0
    return None if is_range and not preceded(found, r"(?:call|dial|phone|tel|at)\W{1,2}") else _phone(found)


def _code(found: re.Match[str]) -> str | None:
    return (
        digits(found[0]) if preceded(found, _CODE) and not preceded(found, "(?:status|error) code ") else None
    )


def _numbered_thing(found: re.Match[str]) -> str | None:
    """Room 204 is "two oh four"."""
    if preceded(found, f"(?:{_NUMBERED_THINGS}) #?") or followed(
        found, rf" (?:{_STREET_NAME}|error\b|Not Found)"
    ):
        return year(int(found[0])) if len(found[0]) < 5 else digits(found[0])
    return None


def _state(found: re.Match[str]) -> str | None:
    """After a town. A code that is also a word or a degree needs a ZIP code to be sure."""
    return _STATES[found[0]] if preceded(found, r"(?-i:[A-Z][a-z]+), ") else None


def _state_in_print(found: re.Match[str]) -> str | None:
    if found["party"]:
        return f"{_PARTIES[found['party']]} of {STATES_IN_PRINT[found['state']]}"
    return STATES_IN_PRINT[found["state"]] if preceded(found, r"(?-i:[A-Z][a-z]+), ") else None


LINK_RULES = (
    word_rule(ADDRESS, lambda m: spell_address(m[0], SYMBOL_NAMES, _number_in_a_name), needs="./:"),
    word_rule(r"(?<![\w@])@(?=[A-Za-z_])", "at", needs="@"),
    word_rule(r"(?<![\w#&])#(?=[A-Za-z]\w)(?![0-9A-Fa-f]{6}\b)", "hashtag", needs="#"),
    word_rule(r"(?<![^ (])--?(?=[a-zA-Z](?:\b|(?<=--.)|[a-z]{1,2}\b))", _flag, needs="-"),
)
NUMBER_RULES = (
    rule(
        r"\b[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}\b|#(?=\d*[a-fA-F])[0-9a-fA-F]{6}\b", _spelled
    ),
    rule(r"\b(?=[0-9a-f]{7,64}\b|[0-9A-Z]{10,40}\b)[^\W\d]*\d+[^\W\d]+\d\w*", _spelled),
    rule(
        r"(?<=[lL] )\*(\d\d)\b", lambda m: f"star {digits(m[1])}" if preceded(m, "(?:dial|call) ") else None
    ),
    rule(r"\b0x([0-9A-Fa-f]{1,32})\b", lambda m: "zero x " + " ".join(digits(c) or c.upper() for c in m[1])),
    rule(r"(?<![\w.+-])(?:\+?1[-. ]?)?(?:\(\d{3}\) ?|\d{3}[-. ])\d{3}[-. ]\d{4}(?![\d-])", _phone),
    rule(r"(?<![\w+])\+(?=(?:[-. ()]{0,2}\d){8})\d{1,15}+(?:[-. ]\(?\d{1,10}+\)?){0,6}(?<!\))", _phone),
    rule(
        r"(?<![\w.,/:-])(?<!\d )(?:0\d{1,4}(?:[ -]\d{3,7}){1,3}|1-8\d\d(?=-[A-Z])|\d{3}-\d\d-\d{4})(?![\d-]\d|\d)",
        _phone,
    ),
    rule(r"(?<![\w-])(?:\d{4}([ -])\d{4}\1\d{4}\1\d{4}|97[89](?:-\d{1,7}){2,4})(?!\d)", _phone),
    rule(r"(?<=[A-Z]{2}-)\d{2,8}(?:-\d{2,8}){1,4}(?!\d)", _phone),
    rule(r"(?<![\w$.,-])[2-9]\d\d-\d{4}(?![\d-]|[.,]\d)", _local_phone),
    rule(
        r"\b(?:911|999|112|988|311)\b", lambda m: digits(m[0]) if preceded(m, r"(?:call|dial)\w* ") else None
    ),
    rule(
        rf"(?<=[a-z], )({either(_STATES)}) (\d{{5}})(?:-(\d{{4}}))?\b",
        lambda m: phrase(_STATES[m[1]], digits(m[2]) + (f", {digits(m[3])}" if m[3] else "")),
    ),
    word_rule(rf"(?<=, )(?:{either(_STATES.keys() - set(_ALSO_WORDS))})(?![\w'-])", _state, needs=","),
    word_rule(
        rf"(?:(?<=, )|(?<=[ (])(?P<party>[DRI])-)(?P<state>{either(STATES_IN_PRINT)})\.(?=[,)]| [a-z]|$)",
        _state_in_print,
        needs=",-",
    ),
    rule(r"(?<=\x00 )x(\d{1,5})\b", lambda m: f"extension {digits(m[1])}"),
    rule(
        r"(?<![\w.,$€£])[1-9]\d{0,2}(?: \d{3}){0,3} 000(?!\d)",
        lambda m: cardinal(int(m[0].replace(" ", ""))),
        NUMBER,
    ),
    rule(r"(?<![\w.,$])\d{3,20}\b(?![.,]\d)", _code),
    rule(r"(?<![\w.,$])[1-9]\d{2,4}(?![\d%]|[.,]\d)", _numbered_thing),
    rule(
        rf"(?:(?<=[\d{BLANK}] )|(?<= )(?=\w\w?\.? \d))({either(COMPASS)})\.?(?= {_STREET_NAME})",
        lambda m: COMPASS[m[1]],
    ),
)
VERSION_RULE = rule(
    rf"(?:\b(?P<v>v)|{START})(?P<parts>\d{{1,6}}+(?:\.(?:\d{{1,6}}+|x\b)){{0,6}})(?::(?P<port>\d{{2,5}}))?(?!\d)",
    _dotted,
)
