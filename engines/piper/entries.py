"""One voice's facts and files, from the hub's list or from an imported voice's own settings."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from engines.base import Voice
from engines.piper import labels

IMPORTED = "imported"  # a folder beside the hub's language folders
_QUALITIES = ("medium", "high", "low", "x_low")  # "high" is several times slower, and little better
_ALSO_KNOWN_AS = {"no": ("nb",)}
_ESPEAK_LANGUAGES = {"cmn": "zh"}


@dataclass(frozen=True)
class Entry:
    voice: Voice
    model_file: str  # relative to the engine's folder
    speakers: Mapping[str, int]
    phonemizer: str

    @property
    def files(self) -> tuple[str, str]:
        return f"{self.model_file}.json", self.model_file

    @property
    def imported(self) -> bool:
        return self.model_file.startswith(f"{IMPORTED}/")

    @property
    def usable(self) -> bool:
        return self.phonemizer in labels.INCLUDED_PHONEMIZERS

    def rank(self) -> tuple[str, int, int, bool, str]:
        voice = self.voice
        preference = [*labels.PREFERRED, voice.id].index(voice.id)
        quality = [*_QUALITIES, voice.quality].index(voice.quality)
        return voice.language, preference, quality, bool(self.speakers), voice.id

    def speaker(self, name: str) -> str | None:
        """The speaker with that name, or failing that, with that number."""
        named = (each for each in self.speakers if each.casefold() == name.casefold())
        numbered = (each for each, number in self.speakers.items() if str(number) == name)
        return next(named, None) or next(numbered, None)


def from_hub(voice_id: str, speakers: Mapping[str, int]) -> Entry:
    locale, name, quality = voice_id.split("-")
    model_file = f"{locale.partition('_')[0]}/{locale}/{name}/{quality}/{voice_id}.onnx"
    voice = _voice(voice_id, name, locale, quality, speakers)
    return Entry(voice, model_file, speakers, labels.PHONEMIZERS.get(voice_id, "espeak"))


def from_settings(path: Path) -> Entry:
    """From a NAME.onnx.json. Raises ValueError if it is not a Piper voice's."""
    voice_id = path.name.removesuffix(".onnx.json")
    try:
        settings = read_settings(path)
        espeak_language = settings["espeak"]["voice"].partition("-")[0]
        locale = settings.get("language", {}).get("code") or espeak_language
        speakers = dict(settings.get("speaker_id_map") or {})
        if not (settings["phoneme_id_map"] and settings["audio"]["sample_rate"]):
            raise ValueError(path.name)
        name = voice_id.split("-")[1] if voice_id.count("-") == 2 else voice_id
        locale = _ESPEAK_LANGUAGES.get(locale, locale).replace("-", "_")
        quality = settings["audio"].get("quality")
        voice = _voice(voice_id, name, locale, quality if quality in _QUALITIES else "", speakers)
    except (KeyError, TypeError, AttributeError) as error:
        raise ValueError(path.name) from error
    return Entry(voice, f"{IMPORTED}/{voice_id}.onnx", speakers, settings.get("phoneme_type", "espeak"))


def read_settings(path: Path) -> dict[str, Any]:
    return json.loads(path.read_bytes())


def _voice(voice_id: str, name: str, locale: str, quality: str, speakers: Mapping[str, int]) -> Voice:
    language, _, region = locale.partition("_")
    choices = f"{len(speakers)} speakers: choose one by name or number, as in {voice_id}#"
    return Voice(
        id=voice_id,
        name=name.replace("_", " ").title(),
        engine="piper",
        language=language,
        languages=(language, *_ALSO_KNOWN_AS.get(language, ())),
        dialect=f"{language}-{region.upper()}" if region else "",
        gender=labels.GENDERS.get(name, ""),
        quality=quality,
        licence=labels.PREFERRED.get(voice_id, ""),
        description=choices + next(iter(speakers)) if speakers else "",
    )
