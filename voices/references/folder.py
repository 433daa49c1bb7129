"""Reading from the operator's input folder, and from nowhere else."""

import os
import stat
from contextlib import ExitStack
from pathlib import Path

from system.errors import Refusal, invalid


def read_from_folder(location: str, folder: Path, max_bytes: int) -> bytes:
    """`location` is relative to the folder, or absolute and inside it. Links may lead anywhere within it."""
    root = Path(os.path.realpath(folder))
    try:
        with ExitStack() as opened:
            descriptor = _open_without_links(root, _inside(Path(location), folder, root), opened)
            if not stat.S_ISREG(os.fstat(descriptor).st_mode):
                raise _no_such_file()
            with os.fdopen(descriptor, "rb", closefd=False) as file:
                data = file.read(max_bytes + 1)
    except (OSError, ValueError):
        raise _no_such_file() from None
    if len(data) > max_bytes:
        raise invalid(f"The file is larger than {max_bytes:,} bytes. Use a shorter or compressed clip.")
    return data


def _no_such_file() -> Refusal:
    """One answer for every cause, so that it tells nothing of what lies outside."""
    return invalid(
        "That is not a readable file inside the input folder. "
        "Copy the audio there and give its path within the folder, without '..'."
    )


def _inside(path: Path, folder: Path, root: Path) -> Path:
    """The real path relative to the root. Raises ValueError if it is written, or leads, outside."""
    if ".." in path.parts:
        raise ValueError(path)
    if path.is_absolute():
        path = path.relative_to(root if path.is_relative_to(root) else folder.absolute())
    return Path(os.path.realpath(root / path)).relative_to(root)


def _open_without_links(root: Path, path: Path, opened: ExitStack) -> int:
    """Step by step, so that a link swapped in since the check fails. O_NONBLOCK is for FIFOs."""
    descriptor = os.open(root, os.O_RDONLY | os.O_DIRECTORY)
    opened.callback(os.close, descriptor)
    for name in path.parts:
        descriptor = os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=descriptor)
        opened.callback(os.close, descriptor)
    return descriptor
