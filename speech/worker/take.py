"""One attempt at a speech job, from its lease to its recording."""

import errno
import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from django import db

from engines.base import BadTake, Cancelled, Unavailable, Unsupported
from speech import assembly, jobs
from speech.models import Job, Piece
from speech.score import Line, Score
from speech.worker.rendering import render_line
from speech.worker.runtimes import Runtimes
from speech.worker.scheduler import Scheduler, Step, Turns
from system.errors import Code, Refusal, invalid
from voices.engines import catalogs

logger = logging.getLogger(__name__)


class Take:
    def __init__(
        self, lease: jobs.Lease, runtimes: Runtimes, scheduler: Scheduler, on_end: Callable[[], object]
    ) -> None:
        self.lease, self._runtimes, self._scheduler, self._on_end = lease, runtimes, scheduler, on_end
        self._stopped = threading.Event()
        self._turns: Turns | None = None

    def start(self) -> None:
        """Waiting for downloads and assembling happen off the lanes, so that they hold up no other job."""
        threading.Thread(target=self._attempt, name="take", daemon=True).start()

    def stop(self) -> None:
        self._stopped.set()
        if self._turns:
            self._scheduler.drop(self._turns)
            self._turns.on_done()

    def _attempt(self) -> None:
        try:
            with self._failing_the_job():
                job = Job.objects.select_related("script").get(pk=self.lease.job_id)
                score = Score.model_validate_json(job.script.score)
                self._fetch_models(score)
                rendered = threading.Event()
                self._turns = Turns(
                    job.user_id, self._steps(score), in_order=score.streamed, on_done=rendered.set
                )
                if not self._stopped.is_set():
                    self._scheduler.add(self._turns)
                    rendered.wait()
                if not self._stopped.is_set():
                    assembly.finish(self.lease, job, score)
        finally:
            self.stop()
            self._on_end()
            db.connections.close_all()

    def _fetch_models(self, score: Score) -> None:
        def report(name: str, done: int, total: int) -> None:
            jobs.report(
                self.lease, f"Downloading {name.rpartition('/')[2]}: {done // 10**6} of {total // 10**6} MB"
            )

        for role in score.roles:
            catalogs()[role.engine].fetch(role.model, report)

    def _steps(self, score: Score) -> list[Step]:
        pieces = Piece.objects.filter(job_id=self.lease.job_id)
        stored = set(pieces.values_list("unit", flat=True)) if self.lease.attempt > 1 else set()
        lines = [
            (i, unit) for i, unit in enumerate(score.units) if isinstance(unit, Line) and i not in stored
        ]
        return [
            Step(
                self._runtimes.get(line.role.engine),
                partial(self._render, index, line, score.streamed),
                size=line.estimated_seconds,
                urgent=score.streamed and index == lines[0][0],
            )
            for index, line in lines
        ]

    def _render(self, index: int, line: Line, streamed: bool, threads: int) -> None:
        with self._failing_the_job():
            if self._stopped.is_set():
                raise Cancelled
            runtime = self._runtimes.get(line.role.engine)
            for piece in render_line(
                runtime, line, threads=threads, streamed=streamed, cancelled=self._stopped.is_set
            ):
                piece.unit = index
                if not jobs.store_piece(self.lease, piece):
                    raise Cancelled

    @contextmanager
    def _failing_the_job(self) -> Iterator[None]:
        try:
            db.close_old_connections()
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
            case Unavailable():
                return Refusal(Code.NO_BACKEND, str(error))
            case Unsupported():
                return invalid(str(error))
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
