"""Clients that send or read slowly hold a bounded share, for a bounded time."""

import errno
import select
import socket
import subprocess
import sys
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import httpx2
import pytest
from django.conf import settings

from tests.live.test_bodies import upload
from tests.live.test_limits import MIB, huge_take
from tests.server import ROOT, eventually

IMPATIENT_WEB = """
import django, socket, sys
django.setup()
from config import launcher, receiving
launcher.STALLED_READER_SECONDS = receiving.PACE_SECONDS = 0.5
launcher.run_web(socket.socket(fileno=int(sys.argv[1])))
"""


@pytest.fixture(scope="module")
def impatient_port(running_server):
    """One more web process of the server's, whose minutes last half a second."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
        web = subprocess.Popen(
            [sys.executable, "-c", IMPATIENT_WEB, str(listener.fileno())],
            env=running_server.environment | {"DJANGO_SETTINGS_MODULE": "config.settings"},
            cwd=ROOT,
            pass_fds=[listener.fileno()],
        )
    yield port
    web.terminate()
    web.wait(60)


def begin(port, request_line, *headers, body=b""):
    connection = socket.create_connection(("127.0.0.1", port), timeout=60)
    connection.sendall(
        "\r\n".join([f"{request_line} HTTP/1.1", "Host: localhost", *headers, "", ""]).encode() + body
    )
    return connection


@contextmanager
def unfinished_uploads(server, framing, body):
    """As many as fill the whole disk allowance, by strangers. Gives the statuses of the half that is answered."""
    count = settings.BODIES_ON_DISK_MAX_BYTES // settings.AUDIO_UPLOAD_MAX_BYTES
    with ExitStack() as stack:
        senders = [
            stack.enter_context(begin(server.port, "POST /api/references", framing, body=body))
            for _ in range(count)
        ]
        eventually(lambda: len(select.select(senders, [], [], 0)[0]) >= count // 2)
        yield [sender.recv(12) for sender in select.select(senders, [], [], 0)[0]]


def temporary_bytes(server):
    [web] = server.processes("web")
    held = 0
    for descriptor in Path(f"/proc/{web.pid}/fd").iterdir():
        with suppress(FileNotFoundError):
            held += descriptor.stat().st_size * str(descriptor.readlink()).endswith("(deleted)")
    return held


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
@pytest.mark.parametrize(
    ("framing", "start"),
    [(f"Content-Length: {26 * MIB}", b""), ("Transfer-Encoding: chunked", b"%x\r\n" % (2 * MIB))],
)
def test_strangers_unfinished_bodies_get_half_the_disk_and_shut_no_account_out(server, owner, framing, start):
    before = temporary_bytes(server)
    with unfinished_uploads(server, framing, start + bytes(MIB)) as statuses:
        assert statuses == [b"HTTP/1.1 429"] * 10
        eventually(lambda: round((temporary_bytes(server) - before) / MIB) == 10)
        assert upload(owner).is_success
    eventually(lambda: temporary_bytes(server) <= before)
    with server.http() as stranger:
        assert stranger.post("/api/references", content=bytes(MIB)).status_code in (401, 403)


def test_bodies_give_their_room_back_on_a_connection_that_stays_open(owner):
    def chunked():
        yield bytes(100_000)

    for _ in range(settings.BODIES_ON_DISK_MAX_BYTES // settings.AUDIO_UPLOAD_MAX_BYTES):
        assert owner.http.post("/api/references", content=chunked()).status_code == 422


@pytest.mark.parametrize("sent_at_once", [0, MIB])
def test_a_body_that_trickles_is_cut_off(impatient_port, sent_at_once):
    length = f"Content-Length: {2 * MIB}"
    with begin(impatient_port, "POST /api/references", length, body=bytes(sent_at_once)) as sender:
        eventually(lambda: select.select([sender], [], [], 0)[0] or not sender.send(b"x"))
        assert sender.recv(12) == b"HTTP/1.1 408"


def test_a_reader_that_stalls_is_dropped(impatient_port, owner):
    take = huge_take(owner)
    with begin(impatient_port, f"GET {httpx2.URL(take['audio']['url']).path}") as reader:
        assert reader.recv(12) == b"HTTP/1.1 200"
        assert (
            eventually(lambda: reader.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR), 40) == errno.ECONNRESET
        )
    owner.http.delete(f"/api/voiceovers/{take['id']}")
