"""Links, e-mail addresses, paths and file names, which are found alike in every language."""

import re
from collections.abc import Callable

_ENDINGS = (
    "com|org|net|edu|gov|io|ai|dev|app|co|info|biz|tv|uk|de|fr|es|ru|br|ca|au|jp|cn|eu|ly|gg|xyz|"
    "py|js|ts|tsx|jsx|json|yaml|yml|toml|txt|md|csv|pdf|html|css|xml|sh|exe|zip|tar|gz|png|jpg|jpeg|gif|svg|"
    "mp3|mp4|wav|doc|docx|xls|xlsx|pptx|env|cfg|ini|log|cpp|java|rs|sql|conf|lock|local|go|rb|php"
)
_PATH = r"[^\s<>\"()\[\]\x00-\x04\u3000-\u9fff\uff00-\uffef]{0,2000}(?<![.,;:!?'»،؟])"
ADDRESS = (
    r"(?<![\w.@/\\+€$£₽%-])(?:"
    r"[\w.+-]{1,64}+@[\w-]{1,63}+(?:\.[\w-]{1,63}+){1,6}"
    rf"|(?:(?:https?|ftp|wss?|file)://|www\.|localhost:(?=\d)|[A-Z]:\\|(?:~|\.\.?)?/(?=[A-Za-z.][\w.-]{{0,60}}[/\w])){_PATH}"
    rf"|(?:[\w-]{{1,63}}+/){{0,8}}(?:[\w-]{{1,63}}+\.){{1,6}}(?:{_ENDINGS})\b(?:(?::\d{{2,5}})?/{_PATH})?"
    rf"|\.(?:{_ENDINGS}|NET|gitignore)\b"
    r")"
)


def spell_address(address: str, names: dict[str, str], say_number: Callable[[str], str]) -> str:
    """The scheme of a web link and a closing slash go unsaid, as when a person reads one out."""
    pieces = re.findall(r"[^\W\d_]+|\d+|.", re.sub(r"^https?://(?=.)|(?<=\w)/$", "", address))
    return " ".join(
        say_number(piece) if piece.isdecimal() else "w w w" if piece == "www" else names.get(piece, piece)
        for piece in pieces
    )
