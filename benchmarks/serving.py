"""A warm server, its doors, and the timing that the benchmarks share."""

import io
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import httpx2
import numpy as np
import soundfile
from anyio.from_thread import start_blocking_portal

from system.tokens import new_id
from tests.engines.kokoro_files import ensure_kokoro
from tests.server import PIPER_VOICE, Server

KOKORO_VOICE = "af_heart"
VOICES = {"Kokoro": KOKORO_VOICE, "Piper": PIPER_VOICE}


class Doors:
    """Each door to speech returns once the client holds the whole file."""

    def __init__(self, server: Server, stack: ExitStack) -> None:
        self.server, self.key = server, server.operator_key()
        self.http = stack.enter_context(server.http(self.key))
        self.browser = stack.enter_context(server.http())
        self.browser.get(server.manage("sign_in_link", "operator").stdout.split()[-1], follow_redirects=True)
        self.browser.headers["X-CSRFToken"] = self.browser.cookies["voicebooth_csrf"]
        self._portal = stack.enter_context(start_blocking_portal())
        connection = self._portal.wrap_async_context_manager(server.mcp(self.key, "/mcp/advanced/"))
        self._mcp = stack.enter_context(connection)
        self._portal.call(self._mcp.list_tools)  # as a client does before it calls one

    def tool(self, name: str, /, **arguments: Any) -> dict[str, Any]:
        result = self._portal.call(self._mcp.call_tool, name, arguments)
        assert not result.is_error, result.content
        return result.structured_content

    def receipt(self, tool: str, **arguments: Any) -> dict[str, Any]:
        """Of a durable request, once it has ended."""
        waiting = {"request_id": new_id(), "wait_seconds": 50}
        receipt = self.tool(tool, **waiting, **arguments)
        while receipt["outcome"] == "pending":
            receipt = self.tool("get_voice_clone" if tool == "clone_voice" else "get_voiceover", **waiting)
        return receipt

    def posted(self, client: httpx2.Client, path: str, **fields: Any) -> dict[str, Any]:
        """The receipt of a durable request by REST, from a program's client or the dashboard's."""
        waiting = {"request_id": new_id(), "wait_seconds": 50}
        while True:
            receipt = client.post(path, json=waiting | fields).raise_for_status().json()
            if receipt["outcome"] != "pending":
                assert receipt["status"] == "completed", receipt
                return receipt

    def download(self, url: str) -> bytes:
        return self.http.get(url).raise_for_status().content

    def rest(self, text: str, voice: str, **fields: Any) -> bytes:
        body = {"text": text, "voice": voice} | fields
        return self.http.post("/tts/generate", json=body).raise_for_status().content

    def openai(self, text: str, voice: str) -> bytes:
        return (
            self.http.post("/v1/audio/speech", json={"input": text, "voice": voice})
            .raise_for_status()
            .content
        )

    def talk(self, text: str, voice: str) -> bytes:
        return self.download(self.tool("talk_simple", text=text, voice_id=voice)["download_url"])

    def voiceover(self, text: str, voice: str) -> bytes:
        receipt = self.receipt("generate_voiceover", text=text, voice_id=voice)
        return self.download(receipt["voiceover"]["audio"]["url"])

    def studio(self, text: str, voice: str) -> bytes:
        """The dashboard's own requests, without a browser."""
        return self.browser.get(self._live(text, voice)).raise_for_status().content

    def say(self, text: str, voice: str, *options: str) -> bytes:
        file = Path(self.server.data_dir, "said.wav")
        self.server.manage("say", text, "--voice", voice, "-o", file, *options)
        return file.read_bytes()

    def first_audio(self, text: str, voice: str, *, openai: bool = False, to_the_end: bool = True) -> float:
        """Seconds until the first samples arrive."""
        path, body = "/tts/stream", {"text": text, "stream_format": "pcm"}
        if openai:
            path, body = "/v1/audio/speech", {"input": text, "response_format": "pcm"}
        started = time.perf_counter()
        with self.http.stream("POST", path, json=body | {"voice": voice}) as response:
            return (min if to_the_end else next)(_arrivals(response)) - started

    def first_audio_in_studio(self, text: str, voice: str) -> float:
        started = time.perf_counter()
        with self.browser.stream("GET", self._live(text, voice)) as response:
            return min(_arrivals(response)) - started

    def _live(self, text: str, voice: str) -> str:
        order = {"request_id": new_id(), "text": text, "voice_id": voice, "live": True}
        self.browser.post("/api/voiceovers", json=order).raise_for_status()
        return f"/api/live/{order['request_id']}"


def _arrivals(response: httpx2.Response) -> Iterator[float]:
    return (time.perf_counter() for data in response.raise_for_status().iter_bytes() if data)


@contextmanager
def serving(**variables: str) -> Iterator[Doors]:
    ensure_kokoro()
    with ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        yield Doors(stack.enter_context(Server(folder, "--mcp", **variables)), stack)


def together(door: Callable[[str, str], bytes], texts: list[str], voice: str) -> tuple[float, float]:
    """Wall seconds and audio seconds, with a client for each text."""
    with ThreadPoolExecutor(len(texts)) as pool:
        started = time.perf_counter()
        files = list(pool.map(lambda text: door(text, voice), texts))
        return time.perf_counter() - started, sum(soundfile.info(io.BytesIO(file)).duration for file in files)


def timed(work: Callable[..., object], *arguments: Any, **options: Any) -> Callable[[], float]:
    def run() -> float:
        started = time.perf_counter()
        work(*arguments, **options)
        return time.perf_counter() - started

    return run


def in_turns(runs: list[Callable[[], Any]], rounds: int) -> list[Any]:
    """The median result of each."""
    return np.median([[run() for run in runs] for _ in range(rounds)], axis=0).tolist()


def report(line: str, met: bool) -> bool:
    print(line + ("" if met else "  MISSED"), flush=True)
    return met


def run_parts(description: str | None, *parts: Callable[[Doors], Iterator[bool] | None]) -> None:
    """Those that the command line names, or all. A part yields whether it met each of its targets."""
    known = {part.__name__: part for part in parts}
    if not set(sys.argv[1:]) <= known.keys():
        sys.exit(f"{description}\nParts: {' '.join(known)}")
    with serving() as doors:
        for voice in VOICES.values():
            doors.talk("This loads the model. And this warms its second lane.", voice)
        met = [each for name in sys.argv[1:] or known for each in known[name](doors) or ()]
    sys.exit(0 if all(met) else "A target was missed.")
