"""A real server that needs no model: its voice is a stand-in speech server, which a test can stall."""

import io
import json
import sqlite3
import subprocess
import threading
import wave
import zlib
from collections import Counter
from contextlib import closing, contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx2
import psutil
import psycopg

from tests.engines.speech_server import tone
from tests.server import Server, eventually

VOICE = "remote:default"
CREDIT_MICROS = 10_000_000
MICROS_PER_CHARACTER = 15
_SET_UP = """
from accounts.keys import create_key
from accounts.users import add_user
from config.management.base import migrate_if_needed
from system.models import System
migrate_if_needed()
System.objects.update_or_create(pk=1, defaults={system})
print(*(create_key(add_user(name, credit_micros={credit})) for name in {names}))
"""


def seconds_for(sentence):
    """Each sentence has a length of its own, by which it can be told in a recording."""
    return 0.5 + zlib.crc32(sentence.encode()) % 50 / 100


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        with suppress(ConnectionError, ValueError):  # its worker was killed
            sentence = json.loads(self.rfile.read(int(self.headers["Content-Length"] or 0)))["input"]
            self.server.heard.update([sentence])
            content = tone(self.server.before_saying(sentence) or seconds_for(sentence))
            self.send_response(200)
            self.send_header("Content-Length", len(content))
            self.end_headers()
            self.wfile.write(content)

    def log_message(self, *_):
        pass


class Narrator(ThreadingHTTPServer):
    """`heard` counts the sentences asked for. `before_saying` may wait, or give another length."""

    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.heard, self.before_saying = Counter(), lambda sentence: None
        self.settings = {
            "remote_url": f"http://127.0.0.1:{self.server_port}/v1",
            "remote_model": "tones",
            "remote_voices": "default",
            "remote_languages": "en",
        }
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def stall(self, *sentences):
        """They are said only once the event that this returns is set."""
        go_on = threading.Event()

        def wait(sentence):
            if sentence in sentences:
                go_on.wait(300)

        self.before_saying = wait
        return go_on


class Booth(Server):
    key = None

    def __init__(self, data_dir, *arguments, **variables):
        super().__init__(
            data_dir, *arguments, **{"MODELS_DIR": data_dir / "models", "ENGINES": "remote"} | variables
        )
        self.environment["HF_HUB_OFFLINE"] = "1"
        self.database_url = variables.get("DATABASE_URL")

    def set_up(self, narrator, names=("ada",), **system):
        code = _SET_UP.format(system=narrator.settings | system, credit=CREDIT_MICROS, names=list(names))
        self.keys = self.manage("shell", "--no-imports", "-c", code).stdout.split()[-len(names) :]
        self.key = self.keys[0]
        return self

    def connect(self):
        if self.database_url:
            return closing(psycopg.connect(self.database_url, autocommit=True))
        return closing(sqlite3.connect(self.data_dir / "voicebooth.sqlite3", 60, isolation_level=None))

    def sql(self, statement):
        with self.connect() as database:
            return database.execute(statement).fetchall()

    def job(self, request_id, columns):
        return self.sql(f"SELECT {columns} FROM speech_job WHERE request_id = '{request_id}'")[0]

    def request(self, method, path, **options):
        with self.http(self.key) as http:
            return http.request(method, path, **options)

    def order(self, request_id, text, **fields):
        body = {"request_id": request_id, "voice_id": VOICE, "text": text} | fields
        return self.request("POST", "/api/voiceovers", json=body)

    def receipt(self, request_id, wait_seconds=0):
        return self.request("GET", f"/api/requests/{request_id}?wait_seconds={wait_seconds}").json()

    def finished(self, request_id):
        return self.receipt(request_id, 50)

    @contextmanager
    def another_worker(self):
        count = "SELECT COUNT(*) FROM system_worker"
        before = self.sql(count)
        with self.log_file.open("a") as log:
            worker = subprocess.Popen([*self.command, "worker"], env=self.environment, stdout=log, stderr=log)
        try:
            eventually(lambda: self.sql(count) > before)
            yield psutil.Process(worker.pid)
        finally:
            worker.terminate()
            worker.wait(60)


def is_whole(voiceover, audio):
    """Whether the WAV file is all there, with each sentence at the length that the narrator gave it."""
    try:
        with wave.open(io.BytesIO(audio)) as reader:
            seconds = len(reader.readframes(reader.getnframes())) / 2 / reader.getframerate()
    except (wave.Error, EOFError):
        return False
    sentences = voiceover["sentences"]
    return (
        abs(seconds - voiceover["seconds"]) < 0.002
        and " ".join(each["text"] for each in sentences) == voiceover["text"]
        and all(abs(each["end"] - each["start"] - seconds_for(each["text"])) < 0.004 for each in sentences)
    )


def assert_recorded_and_charged_once(booth, request_id):
    receipt = booth.finished(request_id)
    assert receipt["status"] == "completed", receipt
    voiceover = receipt["voiceover"]
    assert is_whole(voiceover, httpx2.get(voiceover["audio"]["url"], timeout=60).content)
    charges = booth.sql(
        "SELECT micros FROM accounts_entry JOIN speech_job ON speech_job.id = job_id "
        f"WHERE accounts_entry.kind = 'charge' AND request_id = '{request_id}'"
    )
    assert charges == [(-MICROS_PER_CHARACTER * len(voiceover["text"]),)]
