"""What django-q2 runs."""

from functools import cache

from speech.worker.studio import Studio


@cache
def studio() -> Studio:
    return Studio()


def take_job(job_id: str) -> None:
    """Returns once the job is claimed, so that a long job never holds up the queue."""
    studio().take(job_id)
