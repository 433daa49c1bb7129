"""One attempt at a job: its lease, its turns on the lanes, and how it fails."""

import errno
import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import TypeVar

from django import db

from engines.base import BadTake, Cancelled
from speech import jobs
from speech.casting import engine_refusals
from speech.models import Job
from speech.worker.runtimes import Runtimes
from speech.worker.scheduler import Lanes, Scheduler, Step, Turns
from system.errors import Code, Refusal

logger = logging.getLogger(__name__)

Result = TypeVar("Result")


class Take:
    job: Job

    def __init__(
        self, lease: jobs.Lease, runtimes: Runtimes, scheduler: Scheduler, on_end: Callable[[], object]
    ) -> None:
        self.lease, self.runtimes, self._scheduler, self._on_end = lease, runtimes, scheduler, on_end
        self._stopped = threading.Event()
        self._turns: Turns | None = None

    def start(self, work: Callable[["Take"], None]) -> None:
        """Waiting for downloads and assembling happen off the lanes, so that they hold up no other job."""
        threading.Thread(target=self._attempt, args=[work], name="take", daemon=True).start()

    def stop(self) -> None:
        self._stopped.set()
        if turns := self._turns:
            self._scheduler.drop(turns)
            turns.on_done()

    def is_stopped(self) -> bool:
        return self._stopped.is_set()

    def run(self, steps: list[Step], *, in_order: bool = True, yields: bool = False) -> None:
        """Returns once they have all run. If one fails, so has the job."""
        done = threading.Event()
        guarded = [replace(step, run=partial(self._guarded, step.run)) for step in steps]
        self._turns = Turns(self.job.user_id, guarded, in_order=in_order, on_done=done.set, yields=yields)
        if not self.is_stopped():
            self._scheduler.add(self._turns)
            done.wait()
        if self.is_stopped():
            raise Cancelled

    def call(self, lanes: Lanes, step: Callable[[int], Result], *, yields: bool = False) -> Result:
        results: list[Result] = []
        self.run([Step(lanes, lambda threads: results.append(step(threads)))], yields=yields)
        return results[0]

    def report(self, activity: str) -> None:
        jobs.report(self.lease, activity)

    def report_download(self, name: str, done: int, total: int) -> None:
        self.report(f"Downloading {name.rpartition('/')[2]}: {done // 10**6} of {total // 10**6} MB")

    def _attempt(self, work: Callable[["Take"], None]) -> None:
        try:
            with self._failing_the_job():
                self.job = Job.objects.select_related("script").get(pk=self.lease.job_id)
                work(self)
        finally:
            self.stop()
            self._on_end()
            db.connections.close_all()

    def _guarded(self, step: Callable[[int], None], threads: int) -> None:
        with self._failing_the_job():
            if not self.is_stopped():
                step(threads)

    @contextmanager
    def _failing_the_job(self) -> Iterator[None]:
        try:
            db.close_old_connections()
            with engine_refusals():
                yield
        except Cancelled:
            self.stop()
        except db.OperationalError:
            # Nothing can be written now. The heartbeat stops, and the job is rescued from its stored units.
            logger.exception("Job %s lost the database", self.lease.job_id)
            self.stop()
        except Exception as error:
            self.stop()
            jobs.fail(self.lease.job_id, self.lease.rows(), self._explain(error))

    def _explain(self, error: Exception) -> Refusal:
        match error:
            case Refusal():
                return error
            case BadTake():
                return Refusal(Code.UNAVAILABLE, f"{error} Nothing was charged. Try another seed or voice.")
            case OSError(errno=errno.ENOSPC):
                return Refusal(
                    Code.UNAVAILABLE, "The server's disk is full. Nothing was charged. Tell the operator."
                )
        logger.error("Job %s failed", self.lease.job_id, exc_info=error)
        return Refusal(
            Code.UNAVAILABLE,
            f"The server failed on this request (job {self.lease.job_id} in its log). Nothing was charged.",
        )
