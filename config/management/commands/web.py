import socket
from argparse import ArgumentParser
from typing import Any

from django.core.management import BaseCommand

from config.launcher import run_web
from config.say.service import offer_say
from config.supervisor import stop_with_supervisor
from voices.lists import follow_voice_lists


class Command(BaseCommand):
    help = "Run the web process on a listening socket. `serve` starts one for you."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("descriptor", type=int)
        parser.add_argument("--supervised", action="store_true", help="stop when standard input closes")

    def handle(self, *, descriptor: int, supervised: bool, **_: Any) -> None:
        if supervised:
            stop_with_supervisor()
        follow_voice_lists()
        offer_say()
        run_web(socket.socket(fileno=descriptor))
