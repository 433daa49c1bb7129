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


def to_keep(score: Score, seconds: float, measured: Measurements | None) -> dict[str, Any]:
    """The part of the metrics that the job's row lacks. It quotes no text, so it may outlast the audio."""
    return {
        "duration_s": round(seconds, 3),
        **(measured or Measurements()).model_dump(),
        "seed": score.seed,
        "voices": list(dict.fromkeys(role.label for role in score.roles)),
        "languages": list(dict.fromkeys(language_name(line.sentence.language) for line in score.lines)),
    }


def metrics_of(job: Job) -> dict[str, Any]:
    """Of a completed reply."""
    assert job.started_at and job.finished_at
    kept = Script.objects.filter(job=job).values_list("result", flat=True).first() or {}
    generation_seconds = (job.finished_at - job.started_at).total_seconds()
    return {
        **kept,
        "queue_ms": milliseconds((job.started_at - job.created_at).total_seconds()),
        "generation_ms": milliseconds(generation_seconds),
        "total_ms": milliseconds((job.finished_at - job.created_at).total_seconds()),
        "speed": round(kept["duration_s"] / generation_seconds, 2) if "duration_s" in kept else None,
        "speech_units": job.sentences_total,
    }
