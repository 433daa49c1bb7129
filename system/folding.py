import unicodedata


def fold(text: str) -> str:
    """Text for comparing without regard to case, in any alphabet. SQLite itself knows only ASCII's cases."""
    folded = unicodedata.normalize("NFC", unicodedata.normalize("NFD", text).casefold())
    # Turkish pairs İ with i and I with ı, so all four count as one letter.
    return folded.replace("i\u0307", "i").replace("ı", "i")
