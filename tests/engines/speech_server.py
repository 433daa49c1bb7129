"""A speech server on the loopback interface that accepts and refuses what vLLM-Omni does."""

import base64
import io
import json
import threading
import wave
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np

VOXCPM2, QWEN = "openbmb/VoxCPM2", "Qwen/Qwen3-TTS-12Hz-1.7B-CustomVoice"
_VOICES = {VOXCPM2: {"default"}, QWEN: {"ryan", "vivian"}}
_SAMPLE_RATES = {VOXCPM2: 48000, QWEN: 24000}
_QWEN_LANGUAGES = "Auto Chinese English Japanese Korean German French Russian Portuguese Spanish Italian"


def tone(seconds=1.0, sample_rate=24000, level=0.3, channels=1):
    """A WAV file."""
    samples = level * np.sin(2 * np.pi * 220 * np.arange(round(seconds * sample_rate)) / sample_rate)
    file = io.BytesIO()
    with wave.open(file, "wb") as writer:
        writer.setparams((channels, 2, sample_rate, 0, "NONE", ""))
        writer.writeframes((samples * 32767).astype("<i2").repeat(channels).tobytes())
    return file.getvalue()


def error(status, message, headers=None):
    body = {"error": {"message": message, "type": "BadRequestError", "param": None, "code": status}}
    return status, headers or {}, json.dumps(body).encode()


def reference_in(request):
    """The samples and sample rate of a request's `ref_audio`."""
    with wave.open(io.BytesIO(base64.b64decode(request["ref_audio"].split(",")[1]))) as reader:
        return np.frombuffer(reader.readframes(-1), "<i2") / 32767, reader.getframerate()


def _objection(model, request):
    if not request.get("input", "").strip():
        return "The input is empty"
    if "voice" in request and request["voice"].lower() not in _VOICES[model]:
        return f"Invalid voice '{request['voice']}'"
    if "ref_audio" in request:
        if not request["ref_audio"].startswith("data:"):
            return "ref_audio is not a URL"
        samples, sample_rate = reference_in(request)
        if not 1 <= len(samples) / sample_rate <= 30:
            return "The reference must last 1 to 30 seconds"
    if model == QWEN:
        task = request.get("task_type")
        if request.get("language", "Auto").title() not in _QWEN_LANGUAGES.split():
            return "Invalid language"
        if task == "Base" and not (request.get("ref_text") or request.get("x_vector_only_mode")):
            return "A clone needs ref_text or x_vector_only_mode"
        if task == "VoiceDesign" and not request.get("instructions"):
            return "A design needs instructions"
    return None


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request)
        reply = self.server.replies.pop(0) if self.server.replies else self._answer(request)
        if callable(reply):
            with suppress(ConnectionError):
                reply(self)
            return
        status, headers, content = reply
        self.send_response(status)
        for name, value in {"Content-Length": len(content), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        with suppress(ConnectionError):
            self.wfile.write(content)

    def _answer(self, request):
        model, key = self.server.model, self.server.key
        if key and self.headers["Authorization"] != f"Bearer {key}":
            return 401, {}, b'{"error": "Unauthorized"}'
        if self.path != "/v1/audio/speech":
            return 404, {}, b'{"detail": "Not Found"}'
        if request.get("model", model) != model:
            return error(404, f"There is no model {request['model']}")
        if objection := _objection(model, request):
            return error(400, objection)
        return 200, {"Content-Type": "audio/wav"}, tone(sample_rate=_SAMPLE_RATES[model])

    def log_message(self, *_):
        pass


@contextmanager
def speech_server(model=VOXCPM2, key=""):
    """A server with `base_url`, the `requests` that it got, and `replies` to give before its own.

    A reply is (status, headers, content), or a function that is given the handler.
    """
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.model, server.key, server.requests, server.replies = model, key, [], []
        server.base_url = f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
