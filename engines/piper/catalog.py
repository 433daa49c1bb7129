"""Piper's voices: the hub's list, and any that the operator imported. Each voice is its own model."""

import json
import logging
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from engines.base import Catalog, Mode, Model, Precision, Progress, Runtime, Unavailable, Unsupported, Voice
from engines.hub import HubFolder
from engines.piper import entries
from engines.piper.entries import IMPORTED, Entry
from engines.piper.labels import DEFAULT_VOICE
from engines.resident import Resident

logger = logging.getLogger(__name__)

REPO = "rhasspy/piper-voices"
REVISION = "787e2bde51f316fdd6727dbe37b765f37c766413"
_LIST = "voices.json"


@dataclass(frozen=True)
class _Index:
    entries: dict[str, Entry]
    voices: tuple[Voice, ...]


class PiperCatalog(Catalog):
    name = "piper"

    def __init__(
        self, models_dir: Path, others_lists: Path | None = None, precision: Precision = "auto"
    ) -> None:
        """`others_lists` is a folder with copies of other machines' `own_lists`."""
        self.folder = HubFolder(self.name, REPO, REVISION, models_dir / "piper")
        self._others_lists = others_lists
        self.precision = precision

    def voices(self) -> Sequence[Voice]:
        """Those that can speak here. A voice of many speakers is listed once."""
        return self._index().voices

    def find(self, name: str) -> Voice | None:
        """Also finds `voice#speaker`, and voices that cannot speak here, so that `select` can say why."""
        model, mark, wanted = name.partition("#")
        entry = self._index().entries.get(_key(model))
        if entry is None or not mark:
            return entry.voice if entry else None
        if (speaker := entry.speaker(wanted)) is None:
            return None
        voice = entry.voice
        return replace(voice, id=f"{voice.id}#{speaker}", name=f"{voice.name} {speaker}", description="")

    def models(self) -> Sequence[Model]:
        """The default voice, and every other that is on this machine."""
        usable = (entry for entry in self._index().entries.values() if entry.usable)
        return [
            _model(each) for each in usable if each.voice.id == DEFAULT_VOICE or self.folder.has(each.files)
        ]

    def select(self, *, mode: Mode, voice: str = "", model: str = "auto", directed: bool = False) -> Model:
        if mode != "custom":
            raise Unsupported(f"Piper cannot {mode} voices. Choose another engine, or a built-in voice.")
        if directed:
            raise Unsupported("Piper voices cannot follow a direction. Remove it, or choose another voice.")
        voice = voice or (DEFAULT_VOICE if model == "auto" else model)
        if self.find(voice) is None:
            raise Unsupported(f"Piper has no voice named {voice!r}.")
        entry = self.entry(voice.partition("#")[0])
        if model != "auto" and _key(model) != _key(entry.voice.id):
            raise Unsupported(f"The voice {voice} is its own model, so it cannot use {model!r}.")
        return _model(entry)

    def is_ready(self, model: str) -> bool:
        entry = self._index().entries.get(_key(model))
        return entry is not None and entry.usable and self.folder.has(entry.files)

    def refresh(self) -> None:
        self.folder.fetch([_LIST], lambda *_: None)

    def fetch(self, model: str, progress: Progress) -> None:
        if self.find(model) is None:
            self.refresh()
        self.folder.fetch(self.entry(model).files, progress)

    def import_folder(self, folder: Path) -> list[str]:
        """Every NAME.onnx with its NAME.onnx.json, at any depth. One bad voice stops them all."""
        models = sorted(folder.rglob("*.onnx"))
        pairs = [(model, model.with_name(f"{model.name}.json")) for model in models]
        for model, settings in pairs:
            if "#" in model.name or sum(other.name == model.name for other in models) > 1:
                raise Unsupported(f"Rename {model.name}: a voice needs a name of its own, without '#'.")
            try:
                self._check_usable(entries.from_settings(settings))
            except (OSError, ValueError) as error:
                raise Unsupported(
                    f"{model.name} needs its Piper settings beside it, in {settings.name}."
                ) from error
        # Settings go last, because they are what makes a voice appear in the list.
        files = [file for pair in pairs for file in pair]
        for file in files:
            self.folder.adopt(file, f"{IMPORTED}/{file.name}")
        return [file.name for file in files]

    def runtime(self, cores: int, resident: Resident) -> Runtime:
        from engines.piper.runtime import PiperRuntime

        return PiperRuntime(self, cores, resident)

    def entry(self, model: str) -> Entry:
        """The facts and files of a voice that can speak here, or Unavailable."""
        entry = self._index().entries.get(_key(model))
        if entry is None:
            raise Unavailable(f"Piper has no voice named {model!r}.")
        self._check_usable(entry)
        return entry

    def _check_usable(self, entry: Entry) -> None:
        if not entry.usable:
            others = (voice.id for voice in self.voices() if voice.language == entry.voice.language)
            raise Unavailable(
                f"The voice {entry.voice.id} needs Piper's {entry.phonemizer} phonemizer, which Voicebooth "
                f"lacks. Use {next(others, 'another engine')}, or import a voice that uses espeak-ng."
            )

    def own_lists(self) -> list[Path]:
        """The files that name this machine's voices."""
        path = self.folder.path
        imported = sorted((path / IMPORTED).glob("*.onnx.json"))
        # Nothing can download an imported voice again, so without its network it is gone.
        return [*path.glob(_LIST), *(file for file in imported if file.with_suffix("").exists())]

    def _index(self) -> _Index:
        others = sorted(self._others_lists.glob("*.json")) if self._others_lists else []
        sources = sorted(others + self.own_lists(), key=lambda source: source.name != _LIST)
        return _read_index(tuple((source, source.stat().st_mtime_ns) for source in sources))


@lru_cache(maxsize=4)
def _read_index(stamped_sources: tuple[tuple[Path, int], ...]) -> _Index:
    """Later sources win, so an imported copy of a hub voice is used instead of a download."""
    found = [entries.from_hub(DEFAULT_VOICE, {})]
    for source, _ in stamped_sources:
        try:
            if source.name == _LIST:
                listed = json.loads(source.read_bytes())
                found += [entries.from_hub(key, each["speaker_id_map"]) for key, each in listed.items()]
            else:
                found.append(entries.from_settings(source))
        except (ValueError, LookupError, TypeError, AttributeError):
            logger.warning("Ignoring %s, which is damaged. Delete it, then fetch or import it again.", source)
    by_key = {_key(entry.voice.id): entry for entry in found}
    ranked = sorted(by_key.values(), key=Entry.rank)
    return _Index(by_key, tuple(entry.voice for entry in ranked if entry.usable))


def _key(voice_id: str) -> str:
    return unicodedata.normalize("NFC", voice_id).casefold()


def _model(entry: Entry) -> Model:
    voice = entry.voice
    # A voice that was trained on letters has never heard IPA.
    controls = frozenset({"speed"} if entry.phonemizer == "text" else {"speed", "phonemes"})
    revision = IMPORTED if entry.imported else REVISION
    return Model(voice.id, "piper", f"Piper {voice.id}", revision, voice.licence, controls=controls)
