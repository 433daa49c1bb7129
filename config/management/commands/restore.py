from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django import db
from django.core.management import CommandError

from config.management import base
from operations.restore import restore


class Command(base.Command):
    help = "Load a backup into an installation that has never been started."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("folder", type=Path, help="what `backup` made")

    def handle(self, *, folder: Path, **_: Any) -> str:
        try:
            manifest = restore(folder)
        except (OSError, db.OperationalError) as error:
            raise CommandError(
                f"The restore was cut short: {error}. Put that right and run it again."
            ) from error
        return f"Restored the backup of {manifest.made_at:%Y-%m-%d %H:%M} UTC. Start the server."
