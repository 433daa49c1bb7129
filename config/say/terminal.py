"""The side of `say` that is in the user's own process. It must stay quick to import."""

import os
import sys
from contextlib import ExitStack
from functools import cache, cached_property
from multiprocessing import AuthenticationError, connection
from pathlib import Path
from typing import Any, BinaryIO

from config import variables

# If the server stops, the command takes over with the same script and id, and so with the same job and charge.
_REQUEST_ID = os.urandom(16).hex()
_standard_input = cache(lambda: sys.stdin.buffer.read())


class Terminal(ExitStack):
    """Its input, its files and its progress bar."""

    _output: BinaryIO | None = None

    def read_input(self) -> bytes:
        return _standard_input()

    def request_id(self) -> str:
        return _REQUEST_ID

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
    """Exits with the command's result. It returns if no server takes it, or if the server stops midway."""
    try:
        with _connect() as server, Terminal() as terminal:
            server.send((invitation_file(), arguments))
            while (call := server.recv())[0] not in ("done", "refused"):
                server.send(getattr(terminal, call[0])(*call[1:]))
    except (OSError, ValueError, EOFError, AuthenticationError):
        return
    except KeyboardInterrupt:
        sys.exit(130)
    if call[0] == "refused":
        sys.exit(f"CommandError: {call[1]}")
    print(call[1])
    sys.exit()


def _connect() -> connection.Connection:
    if (invitation := invitation_file()) is None:
        raise FileNotFoundError
    key, address = invitation.read_text().split(" ", 1)
    # Once a server has gone, anyone could listen at its address, and replies are unpickled.
    if Path(address).parent.lstat().st_uid != invitation.stat().st_uid:
        raise PermissionError
    return connection.Client(address, authkey=key.encode())
