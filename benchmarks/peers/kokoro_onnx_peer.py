"""kokoro-onnx with its default settings, as a warm subprocess in a virtual environment of its own.

This file is both ends of the pipe: `start` runs it as a script under the peer's Python.
"""

import asyncio
import json
import subprocess
import sys
import time
import venv
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

REQUIREMENT = "kokoro-onnx==0.6.1"
_LANGUAGES = {"a": "en-us", "b": "en-gb", "e": "es", "f": "fr-fr", "h": "hi", "i": "it", "p": "pt-br"}


class Peer:
    """Times are taken inside the peer, so the pipe costs it nothing."""

    def __init__(self, command: Sequence[str | Path]) -> None:
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        self.speak("This sentence warms the model up.", "af_heart")

    def speak(self, text: str, voice: str) -> tuple[float, float]:
        """Wall seconds and audio seconds."""
        return self.speak_together([text], voice)

    def speak_together(self, texts: Sequence[str], voice: str) -> tuple[float, float]:
        """Wall seconds and audio seconds, with a thread for each text on one shared model."""
        wall_seconds, audio_seconds = self._ask("speak_together", list(texts), voice)
        return wall_seconds, audio_seconds

    def first_audio(self, text: str, voice: str) -> float:
        """Seconds until its streaming call gives a chunk. Returns once the peer is idle again."""
        return self._ask("first_audio", text, voice)

    def save(self, text: str, voice: str, path: Path) -> None:
        """Write its 24 kHz samples as a .npy file."""
        self._ask("save", text, voice, str(path))

    def close(self) -> None:
        self._process.communicate()

    def _ask(self, *request: object) -> Any:
        assert self._process.stdin and self._process.stdout
        print(json.dumps(request), file=self._process.stdin, flush=True)
        reply = self._process.stdout.readline()
        if not reply:
            raise RuntimeError("kokoro-onnx stopped. Its error is above.")
        return json.loads(reply)


def start(models_dir: Path) -> Peer:
    """A warm peer on the model and voices under `models_dir`."""
    from tests.models import CACHE  # not importable at the other end

    home = CACHE / REQUIREMENT.replace("==", "-")
    python, installed = home / "bin" / "python", home / "installed"
    if not installed.exists():
        venv.create(home, clear=True, with_pip=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", REQUIREMENT], check=True)
        installed.touch()
    folder = models_dir / "kokoro"
    voices: dict[str, Any] = {
        path.stem: np.fromfile(path, "<f4").reshape(-1, 1, 256) for path in folder.glob("voices/*.bin")
    }
    np.savez(home / "voices.npz", **voices)
    return Peer([python, "-I", __file__, folder / "onnx" / "model.onnx", home / "voices.npz"])


class _Server:
    def __init__(self, model: str, voices: str) -> None:
        from kokoro_onnx import Kokoro

        self.kokoro = Kokoro(model, voices)

    def speak_together(self, texts: list[str], voice: str) -> tuple[float, float]:
        started = time.perf_counter()
        with ThreadPoolExecutor(len(texts)) as pool:
            takes = list(pool.map(lambda text: self._create(text, voice), texts))
        return time.perf_counter() - started, sum(len(samples) / rate for samples, rate in takes)

    def first_audio(self, text: str, voice: str) -> float:
        async def wait() -> float:
            started = time.perf_counter()
            await anext(self.kokoro.create_stream(text, voice, lang=_LANGUAGES[voice[0]]))
            return time.perf_counter() - started

        return asyncio.run(wait())  # which also waits for the batch that it had begun next

    def save(self, text: str, voice: str, path: str) -> None:
        np.save(path, self._create(text, voice)[0])

    def _create(self, text: str, voice: str) -> tuple[Any, int]:
        return self.kokoro.create(text, voice, lang=_LANGUAGES[voice[0]])


if __name__ == "__main__":
    server = _Server(*sys.argv[1:])
    for line in sys.stdin:
        method, *arguments = json.loads(line)
        print(json.dumps(getattr(server, method)(*arguments)), flush=True)
