"""The operator's OpenAI-compatible transcription service."""

import asyncio

from engines.service import Service, json_object

_SECONDS = 120
_MAX_REPLY_BYTES = 1_000_000


def transcribe_remotely(wav: bytes, *, base_url: str, api_key: str, model: str, language: str = "") -> str:
    """The words in `wav`, which may be none. Blocks, so call it outside the event loop."""
    service = Service("The transcription service", base_url, api_key, _SECONDS)

    def check_size(size_bytes: int) -> None:
        if size_bytes > _MAX_REPLY_BYTES:
            raise service.misconfigured("sent a reply that is too large")

    fields = {"model": model.strip(), "language": language, "response_format": "json"}
    posting = service.post(
        "/audio/transcriptions",
        check_size,
        data={name: value for name, value in fields.items() if value},
        files={"file": ("reference.wav", wav, "audio/wav")},
    )
    if not isinstance(text := json_object(asyncio.run(posting)).get("text"), str):
        raise service.misconfigured("sent a reply without a transcript")
    return " ".join(text.split())
