from argparse import ArgumentParser
from typing import Any

from config.management import base
from speech.cleanup import clean_up, remove_orphans


class Command(base.Command):
    help = "Remove what has expired, and orphaned files. Workers also do this on a schedule."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--dry-run", action="store_true", help="only count what would be removed")

    def handle(self, *, dry_run: bool, **_: Any) -> str:
        counts = clean_up(dry_run=dry_run) | remove_orphans(dry_run=dry_run)
        lines = [f"{count:>7} {name}" for name, count in counts.items()]
        return "\n".join(["Would remove:" if dry_run else "Removed:", *lines])
