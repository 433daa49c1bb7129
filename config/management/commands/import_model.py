from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings

from config.management import base
from engines.whisper.files import WhisperFiles
from system.errors import invalid
from voices.engines import catalogs, whisper_files


class Command(base.Command):
    help = "Copy an engine's model files in from a folder, for a machine that cannot reach the hub."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("engine", choices=settings.ENGINES)
        parser.add_argument("folder", type=Path)

    def handle(self, *, engine: str, folder: Path, **_: Any) -> str:
        if not folder.is_dir():
            raise invalid(f"{folder} is not a folder.")
        files = whisper_files() if engine == WhisperFiles.name else catalogs()[engine]
        if not (names := files.import_folder(folder)):
            raise invalid(f"{folder} holds no {engine} files.")
        return f"Imported {len(names)}: {', '.join(names)}"
