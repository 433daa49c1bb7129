"""Whisper's files, named as on the hub."""

from pathlib import Path

from engines.base import Progress, Unavailable
from engines.hub import HubFolder, sha256_of

REPO = "openai/whisper-base"
REVISION = "e37978b90ca9030d5170a5c07aadb050351a65bb"
WEIGHTS = "model.safetensors"
TOKENIZER = "tokenizer.json"
SETTINGS = "generation_config.json"

_SHA256 = {
    SETTINGS: "444b3f636d2fff89dd9ecf549e2a085b61f7ff0fa0246d4628bac6a3b8cc9ba4",
    TOKENIZER: "27fc476bfe7f17299480be2273fc0608e4d5a99aba2ab5dec5374b4482d1a566",
    WEIGHTS: "07cadb9f25677c8d50df603e66a98fbd842cce45047139baeb16e6219a1e807b",
}


class WhisperFiles:
    name = "whisper"

    def __init__(self, models_dir: Path) -> None:
        self.folder = HubFolder(self.name, REPO, REVISION, models_dir / self.name)

    def is_ready(self) -> bool:
        return self.folder.has(_SHA256)

    def fetch(self, progress: Progress) -> None:
        """Make the model ready, or raise Unavailable."""
        self.folder.fetch(_SHA256, progress)

    def check(self) -> None:
        for name in _SHA256:
            _check(self.folder.path, name)

    def import_folder(self, folder: Path) -> list[str]:
        """Whichever of its files lie in the folder. One that is damaged, or another model's, stops them all."""
        found = [name for name in _SHA256 if (folder / name).is_file()]
        for name in found:
            _check(folder, name)
        for name in found:
            self.folder.adopt(folder / name, name)
        return found


def _check(folder: Path, name: str) -> None:
    if sha256_of(folder / name) != _SHA256[name]:
        raise Unavailable(
            f"Whisper's {name} is damaged, or is not the one from huggingface.co/{REPO}. "
            "Download it from there and run `import_model whisper FOLDER`."
        )
