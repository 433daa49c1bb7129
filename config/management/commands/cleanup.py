from typing import Any

from config.management import base
from speech.cleanup import clean_up


class Command(base.Command):
    help = "Remove what has expired. Workers also do this every five minutes."

    def handle(self, **_: Any) -> str:
        return "\n".join(f"{count} {name}" for name, count in clean_up().items())
