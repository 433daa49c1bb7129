"""The engines that this process has loaded."""

import threading
from collections.abc import Collection
from functools import cached_property
from typing import TYPE_CHECKING

from django.conf import settings
from joblib import cpu_count

from engines.base import Runtime
from engines.resident import Resident
from voices.engines import catalogs, whisper_files

if TYPE_CHECKING:
    from engines.whisper.recognizer import Recognizer


class Runtimes:
    def __init__(self) -> None:
        self.cores: int = settings.WORKER_CORES or cpu_count(only_physical_cores=True)
        self._resident = Resident(settings.MODEL_MEMORY_MB * 2**20)
        self._loaded: dict[str, Runtime] = {}
        self._loading = {engine: threading.Lock() for engine in catalogs()}

    def get(self, engine: str) -> Runtime:
        with self._loading[engine]:
            if engine not in self._loaded:
                self._loaded[engine] = catalogs()[engine].runtime(self.cores, self._resident)
        return self._loaded[engine]

    @cached_property
    def recognizer(self) -> "Recognizer":
        from engines.whisper.recognizer import Recognizer  # which imports torch

        return Recognizer(whisper_files(), self._resident)

    def resident_models(self) -> list[str]:
        return sorted(name for budget in self._budgets() for name in budget.names())

    def load_seconds(self, models: Collection[str], since: float) -> float | None:
        """How long these have spent loading since then. None if this process has never loaded any."""
        loads = [
            load for budget in self._budgets() for model in models if (load := budget.last_loads.get(model))
        ]
        return sum(max(end - max(start, since), 0) for start, end in loads) if loads else None

    def _budgets(self) -> set[Resident]:
        return {self._resident, *filter(None, (runtime.resident for runtime in list(self._loaded.values())))}
