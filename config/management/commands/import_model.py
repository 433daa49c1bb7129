from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings

from config.management import base
from engines.base import Catalog
from engines.whisper.files import WhisperFiles
from system.commands import command_line
from system.errors import invalid
from voices.engines import catalogs, whisper_files

_MOST_NAMED = 5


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
        more = f" and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
        done = f"Imported {', '.join(names[:_MOST_NAMED])}{more}."
        if isinstance(files, Catalog) and not any(files.is_ready(model.id) for model in files.models()):
            model = files.models()[0].id if len(files.models()) == 1 else "MODEL"
            done += (
                f"\n{engine.title()} needs more files before it can speak. Import them too, or download them "
                f"with `{command_line(f'fetch_models {model}')}`."
            )
        return done
