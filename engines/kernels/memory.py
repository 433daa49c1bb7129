"""What keeps a worker's memory bounded, however many sentences it speaks at once."""

import ctypes
import mmap
import platform
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import torch
from torch import Tensor

_HUGE_PAGE_BYTES = 2**21
_MAPPED_BYTES = _HUGE_PAGE_BYTES


def blank(rows: int, columns: int, dtype: torch.dtype = torch.float32) -> Tensor:
    """An uninitialised matrix. A large one has pages of its own, which return to the system with it.

    glibc would instead keep each thread's greatest need for good. Huge pages make fresh ones cheap.
    """
    size = rows * columns * dtype.itemsize
    if sys.platform != "linux" or size < _MAPPED_BYTES:
        return torch.empty(rows, columns, dtype=dtype)
    pages = mmap.mmap(-1, size + -size % _HUGE_PAGE_BYTES, mmap.MAP_PRIVATE)
    with suppress(OSError):  # a kernel built without them
        pages.madvise(mmap.MADV_HUGEPAGE, 0, size - size % _HUGE_PAGE_BYTES)
    return torch.frombuffer(pages, dtype=dtype, count=rows * columns).view(rows, columns)


def return_free_pages() -> None:
    """Loading, or a long sentence, leaves 100 MB unused in the heap that glibc keeps for the thread."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)


class Allowance:
    """A limit on how much work threads may have in hand at once."""

    def __init__(self, total: int) -> None:
        self._total = total
        self._free = threading.Semaphore(total)
        self._turn = threading.Lock()  # so that small takers cannot starve a large one

    @contextmanager
    def taken(self, amount: int) -> Iterator[None]:
        """Wait until `amount` is free. More than the total waits for all of it."""
        amount = min(amount, self._total)
        with self._turn:
            for _ in range(amount):
                self._free.acquire()
        try:
            yield
        finally:
            self._free.release(amount)
