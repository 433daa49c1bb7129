from argparse import ArgumentParser
from typing import Any

from accounts.callers import SCOPES
from accounts.keys import create_key
from accounts.users import find_user
from config.management import base


class Command(base.Command):
    help = "Print a new API key for an account. It cannot be shown again."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", help="the account; the first one is called operator")
        parser.add_argument("--scopes", nargs="+", default=SCOPES, help=f"default: {' '.join(SCOPES)}")

    def handle(self, *, name: str, scopes: list[str], **_: Any) -> str:
        return create_key(find_user(name), scopes=" ".join(scopes).replace(",", " ").split())
