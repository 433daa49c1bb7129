"""The languages that a request may name, and the writing system of each."""

from system.errors import invalid

# The first language of a writing system is the one assumed when nothing tells them apart.
_BY_WRITING = {
    "Latin": "en English, af Afrikaans, ca Catalan, cs Czech, cy Welsh, da Danish, de German, es Spanish, "
    "et Estonian, eu Basque, fi Finnish, fr French, hr Croatian, hu Hungarian, id Indonesian, is Icelandic, "
    "it Italian, ku Kurdish, lb Luxembourgish, lt Lithuanian, lv Latvian, ms Malay, nl Dutch, no Norwegian, "
    "pl Polish, pt Portuguese, ro Romanian, sk Slovak, sl Slovenian, sq Albanian, sv Swedish, sw Swahili, "
    "tl Filipino, tr Turkish, uz Uzbek, vi Vietnamese",
    "Cyrillic": "ru Russian, bg Bulgarian, kk Kazakh, sr Serbian, uk Ukrainian",
    "Arabic": "ar Arabic, fa Persian, ur Urdu",
    "Devanagari": "hi Hindi, mr Marathi, ne Nepali",
    "Han": "zh Chinese",
    "Kana": "ja Japanese",
    "Hangul": "ko Korean",
    "Armenian": "hy Armenian",
    "Bengali": "bn Bengali",
    "Ethiopic": "am Amharic",
    "Georgian": "ka Georgian",
    "Greek": "el Greek",
    "Gujarati": "gu Gujarati",
    "Gurmukhi": "pa Punjabi",
    "Hebrew": "he Hebrew",
    "Kannada": "kn Kannada",
    "Khmer": "km Khmer",
    "Lao": "lo Lao",
    "Malayalam": "ml Malayalam",
    "Myanmar": "my Burmese",
    "Sinhala": "si Sinhala",
    "Tamil": "ta Tamil",
    "Telugu": "te Telugu",
    "Thai": "th Thai",
}
LANGUAGES_BY_WRITING = {
    writing: tuple(entry[:2] for entry in entries.split(", ")) for writing, entries in _BY_WRITING.items()
}
NAMES = {entry[:2]: entry[3:] for entries in _BY_WRITING.values() for entry in entries.split(", ")}
READ_IN_FULL = ("en", "ar", "de", "es", "fr", "it", "pt", "ru")  # elsewhere digits are left to the engine
_WRITING = {code: writing for writing, codes in LANGUAGES_BY_WRITING.items() for code in codes}
_ALSO_WRITTEN_IN = {"ja": ("Han",), "ko": ("Han",), "sr": ("Latin",)}
_CODES = {name.lower(): code for code, name in NAMES.items()} | {
    "auto": "",
    "": "",
    "cmn": "zh",
    "farsi": "fa",
    "fil": "tl",
    "iw": "he",
    "kurmanji kurdish": "ku",
    "mandarin": "zh",
    "nb": "no",
    "nn": "no",
    "tagalog": "tl",
}


def language_code(name: str) -> str:
    """The ISO 639 code for an English name or a tag such as pt-BR. Auto is the empty code."""
    key = name.strip().lower()
    primary = key.replace("_", "-").partition("-")[0] or key
    if primary in NAMES:
        return primary
    if primary in _CODES:
        return _CODES[primary]
    raise invalid(
        f"Unknown language {name[:40]!r}. Use Auto, an English name such as German, or a code such as de."
    )


def language_name(code: str) -> str:
    return NAMES.get(code, code) if code else "Auto"


def writings_of(code: str) -> tuple[str, ...]:
    """The writing systems of a language, its usual one first."""
    return (_WRITING.get(code, "Latin"), *_ALSO_WRITTEN_IN.get(code, ()))


def full_stop(code: str) -> str:
    return {"zh": "。", "ja": "。", "hi": "।", "ne": "।", "bn": "।", "ur": "۔", "th": ""}.get(code, ".")
