"""Where sentences end, in any language."""

import re
from collections.abc import Iterator

from speech.script.abbreviations import LABELS, MONTHS, PLACES, PLAIN, TITLES, WEEKDAYS

_CLOSERS = "\"'”’»)\\]）」』】》"
_STOPS = "。！？｡؟।॥۔።։။។"
_END = re.compile(
    rf"(?<![.!?…])(?P<mark>[.!?…]++)(?P<closers>[{_CLOSERS}“]*+(?: »)?)(?= |[\u3040-\u9fff])"
    rf"|[{_STOPS}]++[!?{_CLOSERS}]*+(?![とっ])"
)
_FINISHED = re.compile(rf"[.!?…{_STOPS}][{_CLOSERS}“ ]*$")
_PUNCTUATED = re.compile(rf"[.!?…{_STOPS}:;,：；，、،؛—][{_CLOSERS}“ ]*$")
_WORD_BEFORE = re.compile(r"[\w.]*$")
_WORD_AFTER = re.compile(r"\W*(\w*)(\.?)")

_NEVER_LAST = {"mr", "mrs", "ms", "e.g", "i.e", "vs", "cf", "viz", "v", "bzw", "sra", "dott", "sig"}
_OFTEN_LAST = {"etc", "usw", "ecc", "a.m", "p.m", "т.д", "т.п", "др"}
_SHORTENED = {
    *TITLES,
    *PLACES,
    *MONTHS.keys() - {"May"},
    *WEEKDAYS,
    *(part for entries in PLAIN.values() for entry in entries for part in re.findall(r"(\w+)\.", entry)),
    *("Mio", "Mrd", "Tsd", "Okt", "Dez", "тыс", "млн", "млрд", "гг", "кв", "долл", "Calif", "Fla", "Mass"),
} - {"es"}
_OPENERS = re.compile(
    "The|This|That|These|Those|There|Then|They|Their|He|She|It|Its|We|You|Your|I|A|An|His|Her|Our|My|But|And|"
    "So|Yet|If|In|On|At|As|For|When|What|Why|How|Who|Where|However|After|Before|Now|Please|Do|Is|Are|Most|"
    "Many|Some|All|No|Not|Let|Next|Today|Der|Die|Das|Er|Es|Sie|Wir|Ich|Он|Она|Они|Мы|Это|В|Но|Я"
)
_NAME_BEFORE = re.compile(r"(?:[A-Z\d]\w*|\b(?:the|a|my)) \Z")  # Oak Dr. may end a sentence
_LIST_NUMBER = re.compile(r"\d{1,3}|[IVX]{1,5}")
_AFTER_A_TIME = re.compile(r"[A-Z]{2,4}|\w+day|Eastern|Central|Mountain|Pacific")
_GERMAN_ORDINAL = re.compile(
    r"\b(?i:der|die|das|de[mns]|[ai]m|vom|zu[mr]|beim|ins|(?:sein|ihr|mein|unser|jed)e[mnrs]?) \d{1,3}\. "
    r"(?!(?:Der|Die|Das|Er|Es|Sie|Wir|Ich|The|I)\b)"
    r"|\b\d\d?\. (?:und \d|bis |(?:Januar|Februar|März|April|Mai|Ju[nl]i|August|September|Oktober|November|"
    r"Dezember|Jahrhunderts?)\b)"
)


def sentence_spans(text: str) -> Iterator[tuple[int, int]]:
    """Text has single spaces. The spans hold all of it but the spaces between them."""
    start = 0
    ordinals = {found.start() + found[0].index(".") for found in _GERMAN_ORDINAL.finditer(text)}
    for end in _END.finditer(text):
        if end.start() not in ordinals and (not end["mark"] or _ends_here(text, start, end)):
            yield start, end.end()
            start = end.end() + text.startswith(" ", end.end())
    if start < len(text):
        yield start, len(text)


def is_finished(text: str) -> bool:
    return bool(_FINISHED.search(text[-8:]))


def is_punctuated(text: str) -> bool:
    return bool(_PUNCTUATED.search(text[-8:]))


def _ends_here(text: str, start: int, end: re.Match[str]) -> bool:
    after = _WORD_AFTER.match(text[end.end() : end.end() + 40])
    before = _WORD_BEFORE.search(text[max(start, end.start() - 16) : end.start()])
    assert after and before  # both patterns match the empty string
    word, following = before[0], after[1]
    if not following or text.startswith(" .", end.end()):
        return False
    if end["mark"] != ".":
        trails_off = end["closers"] or end["mark"][-1] in ".…" or word in ("Yahoo", "Jeopardy")
        return not (trails_off and following[0].islower())
    if word.lower() in _NEVER_LAST or (_LIST_NUMBER.fullmatch(word) and end.start() - start == len(word)):
        return False
    if word in ("Dr", "Prof") and not _NAME_BEFORE.search(
        text[max(start, end.start() - 30) : end.start() - len(word)]
    ):
        return False
    if word.lower() in LABELS and (following[0].isdigit() or re.fullmatch("[IVX]{2,}", following)):
        return text.endswith(("said no", "says no", "say no", "or no"), 0, end.start())
    if following[0].isdigit() and (word in ("ft", "lb", "lbs", "hr", "hrs", "Rs") or word.endswith("str")):
        return False
    if word.lower() in _OFTEN_LAST:
        return following[0].isupper() and not _AFTER_A_TIME.fullmatch(following)
    if len(word) == 1 and re.search(r"\d ?[°']?\Z", text[max(start, end.start() - 4) : end.start() - 1]):
        return not following[0].islower() and (word not in "WNSE" or bool(_OPENERS.fullmatch(following)))
    if word == "I" and not (after[2] and len(following) == 1) and end.start() - start > 1:
        return following[0].isupper()
    initials = (len(word) == 1 and word.isupper()) or re.fullmatch(r"(?:[^\W\d]{1,2}\.)+[^\W\d]{1,2}", word)
    if word in _SHORTENED or word.lower() in _SHORTENED or initials:
        return bool(_OPENERS.fullmatch(following)) and not (after[2] and len(following) == 1)
    return not following[0].islower() or (len(word) > 4 and word.isalpha() and not end["closers"])
