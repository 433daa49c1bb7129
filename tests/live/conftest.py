"""Tests against one running server, with Piper speaking. The ORM here reads that server's database."""

from contextlib import contextmanager
from dataclasses import dataclass

import httpx2
import pytest
from django.db import connection, connections
from django.test import override_settings

from accounts import ledger
from accounts.callers import SCOPES
from accounts.keys import create_key
from accounts.models import User
from accounts.users import add_user
from speech import jobs
from speech.models import Job
from system import wakeups
from system.models import System
from system.tokens import new_id
from tests.engines.speech_server import speech_server
from tests.server import PIPER_VOICE, Server, eventually


@contextmanager
def attached(server, django_db_blocker):
    """Make this process one more of the server's own."""
    storage = {"BACKEND": "system.storage.DurableStorage", "OPTIONS": {"location": server.data_dir / "audio"}}
    own_database = connection.settings_dict["NAME"]
    with (
        django_db_blocker.unblock(),
        override_settings(
            DATA_DIR=server.data_dir,
            SECRET_KEY=(server.data_dir / "secret_key").read_text(),
            STORAGES={"default": storage},
        ),
    ):
        connections.close_all()
        connection.settings_dict["NAME"] = server.data_dir / "voicebooth.sqlite3"
        wakeups._folder.cache_clear()
        try:
            yield
        finally:
            connections.close_all()
            connection.settings_dict["NAME"] = own_database
            wakeups._folder.cache_clear()


@pytest.fixture(scope="session")
def running_server(tmp_path_factory, django_db_blocker):
    server = Server(tmp_path_factory.mktemp("server"), "--mcp", ALLOWED_ORIGINS="https://app.example.com")
    server.manage("fetch_models", PIPER_VOICE)
    with attached(server, django_db_blocker):
        System.objects.create(pk=1, default_voice=PIPER_VOICE)
    with server:
        yield server


@pytest.fixture
def server(running_server, django_db_blocker):
    with attached(running_server, django_db_blocker):
        system = System.current()
        yield running_server
        system.save()
        for job in Job.objects.filter(status__in=Job.UNFINISHED):
            jobs.cancel(job.id)


@dataclass
class Person:
    server: Server
    user: User
    key: str
    http: httpx2.Client

    def call(self, tool, **arguments):
        return self.server.call(self.key, tool, arguments)

    def key_with(self, *scopes):
        return create_key(self.user, scopes=scopes)

    def voiceover(self, text="Good morning.", **fields):
        body = {
            "request_id": new_id(),
            "voice_id": "auto",
            "text": text,
            "seed": 1,
            "wait_seconds": 50,
        } | fields
        reply = self.http.post("/api/voiceovers", json=body)
        assert reply.is_success, reply.text
        return reply.json()

    def upload(self, data):
        """A reference's id."""
        reply = self.http.post("/api/references", files={"file": ("speaker", data)})
        assert reply.is_success, reply.text
        return reply.json()["reference_id"]

    def clone(self, reference_id, name="Grandma", **fields):
        order = {"request_id": new_id(), "reference_id": reference_id, "name": name, "wait_seconds": 50}
        return self.call("clone_voice", **order | fields)

    @property
    def balance(self):
        return ledger.balance_micros(self.user)

    @property
    def jobs(self):
        return Job.objects.filter(user=self.user).order_by("created_at")


@pytest.fixture
def person(server):
    """Makes a new account, with ten dollars unless told otherwise."""
    made = []

    def make(credit_micros=10_000_000, operator=False):
        user = add_user(f"user-{new_id()[:8]}", credit_micros=credit_micros, operator=operator)
        key = create_key(user, scopes=SCOPES)
        made.append(Person(server, user, key, server.http(key)))
        return made[-1]

    yield make
    for each in made:
        each.http.close()


@pytest.fixture
def owner(person):
    return person()


@pytest.fixture
def outsider(person):
    return person()


@pytest.fixture
def remote(server, person):
    """A mock of vLLM-Omni as the server's remote engine. It clones and designs at once, and says a tone."""
    with speech_server() as mock, using_remote(person(), mock.base_url, mock.model, "default"):
        yield mock


@contextmanager
def using_remote(somebody, url, model, voice, **fields):
    def is_seen(wanted):
        return somebody.http.get(f"/api/voices/remote:{voice}").is_success == wanted

    settings = {"remote_clones": True, "remote_designs": True, "remote_languages": "en, ar"} | fields
    System.objects.update(remote_url=url, remote_model=model, remote_voices=voice, **settings)
    eventually(lambda: is_seen(True))
    try:
        yield
    finally:
        System.objects.update(remote_url="")
        eventually(lambda: is_seen(False))
