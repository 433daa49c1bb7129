"""Any OpenAI-compatible speech server, with vLLM-Omni's fields for cloning and design."""

import asyncio
import base64
import io
import wave
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import av
import numpy as np

from engines import guards
from engines.base import (
    BadTake,
    Cancelled,
    Catalog,
    Chunk,
    Mode,
    Model,
    Progress,
    Reference,
    Runtime,
    Share,
    Unavailable,
    Unsupported,
    Utterance,
    Voice,
)
from engines.qwen.checkpoints import LANGUAGES
from engines.resident import Resident
from engines.service import Service

ENGINE = "remote"
_PREFIX = "remote:"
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
        self._settings = settings

    @property
    def lanes(self) -> int:  # type: ignore[override]
        settings = self._settings()
        return max(1, settings.concurrency) if settings else 1

    def speak(
        self, utterance: Utterance, *, threads: Share, cancelled: Callable[[], bool]
    ) -> Iterator[Chunk]:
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
    service = Service(
        "The remote speech server", settings.base_url, settings.api_key, settings.timeout_seconds
    )
    reply = await service.post(
        "/audio/speech",
        lambda size_bytes: guards.check_length(utterance.text, size_bytes / _MOST_BYTES_A_SECOND),
        json=_body(settings, utterance),
    )
    if reply.headers.get("X-Audio-Truncated") == "true":  # vLLM-Omni ran out of tokens, and still says 200
        raise BadTake("The remote speech server stopped before the end of the text. Try shorter sentences.")
    return reply.content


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
