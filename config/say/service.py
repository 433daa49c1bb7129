"""The side of `say` that is in the web process. Only whoever can read the data folder can reach it."""

import logging
import threading
from argparse import ArgumentParser
from collections.abc import Callable
from contextlib import suppress
from multiprocessing import AuthenticationError
from multiprocessing.connection import Connection, Listener
from typing import Any, cast

from django import db
from django.core.management import CommandError, CommandParser

from config.say import speaking
from config.say.terminal import Terminal, invitation_file
from system.errors import Refusal, unexpected
from system.models import Worker
from system.outages import outage
from system.tokens import new_token

logger = logging.getLogger(__name__)


class _FarTerminal:
    def __init__(self, client: Connection) -> None:
        self._client = client

    def __getattr__(self, method: str) -> Callable[..., Any]:
        def call(*arguments: Any) -> Any:
            self._client.send((method, *arguments))
            return self._client.recv()

        return call


def offer_say() -> None:
    if (invitation := invitation_file()) is None:
        return
    key = new_token()
    with suppress(OSError):  # a full disk, say: the command then does its own work
        listener = Listener(authkey=key.encode(), backlog=64)
        invitation.write_text(f"{key} {listener.address}")
        threading.Thread(target=_accept, args=[listener], name="say", daemon=True).start()


def _accept(listener: Listener) -> None:
    while True:
        with suppress(EOFError, ConnectionError, AuthenticationError):
            threading.Thread(target=_serve, args=[listener.accept()], name="say", daemon=True).start()


def _serve(client: Connection) -> None:
    """Hanging up leaves the work to the command itself."""
    with client, suppress(EOFError, ConnectionError):
        try:
            invitation, arguments = client.recv()
            # A copy of the data folder has a copy of the invitation, but is another installation.
            if (
                invitation == invitation_file()
                and (options := _options(arguments))
                and Worker.live().exists()
            ):
                client.send(_outcome(cast(Terminal, _FarTerminal(client)), options))
        finally:
            db.connections.close_all()


def _options(arguments: list[str]) -> dict[str, Any]:
    """Empty for a request for help or a mistake, which the command answers by itself."""
    parser: ArgumentParser = CommandParser(add_help=False)
    speaking.add_arguments(parser)
    try:
        return vars(parser.parse_args(arguments))
    except CommandError:
        return {}


def _outcome(terminal: Terminal, options: dict[str, Any]) -> tuple[str, str]:
    try:
        request = speaking.request_of(terminal, options)
        return "done", speaking.say(terminal, request, options["output"], options["user"])
    except Refusal as refusal:
        return "refused", refusal.message
    except (EOFError, ConnectionError):
        raise
    except Exception as error:
        logger.exception("say failed")
        return "refused", (outage(error) or unexpected()).message
