"""What a take cost in time, for the studio's routes."""

from typing import Any

from pydantic import BaseModel

from speech.models import Job, Script
from speech.score import Score
from speech.script.languages import language_name


class Measurements(BaseModel):
    """What only the worker can see. None where it does not apply."""

    model_load_ms: float | None = None
    ttfa_ms: float | None = None
    reference_preparation_ms: float | None = None
    reference_cache_hit: bool | None = None
    retries: int | None = None


def milliseconds(seconds: float) -> float:
    return round(seconds * 1000, 1)


def metrics_of(job: Job, score: Score, seconds: float) -> dict[str, Any]:
    """Of a completed job whose audio lasts `seconds`."""
    assert job.started_at and job.finished_at
    measured = Script.objects.filter(job=job).values_list("result", flat=True).first()
    generation_seconds = (job.finished_at - job.started_at).total_seconds()
    return {
        "duration_s": round(seconds, 3),
        "queue_ms": milliseconds((job.started_at - job.created_at).total_seconds()),
        "generation_ms": milliseconds(generation_seconds),
        "total_ms": milliseconds((job.finished_at - job.created_at).total_seconds()),
        **Measurements.model_validate(measured or {}).model_dump(),
        "speed": round(seconds / generation_seconds, 2),
        "seed": score.seed,
        "speech_units": job.sentences_total,
        "voices": list(dict.fromkeys(role.label for role in score.roles)),
        "languages": list(dict.fromkeys(language_name(line.sentence.language) for line in score.lines)),
    }
