"""What an English description of a voice asks for."""

import math
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, replace

_DENIED_DEGREE = 0.3  # "not too fast" asks for a little less than usual, rather than for slow


@dataclass(frozen=True)
class Wish:
    words: str
    trait: str = ""  # gender, age, accent, pitch or pace; empty for anything else
    choice: str = ""  # a gender, an age, or the first letters of the voices that have an accent
    degree: float = 0  # of pitch or pace: 1 is plainly high or fast

    @property
    def is_vague(self) -> bool:
        return self.choice == "ab" or abs(self.degree) == _DENIED_DEGREE

    def agrees_with(self, other: "Wish") -> bool:
        if self.trait == "accent":
            return self.choice in other.choice
        return self.choice == other.choice and (self.degree * other.degree > 0 or self.degree == other.degree)


_PITCH = r"(?:pitch(?:ed)?|voiced?|toned?|register)"
_PACE = r"(?:paced?|speed|tempo|rate)"
_MIDDLING = r"(?:medium|moderate|average|normal|natural|mid|steady)"
_FEMALE = r"female|feminine|wom[ae]n|lady|mother|actress|queen"
_MALE = r"male|masculine|(?:gentle)?m[ae]n|guy|father|king"
_ACCENT = r"(?: accent(?:ed)?)?"
# Earlier rows win. One phrase may hold several wishes, and a phrase with none is known to be beyond us.
_PHRASES: list[tuple[str, dict[str, str | float]]] = [
    (r"(?:latin|south|central|african|native) american" + _ACCENT, {}),
    (r"new england|french canadian|canadian french|european portuguese|old (?:fashioned|school|time)", {}),
    (r"grand(?:mother|ma)|granny", {"gender": "female", "age": "old"}),
    (r"grand(?:father|pa|dad)", {"gender": "male", "age": "old"}),
    (r"little girl", {"gender": "female", "age": "child"}),
    (r"little boy", {"gender": "male", "age": "child"}),
    (r"girl", {"gender": "female", "age": "young"}),
    (r"boy", {"gender": "male", "age": "young"}),
    (r"bass|baritone", {"gender": "male", "pitch": -1}),
    (r"soprano", {"gender": "female", "pitch": 1}),
    (_FEMALE, {"gender": "female"}),
    (_MALE, {"gender": "male"}),
    (r"child(?:like|ish)?|kid", {"age": "child"}),
    (r"young(?:er)?(?: adult)?|youthful|teen(?:age[dr]?)?|twenties", {"age": "young"}),
    (r"middle aged?|mature|thirties|forties|fifties", {"age": "middle-aged"}),
    (r"old(?:er)?|elderly|senior|sixties|seventies|eighties|nineties", {"age": "old"}),
    (rf"{_MIDDLING} {_PACE}", {"pace": 0}),
    (rf"{_MIDDLING} (?:pitch(?:ed)?|register)", {"pitch": 0}),
    (
        rf"high {_PACE}|(?:fast(?:er)?|quick(?:er|ly)?|rapid(?:ly)?|brisk(?:ly)?|hurried)(?: {_PACE})?",
        {"pace": 1},
    ),
    (rf"low {_PACE}|(?:slow(?:er|ly)?|unhurried|leisurely|measured)(?: {_PACE})?", {"pace": -1}),
    (r"(?:high|low|deep) (?:energy|quality|volume|class|key|fidelity|breaths?|emotion|south)", {}),
    (rf"(?:high(?:er)?|squeaky)(?: {_PITCH})?", {"pitch": 1}),
    (rf"(?:low(?:er)?|deep(?:er)?)(?: {_PITCH})?", {"pitch": -1}),
    (rf"(?:american|usa|u s|us(?= english| accent))(?: english)?{_ACCENT}", {"accent": "a"}),
    (rf"(?:british|uk|england|received pronunciation)(?: english)?{_ACCENT}", {"accent": "b"}),
    (rf"english accent|english(?= (?:{_FEMALE}|{_MALE})\b)", {"accent": "b"}),
    (r"english", {"accent": "ab"}),
    (rf"(?:spanish|castilian){_ACCENT}", {"accent": "e"}),
    (rf"french{_ACCENT}", {"accent": "f"}),
    (rf"(?:hindi|indian){_ACCENT}", {"accent": "h"}),
    (rf"italian{_ACCENT}", {"accent": "i"}),
    (rf"brazilian(?: portuguese)?{_ACCENT}", {"accent": "p"}),
]
_YEARS = r"(?P<years>\d{1,3}) (?:years? old|y o|yo)|aged? (?P<aged>\d{1,3})|(?P<decade>[1-9]0)'?s"
_NOT = r"not|no|non|never|neither|nor|without|avoid|\w+n't"
_STRONGLY = r"very|really|extremely|super"
_MILDLY = r"slightly|somewhat|fairly|rather|a bit|a little"
_WISH = re.compile(
    rf"\b(?P<no>(?:{_NOT}) (?:(?:a|an|too|so|that|overly|at all|be|sound(?:ing)?|speak|talk|like) ){{0,4}})?"
    rf"(?:(?P<strongly>{_STRONGLY}) |(?P<mildly>{_MILDLY}) )?"
    rf"(?:{_YEARS}|{'|'.join(f'(?P<row{n}>{pattern})' for n, (pattern, _) in enumerate(_PHRASES))})(?:'s)?\b"
)
_CLAUSE_END = re.compile(r"[,.;:!?()/\n—，。、]|\b(?:and|but|with|who)\b")
_FILLER = (
    "a an the of in at on is has have that to it its i want please should be her his their she he they or voice "
    "voiced speaker person speaks speaking speak talks talking sounds sounding sound from pitch pace"
)
_OPPOSITES = {"female": "male", "male": "female", "a": "b", "b": "a"}
_OPPOSITES |= dict.fromkeys(("child", "young", "old"), "middle-aged")


def read_wishes(description: str) -> Iterator[Wish]:
    """In the order written. Only words that say nothing, such as "a voice", are left out."""
    text = unicodedata.normalize("NFKC", description).casefold().replace("’", "'").replace("u.s.", "usa")
    for clause in _CLAUSE_END.split(text):
        clause = " ".join(re.sub(r'[-–_*"“”\ufeff]', " ", clause).split())
        position, denied = 0, False
        for match in _WISH.finditer(clause):
            between = clause[position : match.start()]
            carried = denied and between.strip() == "or"
            denied = bool(match["no"]) or carried
            yield from _other(between)
            yield from _wishes(match, f"not {match[0]}" if carried else match[0], denied)
            position = match.end()
        yield from _other(clause[position:])


def _other(text: str) -> Iterator[Wish]:
    words = text.split()
    telling = [index for index, word in enumerate(words) if word not in _FILLER.split()]
    if telling:
        yield Wish(" ".join(words[telling[0] : telling[-1] + 1]))


def _wishes(match: re.Match[str], words: str, denied: bool) -> Iterator[Wish]:
    traits: dict[str, str | float]
    if years := match["years"] or match["aged"] or match["decade"]:
        traits = {"age": _age(int(years))}
    else:
        traits = next(traits for n, (_, traits) in enumerate(_PHRASES) if match[f"row{n}"])
    if not traits or (denied and len(traits) > 1):
        yield Wish(words)
        return
    strength = 1.5 if match["strongly"] else 0.5 if match["mildly"] else 1
    for trait, value in traits.items():
        wish = (
            Wish(words, trait, value) if isinstance(value, str) else Wish(words, trait, "", value * strength)
        )
        yield _opposite(wish) if denied else wish


def _opposite(wish: Wish) -> Wish:
    if wish.degree:
        return replace(wish, degree=math.copysign(_DENIED_DEGREE, -wish.degree))
    return replace(wish, choice=_OPPOSITES[wish.choice]) if wish.choice in _OPPOSITES else Wish(wish.words)


def _age(years: int) -> str:
    return "child" if years < 13 else "young" if years < 30 else "middle-aged" if years < 60 else "old"
