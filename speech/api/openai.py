"""OpenAI's speech API."""

import base64
import re
from collections.abc import AsyncIterator, Iterable
from typing import Any, Literal

from django.http import HttpResponse, HttpResponseBase, JsonResponse
from ninja import Router
from pydantic import ConfigDict, Field

from speech import directory, talk
from speech.api.auth import Request
from speech.api.errors import openai_error
from speech.api.files import AUDIO_REPLY, send_recording
from speech.api.native import describe_take
from speech.api.streams import encoded, event, live_response
from speech.audio.formats import FORMATS
from speech.request import AudioFormat, Language, Seed, SpeechRequest, Speed, TalkText, VoiceName
from speech.roles import OPENAI_MODELS
from speech.score import Score
from system.errors import Refusal, not_found
from system.schemas import Arguments
from system.threads import in_thread
from voices.builtin import OPENAI_VOICES
from voices.engines import catalogs

router = Router()

# Their headers state the length, which a stream cannot know. So they stream only when asked to.
_FORMATS_WITH_A_LENGTH = ("wav", "flac")


class CustomVoice(Arguments):
    id: VoiceName


class Speech(Arguments):
    model_config = ConfigDict(extra="allow")

    input: TalkText
    model: str = Field("auto", max_length=200)
    voice: VoiceName | CustomVoice = "auto"
    instructions: str | None = Field(None, max_length=4096)
    response_format: AudioFormat | None = None
    speed: Speed | None = None
    stream_format: Literal["audio", "sse"] | None = None
    stream: bool | None = Field(None, description="False: a whole file with true headers, in any format.")
    language: Language | None = None
    seed: Seed | None = None

    @property
    def format(self) -> AudioFormat:
        return self.response_format or "mp3"

    @property
    def is_streamed(self) -> bool:
        if self.stream is None:
            return bool(self.stream_format) or self.format not in _FORMATS_WITH_A_LENGTH
        return self.stream or self.stream_format == "sse"

    def as_request(self) -> SpeechRequest:
        return SpeechRequest.model_construct(
            text=self.input,
            model=self.model,
            voice=self.voice if isinstance(self.voice, str) else self.voice.id,
            instruct=self.instructions or "",
            language=self.language or "Auto",
            speed=self.speed or 1,
            seed=self.seed,
            output_format=self.format,
        )


@router.post("/audio/speech", openapi_extra=AUDIO_REPLY)
async def speech(request: Request, body: Speech) -> HttpResponseBase:
    """Fields that the voice cannot honour are named in `X-Voicebooth-Ignored` instead of being refused."""
    wanted = body.as_request()
    take: talk.Speaking | talk.Spoken
    response: HttpResponseBase
    if body.is_streamed:
        take = await talk.start_speaking(request.auth, wanted, lenient=True)
        audio = encoded(take.pcm, body.format)
        if body.stream_format == "sse":
            response = live_response(_events(audio, take.score), "text/event-stream")
        else:
            response = live_response(audio, FORMATS[body.format].mime_type)
    else:
        take = await talk.speak(request.auth, wanted, lenient=True)
        response = await send_recording(request, take.recording)
    describe_take(response, wanted, take, body.format)
    unhonoured = ["instructions" if name == "instruct" else name for name in take.score.ignored]
    name_ignored(response, [*unhonoured, *(body.model_extra or ())])
    return response


def name_ignored(response: HttpResponseBase, names: Iterable[str]) -> None:
    if plain := [name for name in names if re.fullmatch(r"[\w-]{1,40}", name, re.ASCII)][:20]:
        response["X-Voicebooth-Ignored"] = ", ".join(plain)


@router.get("/models")
async def models(request: Request) -> dict[str, Any]:
    return {"object": "list", "data": list((await in_thread(_models)).values())}


@router.get("/models/{path:name}")
async def model(request: Request, name: str) -> HttpResponse:
    if found := (await in_thread(_models)).get(name):
        return JsonResponse(found)
    missing = not_found("There is no such model. GET /v1/models lists them.")
    return JsonResponse({"error": openai_error(missing, 404)}, status=404)


def _models() -> dict[str, dict[str, Any]]:
    own = (model.id for catalog in catalogs().values() for model in catalog.models())
    return {
        name: {"id": name, "object": "model", "created": 0, "owned_by": "voicebooth"}
        for name in (*OPENAI_MODELS, "auto", *own)
    }


@router.get("/audio/voices")
async def voices(request: Request) -> dict[str, Any]:
    """The list comes twice, since some clients look for `data` and others for `voices`."""
    usable = await in_thread(directory.every_voice, request.auth)
    listed = [{"id": voice.id, "name": voice.name, "language": voice.language} for voice in usable]
    listed += [{"id": name, "name": name} for name in OPENAI_VOICES]
    return {"object": "list", "data": listed, "voices": listed}


async def _events(audio: AsyncIterator[bytes], score: Score) -> AsyncIterator[bytes]:
    try:
        async for data in audio:
            yield event({"type": "speech.audio.delta", "audio": base64.b64encode(data).decode()})
    except Refusal as error:
        yield event({"type": "error", "error": openai_error(error)})
    else:
        # Speech is billed by the character, so characters stand in for input tokens.
        billed = score.billed_characters
        yield event(
            {
                "type": "speech.audio.done",
                "usage": {"input_tokens": billed, "output_tokens": 0, "total_tokens": billed},
            }
        )
