"""A real Voicebooth in its own processes, for tests and benchmarks."""

import asyncio
import json
import os
import signal
import subprocess
import sys
import time
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import httpx2
import psutil
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from tests.models import MODELS

ROOT = Path(__file__).resolve().parent.parent
PIPER_VOICE = "en_US-ljspeech-medium"


def eventually(check, seconds=60):
    """The first true value of `check()`."""
    deadline = time.monotonic() + seconds
    while not (value := check()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return value


class Server:
    def __init__(self, data_dir, *arguments, command=(sys.executable, str(ROOT / "manage.py")), **variables):
        self.data_dir, self.arguments, self.command = Path(data_dir), arguments, command
        self.data_dir.mkdir(parents=True, exist_ok=True)
        inherited = {k: v for k, v in os.environ.items() if not k.startswith(("VOICEBOOTH_", "DJANGO_"))}
        own = {"DATA_DIR": self.data_dir, "MODELS_DIR": MODELS} | variables
        self.environment = inherited | {f"VOICEBOOTH_{name}": str(value) for name, value in own.items()}
        self.log_file = self.data_dir / "server.log"
        self.port = 0

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()

    def start(self):
        with self.log_file.open("w") as log:
            self.process = subprocess.Popen(
                [*self.command, "serve", "--port", str(self.port), *self.arguments],
                env=self.environment,
                cwd=self.data_dir,
                stdout=log,
                stderr=log,
            )
        try:
            eventually(lambda: "is running at" in self.log or self.process.poll() is not None, 300)
            assert self.process.poll() is None, self.log
            self.url = (self.data_dir / "address").read_text()
            self.port = httpx2.URL(self.url).port
            eventually(lambda: httpx2.get(f"{self.url}/healthz", timeout=60).status_code == 200)
        except BaseException:
            self.stop()
            print(self.log)
            raise
        return self

    def stop(self):
        self.process.send_signal(signal.SIGINT)
        self.process.wait(60)

    @property
    def log(self):
        return self.log_file.read_text()

    def processes(self, role=""):
        """The processes under the supervisor: all, or those of "web" or "worker"."""
        found = []
        for child in psutil.Process(self.process.pid).children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                if not role or role in child.cmdline():
                    found.append(child)
        return found

    def renderer(self):
        """The worker's process that holds the models: the first that its cluster forks."""
        forked = [process for process in self.processes("worker") if process.ppid() != self.process.pid]
        return min(forked, key=lambda process: (process.create_time(), process.pid))

    def manage(self, *arguments, check=True, **options):
        done = subprocess.run(
            [*self.command, *map(str, arguments)],
            env=self.environment,
            cwd=self.data_dir,
            capture_output=True,
            text=True,
            **options,
        )
        assert not check or done.returncode == 0, done.stderr
        return done

    def operator_key(self):
        return self.manage("create_key", "operator").stdout.split()[-1]

    def http(self, key=None):
        return httpx2.Client(base_url=self.url, headers=_bearer(key), timeout=600)

    @asynccontextmanager
    async def mcp(self, key, path="/mcp/", **options):
        async with (
            httpx2.AsyncClient(headers=_bearer(key), timeout=600) as http,
            Client(streamable_http_client(self.url + path, http_client=http), **options) as client,
        ):
            yield client

    def call(self, key, tool, arguments=None, path="/mcp/advanced/"):
        """One tool call by the official client: its structured result, or {"error": ...}."""

        async def run():
            async with self.mcp(key, path) as client:
                return await client.call_tool(tool, arguments or {})

        result = asyncio.run(run())
        return json.loads(result.content[0].text) if result.is_error else result.structured_content


def _bearer(key):
    return {"Authorization": f"Bearer {key}"} if key else {}
