from argparse import ArgumentParser
from typing import Any

from accounts.users import find_user, sign_in_url
from config.management import base
from system.origins import last_origin


class Command(base.Command):
    help = "Print a sign-in link that works once, within a day."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name")

    def handle(self, *, name: str, **_: Any) -> str:
        return sign_in_url(find_user(name), last_origin())
