"""A user's pronunciation dictionary."""

from system.errors import invalid


def check_rule(word: str, say_as: str) -> tuple[str, str]:
    word, say_as = " ".join(word.split()), " ".join(say_as.split())
    if not 0 < len(word) <= 80 or not 0 < len(say_as) <= 200:
        raise invalid("A pronunciation needs a word of up to 80 characters and a reading of up to 200.")
    return word, say_as
