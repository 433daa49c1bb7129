"""Throwaway PostgreSQL, Redis and S3 servers on loopback, for tests and benchmarks.

`with PostgreSQL() as database:` gives a server whose `url` is the value of VOICEBOOTH_DATABASE_URL.
`stop()` and `start()` make an outage: the address and the data stay.
"""

import os
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import boto3
import httpx2
import psycopg
import pytest
import redis

from tests.models import CACHE

# PostgreSQL refuses to run as root, and other users cannot read root's home.
_IS_ROOT = os.geteuid() == 0
_UNPRIVILEGED = {"user": 65534, "group": 65534, "extra_groups": []} if _IS_ROOT else {}
PROGRAMS = Path("/opt/voicebooth-test-services") if _IS_ROOT else CACHE / "services"


def program(name):
    if not (PROGRAMS / "installed").exists():
        pytest.skip(f"{name} is not installed: run .ci/install-services")
    return PROGRAMS / "bin" / name


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Service:
    name: str
    stop_signal = signal.SIGTERM

    def __enter__(self):
        self.program, self.port, self.process = program(self.name), free_port(), None
        self.folder = Path(tempfile.mkdtemp(prefix=f"voicebooth-{self.name}-"))
        try:
            if _IS_ROOT:
                os.chown(self.folder, _UNPRIVILEGED["user"], _UNPRIVILEGED["group"])
            self.prepare()
            self.start()
            self.populate()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)

    def prepare(self):
        """Before the first start."""

    def populate(self):
        """After the first start."""

    def environment(self):
        return {"HOME": str(self.folder), "PATH": os.defpath}

    def launch(self, *command):
        with (self.folder / "log").open("a") as log:
            return subprocess.Popen(
                list(map(str, command)),
                cwd=self.folder,
                env=self.environment(),
                stdout=log,
                stderr=log,
                **_UNPRIVILEGED,
            )

    @property
    def log(self):
        return (self.folder / "log").read_text()

    def start(self):
        self.process = self.launch(self.program, *self.arguments())
        deadline = time.monotonic() + 120
        while True:
            try:
                return self.ping()
            except (OSError, psycopg.OperationalError, redis.RedisError, httpx2.HTTPError):
                assert self.process.poll() is None and time.monotonic() < deadline, self.log
                time.sleep(0.05)

    def stop(self):
        if self.process:
            self.process.send_signal(self.stop_signal)
            self.process.wait(60)


class PostgreSQL(Service):
    name = "postgres"
    stop_signal = signal.SIGINT  # on SIGTERM it would wait for its clients

    @property
    def url(self):
        return f"postgresql://voicebooth@127.0.0.1:{self.port}/postgres"

    def prepare(self):
        options = ["--username=voicebooth", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync"]
        assert self.launch(program("initdb"), *options, "data").wait() == 0, self.log

    def arguments(self):
        return ["-D", "data", "-h", "127.0.0.1", "-p", self.port, "-k", "", "-c", "fsync=off"]

    def ping(self):
        psycopg.connect(self.url).close()


class Redis(Service):
    name = "redis-server"

    @property
    def url(self):
        return f"redis://127.0.0.1:{self.port}"

    def arguments(self):
        return ["--bind", "127.0.0.1", "--port", self.port, "--save", ""]

    def ping(self):
        with redis.Redis.from_url(self.url) as client:
            client.ping()


class S3(Service):
    name = "minio"
    stop_signal = signal.SIGKILL
    bucket = "audio"

    @property
    def endpoint(self):
        return f"http://127.0.0.1:{self.port}"

    @property
    def url(self):
        return f"s3://voicebooth:{self.secret}@{self.bucket}/booth?endpoint={self.endpoint}"

    def prepare(self):
        self.secret = secrets.token_hex(16)

    def environment(self):
        own = {"ROOT_USER": "voicebooth", "ROOT_PASSWORD": self.secret, "UPDATE": "off", "BROWSER": "off"}
        return super().environment() | {f"MINIO_{name}": value for name, value in own.items()}

    def arguments(self):
        return ["server", "--quiet", "--address", f"127.0.0.1:{self.port}", self.folder / "data"]

    def ping(self):
        httpx2.get(f"{self.endpoint}/minio/health/cluster").raise_for_status()

    def client(self):
        return boto3.client(
            "s3",
            endpoint_url=self.endpoint,
            aws_access_key_id="voicebooth",
            aws_secret_access_key=self.secret,
        )

    def populate(self):
        self.client().create_bucket(Bucket=self.bucket)


def variables(database=None, wakeups=None, storage=None):
    """Keyword arguments for tests.server.Server."""
    services = {"DATABASE_URL": database, "REDIS_URL": wakeups, "STORAGE_URL": storage}
    urls = {name: service.url for name, service in services.items() if service}
    return urls | {"SECRET_KEY": secrets.token_hex(32)}


@contextmanager
def all_services():
    with ExitStack() as stack:
        yield [stack.enter_context(kind()) for kind in (PostgreSQL, Redis, S3)]
