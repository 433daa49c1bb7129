"""What a caller is told about a request."""

from typing import Any, Literal

from pydantic import BaseModel, Field

from accounts.callers import Caller
from accounts.money import usd
from speech import jobs, links
from speech.audio.formats import FORMATS
from speech.models import Job, Recording
from system.schemas import Timestamp

MAX_LISTED_SENTENCES = 200


class Audio(BaseModel):
    url: str = Field(description="Needs no key, so share it with care. get_voiceover gives a fresh one.")
    expires_at: Timestamp
    mime_type: str
    size_bytes: int


class TimedSentence(BaseModel):
    text: str
    start: float
    end: float


class Voiceover(BaseModel):
    id: str
    text: str
    voice_id: str
    voice_name: str
    engine: str
    seconds: float
    created_at: Timestamp
    audio: Audio
    sentences: list[TimedSentence] = Field(description=f"The first {MAX_LISTED_SENTENCES}, timed in seconds.")
    sentence_count: int


class Receipt(BaseModel):
    request_id: str
    status: Literal["accepted", "running", "completed", "failed", "cancelled"]
    outcome: Literal["pending", "recorded", "recording_removed", "not_charged"]
    error: dict[str, Any] | None
    progress: float = Field(description="From 0 to 1.")
    activity: str = Field(description="What it is waiting for, such as a model's download.")
    charged_usd: str
    next_poll_after_seconds: int | None
    voiceover: Voiceover | None


def receipt(caller: Caller, job: Job, *, with_recording: bool = True) -> Receipt:
    completed = job.status == Job.Status.COMPLETED
    recording = (
        Recording.available().select_related("transcript").filter(job=job).first() if completed else None
    )
    if completed:
        outcome = "recorded" if recording else "recording_removed"
    else:
        outcome = "not_charged" if job.is_finished else "pending"
    error = jobs.failure(job)
    return Receipt.model_validate(
        {
            "request_id": job.request_id,
            "status": job.status,
            "outcome": outcome,
            "error": error and error.as_json(),
            "progress": round(job.sentences_done / job.sentences_total, 3),
            "activity": job.activity,
            "charged_usd": usd(job.charged_micros),
            "next_poll_after_seconds": None if job.is_finished else _poll_seconds(job),
            "voiceover": _voiceover(caller, recording) if recording and with_recording else None,
        }
    )


def _poll_seconds(job: Job) -> int:
    return min(1 + (job.sentences_total - job.sentences_done) // 10, 30)


def _voiceover(caller: Caller, recording: Recording) -> Voiceover:
    link = links.issue(recording, caller.origin)
    sentences = recording.transcript.sentences
    return Voiceover(
        id=recording.id,
        text=recording.transcript.text,
        voice_id=recording.voice_id,
        voice_name=recording.voice_name,
        engine=recording.engine,
        seconds=recording.seconds,
        created_at=recording.created_at,
        audio=Audio(
            url=link.url,
            expires_at=link.expires_at,
            mime_type=FORMATS[recording.format].mime_type,
            size_bytes=recording.size_bytes,
        ),
        sentences=sentences[:MAX_LISTED_SENTENCES],
        sentence_count=len(sentences),
    )
