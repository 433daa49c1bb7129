"""Qwen3-TTS's speakers, the choice of a checkpoint, and its files."""

import json
from collections.abc import Callable, Collection, Sequence
from pathlib import Path

from engines.base import Catalog, Mode, Model, Progress, Runtime, Unavailable, Unsupported, Voice
from engines.hub import HubFolder, sha256_of
from engines.qwen.checkpoints import (
    CHECKPOINTS,
    CODEC_WEIGHTS,
    CONFIG_SIZES,
    CONFIG_TYPES,
    ENGINE,
    FILES,
    LANGUAGES,
    LICENCE,
    LONGEST_REFERENCE_SECONDS,
    Checkpoint,
    find_checkpoint,
)
from engines.resident import Resident

_PURPOSES = {"custom": "built-in speakers", "clone": "cloning", "design": "voice design"}


def _speaker(speaker: str, language: str, gender: str, dialect: str = "", description: str = "") -> Voice:
    return Voice(
        id=speaker,
        name=speaker.replace("_", " "),
        engine=ENGINE,
        language=language,
        languages=(language, *(other for other in LANGUAGES if other != language)),
        dialect=dialect,
        gender=gender,
        licence=LICENCE,
        description=description,
    )


SPEAKERS = (
    _speaker("Ryan", "en", "male"),
    _speaker("Aiden", "en", "male", "en-US"),
    _speaker("Vivian", "zh", "female"),
    _speaker("Serena", "zh", "female"),
    _speaker("Uncle_Fu", "zh", "male"),
    _speaker("Dylan", "zh", "male", description="Speaks Chinese in the Beijing dialect."),
    _speaker("Eric", "zh", "male", description="Speaks Chinese in the Sichuan dialect."),
    _speaker("Ono_Anna", "ja", "female"),
    _speaker("Sohee", "ko", "female"),
)


class QwenCatalog(Catalog):
    name = ENGINE
    improvises = True
    longest_reference_seconds = LONGEST_REFERENCE_SECONDS

    def __init__(self, models_dir: Path, ready_elsewhere: Callable[[], Collection[str]] = tuple) -> None:
        self._root = models_dir / ENGINE
        self._ready_elsewhere = ready_elsewhere

    def voices(self) -> Sequence[Voice]:
        return SPEAKERS

    def models(self) -> Sequence[Model]:
        return [checkpoint.model for checkpoint in CHECKPOINTS]

    def select(self, *, mode: Mode, voice: str = "", model: str = "auto", directed: bool = False) -> Model:
        if mode == "custom" and voice and not self.find(voice):
            names = ", ".join(speaker.id for speaker in SPEAKERS)
            raise Unsupported(f"Qwen3-TTS has no speaker named {voice!r}. Its speakers are {names}.")
        able = [each for each in CHECKPOINTS if each.mode == mode and (each.takes_direction or not directed)]
        if not able:
            raise Unsupported("Qwen3-TTS cannot direct a cloned voice. Leave the direction out.")
        if model == "auto":
            ready = (each for each in able if self.is_ready(each.id) or each.id in self._ready_elsewhere())
            return next(ready, able[0]).model
        named = _named(model)
        if named.mode != mode:
            raise Unsupported(
                f"{named.id} is for {_PURPOSES[named.mode]}, not {_PURPOSES[mode]}. Use {able[0].id}."
            )
        if named not in able:
            raise Unsupported(f"{named.id} cannot follow a direction. Use {able[0].id}.")
        return named.model

    def is_ready(self, model: str) -> bool:
        return self._folder(_named(model)).has(FILES)

    def fetch(self, model: str, progress: Progress) -> None:
        folder = self._folder(_named(model))
        if not folder.has([CODEC_WEIGHTS]):
            self._borrow_codec(folder)
        folder.fetch(FILES, progress)

    def import_folder(self, folder: Path) -> list[str]:
        """Takes one checkpoint's folder, or a folder of them."""
        configs = [folder / "config.json", *sorted(folder.glob("*/config.json"))]
        found = [(config.parent, checkpoint) for config in configs if (checkpoint := _described_by(config))]
        for source, checkpoint in found:
            if missing := [name for name in FILES if not (source / name).is_file()]:
                raise Unavailable(f"The folder of {checkpoint.id} lacks {', '.join(missing)}.")
        for source, checkpoint in found:
            for name in FILES:
                self._folder(checkpoint).adopt(source / name, name)
        return [f"{checkpoint.name}/{name}" for _, checkpoint in found for name in FILES]

    def runtime(self, cores: int, resident: Resident) -> Runtime:
        from engines.devices import best_device
        from engines.qwen.runtime import QwenRuntime

        folders = {checkpoint.id: self._folder(checkpoint) for checkpoint in CHECKPOINTS}
        return QwenRuntime(folders, best_device(), cores, resident)

    def _folder(self, checkpoint: Checkpoint) -> HubFolder:
        return HubFolder(ENGINE, checkpoint.id, checkpoint.revision, self._root / checkpoint.name)

    def _borrow_codec(self, folder: HubFolder) -> None:
        """Copy the codec's 680 MB from another checkpoint, if the hub's checksum says it is the same."""
        from httpx2 import HTTPError
        from huggingface_hub import get_hf_file_metadata, hf_hub_url

        copies = sorted(self._root.glob(f"*/{CODEC_WEIGHTS}"))
        if not copies:
            return
        try:
            wanted = get_hf_file_metadata(hf_hub_url(folder.repo, CODEC_WEIGHTS, revision=folder.revision))
        except (OSError, HTTPError):
            return  # the download that follows reports it
        if same := next((copy for copy in copies if sha256_of(copy) == wanted.etag), None):
            folder.adopt(same, CODEC_WEIGHTS)


def _named(model: str) -> Checkpoint:
    if checkpoint := find_checkpoint(model):
        return checkpoint
    names = ", ".join(checkpoint.id for checkpoint in CHECKPOINTS)
    raise Unsupported(f"Qwen3-TTS has no model named {model!r}. Use auto or one of {names}.")


def _described_by(config_file: Path) -> Checkpoint | None:
    try:
        config = json.loads(config_file.read_bytes())
        described = config["tokenizer_type"], config["tts_model_size"], config["tts_model_type"]
    except (OSError, ValueError, KeyError, TypeError):
        return None
    for each in CHECKPOINTS:
        if described == ("qwen3_tts_tokenizer_12hz", CONFIG_SIZES[each.size], CONFIG_TYPES[each.family]):
            return each
    return None
