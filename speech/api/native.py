"""The studio's routes: one request body, answered with a file, a stream, events or a plan."""

import base64
import io
import json
from collections.abc import AsyncIterator
from typing import Annotated, Any
from urllib.parse import quote

from django.conf import settings
from django.http import HttpResponseBase
from ninja import File, Form, Header, Router, UploadedFile

from speech import directory, talk
from speech.activity import Activity, get_activity
from speech.api.auth import Request
from speech.api.files import AUDIO_REPLY, audio_name, inline, send_recording
from speech.api.streams import encoded, event, live_response
from speech.audio.encoding import write_file
from speech.audio.formats import FORMATS, SAMPLE_RATE, from_pcm
from speech.health import Health, get_health
from speech.inspection import Inspection, inspect_request
from speech.links import MAX_TTL_SECONDS, MIN_TTL_SECONDS, download_origin
from speech.metrics import metrics_of
from speech.models import Job
from speech.receipts import Verification
from speech.request import SpeechRequest
from system.errors import Refusal
from system.models import System
from system.schemas import NoArguments
from system.threads import in_thread

router = Router()

Label = Annotated[str, Header(alias="X-Qwen-Request-ID", pattern=r"^[A-Za-z0-9-]{0,80}$")]


@router.post(
    "/tts/convert", openapi_extra=AUDIO_REPLY, operation_id="convert", summary="The same as generate"
)
@router.post("/tts/generate", openapi_extra=AUDIO_REPLY)
async def generate(request: Request, body: SpeechRequest, label: Label = "") -> HttpResponseBase:
    """Speak, and reply with the whole file."""
    return await _whole(request, body, label)


@router.post("/tts/stream", openapi_extra=AUDIO_REPLY)
async def stream(request: Request, body: SpeechRequest, label: Label = "") -> HttpResponseBase:
    """Speak, and send `stream_format` audio from the first sentence on. A failure breaks the connection."""
    return await _streamed(request, body, label)


@router.post("/tts/generate-upload", openapi_extra=AUDIO_REPLY)
async def generate_upload(
    request: Request, payload: Form[str], reference_audio: File[UploadedFile], label: Label = ""
) -> HttpResponseBase:
    """Speak like the uploaded speaker. `payload` is generate's body, as JSON text."""
    body = SpeechRequest.model_validate_json(payload)
    return await _whole(request, body, label, await in_thread(reference_audio.read))


@router.post("/tts/stream-upload", openapi_extra=AUDIO_REPLY)
async def stream_upload(
    request: Request, payload: Form[str], reference_audio: File[UploadedFile], label: Label = ""
) -> HttpResponseBase:
    body = SpeechRequest.model_validate_json(payload)
    return await _streamed(request, body, label, await in_thread(reference_audio.read))


@router.post("/tts/events")
async def events(request: Request, body: SpeechRequest, label: Label = "") -> HttpResponseBase:
    """Speak, and send server-sent events: each `chunk` is a small WAV in `audio_b64`; then `done` or `error`."""
    speaking = await talk.start_speaking(request.auth, body, label=label)
    return describe_take(live_response(_events(speaking), "text/event-stream"), body, speaking, "wav")


@router.post("/tts/plan", response=Inspection)
async def plan(request: Request, body: SpeechRequest) -> Inspection:
    """How the request would be read. Nothing is spoken or charged."""
    return await in_thread(inspect_request, request.auth, body)


@router.post("/tts/metrics")
async def metrics(request: Request, body: SpeechRequest) -> dict[str, Any]:
    """The size of what would be said. Nothing is spoken or charged."""
    plan = await in_thread(inspect_request, request.auth, body)
    sizes = {
        "characters": len(plan.spoken_text),
        "words": len(plan.spoken_text.split()),
        "segments": sum(unit.kind == "speech" for unit in plan.units),
        "estimated_seconds": plan.estimated_seconds,
    }
    return {
        "input_type": plan.input_type,
        "voice": plan.voices[0],
        "language": body.language,
        "metrics": sizes,
    }


@router.get("/tts/activity", response=Activity, exclude_none=True)
async def activity(request: Request, request_id: str) -> Activity:
    """Progress of the latest request that was sent with this `X-Qwen-Request-ID`."""
    return await in_thread(get_activity, request.auth, request_id)


@router.get("/tts/languages", response=directory.Languages)
async def languages(request: Request) -> directory.Languages:
    names = await in_thread(directory.language_names)
    return directory.Languages(count=len(names), languages=names)


@router.get("/tts/formats")
async def formats(request: Request) -> dict[str, Any]:
    return {
        "formats": [
            {"id": f.name, "mime_type": f.mime_type, "sample_rate": f.sample_rate} for f in FORMATS.values()
        ]
    }


@router.get("/system/health", response=Health)
async def health(request: Request) -> Health:
    return await in_thread(get_health, request.auth, NoArguments())


@router.get("/system/mcp")
async def mcp_status(request: Request) -> dict[str, Any]:
    system = await in_thread(System.current)
    return {
        "enabled": system.mcp_enabled,
        "advanced_enabled": system.mcp_advanced_enabled,
        "compact_path": "/mcp/",
        "advanced_path": "/mcp/advanced/",
        "download_base_url": await in_thread(download_origin, request.auth.origin),
        "url_reference_available": bool(settings.AUDIO_URL_ALLOWED_HOSTS),
        "ttl_min": MIN_TTL_SECONDS,
        "ttl_max": MAX_TTL_SECONDS,
    }


async def _whole(
    request: Request, body: SpeechRequest, label: str, audio: bytes | None = None
) -> HttpResponseBase:
    spoken = await talk.speak(request.auth, body, label=label, audio=audio)
    metrics = await in_thread(metrics_of, spoken.job)
    response = await send_recording(request, spoken.recording)
    response["X-Qwen-Metrics"] = json.dumps(metrics)
    if found := Verification.of(spoken.recording.transcript):
        response["X-Voicebooth-Verification"] = found.model_dump_json(exclude={"differences"})
    return describe_take(response, body, spoken, body.output_format)


async def _streamed(
    request: Request, body: SpeechRequest, label: str, audio: bytes | None = None
) -> HttpResponseBase:
    speaking = await talk.start_speaking(request.auth, body, label=label, audio=audio)
    response = live_response(encoded(speaking.pcm, body.stream_format), FORMATS[body.stream_format].mime_type)
    response["Content-Disposition"] = inline(audio_name(speaking.job.id, body.stream_format))
    return describe_take(response, body, speaking, body.stream_format)


def describe_take(
    response: HttpResponseBase, body: SpeechRequest, take: talk.Spoken | talk.Speaking, format: str
) -> HttpResponseBase:
    score, job = take.score, take.job
    headers = {
        "X-Request-Id": job.request_id,
        "X-Voicebooth-Voice": quote(score.roles[0].voice_id, safe=":#()+"),
        "X-Voicebooth-Fidelity": score.roles[0].fidelity,
        "X-Voicebooth-Engine": job.engines,
        "X-Qwen-Seed": str(score.seed),
        "X-Qwen-Sample-Rate": str(FORMATS[format].sample_rate),
        "X-Qwen-Format": format,
        "X-Qwen-Input-Type": body.input_type,
        "X-Qwen-Committed-Profiles": json.dumps(score.saved_voices),
    }
    for name, value in headers.items():
        response[name] = value
    return response


async def _events(speaking: talk.Speaking) -> AsyncIterator[bytes]:
    try:
        async for pcm in speaking.pcm:
            wav = io.BytesIO()
            await in_thread(write_file, [from_pcm(pcm)], "wav", wav)
            yield event(
                {
                    "type": "chunk",
                    "audio_b64": base64.b64encode(wav.getvalue()).decode(),
                    "sample_rate": SAMPLE_RATE,
                }
            )
    except Refusal as error:
        yield event({"type": "error", **error.as_json()})
    else:
        job = await in_thread(Job.objects.get, pk=speaking.job.id)
        yield event({"type": "done", **await in_thread(metrics_of, job)})
