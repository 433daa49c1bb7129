"""Client metadata documents. The resolver and the connector are both stand-ins: nothing here opens a socket."""

import json
import socket
from dataclasses import dataclass, field

import anyio
import httpx2
import pytest
from django.utils import timezone

from accounts.models import Client
from accounts.oauth import documents
from tests.accounts.apps import METADATA, App, caller_of, visitor

URL = "https://app.example.com/client.json"
PUBLIC, OTHER_PUBLIC = "93.184.216.34", "2606:2800:220:1::1"


@dataclass
class Internet:
    addresses: list = field(default_factory=lambda: [PUBLIC])
    document: dict = field(default_factory=lambda: METADATA | {"client_id": URL})
    status: int = 200
    unreachable: tuple = ()
    endless: bytes | None = None
    looked_up: list = field(default_factory=list)
    requests: list = field(default_factory=list)

    def resolve(self, host, *_):
        self.looked_up.append(host)
        if not self.addresses:
            raise socket.gaierror
        return [(0, 0, 0, "", (address, 0)) for address in self.addresses]

    async def answer(self, request):
        self.requests.append(request)
        if request.url.host in self.unreachable:
            raise httpx2.ConnectError("unreachable")
        return httpx2.Response(self.status, headers={"Location": "/moved.json"}, content=self._body())

    async def _body(self):
        yield json.dumps(self.document).encode()
        while self.endless is not None:
            await anyio.lowlevel.checkpoint()
            yield self.endless


@pytest.fixture(autouse=True)
def internet(monkeypatch):
    internet = Internet()
    monkeypatch.setattr(socket, "getaddrinfo", internet.resolve)
    monkeypatch.setattr(
        httpx2.AsyncHTTPTransport, "handle_async_request", lambda _, request: internet.answer(request)
    )
    return internet


@pytest.fixture
def app(browser):
    return App(browser, URL)


def refusal(app):
    reply = app.ask()
    assert reply.status_code == 400
    assert not Client.objects.exists()
    return reply.context["reason"]


def test_an_app_connects_by_its_url_and_is_fetched_once_from_the_checked_address(app, internet):
    assert app.ask().context["publisher"] == "app.example.com"
    assert caller_of(app.renew(app.connect()).json()).app == URL
    [request] = internet.requests
    assert internet.looked_up == ["app.example.com"]
    assert request.url.host == PUBLIC
    assert request.headers["Host"] == request.extensions["sni_hostname"] == "app.example.com"


def test_a_document_like_chatgpts_falls_back_to_no_secret(app, internet):
    internet.document |= {
        "token_endpoint_auth_method": "private_key_jwt",
        "token_endpoint_auth_methods_supported": ["none", "private_key_jwt"],
        "jwks_uri": "https://app.example.com/jwks.json",
    }
    assert caller_of(app.connect())


def test_a_stale_document_is_read_again_for_consent_but_not_for_renewal(app, internet):
    tokens = app.connect()
    Client.objects.update(cimd_expires_at=timezone.now())
    internet.document["redirect_uris"] = ["https://app.example.com/callback"]
    assert app.renew(tokens).status_code == 200
    assert len(internet.requests) == 1
    assert app.ask().status_code == 400
    assert app.ask(redirect_uri="https://app.example.com/callback").status_code == 200


def test_nothing_is_fetched_for_a_visitor_who_is_not_signed_in(db, internet):
    app = App(visitor(), URL)
    assert app.ask()["Location"].startswith("/sign-in/")
    assert app.exchange("code").status_code == 401
    assert not internet.looked_up


@pytest.mark.parametrize(
    "address",
    [
        *("127.0.0.1", "10.0.0.1", "192.168.1.1", "100.64.0.1", "169.254.1.1", "0.1.2.3", "224.0.0.1"),
        *("::1", "fd12::1", "fe80::1%eth0", "::ffff:10.0.0.1", "64:ff9b::a00:1", "2002:a00:1::1"),
    ],
)
def test_one_private_address_stops_the_fetch(app, internet, address):
    internet.addresses = [PUBLIC, address]
    assert "public address" in refusal(app)
    assert not internet.requests


def test_an_unknown_name_reads_like_a_private_one(app, internet):
    internet.addresses = []
    assert "public address" in refusal(app)


def test_the_next_address_is_tried(app, internet):
    internet.addresses, internet.unreachable = [OTHER_PUBLIC, PUBLIC], (OTHER_PUBLIC,)
    assert app.ask().status_code == 200


@pytest.mark.parametrize(
    "url",
    [
        "http://app.example.com/client.json",
        "https://app.example.com",
        "https://name@app.example.com/client.json",
        "https://app.example.com/a/../client.json",
        "https://app.example.com/client.json#part",
        "https://app.example.com:99999/client.json",
        "https://app.example.com/" + "a" * 255,
    ],
)
def test_a_bad_url_is_not_looked_up(app, internet, url):
    app.client_id = url
    assert refusal(app)
    assert not internet.looked_up


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"client_id": "https://other.example.com/client.json"}, "client_id"),
        ({"token_endpoint_auth_method": "private_key_jwt"}, "none"),
        ({"token_endpoint_auth_method": "client_secret_post"}, "none"),
        ({"redirect_uris": ["http://app.example.com/"]}, "redirect_uris"),
        ({"grant_types": ["client_credentials"]}, "authorization_code"),
    ],
)
def test_a_bad_document_is_named(app, internet, change, named):
    internet.document |= change
    assert named in refusal(app)


def test_a_redirect_is_not_followed(app, internet):
    internet.status = 302
    assert "HTTP 302" in refusal(app)
    assert len(internet.requests) == 1


def test_an_endless_document_is_cut_by_size(app, internet):
    internet.endless = b" " * 1000
    assert "limit" in refusal(app)


def test_a_stalled_document_is_cut_by_time(app, internet, monkeypatch):
    monkeypatch.setattr(documents, "FETCH_SECONDS", 0.05)
    internet.endless = b""
    assert "in time" in refusal(app)


def test_fetches_are_rate_limited(app, internet, settings):
    settings.RATE_LIMITS = {"client documents by user": (2, 300)}
    internet.status = 404
    assert [app.ask().status_code for _ in range(3)] == [400, 400, 429]
    assert len(internet.requests) == 2
