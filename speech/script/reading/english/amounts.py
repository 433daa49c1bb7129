"""What money and measures share: the words that follow a number."""

import re

from speech.script.reading.rules import followed, preceded
from speech.script.tables import table

SCALES = table(
    "k=thousand; K=thousand; m=million; M=million; mn=million; mm=million; MM=million; mln=million; b=billion; "
    "B=billion; bn=billion; T=trillion; tn=trillion; trn=trillion"
)
_JOINING = (
    "and|or|to|of|in|on|at|for|per|a|an|is|was|with|from|by|each|but|that|the|as|I|you|he|she|it|we|they|"
    "are|were|will|would|has|had|back|left|spent|paid|went|[a-z]{3,}ed|"
    "between|before|after|into|over|under|up|off|out|away|ago|now|then|today|tomorrow|yesterday|tonight|again|more|"
    "if|when|which|because|so|can|could|should|not|every|next|last|later|due|there|here"
)


def named(name: str, is_one: bool) -> str:
    """A name is "singular" or "singular|plural"."""
    singular, _, several = name.partition("|")
    return singular if is_one else several or f"{singular}s"


def describes_a_noun(found: re.Match[str]) -> bool:
    """As in "a $5 bill" and "a 10 km run", where the unit is singular."""
    if followed(found, r" (?:bill|note|coin|gift card|voucher)s?\b"):
        return True
    return preceded(found, "(?:an?|the|its|their|this) ") and followed(
        found, rf" (?!(?:{_JOINING})\b)[A-Za-z]"
    )
