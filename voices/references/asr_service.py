"""The operator's OpenAI-compatible transcription service."""

import asyncio
import io

import av

from engines.service import Service, json_object

_SECONDS = 120
_MAX_REPLY_BYTES = 1_000_000
_MAX_FILE_BYTES = 24_000_000  # OpenAI takes 25 MB, the form included


def transcribe_remotely(wav: bytes, *, base_url: str, api_key: str, model: str, language: str = "") -> str:
    """The words in `wav`, which may be none. Blocks, so call it outside the event loop."""
    service = Service("The transcription service", base_url, api_key, _SECONDS)

    def check_size(size_bytes: int) -> None:
        if size_bytes > _MAX_REPLY_BYTES:
            raise service.misconfigured("sent a reply that is too large")

    model = model.strip()
    language_field = "languages[]" if model.startswith("gpt-transcribe") else "language"
    fields = {"model": model, language_field: language, "response_format": "json"}
    posting = service.post(
        "/audio/transcriptions",
        check_size,
        data={name: value for name, value in fields.items() if value},
        files={
            "file": ("reference.wav", wav if len(wav) <= _MAX_FILE_BYTES else _at_16_khz(wav), "audio/wav")
        },
    )
    if not isinstance(text := json_object(asyncio.run(posting).content).get("text"), str):
        raise service.misconfigured("sent a reply without a transcript")
    return " ".join(text.split())


def _at_16_khz(wav: bytes) -> bytes:
    """Ten minutes then take 19 MB."""
    smaller = io.BytesIO()
    with av.open(io.BytesIO(wav), "r", format="wav") as source, av.open(smaller, "w", format="wav") as target:
        stream = target.add_stream("pcm_s16le", rate=16_000, layout="mono")
        for frame in source.decode(audio=0):
            target.mux(stream.encode(frame))
        target.mux(stream.encode(None))
    return smaller.getvalue()
