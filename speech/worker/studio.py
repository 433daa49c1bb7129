"""A worker: it takes jobs, keeps their leases alive, and says what it can do."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from django import db
from django.conf import settings
from django.utils import timezone

from engines.base import EngineError, Utterance, Voice
from engines.devices import gpu_memory
from speech import jobs
from speech.rescue import rescue
from speech.worker.identity import worker_name
from speech.worker.performing import perform
from speech.worker.runtimes import Runtimes
from speech.worker.scheduler import Scheduler
from speech.worker.take import Take
from system.installation import fingerprint
from system.models import Worker
from system.wakeups import listening, notify
from voices.builtin import local_models, model_of
from voices.lists import share_voice_lists

logger = logging.getLogger(__name__)

HEARTBEAT_SECONDS = 3
_DRAIN_SECONDS = 4


class Studio:
    def __init__(self) -> None:
        self.name = worker_name()
        self._runtimes = Runtimes()
        self._scheduler = Scheduler(self._runtimes.cores)
        self._takes: dict[jobs.Lease, Take] = {}
        self._closed = threading.Event()

    def take(self, job_id: str) -> None:
        if lease := jobs.claim(job_id, self.name):
            take = Take(lease, self._runtimes, self._scheduler, on_end=lambda: self._takes.pop(lease))
            self._takes[lease] = take
            take.start(perform)

    def warm_up(self, voice: Voice) -> None:
        utterance = Utterance("Good morning.", model_of(voice), voice.language, seed=0, voice=voice.id)
        # A real request meets the same error, and reports it to someone who is waiting.
        with suppress(EngineError):
            runtime = self._runtimes.get(voice.engine)
            list(
                runtime.speak(utterance, threads=lambda: self._runtimes.cores, cancelled=self._closed.is_set)
            )

    @contextmanager
    def open(self, device: str | None) -> Iterator[None]:
        """Work while in the block and a moment longer; then hand unfinished jobs back.

        Given a device, offer to take any job.
        """
        heart = threading.Thread(target=self._beat, args=[device], name="heartbeat", daemon=True)
        heart.start()
        try:
            yield
        finally:
            deadline = time.monotonic() + _DRAIN_SECONDS
            while self._takes and time.monotonic() < deadline:
                time.sleep(0.05)
            self._closed.set()
            notify(jobs.CANCEL_TOPIC)
            heart.join()
            Worker.objects.filter(name=self.name).delete()
            for lease, take in list(self._takes.items()):
                take.stop()
                jobs.requeue(lease.job_id, lease.rows(), strike=False)

    def _beat(self, device: str | None) -> None:
        next_round = next_rescue = 0.0
        with listening(jobs.CANCEL_TOPIC) as sleep:
            while not self._closed.is_set():
                try:
                    db.close_old_connections()
                    self._renew_leases()
                    if device and time.monotonic() >= next_round:
                        self._advertise(device)
                        if time.monotonic() >= next_rescue:
                            rescue()
                        next_round = time.monotonic() + HEARTBEAT_SECONDS
                except Exception as error:
                    logger.error("The heartbeat failed: %s", error)
                    # Other workers may have been cut off too, and need time to show that they live.
                    next_rescue = time.monotonic() + 3 * HEARTBEAT_SECONDS
                sleep(HEARTBEAT_SECONDS)
        db.connections.close_all()

    def _renew_leases(self) -> None:
        takes = dict(self._takes)
        for lapsed in takes.keys() - jobs.keep_alive(self.name, takes):
            takes[lapsed].stop()

    def _advertise(self, device: str) -> None:
        share_voice_lists()
        state = {
            "engines": settings.WORKER_ENGINES,
            "device": device,
            "ready_models": local_models(),
            "resident_models": self._runtimes.resident_models(),
            "gpu_memory": gpu_memory() if device == "cuda" else None,
            "fingerprint": fingerprint(),
            "heartbeat_at": timezone.now(),
        }
        if not Worker.objects.filter(name=self.name).update(**state):
            Worker.objects.create(name=self.name, **state)
            notify(jobs.QUEUE_TOPIC)
