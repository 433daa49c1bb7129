"""The side of `say` that is in the user's own process. It must stay quick to import."""

import os
import sys
from contextlib import ExitStack
from functools import cached_property
from multiprocessing import AuthenticationError, connection
from pathlib import Path
from typing import Any, BinaryIO

from config import variables


class Terminal(ExitStack):
    """Its input, its files and its progress bar."""

    _output: BinaryIO | None = None

    def read_input(self) -> bytes:
        return sys.stdin.buffer.read()

    def can_write(self, path: Path) -> bool:
        return (
            path.parent.is_dir()
            and not path.is_dir()
            and os.access(path if path.exists() else path.parent, os.W_OK)
        )

    def write(self, path: Path, data: bytes) -> None:
        self._output = self._output or self.enter_context(path.open("wb"))
        self._output.write(data)

    def show(self, done: int, total: int, activity: str) -> None:
        if sys.stderr.isatty():
            self._bar.total, self._bar.n = total, done
            self._bar.set_description(activity)

    @cached_property
    def _bar(self) -> Any:
        from tqdm import tqdm

        return self.enter_context(tqdm(unit="sentence", leave=False))


def invitation_file() -> Path | None:
    """Where a server leaves its socket's key and name. One data folder can serve several shared databases."""
    if variables.text("DATABASE_URL"):
        return None
    return variables.path("DATA_DIR", variables.default_data_dir()) / "say_socket"


def hand_to_server(arguments: list[str]) -> None:
    """Exits with the command's result, or returns if no server will take it."""
    if (invitation := invitation_file()) is None:
        return
    try:
        key, address = invitation.read_text().split(" ", 1)
        server = connection.Client(address, authkey=key.encode())
        server.send(arguments)
        if not server.recv():
            return
    except (OSError, ValueError, EOFError, AuthenticationError):
        return
    try:
        with server, Terminal() as terminal:
            while (call := server.recv())[0] not in ("done", "refused"):
                server.send(getattr(terminal, call[0])(*call[1:]))
    except (EOFError, ConnectionError):
        sys.exit("The server stopped before the speech was done.")
    except KeyboardInterrupt:
        sys.exit(130)
    if call[0] == "refused":
        sys.exit(f"CommandError: {call[1]}")
    print(call[1])
    sys.exit()
