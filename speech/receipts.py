"""What a caller is told about a request."""

from typing import Any, Literal

from pydantic import BaseModel, Field

from accounts.callers import Caller
from accounts.money import usd
from speech import jobs, links
from speech.audio.formats import FORMATS
from speech.models import Job, Recording, Transcript
from system.schemas import Timestamp
from voices.models import VoiceProfile

MAX_LISTED_SENTENCES = 100
MAX_LISTED_DIFFERENCES = 20


class Audio(BaseModel):
    url: str = Field(description="Needs no key, so share it with care. get_voiceover gives a fresh one.")
    expires_at: Timestamp
    mime_type: str
    size_bytes: int


class Captions(BaseModel):
    """Links that last as long as the audio's."""

    srt: str
    vtt: str
    words: str = Field(description="JSON: every sentence and word, with its start and end.")

    @classmethod
    def under(cls, link: links.IssuedLink) -> "Captions":
        return cls(
            srt=f"{link.url}/captions.srt", vtt=f"{link.url}/captions.vtt", words=f"{link.url}/words.json"
        )


class Difference(BaseModel):
    sentence: int = Field(description="Its number, as retake_voiceover takes it.")
    expected: str
    heard: str


class Verification(BaseModel):
    """Sentences by what a recogniser made of them. It can mishear, names above all."""

    passed: int
    unchecked: int
    different: int
    differences: list[Difference] = Field(description=f"The first {MAX_LISTED_DIFFERENCES}.")

    @classmethod
    def of(cls, transcript: Transcript) -> "Verification | None":
        if not (found := transcript.verification):
            return None
        differences = found["differences"]
        return cls(
            **found | {"different": len(differences), "differences": differences[:MAX_LISTED_DIFFERENCES]}
        )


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
    fidelity: str
    seconds: float
    created_at: Timestamp
    audio: Audio
    sentences: list[TimedSentence] = Field(description=f"The first {MAX_LISTED_SENTENCES}, timed in seconds.")
    sentence_count: int
    captions: Captions


class Receipt(BaseModel):
    request_id: str
    status: Literal["accepted", "running", "completed", "failed", "cancelled"]
    outcome: Literal[
        "pending", "recorded", "recording_removed", "voice_saved", "voice_removed", "not_charged"
    ]
    error: dict[str, Any] | None
    progress: float = Field(description="From 0 to 1.")
    activity: str = Field(description="What it is waiting for, such as a model's download.")
    charged_usd: str
    next_poll_after_seconds: int | None
    voiceover: Voiceover | None = None
    verification: Verification | None = None
    voice_id: str | None = Field(None, description="Of a clone, once it is saved.")
    fidelity: str | None = Field(None, description="Of that voice. A likeness is not a true clone.")
    created_profiles: list[str] = Field([], description="The ids of the voices that it saved.")
    notes: list[str] = Field([], description="Things to tell the user.")


def receipt(caller: Caller, job: Job, *, with_recording: bool = True) -> Receipt:
    error = jobs.failure(job)
    fields = {
        "request_id": job.request_id,
        "status": job.status,
        "outcome": "not_charged" if job.is_finished else "pending",
        "error": error and error.as_json(),
        "progress": round(job.sentences_done / job.sentences_total, 3),
        "activity": job.activity,
        "charged_usd": usd(job.charged_micros),
        "next_poll_after_seconds": None if job.is_finished else _poll_seconds(job),
        "created_profiles": list(job.saved_voices.values()),
    }
    if job.status == Job.Status.COMPLETED:
        fields |= _result(caller, job, with_recording)
    return Receipt.model_validate(fields)


def _result(caller: Caller, job: Job, with_recording: bool) -> dict[str, Any]:
    recordings = Recording.available().select_related("transcript").defer("transcript__making")
    recording = recordings.filter(job=job).first()
    notes = recording.transcript.notes if recording else []
    if job.kind == Job.Kind.VOICE:
        if voice := VoiceProfile.objects.filter(pk__in=job.saved_voices.values()).first():
            return {
                "outcome": "voice_saved",
                "voice_id": voice.pk,
                "fidelity": voice.fidelity,
                "notes": notes,
            }
        return {"outcome": "voice_removed"}
    if recording is None or not with_recording:
        return {"outcome": "recorded" if recording else "recording_removed"}
    return {
        "outcome": "recorded",
        "voiceover": _voiceover(caller, recording),
        "verification": Verification.of(recording.transcript),
        "notes": notes,
    }


def _poll_seconds(job: Job) -> int:
    if job.kind == Job.Kind.VOICE:
        return 5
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
        fidelity=recording.fidelity,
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
        captions=Captions.under(link),
    )
