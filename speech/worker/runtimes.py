"""The engines that this process has loaded."""

import threading

from django.conf import settings
from joblib import cpu_count

from engines.base import Runtime
from engines.resident import Resident
from voices.engines import catalogs


class Runtimes:
    def __init__(self) -> None:
        self.cores: int = settings.WORKER_CORES or cpu_count(only_physical_cores=True)
        self.resident = Resident(settings.MODEL_MEMORY_MB * 2**20)
        self.loaded: dict[str, Runtime] = {}
        self._loading = {engine: threading.Lock() for engine in catalogs()}

    def get(self, engine: str) -> Runtime:
        with self._loading[engine]:
            if engine not in self.loaded:
                self.loaded[engine] = catalogs()[engine].runtime(self.cores, self.resident)
        return self.loaded[engine]
