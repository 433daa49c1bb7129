"""A user's pronunciation dictionary."""

from django.db import transaction
from pydantic import BaseModel, Field

from accounts.callers import Caller, needs
from speech.script.pronunciations import check_rule, check_word
from system.errors import invalid
from system.schemas import Arguments, NoArguments
from voices.models import Pronunciation

MAX_RULES = 1000


class Rule(Arguments):
    word: str = Field(
        min_length=1, max_length=200, description="A whole word or short phrase, as it is written."
    )
    say_as: str = Field(
        max_length=1000, description="How to say it, in ordinary spelling. Empty removes the rule."
    )


class Rules(BaseModel):
    pronunciations: list[Rule]


@needs("voices:write")
@transaction.atomic
def set_pronunciation(caller: Caller, rule: Rule) -> Rule:
    """Say a word differently in all of this account's later speech, such as SQL as “sequel”. Free."""
    rules = Pronunciation.objects.filter(user=caller.user)
    if not rule.say_as.strip():
        rules.filter(word=check_word(rule.word)).delete()
        return Rule(word=rule.word, say_as="")
    word, say_as = check_rule(rule.word, rule.say_as)
    if rules.exclude(word=word).count() >= MAX_RULES:
        raise invalid(f"The dictionary already has {MAX_RULES} rules. Remove one first.")
    rules.update_or_create(user=caller.user, word=word, defaults={"say_as": say_as})
    return Rule(word=word, say_as=say_as)


@needs("voices:read")
def list_pronunciations(caller: Caller, _: NoArguments) -> Rules:
    """This account's pronunciation rules."""
    rules = Pronunciation.objects.filter(user=caller.user).order_by("word")
    return Rules(pronunciations=[Rule(word=rule.word, say_as=rule.say_as) for rule in rules])
