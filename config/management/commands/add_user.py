from argparse import ArgumentParser
from typing import Any

from accounts.money import to_micros, usd
from accounts.users import add_user
from config.management import base


class Command(base.Command):
    help = "Create an account."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name")
        parser.add_argument("--credit", default="0", metavar="USD")
        parser.add_argument(
            "--operator", action="store_true", help="may use the admin, and has no credit limit"
        )

    def handle(self, *, name: str, credit: str, operator: bool, **_: Any) -> str:
        micros = to_micros(credit)
        user = add_user(name, credit_micros=micros, operator=operator)
        return f"Created {user} with USD {usd(micros)}. Next: sign_in_link {user}, or create_key {user}."
