"""The operator's OpenAI-compatible transcription service."""

import asyncio
import io
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import TypeVar

import av
from pydantic import ValidationError

from engines.base import Unsupported
from engines.service import Service, json_object
from voices.references.transcripts import Granularity, Segment, Transcript, Word

_Part = TypeVar("_Part", Segment, Word)

_SECONDS = 120
_MAX_REPLY_BYTES = 1_000_000
_MAX_FILE_BYTES = 24_000_000  # OpenAI takes 25 MB, the form included


def transcribe_remotely(
    wav: bytes,
    *,
    base_url: str,
    api_key: str,
    model: str,
    language: str = "",
    times: Sequence[Granularity] = (),
) -> Transcript:
    """The words in `wav`, which may be none, with those of the `times` that the service gives.

    Blocks, so call it outside the event loop.
    """
    service = Service("The transcription service", base_url, api_key, _SECONDS)
    model = model.strip()
    language_field = "languages[]" if model.startswith("gpt-transcribe") else "language"
    fields = {"model": model, language_field: language}
    wav = wav if len(wav) <= _MAX_FILE_BYTES else _at_16_khz(wav)
    reply = None
    if times:
        with suppress(Unsupported):  # many models have no verbose_json; any other cause comes up again
            timed = {"response_format": "verbose_json", "timestamp_granularities[]": list(times)}
            reply = _ask(service, wav, fields | timed)
    if reply is None:
        reply = _ask(service, wav, fields | {"response_format": "json"})
    if not isinstance(text := reply.get("text"), str):
        raise service.misconfigured("sent a reply without a transcript")
    transcript = Transcript(text=" ".join(text.split()), language=language)
    if "segment" in times:
        transcript.segments = _times(Segment, reply.get("segments"), transcript.text)
    if "word" in times:
        transcript.words = _times(Word, reply.get("words"), transcript.text)
    return transcript


def _ask(service: Service, wav: bytes, fields: Mapping[str, object]) -> dict[str, object]:
    def check_size(size_bytes: int) -> None:
        if size_bytes > _MAX_REPLY_BYTES:
            raise service.misconfigured("sent a reply that is too large")

    posting = service.post(
        "/audio/transcriptions",
        check_size,
        data={name: value for name, value in fields.items() if value},
        files={"file": ("reference.wav", wav, "audio/wav")},
    )
    return json_object(asyncio.run(posting).content)


def _times(kind: type[_Part], listed: object, text: str) -> list[_Part] | None:
    """None if the service timed none of the text, or sent something that is not times."""
    if not text:
        return []
    if isinstance(listed, list) and listed:
        with suppress(ValidationError):
            return [kind.model_validate(part) for part in listed]
    return None


def _at_16_khz(wav: bytes) -> bytes:
    """Ten minutes then take 19 MB."""
    smaller = io.BytesIO()
    with av.open(io.BytesIO(wav), "r", format="wav") as source, av.open(smaller, "w", format="wav") as target:
        stream = target.add_stream("pcm_s16le", rate=16_000, layout="mono")
        for frame in source.decode(audio=0):
            target.mux(stream.encode(frame))
        target.mux(stream.encode(None))
    return smaller.getvalue()
