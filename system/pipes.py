import io
from typing import Any


class Pipe(io.RawIOBase):
    """A file for what is sent while it is written. It cannot seek, so no writer goes back to a header."""

    def __init__(self) -> None:
        self.unsent = bytearray()

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        self.unsent += data
        return len(data)

    def take(self) -> bytes:
        data, self.unsent = self.unsent, bytearray()
        return bytes(data)
