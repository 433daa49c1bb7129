from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django import db
from django.core.management import CommandError

from config.management import base
from operations.backup import back_up


class Command(base.Command):
    help = "Copy the database, audio and secret key into a new folder. The server may keep running."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("folder", type=Path, help="it must not exist yet")

    def handle(self, *, folder: Path, **_: Any) -> str:
        try:
            manifest = back_up(folder)
        except (OSError, db.OperationalError) as error:
            raise CommandError(f"No backup was made: {error}") from error
        done = f"Backed up {len(manifest.sha256)} files to {folder}."
        if manifest.lost:
            raise CommandError(f"{done} The installation has lost {len(manifest.lost)} more: run `doctor`.")
        return done
