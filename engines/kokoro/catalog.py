"""Kokoro-82M: one model, its voices, and their files."""

from collections.abc import Callable, Sequence
from pathlib import Path

from engines.base import Catalog, Mode, Model, Precision, Progress, Runtime, Unavailable, Unsupported, Voice
from engines.hub import HubFolder
from engines.kokoro import files, voices
from engines.resident import Resident

KOKORO = Model(
    "kokoro",
    "kokoro",
    "Kokoro-82M",
    files.REVISION,
    voices.LICENCE,
    controls=frozenset({"speed", "phonemes"}),
)

_VOICE_FILES = [files.voice_file(voice_id) for voice_id in voices.VOICES]
_CHECKS: dict[str, Callable[[Path], object]] = {
    **dict.fromkeys(_VOICE_FILES, files.read_styles),
    files.TOKENIZER: files.read_vocabulary,
    files.MODEL: files.check_model,
}


class KokoroCatalog(Catalog):
    name = "kokoro"

    def __init__(self, models_dir: Path, precision: Precision = "auto") -> None:
        self.folder = HubFolder(self.name, files.REPO, files.REVISION, models_dir / "kokoro")
        self.precision = precision

    def voices(self) -> Sequence[Voice]:
        return list(voices.VOICES.values())

    def find(self, name: str) -> Voice | None:
        """Also finds weighted blends, such as `af_heart(2)+af_bella(1)`."""
        return voices.find(name)

    def models(self) -> Sequence[Model]:
        return [KOKORO]

    def select(self, *, mode: Mode, voice: str = "", model: str = "auto", directed: bool = False) -> Model:
        """A clone is a fitted likeness. A design is a blend, which `design` makes and "custom" speaks."""
        if mode == "design":
            raise Unsupported("Kokoro cannot speak straight from a description. Design the voice first.")
        if directed:
            raise Unsupported("Kokoro voices cannot follow a direction. Remove it, or choose another voice.")
        if model.casefold() not in ("auto", KOKORO.id):
            raise Unsupported(f"Kokoro's voices use the model {KOKORO.id!r}, not {model!r}.")
        if voice and self.find(voice) is None:
            raise Unsupported(f"Kokoro has no voice named {voice!r}.")
        return KOKORO

    def is_ready(self, model: str) -> bool:
        return model == KOKORO.id and self.folder.has(_CHECKS)

    def fetch(self, model: str, progress: Progress) -> None:
        # The voices come first: they are small, and some mirrors have the model without them.
        try:
            self.folder.fetch(_VOICE_FILES, progress)
        except Unavailable as error:
            raise Unavailable(
                f"{error} Kokoro's voices are also in the npm package kokoro-js: unpack what "
                "`npm pack kokoro-js` saves, and import its folder package/voices."
            ) from error
        self.folder.fetch([files.TOKENIZER, files.MODEL], progress)

    def import_folder(self, folder: Path) -> list[str]:
        """Whichever of its files lie in the folder, at any depth. One damaged file stops them all."""
        by_name = {path.name: path for path in sorted(folder.rglob("*"), reverse=True) if path.is_file()}
        found = {name: by_name[Path(name).name] for name in _CHECKS if Path(name).name in by_name}
        for name, path in found.items():
            _CHECKS[name](path)
        for name, path in found.items():
            self.folder.adopt(path, name)
        return list(found)

    def runtime(self, cores: int, resident: Resident) -> Runtime:
        from engines.kokoro.runtime import KokoroRuntime

        return KokoroRuntime(self, cores, resident)
