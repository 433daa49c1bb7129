"""Word lists written as compact strings, since a literal would take a line for each word."""


def table(entries: str) -> dict[str, str]:
    """Reads "written=spoken" entries separated by semicolons."""
    pairs = (entry.strip().partition("=") for entry in entries.split(";"))
    return {written: spoken for written, _, spoken in pairs}


def listed(words: str) -> tuple[str, ...]:
    return tuple(words.split())
