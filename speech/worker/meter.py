"""Measuring one attempt at a job."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime

from django.utils import timezone

from speech.metrics import Measurements, milliseconds


class Meter:
    """Lanes call `heard` and `retried` side by side, so each only appends."""

    def __init__(self) -> None:
        self.began = time.monotonic()
        self.seconds: dict[str, float] = {}
        self.made_a_voice = False
        self._pieces_at: list[datetime] = []
        self._retries: list[None] = []

    @contextmanager
    def timing(self, stage: str) -> Iterator[None]:
        start = time.monotonic()
        yield
        self.seconds[stage] = self.seconds.get(stage, 0) + time.monotonic() - start

    def heard(self) -> None:
        if not self._pieces_at:
            self._pieces_at.append(timezone.now())

    def retried(self) -> None:
        self._retries.append(None)

    def measurements(self, accepted_at: datetime, load_seconds: float | None) -> Measurements:
        """`load_seconds` is None if no model ran in this process."""
        found = Measurements(retries=len(self._retries))
        if load_seconds is not None:
            found.model_load_ms = milliseconds(self.seconds.get("engine", 0) + load_seconds)
        if self._pieces_at:
            found.ttfa_ms = milliseconds((min(self._pieces_at) - accepted_at).total_seconds())
        if "reference" in self.seconds:
            found.reference_preparation_ms = milliseconds(self.seconds["reference"])
            found.reference_cache_hit = not self.made_a_voice
        return found
