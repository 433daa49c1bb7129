"""Following a job from a door."""

import asyncio
from collections.abc import Awaitable, Callable

from speech import jobs
from speech.models import Job
from system.errors import Code, Refusal
from system.threads import in_thread
from system.wakeups import listening_async

OnProgress = Callable[[Job], Awaitable[None]]
POLL_SECONDS = 1.0

_cancellations: set["asyncio.Future[None]"] = set()


async def wait_for(
    job_id: str, *, seconds: float | None = None, on_progress: OnProgress | None = None
) -> Job:
    """The job once it has ended, or as it stands after `seconds`."""
    clock = asyncio.get_running_loop().time
    deadline = float("inf") if seconds is None else clock() + seconds
    with listening_async(jobs.topic(job_id)) as sleep:
        while True:
            job = await in_thread(Job.objects.get, pk=job_id)
            if job.is_finished or clock() >= deadline:
                return job
            if on_progress:
                await on_progress(job)
            await sleep(min(POLL_SECONDS, deadline - clock()))


def require_completed(job: Job) -> None:
    if job.status != Job.Status.COMPLETED:
        raise jobs.failure(job) or Refusal(Code.CONFLICT, "The request was cancelled. Nothing was charged.")


async def attend(submit: Callable[[], Job]) -> Job:
    """Submit a job that lasts only as long as the current request, which a dropped connection ends."""
    submission = asyncio.ensure_future(in_thread(submit))

    def stop(_: object) -> None:
        cancellation = asyncio.ensure_future(_cancel(submission))
        _cancellations.add(cancellation)
        cancellation.add_done_callback(_cancellations.discard)

    request = asyncio.current_task()
    assert request is not None
    request.add_done_callback(stop)
    # Shielded, so that a job which commits just after the connection drops is still known, and stopped.
    return await asyncio.shield(submission)


async def _cancel(submission: "asyncio.Future[Job]") -> None:
    await asyncio.wait([submission])
    if not submission.cancelled() and not submission.exception():
        await in_thread(jobs.cancel, submission.result().id)
