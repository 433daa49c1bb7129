from argparse import ArgumentParser
from typing import Any

from config.management import base
from config.supervisor import stop_with_supervisor
from speech.worker.cluster import run_cluster


class Command(base.Command):
    help = "Run a worker cluster by itself. `serve` starts one for you."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--supervised", action="store_true", help="stop when standard input closes")

    def handle(self, *, supervised: bool, **_: Any) -> None:
        if supervised:
            stop_with_supervisor()
        run_cluster()
