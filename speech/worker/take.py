"""One attempt at a job: its lease, its turns on the lanes, and how it fails."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import TypeVar

from django import db

from engines.base import BadTake, Cancelled, Share
from speech import jobs
from speech.casting import engine_refusals
from speech.models import Job, Piece
from speech.worker.meter import Meter
from speech.worker.runtimes import Runtimes
from speech.worker.scheduler import Lanes, Scheduler, Step, Turns
from system.errors import Code, Refusal
from system.logs import log_id
from system.outages import is_database_away, outage

logger = logging.getLogger(__name__)

Result = TypeVar("Result")

_DATABASE_POLL_SECONDS = 1


class Take:
    job: Job

    def __init__(
        self, lease: jobs.Lease, runtimes: Runtimes, scheduler: Scheduler, on_end: Callable[[], object]
    ) -> None:
        self.lease, self.runtimes, self._scheduler, self._on_end = lease, runtimes, scheduler, on_end
        self.meter = Meter()
        self._stopped = threading.Event()
        self._turns: Turns | None = None
        self._awaited: set[Step] = set()
        self._progress = threading.Condition()
        self._error: Exception | None = None

    def start(self, work: Callable[["Take"], None]) -> None:
        """Waiting for downloads and assembling happen off the lanes, so that they hold up no other job."""
        threading.Thread(target=self._attempt, args=[work], name="take", daemon=True).start()

    def stop(self) -> None:
        self._stopped.set()
        if turns := self._turns:
            self._scheduler.drop(turns)
        with self._progress:
            self._progress.notify_all()

    def is_stopped(self) -> bool:
        return self._stopped.is_set()

    def begin(self, steps: list[Step], *, in_order: bool = True, yields: bool = False) -> None:
        self._awaited = set(steps)
        guarded = [replace(step, run=partial(self._guarded, step)) for step in steps]
        self._turns = Turns(self.job.user_id, guarded, in_order, yields=yields, owner=self)
        if not self.is_stopped():
            self._scheduler.add(self._turns)

    def wait_for(self, step: Step | None) -> None:
        """Returns once it has run. If any step fails, so has the job."""
        with self._progress:
            self._progress.wait_for(lambda: step not in self._awaited or self.is_stopped())
        if self.is_stopped():
            raise Cancelled

    def call(self, lanes: Lanes, work: Callable[[Share], Result], *, yields: bool = False) -> Result:
        results: list[Result] = []
        step = Step(lanes, lambda threads: results.append(work(threads)))
        self.begin([step], yields=yields)
        self.wait_for(step)
        return results[0]

    def store(self, *pieces: Piece) -> None:
        if not jobs.store_pieces(self.lease, *pieces):
            raise Cancelled
        self.meter.heard()
        if any(piece.is_last for piece in pieces):
            self._scheduler.share(self)  # progress has cleared its strikes

    def report(self, activity: str) -> None:
        jobs.report(self.lease, activity)

    def report_download(self, name: str, done: int, total: int) -> None:
        self.report(f"Downloading {name.rpartition('/')[2]}: {done // 10**6} of {total // 10**6} MB")

    def _attempt(self, work: Callable[["Take"], None]) -> None:
        try:
            with self._catching_errors():
                self.job = Job.objects.select_related("script").get(pk=self.lease.job_id)
                if self.job.strikes == jobs.MAX_STRIKES - 1:
                    self._scheduler.clear_for(self)
                    jobs.begin_last_attempt(self.lease)
                work(self)
            self._scheduler.share(self)
            if self._error:
                self._end_after(self._error)
        finally:
            self.stop()
            self._on_end()
            db.connections.close_all()

    def _guarded(self, step: Step, threads: Share) -> None:
        with self._catching_errors():
            db.close_old_connections()
            if not self.is_stopped():
                step.run(threads)
        with self._progress:
            self._awaited.discard(step)
            self._progress.notify_all()

    @contextmanager
    def _catching_errors(self) -> Iterator[None]:
        log_id.set(self.lease.job_id)
        try:
            with engine_refusals():
                yield
        except Cancelled:
            self.stop()
        except Exception as error:
            self._error = self._error or error
            self.stop()

    def _end_after(self, error: Exception) -> None:
        """Waits for the database if need be, and then lets the job go on from its stored units."""
        end = jobs.retry_or_fail if is_database_away(error) else jobs.fail
        refusal = self._explain(error)
        while True:
            try:
                db.close_old_connections()
                end(self.lease.job_id, self.lease.rows(), refusal)
                return
            except (db.OperationalError, db.InterfaceError):
                end = jobs.retry_or_fail
                time.sleep(_DATABASE_POLL_SECONDS)

    def _explain(self, error: Exception) -> Refusal:
        match error:
            case Refusal():
                return error
            case BadTake():
                return Refusal(Code.UNAVAILABLE, f"{error} Nothing was charged. Try another seed or voice.")
        logger.error("Job %s was cut short", self.lease.job_id, exc_info=error)
        if known := outage(error):
            return Refusal(known.code, f"{known.message} Nothing was charged.")
        return Refusal(
            Code.UNAVAILABLE,
            f"The server failed on this request (job {self.lease.job_id} in its log). Nothing was charged.",
        )
