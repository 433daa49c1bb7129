"""Two web processes and two workers that share PostgreSQL, Redis and S3, and no folder."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass

import psycopg
import pytest

from tests.engines.piper_voices import real_catalog
from tests.scale.processes import worker
from tests.server import PIPER_VOICE, Server, eventually
from tests.services import S3, PostgreSQL, Redis, all_services, variables

METRICS_KEY = "a-key-for-prometheus"
IMPORTED_VOICE = "house_voice"


@dataclass
class Cluster:
    database: PostgreSQL
    redis: Redis
    storage: S3
    shared: dict
    webs: list[Server]
    workers: list[Server]
    key: str = ""

    def sql(self, statement, *values):
        with psycopg.connect(self.database.url, autocommit=True) as connection:
            cursor = connection.execute(statement, values)
            return cursor.fetchall() if cursor.description else None

    def logs(self):
        return "".join(web.log for web in self.webs) + self.workers_logs()

    def workers_logs(self):
        return "".join((each.data_dir / "worker.log").read_text() for each in self.workers)


def machine(folder, *arguments, **settings):
    """It fetches neither models nor references, so no generated request can make it dial out."""
    server = Server(folder, *arguments, MODELS_DIR=folder / "models", AUDIO_URL_ALLOWED_HOSTS="", **settings)
    server.environment["HF_HUB_OFFLINE"] = "1"
    return server


def _give_voices(models):
    """The hub's list and default voice, and that voice again as one that the operator imported."""
    catalog = real_catalog()
    settings, network = catalog.entry(PIPER_VOICE).files
    imported = f"imported/{IMPORTED_VOICE}.onnx"
    copies = {name: name for name in ("voices.json", settings, network)}
    for name, source in (copies | {imported: network, f"{imported}.json": settings}).items():
        (models / "piper" / name).parent.mkdir(parents=True, exist_ok=True)
        (models / "piper" / name).symlink_to(catalog.folder.path / source)


@pytest.fixture(scope="package")
def cluster(tmp_path_factory):
    with all_services() as services, ExitStack() as stack:
        shared = variables(*services) | {"METRICS_KEY": METRICS_KEY, "LOG_LEVEL": "info"}
        webs = [machine(tmp_path_factory.mktemp("web"), "--no-worker", "--mcp", **shared) for _ in "ab"]
        workers = [
            machine(tmp_path_factory.mktemp("worker"), ENGINES="piper,remote", CORES=1, **shared)
            for _ in "ab"
        ]
        # All four start at once on an empty database, as they do under compose.
        for each in workers:
            _give_voices(each.data_dir / "models")
            stack.enter_context(worker(each))
        cluster = Cluster(*services, shared, webs, workers)
        try:
            with ThreadPoolExecutor() as pool:
                list(pool.map(stack.enter_context, webs))
            eventually(lambda: cluster.sql("SELECT count(*) FROM system_worker") == [(2,)], 120)
        except BaseException:
            print(cluster.workers_logs())
            raise
        webs[0].manage("add_user", "ada", "--credit", "10")
        cluster.key = webs[1].manage("create_key", "ada").stdout.split()[-1]
        yield cluster


@pytest.fixture
def webs(cluster):
    """A signed-in client for each web process."""
    with cluster.webs[0].http(cluster.key) as first, cluster.webs[1].http(cluster.key) as second:
        yield first, second


def order(web, request_id, text="Good morning.", **fields):
    body = {"request_id": request_id, "voice_id": "auto", "text": text, "wait_seconds": 50} | fields
    reply = web.post("/api/voiceovers", json=body)
    assert reply.is_success, reply.text
    return reply.json()


def path_of(url):
    return "/" + url.split("/", 3)[3]
