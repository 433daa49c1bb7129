"""Loaded models, kept within a memory budget."""

import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, TypeVar

Loaded = TypeVar("Loaded")


@dataclass
class _Entry:
    size_bytes: int
    value: Any = None
    users: int = 0
    loading: threading.Lock = field(default_factory=threading.Lock)


class Resident:
    """Unloads the least recently used model to make room. One in use stays, even over the budget."""

    def __init__(self, budget_bytes: int) -> None:
        self.budget_bytes = budget_bytes
        self._entries: OrderedDict[str, _Entry] = OrderedDict()
        self._lock = threading.Lock()
        self.last_loads: dict[str, tuple[float, float]] = {}  # from and to, on the monotonic clock

    def names(self) -> list[str]:
        with self._lock:
            return [name for name, entry in self._entries.items() if entry.value is not None]

    @contextmanager
    def use(self, name: str, size_bytes: int, load: Callable[[], Loaded]) -> Iterator[Loaded]:
        with self._lock:
            entry = self._entries.setdefault(name, _Entry(size_bytes))
            entry.users += 1
            self._entries.move_to_end(name)
            self._make_room()
        try:
            with entry.loading:
                if entry.value is None:
                    start = time.monotonic()
                    entry.value = load()
                    self.last_loads[name] = start, time.monotonic()
            yield entry.value
        finally:
            with self._lock:
                entry.users -= 1
                if entry.value is None and not entry.users:
                    del self._entries[name]

    def _make_room(self) -> None:
        excess = sum(entry.size_bytes for entry in self._entries.values()) - self.budget_bytes
        for name, entry in list(self._entries.items()):
            if excess > 0 and not entry.users:
                excess -= self._entries.pop(name).size_bytes
