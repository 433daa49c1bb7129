"""Large request bodies share a web process's memory, and no sender can take it all."""

import select
import socket
from contextlib import ExitStack, contextmanager

import httpx2
from django.conf import settings

from accounts.callers import SCOPES
from accounts.users import sign_in_url
from config.bodies import sender_of
from tests.accounts.apps import METADATA, App
from tests.live.test_cloning import prepare
from tests.live.test_limits import LONG, MIB
from tests.references.recordings import encode, tone
from tests.server import eventually


def upload(person):
    return person.http.post("/api/references", files={"file": encode(tone(4))})


def send(server, request_line, header, size):
    connection = socket.create_connection(("127.0.0.1", server.port), timeout=60)
    head = f"{request_line} HTTP/1.1\r\nHost: localhost\r\n{header}\r\nContent-Length: {size}\r\n\r\n"
    connection.sendall(head.encode() + bytes(size))
    return connection


@contextmanager
def share_used_up(server, person):
    """By waits that each carry 3 MiB, under a key of their own."""
    held = person.voiceover(LONG, wait_seconds=0)["request_id"]
    wait = f"GET /api/requests/{held}?wait_seconds=50"
    with ExitStack() as stack:
        waiters = [
            stack.enter_context(
                send(server, wait, f"Authorization: Bearer {person.key_with(*SCOPES)}", 3 * MIB)
            )
            for _ in range(27)
        ]
        [one_too_many] = select.select(waiters, [], [], 40)[0]
        assert one_too_many.recv(12) == b"HTTP/1.1 429"
        yield


def test_an_account_with_too_many_large_bodies_waits_and_others_do_not(server, owner, outsider):
    with share_used_up(server, owner):
        refused = upload(owner)
        assert (refused.status_code, refused.json()["code"]) == (429, "capacity_full")
        assert owner.http.post("/tts/plan", json={"text": "Hi."}).is_success
        assert upload(outsider).is_success
    eventually(lambda: upload(owner).is_success)


def test_a_body_on_a_websocket_handshake_is_refused_and_keeps_no_room(server, owner):
    for _ in range(settings.BODIES_IN_MEMORY_MAX_BYTES // settings.AUDIO_UPLOAD_MAX_BYTES):
        with send(server, "GET /api/references", "Upgrade: websocket", 26 * MIB) as connection:
            assert connection.recv(12) == b"HTTP/1.1 400"
    assert upload(owner).is_success


def test_a_large_body_with_a_bad_key_is_still_challenged(server):
    with server.http("vb_wrong") as http:
        for path in ("/mcp/", "/api/references"):
            reply = http.post(path, content=bytes(MIB))
            assert reply.status_code == 401 and "invalid_token" in reply.headers["WWW-Authenticate"]


def test_credentials_that_cannot_be_read_get_an_answer(server):
    for header in ("Authorization: Bearer \xff", f'Cookie: {settings.SESSION_COOKIE_NAME}="12345678\\000"'):
        with send(server, "POST /api/references", header, MIB) as connection:
            assert connection.recv(12) in (b"HTTP/1.1 401", b"HTTP/1.1 403")


def test_every_kind_of_credential_counts_against_its_account(server, owner):
    with server.http() as browser, server.http() as backend:
        browser.get(sign_in_url(owner.user, server.url))
        cookie = f"{settings.SESSION_COOKIE_NAME}={browser.cookies[settings.SESSION_COOKIE_NAME]}"
        client_id = backend.post("/oauth/register", json=METADATA).json()["client_id"]
        token = App(browser, client_id, backend=backend).connect()["access_token"]
    upload_path = httpx2.URL(prepare(owner, b"audio")["upload_url"]).path
    for credential in (
        ("/mcp/", f"Bearer {owner.key}", ""),
        ("/mcp/", f"bearer {token}", ""),
        ("/api/references", "", cookie),
        (upload_path, "", ""),
    ):
        assert sender_of(*credential) == owner.user.pk
        assert sender_of(*(part and part + "x" for part in credential)) is None
