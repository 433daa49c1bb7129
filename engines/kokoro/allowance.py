"""A limit on how much work threads may have in hand at once."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager


class Allowance:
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
