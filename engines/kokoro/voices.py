"""Kokoro's voices, and blends of them.

Its Japanese and Chinese voices are left out: they need phonemes that espeak-ng does not produce.
"""

import re
from dataclasses import replace

from engines.base import Unsupported, Voice

LICENCE = "Apache-2.0"

# By the first letter of an id: language, dialect, espeak-ng's voice, and how to describe it.
_ACCENTS = {
    "a": ("en", "en-US", "en-us", "American English"),
    "b": ("en", "en-GB", "en", "British English"),
    "e": ("es", "", "es", "Spanish"),
    "f": ("fr", "fr-FR", "fr", "French"),
    "h": ("hi", "", "hi", "Hindi"),
    "i": ("it", "", "it", "Italian"),
    "p": ("pt", "pt-BR", "pt-br", "Brazilian Portuguese"),
}

# The makers' grades of each voice's training audio, as kokoro-js lists them. It grades only the English ones.
_BY_GRADE = {
    "A": "af_heart",
    "A-": "af_bella",
    "B-": "bf_emma af_nicole",
    "C+": "am_michael am_fenrir am_puck af_aoede af_kore af_sarah",
    "C": "bm_george bm_fable bf_isabella af_alloy af_nova",
    "C-": "af_sky",
    "D+": "bm_lewis",
    "D": "af_jessica af_river am_echo am_eric am_liam am_onyx bf_alice bf_lily bm_daniel",
    "D-": "am_santa",
    "F+": "am_adam",
    "": "ef_dora em_alex em_santa ff_siwis hf_alpha hf_beta hm_omega hm_psi if_sara im_nicola "
    "pf_dora pm_alex pm_santa",
}

_TERM = re.compile(r"\s*(\w+)\s*(?:\(\s*(\d{1,6}(?:\.\d{0,20})?|\.\d{1,20})\s*\)\s*)?")


def _voice(voice_id: str, grade: str) -> Voice:
    language, dialect, _, accent = _ACCENTS[voice_id[0]]
    return Voice(
        id=voice_id,
        name=voice_id[3:].title(),
        engine="kokoro",
        language=language,
        languages=(language,),
        dialect=dialect,
        gender={"f": "female", "m": "male"}[voice_id[1]],
        licence=LICENCE,
        description=f"{accent}, graded {grade} by its makers" if grade else accent,
    )


VOICES = {each: _voice(each, grade) for grade, ids in _BY_GRADE.items() for each in ids.split()}


def blend(name: str) -> dict[str, float]:
    """The voices and weights in `af_heart` or `af_heart(2)+af_bella(1)`. Empty if it is neither."""
    weights: dict[str, float] = {}
    for term in name.casefold().split("+"):
        match = _TERM.fullmatch(term)
        if not match or match[1] not in VOICES:
            return {}
        weights[match[1]] = weights.get(match[1], 0) + float(match[2] or 1)
    return {voice_id: weight for voice_id, weight in weights.items() if round(weight, 6)}


def find(name: str) -> Voice | None:
    """A blend has the language and accent of its heaviest voice, or of the first among equals."""
    weights = blend(name)
    if len(weights) < 2:
        return VOICES[next(iter(weights))] if weights else None
    parts = [VOICES[voice_id] for voice_id in weights]
    main = max(parts, key=lambda part: weights[part.id])
    return replace(
        main,
        id="+".join(f"{each}({f'{weight:f}'.rstrip('0').rstrip('.')})" for each, weight in weights.items()),
        name=" + ".join(part.name for part in parts),
        gender=main.gender if all(part.gender == main.gender for part in parts) else "",
        description="A blend",
    )


def accent(name: str, language: str) -> str:
    """espeak-ng's voice: this voice's own if it speaks the language, else that of one which does."""
    weights = blend(name)
    for voice_id in (max(weights, key=weights.__getitem__), *VOICES):
        if VOICES[voice_id].language == language:
            return _ACCENTS[voice_id[0]][2]
    spoken = ", ".join(sorted({each.language for each in VOICES.values()}))
    raise Unsupported(f"A likeness cannot speak {language!r}. Kokoro speaks {spoken}.")
