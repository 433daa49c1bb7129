"""Any OpenAI-compatible speech server, with vLLM-Omni's fields for cloning and design."""

import asyncio
import base64
import io
import json
import time
import wave
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from email.utils import parsedate_to_datetime
from pathlib import Path
from typing import Any

import av
import httpx2
import numpy as np

from engines import guards
from engines.base import (
    Cancelled,
    Catalog,
    Chunk,
    Mode,
    Model,
    Progress,
    Reference,
    Runtime,
    Unavailable,
    Unsupported,
    Utterance,
    Voice,
)
from engines.qwen.checkpoints import LANGUAGES
from engines.resident import Resident

ENGINE = "remote"
_PREFIX = "remote:"
_BACKOFF_SECONDS = (0.5, 2.0)  # before the second attempt and the third, which is the last
_LONGEST_RETRY_AFTER_SECONDS = 30
_RETRIED_STATUSES = {408, 429, 500, 502, 503, 504}
_MOST_BYTES_A_SECOND = 48000 * 2 * 4  # stereo float at 48 kHz
_CANCEL_POLL_SECONDS = 0.1


@dataclass(frozen=True)
class RemoteSettings:
    base_url: str  # "http://gpu-box:8000/v1"
    model: str
    api_key: str = field(default="", repr=False)
    voices: tuple[str, ...] = ()  # as the server names them
    languages: tuple[str, ...] = ()  # ISO 639 codes; empty means any
    cloning: bool = False
    design: bool = False
    direction: bool = False
    concurrency: int = 4
    timeout_seconds: float = 120  # for each attempt, from connecting to the last byte


CurrentSettings = Callable[[], RemoteSettings | None]


class RemoteCatalog(Catalog):
    name = ENGINE
    improvises = True

    def __init__(self, settings: CurrentSettings) -> None:
        self._settings = settings

    def voices(self) -> Sequence[Voice]:
        if not (settings := self._settings()):
            return []
        own_language = settings.languages[0] if settings.languages else ""
        return [
            Voice(_PREFIX + name, name, ENGINE, own_language, settings.languages) for name in settings.voices
        ]

    def languages(self) -> tuple[str, ...]:
        settings = self._settings()
        return settings.languages if settings else ()

    def models(self) -> Sequence[Model]:
        settings = self._settings()
        return list(_models(settings).values()) if settings else []

    def select(self, *, mode: Mode, voice: str = "", model: str = "auto", directed: bool = False) -> Model:
        if not (settings := self._settings()):
            raise Unsupported("No remote speech server is set. An operator can name one on the System page.")
        if not (offered := _models(settings).get(mode)):
            raise Unsupported(f"The remote speech server is not set up for {mode} voices.")
        if model.casefold() not in ("auto", offered.id.casefold(), settings.model.casefold()):
            raise Unsupported(f"For {mode} voices the remote speech server has {offered.id}, not {model!r}.")
        if mode == "custom" and voice and not self.find(voice):
            raise Unsupported(f"The remote speech server has no voice named {voice!r}.")
        if directed and not settings.direction:
            raise Unsupported("The remote speech server is not set up to follow a direction.")
        return offered

    def is_ready(self, model: str) -> bool:
        return any(model == offered.id for offered in self.models())

    def fetch(self, model: str, progress: Progress) -> None:
        _settings_for(model, self._settings())

    def import_folder(self, folder: Path) -> list[str]:
        return []

    def runtime(self, cores: int, resident: Resident) -> Runtime:
        return RemoteRuntime(self._settings)


def _models(settings: RemoteSettings) -> dict[Mode, Model]:
    offers: dict[Mode, bool] = {
        "custom": bool(settings.voices),
        "clone": settings.cloning,
        "design": settings.design,
    }
    controls = frozenset({"direction"} if settings.direction else ())
    names = {
        mode: settings.model + ("" if mode == "custom" else f":{mode}") for mode in offers if offers[mode]
    }
    return {mode: Model(_PREFIX + name, ENGINE, name, "", "", mode, controls) for mode, name in names.items()}


def _settings_for(model: str, settings: RemoteSettings | None) -> RemoteSettings:
    """The operator may have changed the server since the request was planned."""
    if settings and any(model == offered.id for offered in _models(settings).values()):
        return settings
    raise Unavailable(f"The remote speech server no longer offers {model}. Check the System page.")


class RemoteRuntime(Runtime):
    splits_cores = False

    def __init__(self, settings: CurrentSettings) -> None:
        self.device = ENGINE
        self._settings = settings

    @property
    def lanes(self) -> int:  # type: ignore[override]
        settings = self._settings()
        return max(1, settings.concurrency) if settings else 1

    def speak(self, utterance: Utterance, *, threads: int, cancelled: Callable[[], bool]) -> Iterator[Chunk]:
        settings = _settings_for(utterance.model, self._settings())
        # Only an asynchronous request can be dropped while it waits. The loop pauses for `cancelled`,
        # which may use the database.
        with asyncio.Runner() as runner:
            request = runner.get_loop().create_task(_request_wav(settings, utterance))
            while not request.done():
                if cancelled():
                    raise Cancelled
                runner.run(asyncio.wait([request], timeout=_CANCEL_POLL_SECONDS))
        yield _decode(request.result(), utterance.text)


def _body(settings: RemoteSettings, utterance: Utterance) -> dict[str, Any]:
    body = {
        "model": settings.model,
        "input": utterance.text,
        "response_format": "wav",
        "seed": utterance.seed,
    }
    if utterance.language in LANGUAGES:  # vLLM-Omni knows only Qwen's languages, and by name
        body["language"] = LANGUAGES[utterance.language].title()
    if instructions := f"{utterance.description}\n{utterance.direction}".strip():
        body["instructions"] = instructions
    if reference := utterance.reference:
        transcript = reference.transcript.strip()
        words = {"ref_text": transcript} if transcript else {"x_vector_only_mode": True}
        return body | {"task_type": "Base", "ref_audio": _data_url(reference)} | words
    if utterance.description:
        return body | {"task_type": "VoiceDesign"}
    return body | {"voice": utterance.voice.removeprefix(_PREFIX)}


def _data_url(reference: Reference) -> str:
    file = io.BytesIO()
    with wave.open(file, "wb") as writer:
        writer.setparams((1, 2, reference.sample_rate, 0, "NONE", ""))
        writer.writeframes((reference.samples.clip(-1, 1) * 32767).round().astype("<i2").tobytes())
    return "data:audio/wav;base64," + base64.b64encode(file.getvalue()).decode()


async def _request_wav(settings: RemoteSettings, utterance: Utterance) -> bytes:
    backoffs = iter(_BACKOFF_SECONDS)
    async with httpx2.AsyncClient(timeout=None, transport=httpx2.AsyncHTTPTransport()) as client:
        request = _build_request(client, settings, utterance)
        while True:
            # No error is chained, because the library's messages may quote the request's headers.
            try:
                async with asyncio.timeout(settings.timeout_seconds):
                    response, content = await _send(client, request, utterance.text)
            except TimeoutError:
                raise Unavailable(
                    f"The remote speech server did not answer within {settings.timeout_seconds:g} s."
                ) from None
            except httpx2.HTTPError as error:
                failure: Exception = Unavailable(
                    f"The connection to the remote speech server failed ({type(error).__name__}). "
                    "Check that it is running at the address on the System page."
                )
                asked_seconds = 0.0
            else:
                if response.is_success:
                    return content
                failure = _refusal(response.status_code, content, settings.api_key.strip())
                if response.status_code not in _RETRIED_STATUSES:
                    raise failure
                asked_seconds = _retry_after_seconds(response.headers.get("Retry-After", ""))
            backoff = next(backoffs, None)
            if backoff is None or asked_seconds > _LONGEST_RETRY_AFTER_SECONDS:
                raise failure
            await asyncio.sleep(max(backoff, asked_seconds))


def _build_request(client: httpx2.AsyncClient, settings: RemoteSettings, said: Utterance) -> httpx2.Request:
    headers = {"Accept-Encoding": "identity"}  # so that the cap on a reply's size holds in memory too
    if key := settings.api_key.strip():
        if not (key.isascii() and key.isprintable()):
            raise Unavailable("The remote speech server's key has invalid characters. Paste it again.")
        headers["Authorization"] = f"Bearer {key}"
    try:
        url = httpx2.URL(settings.base_url.strip())
    except httpx2.InvalidURL:
        raise Unavailable("The remote speech server's address is invalid. Check the System page.") from None
    root = url.path.rstrip("/").removesuffix("/audio/speech") or "/v1"
    url = url.copy_with(path=f"{root}/audio/speech")
    return client.build_request("POST", url, json=_body(settings, said), headers=headers)


async def _send(
    client: httpx2.AsyncClient, request: httpx2.Request, text: str
) -> tuple[httpx2.Response, bytes]:
    response, content = await client.send(request, stream=True), bytearray()
    async for piece in response.aiter_raw():
        content += piece
        guards.check_length(text, len(content) / _MOST_BYTES_A_SECOND)
    return response, bytes(content)


def _retry_after_seconds(header: str) -> float:
    try:
        return (
            float(header) if header.isdecimal() else parsedate_to_datetime(header).timestamp() - time.time()
        )
    except ValueError:
        return 0


def _refusal(status: int, content: bytes, key: str) -> Exception:
    if status in (401, 403):  # such replies often quote part of the key
        return Unavailable(
            f"The remote speech server refused the key (HTTP {status}). Check the System page."
        )
    try:
        reply = json.loads(content)
        reason = str(reply.get("error", reply).get("message") or reply["detail"])
    except (ValueError, AttributeError, KeyError):
        reason = "no reason given"
    reason = (reason.replace(key, "[key]") if key else reason)[:300]
    if status in (400, 413, 422):
        return Unsupported(f"The remote speech server refused the request: {reason}")
    return Unavailable(f"The remote speech server answered HTTP {status}: {reason}")


def _decode(wav: bytes, text: str) -> Chunk:
    pieces, seconds = [np.zeros(0, np.float32)], 0.0
    try:
        # Naming the format keeps FFmpeg from following a playlist.
        with av.open(io.BytesIO(wav), "r", format="wav") as container:
            stream, resampler = container.streams.audio[0], av.AudioResampler("fltp")
            sample_rate = stream.rate
            for frame in container.decode(stream):
                seconds += frame.samples / sample_rate
                guards.check_length(text, seconds)
                pieces += [channels.to_ndarray().mean(axis=0) for channels in resampler.resample(frame)]
    except (av.FFmpegError, IndexError):
        raise Unavailable(
            "The remote speech server's reply is not the WAV audio that was asked for."
        ) from None
    samples = np.concatenate(pieces)
    guards.check_take(text, samples, sample_rate)
    return Chunk(samples.clip(-1, 1), sample_rate)
